"""Redraw elements with the model, one square at a time."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from PIL import Image, ImageOps

from blobsmith.arrays import Mask, Planes, Rgba, Srgb, digest, from_unit, overlay, to_unit
from blobsmith.blobctrl.model.conditioning import Conditioning
from blobsmith.blobctrl.model.latent import Model
from blobsmith.blobctrl.model.loader import Painter, load_model
from blobsmith.blobctrl.model.viewport import Viewport, square_around
from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.edits.engines import Patch
from blobsmith.engines.blobctrl.coats import Undercoat, coats_of
from blobsmith.engines.blobctrl.composite import blend, within_reach
from blobsmith.engines.blobctrl.detail import with_fine_detail
from blobsmith.engines.blobctrl.passes import Pass, covered, plan_passes
from blobsmith.engines.blobctrl.prompts import PromptWriter
from blobsmith.engines.contract import Coat, Drawing, Vacancy, Window, Work
from blobsmith.engines.patch.engine import PatchEngine
from blobsmith.filling import PLAIN_FILL
from blobsmith.geometry import Box
from blobsmith.memo import Memo
from blobsmith.models.devices import failures_explained
from blobsmith.models.store import Models
from blobsmith.notes import note
from blobsmith.photo.colour import Profile, on_white
from blobsmith.progress import Progress, no_progress, part_of
from blobsmith.shadows.shadow import clear_shadows

_SIDE_MULTIPLE = 64  # The VAE and the UNet each halve a side three times.
_SHRUNK = 0.9  # A zoom at which the model misses some of the photo's detail.


class BlobCtrlEngine:
    def __init__(
        self, settings: BlobCtrl, model: Painter | None = None, *, models: Models | None = None
    ) -> None:
        with failures_explained():
            self.settings, self.model = settings, model or load_model(settings)
        models = models or Models()
        self._patch = PatchEngine(Patch(), models=models, fill=PLAIN_FILL)
        self._paintings = Memo[Planes]()
        writes = settings.write_prompt and isinstance(self.model, Model)  # No other reads text.
        self._writer = PromptWriter(settings.caption_model, models) if writes else None
        if settings.head_start:
            note("the head start has not been checked on the released weights", "model")

    def contexts(self, work: Sequence[Work], photo: Box) -> list[Box]:
        work = self._with_its_blobs(work)
        squares = {
            item: square_around(one.extent, photo, self.model.side) & photo
            for one in self._passes(work, photo)
            for item in one.vacancies + one.placements
        }
        return [
            (squares[item] | item.extent) & photo if isinstance(item, Vacancy) else squares[item]
            for item in work
        ]

    def render(self, window: Window, progress: Progress) -> Drawing:
        pixels, drawn = self._without_old_shadows(window)
        # The model lights what it draws, so no shadow is cast.
        unlit = [replace(one, shadow=None) for one in window.vacancies + window.placements]
        passes = self._passes(self._with_its_blobs(unlit), Box.of(pixels))
        undercoat, coats = Undercoat(passes, self._by_patches), list[Coat]()
        with failures_explained():
            for index, work in enumerate(passes):
                report, before = part_of(progress, index, len(passes)), pixels.copy()
                if work.stays:  # It only covers what went behind it.
                    cover = self._by_patches(pixels, work)
                    pixels, drawn = cover.pixels, drawn | cover.drawn
                else:
                    self._redraw(pixels, drawn, work, window.profile, report)
                if work.placements:
                    coats += coats_of(work, undercoat.below(work, before), before, pixels)
        return Drawing(pixels, drawn, coats)

    def imagine(self, frame: Box, seed: int, progress: Progress) -> Srgb:
        """A picture from the prompt, drawn at about the area that the base was trained on."""
        scale = self.model.side / math.sqrt(frame.area) / _SIDE_MULTIPLE
        height, width = (_SIDE_MULTIPLE * max(round(side * scale), 1) for side in frame.shape)
        with failures_explained():
            picture = self.model.imagine(Box(0, 0, width, height), self.settings, seed, progress)
        image = Image.fromarray(from_unit(picture, np.uint8))
        return np.asarray(ImageOps.fit(image, frame.shape[::-1], Image.Resampling.LANCZOS))

    def _without_old_shadows(self, window: Window) -> tuple[Rgba, Mask]:
        """The model sees only the blobs as work, so the patch engine mends rims and reflections."""
        pixels, frame = window.pixels.copy(), Box.of(window.pixels)
        shadows = [one.shadow for one in window.vacancies if one.shadow]
        clear_shadows(shadows, pixels, drawn := np.zeros(frame.shape, bool))
        if any(one.harsh_part(frame) for one in shadows):
            mended = self._patch.render(replace(window, placements=()), no_progress)
            vacated = np.any([one.region.over(frame) for one in window.vacancies], axis=0)
            overlay(pixels, mended.pixels, mended.drawn & ~vacated)
            drawn |= mended.drawn & ~vacated
        return pixels, drawn

    def _with_its_blobs(self, work: Sequence[Work]) -> Sequence[Work]:
        return [*map(covered, work)] if self.model.covers else work

    def _passes(self, work: Sequence[Work], frame: Box) -> list[Pass]:
        return plan_passes(work, frame, self.model.side, self.model.elements)

    def _redraw(
        self, pixels: Rgba, drawn: Mask, work: Pass, profile: Profile, progress: Progress
    ) -> None:
        """Carry out one pass, in place."""
        frame, side = Box.of(pixels), self.model.side
        view = Viewport(square_around(work.extent, frame, side), frame, side, profile)
        area, picture = view.visible.slices, view.picture(pixels)
        references = [
            view.reference(one.cutout, one.transform, one.blob) for one in work.placements
        ]
        vacated = np.zeros(picture.shape[:2], bool)
        for vacancy in work.vacancies:
            vacated |= view.mask(vacancy.region)
        # An ellipse that covers all of it would also hide the texture that is to be continued.
        limit = vacated if self.model.covers else None
        conditioning = Conditioning(picture, [*map(view.ellipse, work.holes)], references, limit)
        is_opaque = pixels[area][..., 3].min() == 1
        prompt = self.settings.prompt if work.subject.prompt is None else work.subject.prompt
        writer = self._writer if not prompt and work.subject.prompt is None else None
        adds_detail = view.zoom < _SHRUNK and not self.settings.plain_output
        needs_draft = self.settings.head_start or writer or adds_detail or not is_opaque
        draft = self._by_patches(pixels, work).pixels if needs_draft else pixels
        if writer:
            prompt = writer.prompt_for(view.picture(draft))
        start = view.picture(draft) if self.settings.head_start else None
        settings, seed = self.settings.model_copy(update={"prompt": prompt}), work.subject.seed
        paint = partial(self.model.paint, conditioning, settings, seed, progress, start)
        seen = [conditioning.background, *chain(*conditioning.references)]
        painted = self._paintings.get(digest(*seen, prompt, seed, start), paint)

        edited = conditioning.painted | vacated
        round_trip = self._paintings.get(digest(picture), partial(self.model.round_trip, picture))
        allowed = within_reach(conditioning, self.settings.reach)
        new, weight = view.restore(*blend(painted, round_trip, to_unit(picture), edited, allowed))
        if adds_detail:
            ours = on_white(draft[area])
            new[..., :3] = with_fine_detail(new[..., :3], ours, weight > 0, view.zoom, seed)
        if not is_opaque:
            new = _with_transparency(new, draft[area])
        pixels[area] += weight[..., None] * (new - pixels[area])
        drawn[area] |= weight > 0

    def _by_patches(self, pixels: Rgba, work: Pass) -> Drawing:
        whole = tuple(replace(one, stays=False) for one in work.placements)
        window = Window(pixels=pixels, vacancies=work.vacancies, placements=whole)
        return self._patch.render(window, no_progress)


def _with_transparency(on_white: Rgba, draft: Rgba) -> Rgba:
    """The model knows no alpha, so that is the patch engine's, as are colours too faint to see."""
    alpha = draft[..., 3:]
    colours = 1 + (on_white[..., :3] - 1) / alpha.clip(0.5)
    return np.where(alpha >= 0.5, np.dstack([colours.clip(0, 1), alpha]), draft)
