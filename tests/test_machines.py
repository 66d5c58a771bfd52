"""Other systems, broken GPUs and full disks, each simulated."""

import errno
import mimetypes
import shutil
import sys
import tempfile
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
import torch
from numba.core.caching import Cache
from starlette.testclient import TestClient

from blobsmith import BlobsmithError
from blobsmith.blobctrl.data.curation import workers
from blobsmith.cli import doctor, main
from blobsmith.files import check_writable, write_atomically
from blobsmith.filling.guides.mae import MENDER
from blobsmith.filling.jit import kernel
from blobsmith.models import devices, providers
from blobsmith.models.networks import Network
from blobsmith.models.store import Models
from blobsmith.photo import Photo, read_photo, write_photo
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


@pytest.mark.parametrize(
    ("variable", "cause"), [("BLOBSMITH_FILL", "no fill"), ("BLOBSMITH_CACHE", "is no folder")]
)
def test_the_doctor_finds_a_setting_that_cannot_work(monkeypatch, capsys, variable, cause):
    monkeypatch.setattr(doctor, "_models", lambda download: [])
    monkeypatch.setenv(variable, __file__)
    assert main(["doctor"]) == 1
    assert cause in capsys.readouterr().out


def test_the_doctor_names_each_problem_with_its_remedy(old_gpu, monkeypatch, capsys):
    real, usage = doctor.version, shutil.disk_usage(".")
    monkeypatch.setattr(
        doctor, "version", lambda name: "1.0" if name in ("numpy", "ray") else real(name)
    )
    monkeypatch.setattr(doctor, "_models", lambda download: [])
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=9))
    assert main(["doctor"]) == 1
    lines = capsys.readouterr().out.splitlines()
    problems = "\n".join(line for line in lines if line.startswith("!"))
    for words in ('1.0 is too old; pip install "numpy>=', "no kernel image", "set BLOBSMITH_CACHE"):
        assert words in problems
    assert any("lacks ray; " in line and 'pip install ".[ray]"' in line for line in lines)


@pytest.fixture
def gpu_build(monkeypatch):
    """ONNX Runtime says that it has the GPUs' providers. Returns those that sessions asked for."""
    asked, real = [], onnxruntime.InferenceSession

    def session(graph, options, wanted, **how):
        asked.append(wanted)
        return real(graph, options, [providers.CPU], **how)

    names = ["CUDAExecutionProvider", "CoreMLExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: names)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    monkeypatch.setattr(providers, "fault_of", providers.fault_of.__wrapped__)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    return asked


@pytest.mark.parametrize(
    ("device", "provider", "index"),
    [("cuda", "CUDA", 0), ("cuda:1", "CUDA", 1), ("mps", "CoreML", None)],
)
def test_a_device_names_its_provider(gpu_build, monkeypatch, device, provider, index):
    monkeypatch.setattr(providers, "fault_of", lambda gpu: None)
    Network(MENDER, Models(device=device).device).load()
    [[(name, options), last]] = gpu_build
    assert (name, options.get("device_id")) == (f"{provider}ExecutionProvider", index)
    assert last == providers.CPU
    assert Models().for_long_work().device == "cuda"


def test_a_provider_that_silently_gives_way_to_the_cpu_is_noticed(gpu_build, monkeypatch, caplog):
    monkeypatch.setattr(providers, "find_spec", lambda module: None)
    with pytest.raises(BlobsmithError, match="cuda can't be used, since its provider fails"):
        Models(device="cuda")
    assert Models().for_long_work().device is None
    assert "the CPU does the work" in caplog.text


def test_a_gpu_that_only_pytorch_reaches_is_left_to_the_engine(monkeypatch, caplog):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [providers.CPU[0]])
    monkeypatch.setattr(providers, "fault_of", providers.fault_of.__wrapped__)
    monkeypatch.setattr(devices, "pick_device", torch.device)
    Network(MENDER, Models(device="cuda").device).load()
    assert "onnxruntime-gpu" in caplog.text


def test_the_version_is_the_projects(capsys):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"blobsmith {project['version']}\n"


def test_a_full_disk_under_the_kernel_cache_stops_nothing(monkeypatch):
    monkeypatch.setattr(Cache, "_load_overload", lambda *_: None)
    monkeypatch.setattr(Cache, "_save_overload", failing(OSError(errno.ENOSPC, "No space left")))
    assert kernel(lambda x: x + 1)(2) == 3


def test_any_other_full_disk_ends_in_one_line(run, workspace, monkeypatch):
    monkeypatch.setattr("blobsmith.Scene.apply", failing(OSError(errno.ENOSPC, "No space left")))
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
