"""Finding a model's files, in a folder or on the Hugging Face hub, and loading them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import huggingface_hub

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError, first_line

log = logging.getLogger(__name__)

TRANSFORMERS_FILES = ("config.json", "model.safetensors")


def locate(model: str, files: Sequence[str] = TRANSFORMERS_FILES) -> Path:
    """The folder that holds `files`. The network is used only for those not yet downloaded."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if missing := [name for name in files if not (folder / name).is_file()]:
            raise BlobsmithError(f"the model folder {folder} has no {', '.join(missing)}")
        return folder
    try:
        cached = [huggingface_hub.try_to_load_from_cache(model, name) for name in files]
        if isinstance(cached[0], str) and all(isinstance(path, str) for path in cached):
            return Path(cached[0]).parents[files[0].count("/")]
        # Downloads retry for minutes, so ask once whether the hub is there at all.
        huggingface_hub.model_info(model, timeout=10)
        log.info("Downloading %s", model)
        folder = Path(huggingface_hub.snapshot_download(model, allow_patterns=list(files)))
    except Exception as error:  # The hub's client passes on whatever its HTTP library raises.
        raise BlobsmithError(
            f"the model {model} is not a folder, and could not be downloaded ({first_line(error)})"
        ) from error
    return locate(str(folder), files)


def fingerprint(folder: Path) -> str:
    """Changes when the model in `folder` does, without reading its weights."""
    files = [(folder / name).resolve() for name in TRANSFORMERS_FILES]
    return digest(*((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files))


def load_pretrained(model_class: Any, folder: Path, **options: Any) -> Any:
    """A transformers model for inference: from safetensors only, with no weight missing."""
    from transformers.utils import logging as transformers_logging

    try:
        with quiet(transformers_logging):
            model, report = model_class.from_pretrained(
                folder, use_safetensors=True, output_loading_info=True, **options
            )
    except Exception as error:  # A wrong or damaged model fails in many different libraries.
        raise BlobsmithError(f"cannot load the model in {folder}: {first_line(error)}") from error
    if missing := report["missing_keys"]:
        kind = model_class.__name__
        raise BlobsmithError(f"{folder} is not a {kind}: {len(missing)} of its weights are missing")
    return model.eval().requires_grad_(False)


@contextmanager
def quiet(library_logging: ModuleType) -> Iterator[None]:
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
