"""Redraw each element with the model, one square at a time."""

import logging
import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image, ImageOps

from blobsmith.arrays import Mask, Planes, Rgba, Srgb, digest, from_unit, to_unit
from blobsmith.engines.blobctrl.blending import blend
from blobsmith.engines.blobctrl.conditioning import Conditioning, ellipse_mask, paint_background
from blobsmith.engines.blobctrl.model import Model, load_model
from blobsmith.engines.blobctrl.passes import Pass, plan_passes
from blobsmith.engines.blobctrl.settings import BlobCtrl
from blobsmith.engines.blobctrl.viewport import Viewport
from blobsmith.engines.memo import Memo
from blobsmith.engines.patch.engine import PatchEngine
from blobsmith.geometry import Box
from blobsmith.models.devices import failures_explained
from blobsmith.photo.colour import Profile
from blobsmith.plan import Drawing, Progress, Window, Work, no_progress, part_of

log = logging.getLogger(__name__)

_SIDE_MULTIPLE = 64  # The VAE and the UNet each halve a side three times.


class BlobCtrlEngine:
    def __init__(self, settings: BlobCtrl, model: Model | None = None) -> None:
        with failures_explained():
            self.settings, self.model = settings, model or load_model(settings)
        self._patch, self._paintings = PatchEngine(), Memo[Planes]()
        if settings.head_start:
            log.warning("the head start has not been checked on the released weights")

    def contexts(self, work: Sequence[Work], photo: Box) -> list[Box]:
        squares = {
            item: one.square(photo, self.model.side) & photo
            for one in plan_passes(work, photo, self.model.side)
            for item in (one.vacancy, one.placement)
        }
        return [squares[item] for item in work]

    def render(self, window: Window, progress: Progress) -> Drawing:
        pixels, drawn = window.pixels.copy(), np.zeros(window.pixels.shape[:2], bool)
        passes = plan_passes(window.vacancies + window.placements, Box.of(pixels), self.model.side)
        with failures_explained():
            for index, work in enumerate(passes):
                report = part_of(progress, index, len(passes))
                if work.placement and work.placement.stays:  # It only covers what went behind it.
                    covered = self._by_patches(pixels, work)
                    pixels, drawn = covered.pixels, drawn | covered.drawn
                else:
                    self._redraw(pixels, drawn, work, window.profile, report)
        return Drawing(pixels, drawn)

    def imagine(self, frame: Box, seed: int, progress: Progress) -> Srgb:
        """A picture from the prompt, drawn at about the area that the base was trained on."""
        scale = self.model.side / math.sqrt(frame.width * frame.height) / _SIDE_MULTIPLE
        height, width = (_SIDE_MULTIPLE * max(round(side * scale), 1) for side in frame.shape)
        with failures_explained():
            picture = self.model.imagine(Box(0, 0, width, height), self.settings, seed, progress)
        fitted = ImageOps.fit(
            Image.fromarray(from_unit(picture, np.uint8)),
            frame.shape[::-1],
            Image.Resampling.LANCZOS,
        )
        return np.asarray(fitted)

    def _redraw(
        self, pixels: Rgba, drawn: Mask, work: Pass, profile: Profile, progress: Progress
    ) -> None:
        """Carry out one pass, in place."""
        frame, side = Box.of(pixels), self.model.side
        view = Viewport(work.square(frame, side), frame, side, profile)
        area, picture = view.visible.slices, view.picture(pixels)
        hole, target = (blob and view.ellipse(blob) for blob in (work.hole, work.target))
        conditioning = Conditioning(
            paint_background(picture, hole, target),
            view.foreground(work.placement) if work.placement else None,
            target,
        )
        is_opaque = pixels[area][..., 3].min() == 1
        needs_draft = self.settings.head_start or not is_opaque
        draft = self._by_patches(pixels, work).pixels if needs_draft else pixels
        start = view.picture(draft) if self.settings.head_start else None
        painted = self._paint(conditioning, work, start, progress)

        edited = np.any(
            [ellipse_mask(blob, view.canvas) for blob in (hole, target) if blob], axis=0
        )
        if work.vacancy:
            edited |= view.mask(work.vacancy.region)
        round_trip = self._paintings.get(digest(picture), partial(self.model.round_trip, picture))
        new, weight = view.restore(*blend(painted, round_trip, to_unit(picture), edited))
        if not is_opaque:
            new = _with_transparency(new, draft[area])
        pixels[area] += weight[..., None] * (new - pixels[area])
        drawn[area] |= weight > 0

    def _paint(
        self, conditioning: Conditioning, work: Pass, start: Srgb | None, progress: Progress
    ) -> Planes:
        prompt = self.settings.prompt if work.subject.prompt is None else work.subject.prompt
        settings, seed = self.settings.model_copy(update={"prompt": prompt}), work.subject.seed
        paint = partial(self.model.paint, conditioning, settings, seed, progress, start)
        return self._paintings.get(digest(*vars(conditioning).values(), prompt, seed, start), paint)

    def _by_patches(self, pixels: Rgba, work: Pass) -> Drawing:
        window = Window(
            pixels=pixels,
            vacancies=(work.vacancy,) if work.vacancy else (),
            placements=(work.placement,) if work.placement else (),
        )
        return self._patch.render(window, no_progress)


def _with_transparency(on_white: Rgba, draft: Rgba) -> Rgba:
    """The model knows no alpha, so that is the patch engine's, as are colours too faint to see."""
    alpha = draft[..., 3:]
    colours = 1 + (on_white[..., :3] - 1) / alpha.clip(0.5)
    return np.where(alpha >= 0.5, np.dstack([colours.clip(0, 1), alpha]), draft)
