"""A new picture from a prompt, with given elements in given places."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.edits.engine_kinds import check_engine
from blobsmith.edits.kinds import Add
from blobsmith.edits.options import Picture, Target
from blobsmith.engines import make_engine
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.models.store import Models
from blobsmith.notes import taking_notes
from blobsmith.photo import Photo
from blobsmith.progress import Progress, no_progress, part_of
from blobsmith.rendering.render import Rendering
from blobsmith.rendering.result import Result
from blobsmith.rendering.stack import Stack
from blobsmith.scene.editor import Editor
from blobsmith.selection.selector import Selector
from blobsmith.validation import check_seed, one_line_errors

if TYPE_CHECKING:
    from blobsmith.engines.blobctrl.engine import BlobCtrlEngine

_SIDES, _MOST_OBLONG = range(64, 4097), 4


def generate(
    prompt: str,
    elements: Sequence[tuple[Picture, Target]] = (),
    *,
    size: tuple[int, int] = (512, 512),
    engine: BlobCtrl | None = None,
    seed: int = 0,
    selector_model: str | None = None,
    detector_model: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Draw a background with the unmodified base model, then add the elements back to front.

    `size` is (width, height). The result's `changes` are where it differs from the background.
    """
    fields: dict[str, Any] = dict(engine or BlobCtrl()) | {"prompt": prompt}
    settings, seed = BlobCtrl(**fields), check_seed(seed)
    check_engine(settings)
    blank = Photo(np.zeros((*frame_of(size).shape, 3), np.uint8))
    with one_line_errors():
        edits = [Add.model_validate({"element": one, "ellipse": at}) for one, at in elements]
    models = Models(selector_model, detector_model, settings.device)
    first, second = (part_of(progress or no_progress, index, 2) for index in range(2))

    with taking_notes() as notes:
        stack = Editor(blank, Selector(models)).apply_all(edits, Stack())
        blobctrl = cast("BlobCtrlEngine", make_engine(settings, models))
        background = blobctrl.imagine(blank.box, seed, first)
        result = Rendering(Photo(background), stack, blobctrl, seed, models).finished(second)
    return replace(result, notes=tuple(notes))


def frame_of(size: tuple[int, int]) -> Box:
    width, height = size
    if width not in _SIDES or height not in _SIDES or max(size) > _MOST_OBLONG * min(size):
        raise BlobsmithError(
            f"cannot generate {width}×{height}: sides run from {_SIDES[0]} to {_SIDES[-1]},"
            f" and one is at most {_MOST_OBLONG} times the other"
        )
    return Box(0, 0, int(width), int(height))
