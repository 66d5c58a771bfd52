"""Finding a model's files, in a folder or on the Hugging Face hub, and loading them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import huggingface_hub
from huggingface_hub.errors import HFValidationError

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError, blaming, first_line, memory_errors
from blobsmith.files import cache_folder, write_atomically
from blobsmith.progress import announce

# Here, so that naming them loads no torch.
DINOV2, MAE, LAMA = "facebook/dinov2-small", "facebook/vit-mae-base", "opencv/inpainting_lama"
TRANSFORMERS_FILES = ("config.json", "model.safetensors")
# The commits that our own networks were trained on, and our figures measured with.
REVISIONS = {
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "google/owlvit-base-patch32": "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    DINOV2: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "facebook/dinov2-large": "47b73eefe95e8d44ec3623f8890bd894b6ea2d6c",
    MAE: "25b184bea5538bf5c4c852c79d221195fdd2778d",
    "google/ddpm-cifar10-32": "267b167dc01f0e4e61923ea244e8b988f84deb80",
    "timm/vit_base_patch32_clip_224.openai": "a6f597a30f7b82c51704746581f9a4e41421e878",
}


def locate(
    model: str, files: Sequence[str] = TRANSFORMERS_FILES, *, also: Sequence[str] = ()
) -> Path:
    """The folder that holds `files`. The network is used only if some are not yet downloaded.

    A download takes those files, any that match the patterns in `also`, and nothing else.
    """
    folder = Path(model).expanduser()
    if folder.is_dir():
        if missing := [name for name in files if not (folder / name).is_file()]:
            raise BlobsmithError(f"the model folder {folder} has no {', '.join(missing)}")
        return folder
    try:
        folder = _snapshot(model, files, also)
    except MemoryError:
        raise
    except Exception as error:  # The hub's client passes on whatever its HTTP library raises.
        raise BlobsmithError(
            f"the model {model} is not a folder, and could not be downloaded ({first_line(error)})"
        ) from error
    return locate(str(folder), files)


def locate_any(model: str, layouts: Sequence[Sequence[str]]) -> list[Path]:
    """The files of the first layout that the model has. One that is downloaded needs no network."""
    errors = []
    for files in sorted(layouts, key=lambda files: not downloaded(model, files)):
        try:
            folder = locate(model, files)
            return [folder / name for name in files]
        except BlobsmithError as error:
            errors.append(error)
    raise errors[0]


def downloaded(model: str, files: Sequence[str], also: Sequence[str] = ()) -> Path | None:
    """The snapshot that holds `files`: the pinned one, or else the one used before, or `main`."""
    unpinned = _commit_in(_receipt(model, also)) or "main", "main"
    for revision in [REVISIONS[model]] if model in REVISIONS else unpinned:
        with suppress(HFValidationError):  # It is a folder's name.
            find = partial(huggingface_hub.try_to_load_from_cache, model, revision=revision)
            if all(isinstance(find(name), str) for name in files):
                return Path(str(find(files[0]))).parents[files[0].count("/")]
    return None


@memory_errors()
def _snapshot(model: str, files: Sequence[str], also: Sequence[str]) -> Path:
    receipt, folder = _receipt(model, also), downloaded(model, files, also)
    # Earlier releases left the receipt empty.
    if not folder or (also and _commit_in(receipt) not in (folder.name, "")):
        revision = REVISIONS.get(model)
        try:  # Downloads retry for minutes, so ask once whether the hub is there at all.
            listing = huggingface_hub.model_info(model, revision=revision, timeout=10).siblings
        except Exception:
            if folder:
                return folder
            raise
        if missing := set(files) - {file.rfilename for file in listing or ()}:
            raise BlobsmithError(f"it has no {', '.join(sorted(missing))}")
        with suppress(OSError):
            receipt.unlink()
        announce(f"Downloading {model}")
        wanted = [*files, *also]
        folder = Path(
            huggingface_hub.snapshot_download(model, revision=revision, allow_patterns=wanted)
        )
    if _commit_in(receipt) != folder.name:
        with suppress(OSError, BlobsmithError):
            receipt.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(receipt, folder.name.encode())
    return folder


def _receipt(model: str, also: Sequence[str]) -> Path:
    """It holds the commit of a finished download, as other programs move `main` in the hub's cache.

    It also shows that no match of `also` is missing, which otherwise only the hub would know.
    """
    return cache_folder() / "downloads" / digest(model, *also)[:16]


def _commit_in(receipt: Path) -> str | None:
    with suppress(OSError, UnicodeError):
        return receipt.read_text()
    return None


def weight_files(*places: Path) -> list[Path]:
    """Each place is a folder of weights, or a file of them."""
    found = ([place] if place.is_file() else place.rglob("*.safetensors") for place in places)
    return sorted(file.resolve() for files in found for file in files)


def fingerprint(*places: Path) -> str:
    """Changes when the weights in these places do, without reading them."""
    files = weight_files(*places)
    return digest(*((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files))


def fingerprint_of_folders(*settings: object) -> str:
    """Of those `settings` that name a folder. A model from the hub stays as it was downloaded."""
    paths = [Path(one).expanduser() for one in settings if one and isinstance(one, str)]
    return fingerprint(*filter(os.path.isdir, paths))


def load_pretrained(model_class: Any, folder: Path, *, strict: bool = False) -> Any:
    """A transformers or diffusers model for inference, in float32, from safetensors only.

    No weight may be missing, and with `strict` none may be left over.
    """
    library = model_class.__module__.partition(".")[0]
    with (
        blaming(f"cannot load the model in {folder}"),
        _quiet(import_module(f"{library}.utils.logging")),
    ):
        model, report = model_class.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True
        )
    if faulty := [*report["missing_keys"], *(report["unexpected_keys"] if strict else ())]:
        kind, fault = model_class.__name__, "is missing" if report["missing_keys"] else "has no use"
        raise BlobsmithError(f"{folder} is not a {kind}: its weight {faulty[0]} {fault}")
    return model.float().eval().requires_grad_(False)


@contextmanager
def _quiet(library_logging: ModuleType) -> Iterator[None]:
    """Silence a Hugging Face library's loading reports. The caller checks what they would say."""
    verbosity, bars = library_logging.get_verbosity(), library_logging.is_progress_bar_enabled()
    library_logging.set_verbosity_error()
    library_logging.disable_progress_bar()
    try:
        yield
    finally:
        library_logging.set_verbosity(verbosity)
        if bars:
            library_logging.enable_progress_bar()
