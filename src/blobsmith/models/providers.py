"""Devices, as ONNX Runtime reaches them: through its execution providers."""

import re
from functools import cache
from importlib.util import find_spec
from typing import Any, TypeAlias

import onnxruntime
from onnxruntime.datasets import get_example

from blobsmith.errors import BlobsmithError, first_line
from blobsmith.notes import note

Provider: TypeAlias = tuple[str, dict[str, Any]]

CPU: Provider = "CPUExecutionProvider", {}
FOR_CUDA = 'pip uninstall onnxruntime, and then pip install "onnxruntime-gpu[cuda,cudnn]"'
_NAME = re.compile(r"cpu|(cuda|mps)(:\d+)?")


def providers_for(device: str | None) -> list[Provider]:
    """What a GPU's provider can't do is left to the CPU's."""
    if device is None or device == "cpu":
        return [CPU]
    if fault := fault_of(device):
        note(f"selection and the fill run on the CPU, since {fault}", "model")
        return [CPU]
    return [_provider(device), CPU]


def check_device(device: str) -> None:
    """One that only PyTorch reaches still serves the BlobCtrl engine."""
    if device == "cpu" or not (fault := fault_of(device)):
        return
    if not find_spec("torch"):
        raise BlobsmithError(f"the device {device} can't be used, since {fault}")
    from blobsmith.models.devices import pick_device

    pick_device(device)


def has_provider(device: str) -> bool:
    return _provider(device)[0] in onnxruntime.get_available_providers()


@cache
def fault_of(gpu: str) -> str | None:
    """A provider that can't start gives way to the CPU's without an error, so it is tried."""
    if not _NAME.fullmatch(gpu):
        return "ONNX Runtime's devices are cpu, cuda, cuda:N and mps"
    provider = _provider(gpu)
    if not has_provider(gpu):
        remedy = FOR_CUDA if gpu.startswith("cuda") else "only a Mac's has"
        return f"this ONNX Runtime has no {provider[0]}; {remedy}"
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    try:
        if gpu.startswith("cuda"):
            onnxruntime.preload_dlls()  # NVIDIA's libraries, if pip installed them.
        tiny = get_example("sigmoid.onnx")
        session = onnxruntime.InferenceSession(tiny, options, [provider], enable_fallback=0)
    except Exception as error:  # Its exceptions share no base.
        return f"its provider fails to start ({first_line(error)})"
    return None if provider[0] in session.get_providers() else "its provider fails to start"


def _provider(gpu: str) -> Provider:
    """Each in full precision, so that a GPU gives the CPU's masks."""
    kind, _, index = gpu.partition(":")
    if kind == "mps":
        return "CoreMLExecutionProvider", {"ModelFormat": "MLProgram"}
    return "CUDAExecutionProvider", {"device_id": int(index or 0), "use_tf32": 0}
