"""Plan, let the engine draw each window, and paste back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from blobsmith.arrays import Mask, Pixels, overlay
from blobsmith.engines.contract import Drawing, Engine
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.models.store import Models
from blobsmith.notes import Notes, taking_notes
from blobsmith.parallel import for_each, strips
from blobsmith.perspective.sizes import Sighting
from blobsmith.photo import MetadataChoice, Photo, formats, write_photo
from blobsmith.photo.writer import encode_photo
from blobsmith.progress import Progress, part_of
from blobsmith.rendering.covers import with_covers
from blobsmith.rendering.panorama import stretches, unrolled
from blobsmith.rendering.people import metadata_after
from blobsmith.rendering.plan import cut_window, group_work, list_work
from blobsmith.rendering.protection import protected_in, with_sources
from blobsmith.rendering.stack import Stack


@dataclass(frozen=True, eq=False)
class Result:
    """Outside the mask `changes`, `pixels` are the original's."""

    photo: Photo
    changes: Mask
    notes: Notes = ()

    @property
    def pixels(self) -> Pixels:
        """In the original's depth and channels."""
        return self.photo.pixels

    def save(
        self, path: str | Path, *, overwrite: bool = False, metadata: MetadataChoice = "keep"
    ) -> Notes:
        """Write in the format that the suffix names, with the original's profile and metadata.

        Returns a note on each thing that the file couldn't hold.
        """
        with taking_notes() as notes:
            write_photo(self.photo, Path(path), overwrite=overwrite, metadata=metadata)
        return tuple(notes)

    def encode(self, suffix: str, *, metadata: MetadataChoice = "keep") -> bytes:
        """What `save` would write to a file with this suffix."""
        return encode_photo(self.photo, formats.by_suffix(Path(f"photo{suffix}")), metadata)


def render(
    photo: Photo,
    stack: Stack,
    engine: Engine,
    seed: int,
    progress: Progress,
    models: Models,
    sightings: Callable[[], list[Sighting]] = list,
) -> Result:
    progress("Lifting the elements", 0)
    in_pieces = getattr(engine, "takes_pieces", False)
    with taking_notes() as notes:
        protected = protected_in(stack)
        work = list_work(photo, stack, seed, models, in_pieces=in_pieces)
        work = with_sources(with_covers(work, stack, photo, protected), photo, protected)
        bounds, work = unrolled(work, engine, photo) if in_pieces else (photo.box, work)
        groups = group_work(work, engine, bounds)
        result = cache(lambda: unchanged(photo))  # Not yet, when the engine needs most memory.
        for index, (frame, group) in enumerate(groups):
            window = cut_window(photo, frame, group, protected)
            drawing = engine.render(window, part_of(progress, index, len(groups)))
            drawn = drawing.drawn if window.protected is None else drawing.drawn & ~window.protected
            for box, part in stretches(frame, photo.box):
                paste_back(result(), box, Drawing(drawing.pixels[part.slices], drawn[part.slices]))
        metadata = metadata_after(stack, photo, sightings)
    edited = Photo(result().pixels, replace(metadata, changes=result().changes))
    progress("Done", 1)
    return replace(result(), photo=edited, notes=tuple(notes))


def unchanged(original: Photo) -> Result:
    copy = Photo(original.pixels.copy(), original.metadata)
    return Result(copy, np.zeros(original.box.shape, bool))


def paste_back(result: Result, frame: Box, drawing: Drawing) -> None:
    """The only place where a photo's pixels are written."""
    box = Box.around(drawing.drawn)
    drawn, new = drawing.drawn[box.slices], drawing.pixels[box.slices]
    old = result.pixels[frame.slices][box.slices]

    def paste(rows: slice) -> None:
        if not np.isfinite(new[rows]).all():
            raise BlobsmithError("the engine returned NaN, so nothing was written")
        stored = result.photo.stored(np.clip(new[rows], 0, 1, dtype=np.float32))
        overlay(old[rows], stored, drawn[rows])

    for_each(paste, strips(box.shape))
    result.changes[frame.slices] |= drawing.drawn
