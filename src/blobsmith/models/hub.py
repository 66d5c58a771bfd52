"""Finding a model's files, in a folder or on the Hugging Face hub, and loading them."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import huggingface_hub
from huggingface_hub import constants

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError, blaming, first_line, memory_errors
from blobsmith.files import cache_folder, write_atomically
from blobsmith.models.integrity import damaged_files
from blobsmith.models.pins import CONFIG, PINS, WEIGHTS
from blobsmith.progress import Download, announce, download_watcher

TRANSFORMERS_FILES = CONFIG, WEIGHTS


class DamagedModelError(BlobsmithError):
    def __init__(self, file: Path) -> None:
        super().__init__(f"{file} is damaged; when online, run blobsmith doctor --download")


def locate(
    model: str, files: Sequence[str] = TRANSFORMERS_FILES, *, also: Sequence[str] = ()
) -> Path:
    """The folder that holds `files`. The network is used only if some are not yet downloaded.

    A download takes those files, any that match the patterns in `also`, and nothing else. A
    default model's file that fails its hash is downloaded again.
    """
    folder = Path(model).expanduser()
    if folder.is_dir():
        if missing := [name for name in files if not (folder / name).is_file()]:
            raise BlobsmithError(f"the model folder {folder} has no {', '.join(missing)}")
        return folder
    try:
        folder = _snapshot(model, files, also)
    except (MemoryError, DamagedModelError):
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
    if model in PINS:  # By the cache's documented layout, since the client is slow to import.
        home = Path(constants.HF_HUB_CACHE, f"models--{model.replace('/', '--')}")
        folder = home / "snapshots" / PINS[model].revision
        return folder if all((folder / name).is_file() for name in files) else None
    for revision in _commit_in(_receipt(model, also)) or "main", "main":
        with suppress(ValueError):  # It is a folder's name.
            find = partial(huggingface_hub.try_to_load_from_cache, model, revision=revision)
            if all(isinstance(find(name), str) for name in files):
                return Path(str(find(files[0]))).parents[files[0].count("/")]
    return None


@memory_errors()
def _snapshot(model: str, files: Sequence[str], also: Sequence[str]) -> Path:
    receipt, folder = _receipt(model, also), downloaded(model, files, also)
    damaged = damaged_files(model, folder, files) if folder else []
    # Earlier releases left the receipt empty.
    if not folder or damaged or (also and _commit_in(receipt) not in (folder.name, "")):
        try:  # Downloads retry for minutes, so ask once whether the hub is there at all.
            sizes = _sizes(model, [*files, *also])
        except Exception as error:
            if folder and damaged:
                raise DamagedModelError(folder / damaged[0]) from error
            if folder:
                return folder
            raise
        if missing := set(files) - sizes.keys():
            raise BlobsmithError(f"it has no {', '.join(sorted(missing))}")
        with suppress(OSError):
            receipt.unlink()
        folder = _download(model, sizes, again=damaged)
        if damaged := damaged_files(model, folder, files):
            raise DamagedModelError(folder / damaged[0])
    if _commit_in(receipt) != folder.name:
        with suppress(OSError, BlobsmithError):
            receipt.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(receipt, folder.name.encode())
    return folder


def _revision(model: str) -> str | None:
    return PINS[model].revision if model in PINS else None


def _sizes(model: str, patterns: Sequence[str]) -> dict[str, int]:
    """Of the hub's files that match, in bytes."""
    about = huggingface_hub.model_info(
        model, revision=_revision(model), files_metadata=True, timeout=10
    )
    address = partial(huggingface_hub.hf_hub_url, model, revision=about.sha)
    return {  # A mirror's listing may have no sizes.
        file.rfilename: file.size
        or huggingface_hub.get_hf_file_metadata(address(file.rfilename)).size
        or 0
        for file in about.siblings or ()
        if any(fnmatchcase(file.rfilename, pattern) for pattern in patterns)
    }


def _download(model: str, sizes: Mapping[str, int], again: Sequence[str]) -> Path:
    done, total, watcher = dict.fromkeys(sizes, 0), sum(sizes.values()), download_watcher()

    def report(name: str, count: int) -> None:
        done[name] = max(done[name], min(count, sizes[name]))  # A file may have several bars.
        if watcher:
            watcher(Download(model, sum(done.values()), total))

    if watcher:
        watcher(Download(model, 0, total))
    else:
        announce(str(Download(model, 0, total)))
    for name, size in sizes.items():
        file = huggingface_hub.hf_hub_download(
            model,
            name,
            revision=_revision(model),
            force_download=name in again,
            tqdm_class=_hidden_bar(partial(report, name)) if watcher else None,
        )
        report(name, size)
    return Path(file).parents[name.count("/")]


def _hidden_bar(report: Callable[[int], object]) -> Any:
    """The hub's client tells its progress only to a tqdm."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *, initial: int = 0, total: int | None = None, **_: Any) -> None:
            super().__init__(initial=initial, total=total, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report(int(self.n))

    return Bar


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
