"""Other systems, broken GPUs and full disks, each simulated."""

import errno
import mimetypes
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from helpers import TINY
from numba.core.caching import Cache
from starlette.testclient import TestClient

from blobsmith import BlobsmithError
from blobsmith.blobctrl.data.curation import workers
from blobsmith.cli import doctor, main
from blobsmith.files import check_writable, write_atomically
from blobsmith.filling.jit import kernel
from blobsmith.models import devices
from blobsmith.photo import Photo, read_photo, write_photo
from blobsmith.selection.open_detector import OpenDetector
from blobsmith.studio.app import make_app
from blobsmith.studio.library import Library
from blobsmith.studio.workspace import Runtime


def failing(error):
    def fail(*arguments, **keywords):
        raise error

    return fail


@pytest.fixture
def old_gpu(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", failing(RuntimeError("CUDA error: no kernel image\nMore")))
    monkeypatch.setattr(devices, "fault_of", devices.fault_of.__wrapped__)


def test_a_gpu_that_fails_gives_way_to_the_cpu_unless_it_was_named(old_gpu, caplog):
    assert devices.pick_device(None).type == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(BlobsmithError, match=r"no kernel image.*--device cpu"):
        devices.pick_device("cuda")


@pytest.mark.parametrize("device", ["cuda", "banana"])
def test_a_device_that_fails_is_refused_though_the_edit_needs_none(device, old_gpu, workspace, run):
    status, [line] = run("remove photo.png --rect 1,1,9,9 -o out.png --device", device)
    assert (status, device in line) == (1, True)


def test_the_doctor_names_each_problem_with_its_remedy(old_gpu, monkeypatch, capsys):
    real, usage = doctor.version, shutil.disk_usage(".")
    monkeypatch.setattr(
        doctor, "version", lambda name: "1.0" if name in ("numpy", "ray") else real(name)
    )
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=9))
    assert main(["doctor"]) == 1
    lines = capsys.readouterr().out.splitlines()
    problems = "\n".join(line for line in lines if line.startswith("!"))
    for words in ('1.0 is too old; pip install "numpy>=', "no kernel image", "set BLOBSMITH_CACHE"):
        assert words in problems
    assert any('lacks ray; in the clone, pip install ".[ray]"' in line for line in lines)


def test_in_bfloat16_the_open_detector_finds_nearly_the_same(tmp_path, table, bfloat16):
    from transformers import OwlViTConfig, OwlViTForObjectDetection

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    text = sizes | {"num_attention_heads": 2}
    vision = text | {"image_size": 64}
    model = OwlViTForObjectDetection(
        OwlViTConfig(text_config=text, vision_config=vision, projection_dim=16)
    )
    for weights in (*model.box_head.parameters(), *model.class_head.parameters()):
        torch.nn.init.normal_(weights, std=0.1)  # Its own start would saturate both heads.
    model.save_pretrained(tmp_path)
    shutil.copytree(TINY / "stable-diffusion-v1-5/tokenizer", tmp_path, dirs_exist_ok=True)
    detector = OpenDetector(tmp_path, "cpu")
    exact = detector._run(table, "ball")
    bfloat16()
    for name, rough in detector._run(table, "ball").items():
        assert rough.dtype == np.float32
        assert 0 < np.abs(rough - exact[name]).max() < 4 * 2**-8  # It keeps 8 bits.


def test_a_full_disk_under_the_kernel_cache_stops_nothing(monkeypatch):
    monkeypatch.setattr(Cache, "_load_overload", lambda *_: None)
    monkeypatch.setattr(Cache, "_save_overload", failing(OSError(errno.ENOSPC, "No space left")))
    assert kernel(lambda x: x + 1)(2) == 3


def test_any_other_full_disk_ends_in_one_line(run, workspace, monkeypatch):
    monkeypatch.setattr("blobsmith.Scene.open", failing(OSError(errno.ENOSPC, "No space left")))
    status, [line] = run("remove photo.png --mask mask.png -o out.png")
    assert (status, "the disk is full" in line) == (1, True)


def test_a_registry_that_calls_scripts_text_does_not_blank_the_studio(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    client = TestClient(make_app(Library(tmp_path, Runtime())), "http://localhost")
    assert client.get("/js/main.js").headers["content-type"].startswith("text/javascript")


def test_an_unwritable_folder_is_refused_at_the_first_try(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", failing(AssertionError("it would try for ever")))
    monkeypatch.setattr(Path, "touch", failing(PermissionError(errno.EACCES, "Access is denied")))
    with pytest.raises(BlobsmithError, match="Access is denied"):
        check_writable(tmp_path / "a.png", overwrite=False)


def test_writing_onto_a_folder_says_that_it_is_one(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "replace", failing(PermissionError(errno.EACCES, "Access is denied")))
    with pytest.raises(BlobsmithError, match="it is a folder"):
        write_atomically(tmp_path, b"")


def test_without_opencvs_avif_a_deep_photo_is_written_at_8_bits(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(cv2, "haveImageWriter", lambda _: False)
    write_photo(Photo(np.full((16, 16, 3), 257 * 100, np.uint16)), tmp_path / "a.avif")
    assert np.abs(read_photo(tmp_path / "a.avif").pixels - 100.0).max() <= 1
    assert "it holds 8 bits" in caplog.text


def test_windows_words_for_a_lack_of_memory_and_of_triton():
    from torch._inductor.exc import TritonMissing

    for error, said in (
        (RuntimeError("DefaultCPUAllocator: not enough memory: you tried"), "ran out of memory"),
        (TritonMissing(None), "leave out --compile"),
    ):
        with pytest.raises(BlobsmithError, match=said), devices.failures_explained():
            raise error


def test_windows_gets_at_most_61_workers(monkeypatch):
    counts = []
    monkeypatch.setattr(
        workers,
        "ProcessPoolExecutor",
        lambda count, *_: counts.append(count) or ProcessPoolExecutor(1),
    )
    monkeypatch.setattr(workers, "sys", type(sys)("sys"))
    workers.sys.platform = "win32"
    with workers._in_processes(128):
        assert counts == [61]
