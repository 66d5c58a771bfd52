"""The select command's files: a mask, a preview and a cutout."""

from functools import partial
from pathlib import Path

import numpy as np

from blobsmith.arrays import Pixels, from_unit
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.cli.console import report_progress
from blobsmith.cli.groups import Given
from blobsmith.cli.options import Models, Showing
from blobsmith.cli.samples import encode_for, write_output
from blobsmith.errors import BlobsmithError
from blobsmith.files import allowed_by
from blobsmith.notes import note
from blobsmith.photo import Photo, check_output
from blobsmith.scene.scene import Scene
from blobsmith.selection.word_matches import SeveralMatchesError


def run_selection(photo: Path, what: Given, models: Models, showing: Showing) -> Ellipse | None:
    """The blob, unless there is no one element."""
    with report_progress():
        scene = Scene.open(photo, **vars(models))
        write = partial(_write, overwrite=showing.overwrite, allowed=allowed_by(photo))
        _check(showing, photo, scene.photo)
        try:
            element = scene.select(**what, insist=True)  # Showing a slip harms nothing.
        except SeveralMatchesError as several:
            if not showing.preview:
                raise
            every = {key: what[key] for key in what.keys() & {"find", "box", "not_at"}}
            matches = scene.select(**every, all=True, attached="none")
            write(scene.preview(matches), showing.preview)
            if showing.output or showing.cutout:
                raise BlobsmithError(several.choice) from None
            note(several.choice)
            return None
        if element is None:
            return None
        if showing.output:
            write(element.mask * np.uint8(255), showing.output)
        if showing.preview:
            write(scene.preview(element), showing.preview)
        if showing.cutout:
            depth = np.uint8 if scene.photo.pixels.dtype == np.uint8 else np.uint16
            write(from_unit(scene.cut_out(element), depth), showing.cutout)
    return element.blob


def _check(showing: Showing, source: Path, photo: Photo) -> None:
    paths = [path for path in (showing.output, showing.preview, showing.cutout) if path]
    for index, path in enumerate(paths):
        if path.resolve() in (other.resolve() for other in (source, *paths[:index])):
            raise BlobsmithError(f"{path} is named twice; give each file its own name")
        format = check_output(path, photo.box, overwrite=showing.overwrite)
        if path is showing.cutout and not format.alpha:
            raise BlobsmithError(f"{format.name} has no transparency; give --cutout a .png")


def _write(pixels: Pixels, path: Path, *, overwrite: bool, allowed: int) -> None:
    write_output(path, encode_for(path, Photo(pixels)), overwrite=overwrite, allowed=allowed)
