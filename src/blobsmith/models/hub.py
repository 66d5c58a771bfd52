"""Finding a model's files, in a folder or on the Hugging Face hub, and loading them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import huggingface_hub

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import cache_folder
from blobsmith.progress import announce

# Here, so that naming them loads no torch.
DINOV2, MAE, LAMA = "facebook/dinov2-small", "facebook/vit-mae-base", "opencv/inpainting_lama"
RETRY_SECONDS = 300  # After a failed download, so that a batch doesn't wait at every photo.
TRANSFORMERS_FILES = ("config.json", "model.safetensors")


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
    # Which files match `also` only the hub knows, so a finished download leaves a mark.
    mark, held = cache_folder() / "downloads" / digest(model, *also)[:16], None
    try:
        cached = [huggingface_hub.try_to_load_from_cache(model, name) for name in files]
        if isinstance(cached[0], str) and all(isinstance(path, str) for path in cached):
            held = Path(cached[0]).parents[files[0].count("/")]
            if not also or mark.exists():
                return held
        # Downloads retry for minutes, so ask once whether the hub is there at all.
        huggingface_hub.model_info(model, timeout=10)
        held = None
        with suppress(OSError):
            mark.unlink(missing_ok=True)
        announce(f"Downloading {model}")
        folder = Path(huggingface_hub.snapshot_download(model, allow_patterns=[*files, *also]))
    except Exception as error:  # The hub's client passes on whatever its HTTP library raises.
        if held:
            return held
        raise BlobsmithError(
            f"the model {model} is not a folder, and could not be downloaded ({first_line(error)})"
        ) from error
    with suppress(OSError):
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    return locate(str(folder), files)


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
    try:
        with _quiet(import_module(f"{library}.utils.logging")):
            model, report = model_class.from_pretrained(
                folder, use_safetensors=True, output_loading_info=True
            )
    except Exception as error:  # A wrong or damaged model fails in many different libraries.
        raise BlobsmithError(f"cannot load the model in {folder}: {first_line(error)}") from error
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
