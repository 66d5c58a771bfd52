"""A project's picture as its user left it, which another version might not draw the same."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np

from blobsmith.arrays import Mask, Pixels, closed, digest, dilated, nearest_values, overlay
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.photo import Photo
from blobsmith.provenance import code_digest
from blobsmith.rendering.result import Result
from blobsmith.studio.document import Document, as_json
from blobsmith.studio.migration import FORMAT, migrated
from blobsmith.studio.privacy import private_file, write_privately
from blobsmith.studio.projects import Project
from blobsmith.studio.screen import thumbnail
from blobsmith.validation import Request

_CHANCE = 3  # Pixels. Two different fills agree by chance only in spots of a smaller radius.
_UNREADABLE = OSError, ValueError, KeyError, EOFError, BadZipFile, BlobsmithError


class _Label(Request):
    format: int = FORMAT
    drawn_by: str | None = None  # The code's digest, if that is known.
    document: Document


@dataclass(frozen=True, eq=False)
class HeldPicture:
    """Another version drew it. It shows until a document names its `id` as `redrawn`."""

    path: Path
    id: str
    document: Document

    @classmethod
    def of(cls, project: Project) -> Self | None:
        """The last picture becomes the held one when another version first opens the project."""
        with suppress(*_UNREADABLE):
            if _label_of(project.last_picture).drawn_by != code_digest():
                project.last_picture.replace(project.held_picture)
        with suppress(*_UNREADABLE):
            label = _label_of(path := project.held_picture)
            if label.document.recipe.edits:
                return cls(path, digest(_text_in(path)), label.document)
        return None

    def amending(self, now: Result, then: Result, original: Photo) -> Result:
        """Its own pixels, except where edits have made `now` differ from `then`.

        Those two are this version's renders of the present document, and of its own.
        """
        pixels = original.pixels.copy()
        with np.load(self.path) as stored:
            changes = np.unpackbits(stored["changes"], axis=1, count=original.box.width).view(bool)
            pixels[changes] = stored["pixels"]
        edited = differing(now.pixels, then.pixels)
        if Box.around(edited):
            box = Box.around(edited | changes | then.changes).slices
            stale = _with_remnants(edited[box], then.changes[box], changes[box])
            overlay(pixels[box], now.pixels[box], stale)
            np.copyto(changes[box], now.changes[box], where=stale)
        return replace(now, photo=Photo(pixels), changes=changes)


def keep_picture(
    project: Project, document: Document, picture: Photo, changes: Mask, drawn_by: str | None
) -> None:
    """Only the pixels that differ from the original are stored. The project's card shows it too."""
    label = np.frombuffer(as_json(_Label(drawn_by=drawn_by, document=document)), np.uint8)
    box = Box.around(changes).slices
    pixels = picture.pixels[box][changes[box]]
    with private_file(project.last_picture) as file:
        np.savez(file, label=label, changes=np.packbits(changes, axis=1), pixels=pixels)
    write_privately(project.thumbnail, thumbnail(picture))


def differing(first: Pixels, second: Pixels) -> Mask:
    return np.atleast_3d(first != second).max(axis=2)


def _with_remnants(edited: Mask, drawn: Mask, held: Mask) -> Mask:
    """The other version may have drawn further, as with a longer shadow. That goes too."""
    edited = edited | closed(edited, _CHANCE)
    if not drawn.any():
        return edited
    return dilated(edited | (held & ~drawn & nearest_values(edited, drawn)))


def _text_in(path: Path) -> bytes:
    with np.load(path) as stored:
        return stored["label"].tobytes()


def _label_of(path: Path) -> _Label:
    return _Label.model_validate(migrated(json.loads(_text_in(path))))
