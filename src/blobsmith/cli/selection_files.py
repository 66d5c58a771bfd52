"""What the select command gives: a mask, a preview, a cutout, and a blob or JSON."""

import json
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from blobsmith.arrays import Pixels, from_unit
from blobsmith.blobs.fit import fit_blob
from blobsmith.cli.console import report_progress
from blobsmith.cli.groups import Given
from blobsmith.cli.options import PIPE, Models, Showing
from blobsmith.cli.pipes import check_piped, read_input
from blobsmith.cli.samples import encode_for, format_named, write_output
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region, heart_of
from blobsmith.notes import note
from blobsmith.photo import Photo, check_output
from blobsmith.photo.formats import by_suffix
from blobsmith.scene.scene import Element, Scene
from blobsmith.selection.word_matches import SeveralMatchesError


def run_selection(photo: Path, what: Given, models: Models, showing: Showing) -> str | None:
    """What to print. There is no blob unless there is one element."""
    _check_pipe(showing)
    with report_progress():
        scene = Scene(read_input(photo), **vars(models))
        write = partial(_write, overwrite=showing.overwrite, allowed=scene.photo.metadata.allowed)
        _check(showing, photo, scene.photo)
        is_listing = showing.json and not (showing.output or showing.cutout)
        try:
            element = scene.select(**what, insist=True)  # Showing a slip harms nothing.
        except SeveralMatchesError as several:
            if not (showing.preview or is_listing):
                raise
            keys = what.keys() & {"find", "box", "not_at", "not_rect", "not_mask", "optional"}
            matches = scene.select(**{key: what[key] for key in keys}, all=True, attached="none")
            if showing.preview:
                write(scene.preview(matches), showing.preview)
            if showing.output or showing.cutout:
                raise BlobsmithError(several.choice) from None
            if is_listing:
                return _described(matches, scene.photo.box)
            note(several.choice)
            return None
        if element and showing.output:
            write(element.mask * np.uint8(255), showing.output)
        if element and showing.preview:
            write(scene.preview(element), showing.preview)
        if element and showing.cutout:
            depth = np.uint8 if scene.photo.pixels.dtype == np.uint8 else np.uint16
            write(from_unit(scene.cut_out(element), depth), showing.cutout)
    if showing.json:
        return _described(element, scene.photo.box)
    return str(element.blob) if element and PIPE not in showing.paths else None


def _described(element: Element | None, photo: Box) -> str:
    """Each match, and all of them as the one element that an edit would take."""
    matches = element.matches if element else ()
    whole = element and _facts(Region.of(element.mask))
    size = {"width": photo.width, "height": photo.height}
    return json.dumps(size | {"element": whole, "matches": [*map(_facts, matches)]})


def _facts(region: Region) -> dict[str, Any]:
    """Each as the flag of its name, or `--ellipse`, takes it."""
    blob = [round(number, 1) for number in astuple(fit_blob(region))]
    return {"at": heart_of(region), "box": astuple(region.box), "blob": blob, "area": region.area}


def _check_pipe(showing: Showing) -> None:
    if PIPE in showing.paths:
        if showing.paths.count(PIPE) + showing.json > 1:
            raise BlobsmithError("standard output takes only one thing; name a file for the other")
        check_piped()


def _check(showing: Showing, source: Path, photo: Photo) -> None:
    paths = [path for path in showing.paths if path != PIPE]
    for index, path in enumerate(paths):
        if path.resolve() in (other.resolve() for other in (source, *paths[:index])):
            raise BlobsmithError(f"{path} is named twice; give each file its own name")
        format = check_output(path, photo.box, overwrite=showing.overwrite)
        if path is showing.cutout and not format.alpha:
            raise BlobsmithError(f"{format.name} has no transparency; give --cutout a .png")


def _write(pixels: Pixels, path: Path, *, overwrite: bool, allowed: int) -> None:
    data = encode_for(path, Photo(pixels), format_named("PNG") if path == PIPE else by_suffix(path))
    write_output(path, data, overwrite=overwrite, allowed=allowed)
