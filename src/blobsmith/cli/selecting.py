"""The select command's files: a mask, a preview and a cutout."""

from pathlib import Path

import numpy as np

from blobsmith.arrays import Pixels, from_unit
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.cli.options import Models, Showing, What
from blobsmith.cli.reporting import report_progress, say
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note
from blobsmith.photo import Photo, check_output, write_photo
from blobsmith.scene.scene import Scene
from blobsmith.selection.matching import SeveralMatchesError


def run_selection(photo: Path, what: What, models: Models, showing: Showing) -> Ellipse | None:
    """The blob, unless there is no one element."""
    with report_progress():
        scene, fields = Scene.open(photo, **vars(models)), what.fields()
        _check(showing, photo, scene.photo)
        try:
            element = scene.select(**fields)
        except SeveralMatchesError as several:
            if not showing.preview:
                raise
            every = {key: fields[key] for key in fields.keys() & {"find", "box", "not_at"}}
            matches = scene.select(**every, all=True, attached="none")
            _write(scene.preview(matches), showing.preview, showing)
            if showing.output or showing.cutout:
                raise BlobsmithError(several.choice) from None
            note(several.choice)
            return None
        if element is None:
            return None
        if showing.output:
            _write(element.mask * np.uint8(255), showing.output, showing)
        if showing.preview:
            _write(scene.preview(element), showing.preview, showing)
        if showing.cutout:
            depth = np.uint8 if scene.photo.pixels.dtype == np.uint8 else np.uint16
            _write(from_unit(scene.cut_out(element), depth), showing.cutout, showing)
    return element.blob


def _check(showing: Showing, source: Path, photo: Photo) -> None:
    paths = [path for path in (showing.output, showing.preview, showing.cutout) if path]
    for index, path in enumerate(paths):
        if path.resolve() in (other.resolve() for other in (source, *paths[:index])):
            raise BlobsmithError(f"{path} is named twice; give each file its own name")
        format = check_output(path, photo.box, overwrite=showing.overwrite)
        if path is showing.cutout and not format.alpha:
            raise BlobsmithError(f"{format.name} has no transparency; give --cutout a .png")


def _write(pixels: Pixels, path: Path, showing: Showing) -> None:
    write_photo(Photo(pixels), path, overwrite=showing.overwrite)
    say(f"Wrote {path}")
