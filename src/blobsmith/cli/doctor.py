"""The command that says what is installed, and what to do about what is wrong."""

import platform
import shutil
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from typing import NamedTuple

import typer
from packaging.requirements import Requirement

from blobsmith.files import cache_folder

_EXTRAS = "studio", "heic", "blobctrl", "train", "ray", "beta", "bench"
_LEAST_FREE = 2e9  # Bytes. The models of an ordinary edit take about half of that.


class Finding(NamedTuple):
    subject: str
    state: str
    remedy: str = ""
    is_problem: bool = False


def doctor() -> None:
    """Report versions, devices, extras, models and disk space. It downloads nothing."""
    findings = [*_versions(), *_devices(), *_extras(), *_models(), *_caches()]
    width = max(len(one.subject) for one in findings)
    for subject, state, remedy, is_problem in findings:
        print(f"{'!' if is_problem else ' '} {subject:{width}}  {state}{remedy and '; '}{remedy}")
    if any(one.is_problem for one in findings):
        raise typer.Exit(1)


def _versions() -> Iterator[Finding]:
    yield Finding("Blobsmith", version("blobsmith"))
    yield Finding("Python", f"{platform.python_version()} on {platform.platform(terse=True)}")
    for needed in _requirements(extra=""):
        if fault := _fault_of(needed):
            yield Finding(needed.name, fault, f'pip install "{needed}"', is_problem=True)
        elif needed.name in ("torch", "transformers"):
            yield Finding(needed.name, version(needed.name))


def _devices() -> Iterator[Finding]:
    try:
        import torch

        from blobsmith.models.devices import fault_of
    except (ImportError, OSError) as error:
        yield Finding("GPU", f"PyTorch doesn't load ({error})", "install it again", is_problem=True)
        return
    if gpu := torch.accelerator.current_accelerator(check_available=True):
        if fault := fault_of(gpu):
            remedy = "close other programs, or install a PyTorch that supports it"
            yield Finding("GPU", f"{gpu.type} can't be used ({fault})", remedy, is_problem=True)
        else:
            yield Finding("GPU", gpu.type)
    elif shutil.which("nvidia-smi"):
        remedy = "install a CUDA build from pytorch.org that suits the driver"
        yield Finding("GPU", "an NVIDIA driver, which PyTorch can't use", remedy, is_problem=True)
    else:
        yield Finding("GPU", "none, which only the blobctrl engine and training need")


def _extras() -> Iterator[Finding]:
    for extra in _EXTRAS:
        if lacking := [one.name for one in _requirements(extra) if one.marker and _fault_of(one)]:
            remedy = f'in the clone, pip install ".[{extra}]"'
            yield Finding(f"Extra {extra}", f"lacks {', '.join(lacking)}", remedy)
        else:
            yield Finding(f"Extra {extra}", "installed")


def _models() -> Iterator[Finding]:
    from blobsmith.models.hub import DINOV2, MAE, TRANSFORMERS_FILES, downloaded
    from blobsmith.selection.models import DETECTOR, OPEN_DETECTOR, SEGMENTER

    for model in (SEGMENTER, DETECTOR, OPEN_DETECTOR, DINOV2, MAE):
        is_here = downloaded(model, TRANSFORMERS_FILES)
        yield Finding(model, "downloaded" if is_here else "will be downloaded when first needed")


def _caches() -> Iterator[Finding]:
    from huggingface_hub.constants import HF_HUB_CACHE

    for name, folder, variable in (
        ("Models' folder", Path(HF_HUB_CACHE), "HF_HUB_CACHE"),
        ("Cache", cache_folder(), "BLOBSMITH_CACHE"),
    ):
        used = sum(file.lstat().st_size for file in folder.rglob("*"))
        nearest = next(one for one in (folder, *folder.absolute().parents) if one.exists())
        free = shutil.disk_usage(nearest).free
        state = f"{folder} holds {used / 1e9:.2f} GB, with {free / 1e9:.1f} GB free"
        is_full = free < _LEAST_FREE
        yield Finding(name, state, f"make room, or set {variable}" * is_full, is_full)


def _requirements(extra: str) -> list[Requirement]:
    """Those of the base install, and of an extra."""
    declared = map(Requirement, requires("blobsmith") or ())
    return [one for one in declared if not one.marker or one.marker.evaluate({"extra": extra})]


def _fault_of(needed: Requirement) -> str | None:
    try:
        found = version(needed.name)
    except PackageNotFoundError:
        return "missing"
    return None if needed.specifier.contains(found, prereleases=True) else f"{found} is too old"
