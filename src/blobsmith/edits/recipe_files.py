"""What goes along with a recipe: files that hold only what its edits use, and no machine's path."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from blobsmith.errors import BlobsmithError
from blobsmith.notes import note
from blobsmith.photo import Metadata, Photo, read_photo
from blobsmith.photo.array_files import array_of, encode_array, is_picture_file, private_chunk
from blobsmith.photo.formats import png
from blobsmith.validation import ImageSource

TRIMMED = b"blPL"  # The PNG chunk of a plate that is cut down to what one photo's edits use.


def is_trimmed(shot: Photo) -> bool:
    return private_chunk(shot.metadata.source, TRIMMED) is not None


def already_trimmed(plate: ImageSource) -> bytes:
    if is_picture_file(plate) and is_trimmed(shot := read_photo(plate)):
        return shot.metadata.source
    raise BlobsmithError(
        "cannot save the recipe: only its photo tells which part of the plate is used; save"
        " scene.recipe(), or keep the plate as a file beside the recipe"
    )


def pixels_only(source: ImageSource) -> tuple[str, bytes]:
    """A suffix and a file's content. Of a picture's metadata, only its colour profile stays."""
    if not is_picture_file(source):
        return encode_array(array_of(source))
    return ".png", bare_png(read_photo(source))


def name_by_content(data: bytes, suffix: str) -> str:
    return hashlib.sha256(data).hexdigest()[:16] + suffix


def bare_png(picture: Photo) -> bytes:
    return png.encode(Photo(picture.pixels, Metadata(profile=picture.metadata.profile)))


def path_from(folder: Path, file: Path) -> Path | None:
    """None unless the file is in the folder or its parent: a longer way describes the machine."""
    folder, file = folder.resolve(), _resolved(file)
    shared = folder if file.is_relative_to(folder) else folder.parent
    names_the_user = shared in _resolved("~").parents
    if not file.is_relative_to(shared) or names_the_user or shared == shared.parent:
        return None
    return Path(os.path.relpath(file, folder))


def _resolved(path: str | Path) -> Path:
    """Path's own method raises for a user who has no home."""
    return Path(os.path.expanduser(path)).resolve()  # noqa: PTH111


def model_names(models: Iterable[tuple[str, str]], folder: Path | None) -> dict[str, str]:
    """What a recipe in `folder` calls each of the models, which come with their keys.

    One that is elsewhere on this machine is expected beside the recipe, under its key's name.
    """
    names: dict[str, str] = {}
    for key, model in models:
        if model in names:
            continue
        if not (model.startswith((".", "~")) or os.path.isabs(model) or os.path.exists(model)):  # noqa: PTH110, PTH117
            names[model] = model  # An id on the hub.
        elif near := folder and path_from(folder, Path(model)):
            names[model] = near.as_posix()
        else:
            earlier = sum(name.startswith(f"./{key}") for name in names.values())
            names[model] = f"./{key}{f'-{earlier + 1}' if earlier else ''}"
            note(
                f"a recipe holds no path of this machine, so put the model {model} beside it as"
                f" {names[model][2:]}, or pass --{key.replace('_', '-')}"
            )
    return names
