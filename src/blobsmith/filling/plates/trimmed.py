"""A plate that is cut down to what one photo's edits take from it, so that it can be shared.

Aligning and grading look at the whole shot, so they can't be repeated on a part of it. The file
holds their outcome instead. It is a 16-bit PNG of the backings, one below another, with their
weights as its alpha. A private chunk holds the `Index`, as JSON.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field

from blobsmith.arrays import Mask, Pixels, Rgba, digest
from blobsmith.edits.recipe_files import TRIMMED
from blobsmith.errors import BlobsmithError
from blobsmith.files import check_format
from blobsmith.filling.plates.plate import Plate
from blobsmith.geometry import Box, Region
from blobsmith.photo import Photo
from blobsmith.photo.array_files import encode_array, private_chunk, with_private_chunk
from blobsmith.validation import one_line_errors

_FORMAT = 1
_GRID, _TOLERANCE = 4, 1.5  # Cells to a side, and how far their means may differ, of 255.


class Piece(BaseModel):
    """What the plate gave for one hole."""

    hole: Box
    hole_digest: str
    is_shadow_known: bool  # Or else it was left to the plate to reveal.
    box: Box  # Of the backing, in the photo. It is empty if the plate had none to give.
    row: Annotated[int, Field(ge=0)]  # Where the backing starts in the file.


class Index(BaseModel):
    format: int = _FORMAT
    photo: Box
    # Enough to tell another photo or exposure, and too coarse to show what was removed.
    means: Annotated[list[float], Field(min_length=3 * _GRID**2, max_length=3 * _GRID**2)]
    pieces: list[Piece]


@dataclass(frozen=True)
class Use:
    hole: Region
    is_shadow_known: bool
    backing: tuple[Box, Pixels] | None  # Its place, and its pixels as they are stored.


def encode_trimmed(photo: Photo, uses: Sequence[Use]) -> bytes:
    boxes = [use.backing[0] if use.backing else Box(0, 0, 0, 0) for use in uses]
    height, width = sum(box.height for box in boxes), max((box.width for box in boxes), default=0)
    sheet, pieces, row = np.zeros((height or 1, width or 1, 4), np.uint16), [], 0
    for use, box in zip(uses, boxes, strict=True):
        if use.backing:
            sheet[row : row + box.height, : box.width] = use.backing[1]
        hole = {"hole": use.hole.box, "hole_digest": _digest_of(use.hole)}
        pieces.append({**hole, "is_shadow_known": use.is_shadow_known, "box": box, "row": row})
        row += box.height
    index = Index.model_validate({"photo": photo.box, "means": _means(photo), "pieces": pieces})
    return with_private_chunk(encode_array(sheet)[1], TRIMMED, index.model_dump_json().encode())


@dataclass(frozen=True, eq=False)
class TrimmedPlate(Plate):
    """Its `shot` is the sheet of backings."""

    pieces: Sequence[Piece] = ()

    @classmethod
    def of(cls, photo: Photo, shot: Photo) -> Self:
        with one_line_errors():
            index = Index.model_validate_json(private_chunk(shot.metadata.source, TRIMMED) or b"")
        check_format("the trimmed plate", index.format, _FORMAT)
        if index.photo != photo.box or not np.allclose(index.means, _means(photo), 0, _TOLERANCE):
            raise BlobsmithError(
                "the plate was trimmed for another photo; give the whole second shot as the plate"
            )
        if shot.channels != 4 or not all(_fits(one, shot, photo) for one in index.pieces):
            raise BlobsmithError("the trimmed plate is damaged; export the recipe again")
        return cls(shot, np.eye(3), photo.metadata.profile, pieces=index.pieces)

    def view(self, box: Box, shape: tuple[int, int]) -> tuple[Rgba, Mask]:
        """The ground around a hole is gone. All that is left is whether the shot covered it."""
        margin = max(box.shape) // 6  # That was added to the thing's own box.
        piece = self._nearest(box.grown(-margin))
        is_covered = piece is not None and not piece.is_shadow_known
        return np.zeros((*shape, 4), np.float32), np.full(shape, is_covered)

    def backing_for(self, hole: Region) -> tuple[Box, Pixels] | None:
        """A hole that has changed since gets that of the most similar one."""
        piece = self._nearest(hole.box, _digest_of(hole))
        if piece is None or not piece.box:
            return None
        return piece.box, self.shot.pixels[_in_sheet(piece).slices]

    def _nearest(self, box: Box, hole_digest: str = "") -> Piece | None:
        def likeness(piece: Piece) -> tuple[bool, float]:
            overlap = (piece.hole & box).area / (piece.hole | box).area
            return piece.hole_digest == hole_digest, overlap

        return max((one for one in self.pieces if one.hole & box), key=likeness, default=None)


def _digest_of(hole: Region) -> str:
    return digest(hole.box, hole.mask)[:16]


def _means(photo: Photo) -> list[float]:
    means = 255 * photo.shrunk(photo.box, _GRID, _GRID)[..., :3]
    return list(means.round().ravel().tolist())


def _in_sheet(piece: Piece) -> Box:
    return Box(0, piece.row, piece.box.width, piece.row + piece.box.height)


def _fits(piece: Piece, sheet: Photo, photo: Photo) -> bool:
    pairs = (piece.box, photo.box), (_in_sheet(piece), sheet.box)
    return not piece.box or all(box & frame == box for box, frame in pairs)
