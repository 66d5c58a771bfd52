"""The command that says what is installed, and what to do about what is wrong."""

import platform
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, requires, version
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, NamedTuple

import typer
from packaging.requirements import Requirement

from blobsmith.cli.console import report_progress
from blobsmith.errors import BlobsmithError, how_to_install
from blobsmith.files import cache_folder

_EXTRAS = "heic", "torch", "export", "blobctrl", "train", "ray", "beta", "bench"
_LEAST_FREE = 2e9  # Bytes. The models of an ordinary edit take about half of that.


class Finding(NamedTuple):
    subject: str
    state: str
    remedy: str = ""
    is_problem: bool = False


def doctor(
    download: Annotated[
        bool, typer.Option("--download", help="First fetch all that edits need, to work offline.")
    ] = False,
) -> None:
    """Report versions, devices, extras and disk space, and check the downloaded models."""
    findings = [*_versions(), *_devices(), *_extras(), *_models(download), *_caches(), *_fill()]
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
        elif needed.name == "onnxruntime":
            yield Finding("ONNX Runtime", _version_of(needed.name))


def _devices() -> Iterator[Finding]:
    from blobsmith.models.providers import FOR_CUDA, fault_of, has_provider

    has_driver = bool(shutil.which("nvidia-smi"))
    gpu = "cuda" if has_driver else "mps"
    if not has_provider(gpu):
        remedy = f"for the NVIDIA GPU, {FOR_CUDA}" * has_driver
        yield Finding("GPU for edits", "none, and they need none", remedy)
    elif fault := fault_of(gpu):
        remedy = "close other programs, or install an ONNX Runtime that suits the driver"
        yield Finding("GPU for edits", f"{gpu}: {fault}", remedy, is_problem=True)
    else:
        yield Finding("GPU for edits", gpu)
    if find_spec("torch"):
        yield _torch_device(has_driver)


def _torch_device(has_driver: bool) -> Finding:
    finding = partial(Finding, "GPU for PyTorch")
    try:
        import torch

        from blobsmith.models.devices import fault_of
    except (ImportError, OSError) as error:
        return finding(f"PyTorch doesn't load ({error})", "install it again", is_problem=True)
    if gpu := torch.accelerator.current_accelerator(check_available=True):
        if fault := fault_of(gpu):
            remedy = "close other programs, or install a PyTorch that supports it"
            return finding(f"{gpu.type} can't be used ({fault})", remedy, is_problem=True)
        return finding(gpu.type)
    if has_driver:
        remedy = "install a CUDA build from pytorch.org that suits the driver"
        return finding("an NVIDIA driver, which PyTorch can't use", remedy, is_problem=True)
    return finding("none, which only the blobctrl engine and training need")


def _extras() -> Iterator[Finding]:
    for extra in _EXTRAS:
        if lacking := [one.name for one in _requirements(extra) if one.marker and _fault_of(one)]:
            remedy = how_to_install(extra)
            state = "not installed" if len(lacking) > 2 else f"lacks {' and '.join(lacking)}"
            yield Finding(f"Extra {extra}", state, remedy)
        else:
            yield Finding(f"Extra {extra}", "installed")


def _models(download: bool) -> list[Finding]:
    from blobsmith.filling import warm_up
    from blobsmith.models.pins import PINS

    with report_progress(meanwhile=warm_up) as progress:
        findings = list[Finding]()
        for model, pin in PINS.items():
            if pin.hashes:
                progress(f"Checking {model}", len(findings) / len(PINS))
                findings.append(_model(model, list(pin.hashes), download))
        if download:
            progress("Compiling the fill", 1)
            warm_up()
    return findings


def _model(model: str, files: list[str], download: bool) -> Finding:
    from blobsmith.filling import FILLS
    from blobsmith.filling.guides import choice
    from blobsmith.models.hub import downloaded, locate
    from blobsmith.models.integrity import damaged_files
    from blobsmith.models.pins import LAMA

    folder = downloaded(model, files)
    damaged = damaged_files(model, folder, files, afresh=True) if folder else []
    if download:
        try:
            locate(model, files)
            if model == LAMA:
                choice.tried_lama(device=None)
        except BlobsmithError as error:
            if model == LAMA:
                if not downloaded(model, files):
                    choice.record(choice.UNREACHABLE)
                return Finding(model, str(error), "the MAE guides the fill instead")
            return Finding(model, str(error), is_problem=True)
    elif damaged:
        remedy = "blobsmith doctor --download fetches it again"
        return Finding(model, f"{damaged[0]} is damaged", remedy, is_problem=True)
    elif model == LAMA and (choice.recorded(choice.FAILED) or choice.recorded(choice.UNREACHABLE)):
        remedy = "the MAE guides the fill instead, and blobsmith doctor --download tries again"
        return Finding(model, "failed its trial" if folder else "could not be downloaded", remedy)
    elif not folder:
        return Finding(model, "will be downloaded when first needed")
    terms = "".join(kind.terms for kind in FILLS.values() if kind.model == model)
    return Finding(model, "downloaded, and sound", terms)


def _caches() -> Iterator[Finding]:
    from huggingface_hub.constants import HF_HUB_CACHE

    for name, folder, variable in (
        ("Models' folder", Path(HF_HUB_CACHE), "HF_HUB_CACHE"),
        ("Cache", cache_folder(), "BLOBSMITH_CACHE"),
    ):
        used = sum(file.lstat().st_size for file in folder.rglob("*"))
        nearest = next(one for one in (folder, *folder.absolute().parents) if one.exists())
        if not nearest.is_dir():
            yield Finding(name, f"{nearest} is no folder", f"set {variable}", is_problem=True)
            continue
        free = shutil.disk_usage(nearest).free
        state = f"{folder} holds {used / 1e9:.2f} GB, with {free / 1e9:.1f} GB free"
        is_full = free < _LEAST_FREE
        yield Finding(name, state, f"make room, or set {variable}" * is_full, is_full)


def _fill() -> Iterator[Finding]:
    from blobsmith.filling import DEFAULT_FILL, Method
    from blobsmith.models.store import PREFERENCE, Models

    try:
        Method(Models().fill or DEFAULT_FILL)
    except BlobsmithError as error:
        yield Finding(PREFERENCE, str(error), is_problem=True)


def _requirements(extra: str) -> list[Requirement]:
    """Those of the base install, and of an extra."""
    declared = map(Requirement, requires("blobsmith") or ())
    return [one for one in declared if not one.marker or one.marker.evaluate({"extra": extra})]


def _version_of(name: str) -> str:
    """ONNX Runtime's build for CUDA goes by another name."""
    with suppress(PackageNotFoundError):
        if name == "onnxruntime":
            return version("onnxruntime-gpu")
    return version(name)


def _fault_of(needed: Requirement) -> str | None:
    try:
        found = _version_of(needed.name)
    except PackageNotFoundError:
        return "missing"
    return None if needed.specifier.contains(found, prereleases=True) else f"{found} is too old"
