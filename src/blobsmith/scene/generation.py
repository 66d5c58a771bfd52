"""A new picture from a prompt, with given elements in given places."""

from collections.abc import Sequence

import numpy as np

from blobsmith.engines import check_engine, make_blobctrl
from blobsmith.engines.blobctrl.settings import BlobCtrl
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.photo import Photo
from blobsmith.plan import Progress, no_progress, part_of
from blobsmith.scene.editor import Editor
from blobsmith.scene.edits import Add
from blobsmith.scene.layers import Stack
from blobsmith.scene.rendering import render
from blobsmith.scene.result import Result
from blobsmith.scene.scene import EllipseLike, ImageLike
from blobsmith.selection.selector import Selector
from blobsmith.validation import check_seed, one_line_errors

_SIDES, _MOST_OBLONG = range(64, 4097), 4


def generate(
    prompt: str,
    elements: Sequence[tuple[ImageLike, EllipseLike]] = (),
    *,
    size: tuple[int, int] = (512, 512),
    engine: BlobCtrl | None = None,
    seed: int = 0,
    selector_model: str | None = None,
    detector_model: str | None = None,
    progress: Progress = no_progress,
) -> Result:
    """Draw a background with the unmodified base model, then add the elements back to front.

    `size` is (width, height). The result's `changes` are where it differs from the background.
    """
    check_engine("blobctrl")
    settings, seed = BlobCtrl(**dict(engine or BlobCtrl()) | {"prompt": prompt}), check_seed(seed)
    blank = Photo(np.zeros((*frame_of(size).shape, 3), np.uint8))
    with one_line_errors():
        edits = [Add.model_validate({"element": one, "ellipse": at}) for one, at in elements]
    selector = Selector(selector_model, detector_model, settings.device)
    stack = Editor(blank, selector).apply_all(edits, Stack())

    blobctrl = make_blobctrl(settings)
    background = blobctrl.imagine(blank.box, seed, part_of(progress, 0, 2))
    return render(Photo(background), stack, blobctrl, seed, part_of(progress, 1, 2))


def frame_of(size: tuple[int, int]) -> Box:
    width, height = size
    if width not in _SIDES or height not in _SIDES or max(size) > _MOST_OBLONG * min(size):
        raise BlobsmithError(
            f"cannot generate {width}×{height}: sides run from {_SIDES[0]} to {_SIDES[-1]},"
            f" and one is at most {_MOST_OBLONG} times the other"
        )
    return Box(0, 0, int(width), int(height))
