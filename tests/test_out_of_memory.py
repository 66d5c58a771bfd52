"""However a library says that memory ran out, it is one line, and no file is blamed."""

import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail

from blobsmith.errors import OUT_OF_MEMORY
from blobsmith.filling.guides.lama import LamaGuide
from blobsmith.filling.guides.mae import MENDER
from blobsmith.models import networks
from blobsmith.models.networks import Network
from blobsmith.models.plans import Graph, Plan
from blobsmith.shadows import finder

TOO_MUCH = 2**30  # On each side of a square, that is more than any machine can address.
PLAN = Plan("the network", "blobsmith.models.layers:Layers", ())
FILLER = """
    <ir_version: 8, opset_import: ["" : 13]>
    filler (int64[2] shape) => (float[?,?] filled) { filled = ConstantOfShape(shape) }"""

pytestmark = pytest.mark.fresh_networks


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.fixture
def filler(tmp_path, monkeypatch):
    """A network that gives an array of any shape."""
    onnx.save(onnx.parser.parse_model(FILLER), file := tmp_path / "network.onnx")
    monkeypatch.setattr(networks, "graph_for", lambda *_: Graph(file.read_bytes(), "", {}))
    return file


@pytest.mark.parametrize(
    "greedy",
    [
        lambda _: np.empty((TOO_MUCH, TOO_MUCH), np.uint8),
        lambda _: cv2.resize(np.zeros((2, 2), np.uint8), (TOO_MUCH, TOO_MUCH)),
        lambda _: Network(PLAN, None)(np.array([TOO_MUCH, TOO_MUCH // 64])),
        raising(RuntimeError("can't start new thread")),
        raising(ImportError("libllvmlite.so: failed to map segment from shared object")),
    ],
    ids=["numpy", "opencv", "onnxruntime", "threads", "imports"],
)
def test_a_command_ends_in_one_line(run, workspace, filler, monkeypatch, greedy):
    monkeypatch.setattr("blobsmith.Scene.render", lambda scene, *_, **__: greedy(scene))
    outcome = run("remove photo.png --mask mask.png -o out.png")
    assert outcome == (1, [f"error: {OUT_OF_MEMORY}"])


def test_another_failure_is_not_called_a_lack_of_memory(run, workspace, monkeypatch):
    monkeypatch.setattr("blobsmith.Scene.render", raising(RuntimeError("a fault of ours")))
    with pytest.raises(RuntimeError, match="ours"):
        run("remove photo.png --mask mask.png -o out.png")


@pytest.mark.parametrize(
    "error",
    [
        MemoryError("std::bad_alloc"),
        Fail("Exception during initialization: std::bad_alloc"),
        RuntimeError("pthread_create failed, error code: 11"),
    ],
)
def test_a_model_that_does_not_fit_is_neither_blamed_nor_deleted(filler, monkeypatch, error):
    monkeypatch.setattr("onnxruntime.InferenceSession", raising(error))
    for load in (Network(PLAN, None).load, lambda: LamaGuide(str(filler), None)):
        with pytest.raises(MemoryError):
            load()
    assert filler.exists()


def test_an_export_that_does_not_fit_blames_no_file(monkeypatch):
    real = subprocess.run
    greedy = [sys.executable, "-c", f"bytearray({TOO_MUCH**2})"]
    monkeypatch.setattr(subprocess, "run", lambda _, **how: real(greedy, **how))
    with pytest.raises(MemoryError):
        Network(replace(MENDER, weights=(finder.WEIGHTS,)), None).load()
