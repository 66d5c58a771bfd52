"""Plan, let the engine draw each window, and paste back."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from blobsmith.arrays import overlay
from blobsmith.engines.contract import Drawing, Engine, Vacancy
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import NOTHING, Box, Region
from blobsmith.memo import Memo
from blobsmith.models.store import Models
from blobsmith.notes import taking_notes
from blobsmith.parallel import for_each, strips
from blobsmith.perspective.sizes import Sighting
from blobsmith.photo import Photo
from blobsmith.progress import Progress, no_progress, part_of
from blobsmith.rendering.covers import with_covers
from blobsmith.rendering.panorama import stretches, unrolled
from blobsmith.rendering.people import metadata_after
from blobsmith.rendering.plan import cut_window, group_work, list_work
from blobsmith.rendering.protection import protected_in, with_sources
from blobsmith.rendering.result import Result
from blobsmith.rendering.retouches import Retoucher
from blobsmith.rendering.stack import Stack
from blobsmith.rendering.steps import Recorder
from blobsmith.retouching.retouch import Easel


class Rendering:
    """A stack's layers are drawn once, however the retouches on top of them change."""

    def __init__(
        self,
        photo: Photo,
        stack: Stack,
        engine: Engine,
        seed: int,
        models: Models,
        sightings: Callable[[], list[Sighting]] = list,
    ) -> None:
        self._photo, self._stack, self._engine, self._seed = photo, stack, engine, seed
        self._models, self._sightings = models, sightings
        self._layers, self._candidates = Memo[tuple[Result, Retoucher]](1), Memo[Photo](2)
        self._others, self._bared = Memo[Retoucher](1), Memo[Rendering](2)

    def finished(
        self, progress: Progress, stack: Stack | None = None, beneath: Result | None = None
    ) -> Result:
        """Another `stack` may differ from its own in the retouches alone.

        With `beneath`, they are painted on that picture of the layers instead of on its own.
        """
        stack = stack or self._stack
        with taking_notes() as notes:
            draw = partial(self._draw, self._stack, self._seed, progress)
            result, retoucher = self._layers.get(None, draw)
            if beneath:
                result, retoucher = beneath, self._others.get(beneath, retoucher.anew)
            if stack.retouches:
                result = self._retouched(result, retoucher, stack, progress)
            metadata = metadata_after(stack, self._photo, self._sightings)
        progress("Done", 1)
        edited = Photo(result.pixels, replace(metadata, changes=result.changes))
        return replace(result, photo=edited, notes=tuple(notes))

    def _draw(self, stack: Stack, seed: int, progress: Progress) -> tuple[Result, Retoucher]:
        progress("Lifting the elements", 0)
        photo, engine, protected = self._photo, self._engine, protected_in(stack)
        in_pieces = getattr(engine, "takes_pieces", False)
        work = list_work(photo, stack, seed, self._models, in_pieces=in_pieces)
        retoucher = Retoucher(work, protected or NOTHING)
        holes = [item.region for item in work if isinstance(item, Vacancy) and not item.backing]
        work = with_sources(with_covers(work, stack, photo, protected), photo, protected)
        bounds, work = unrolled(work, engine, photo) if in_pieces else (photo.box, work)
        groups, recorder = group_work(work, engine, bounds), Recorder(photo, stack)
        result = cache(lambda: unchanged(photo))  # Not yet, when the engine needs most memory.
        for index, (frame, group) in enumerate(groups):
            window = cut_window(photo, frame, group, protected)
            drawing = engine.render(window, part_of(progress, index, len(groups)))
            recorder.record(drawing.coats, frame)
            drawn = drawing.drawn if window.protected is None else drawing.drawn & ~window.protected
            for box, part in stretches(frame, photo.box):
                paste_back(result(), box, Drawing(drawing.pixels[part.slices], drawn[part.slices]))
        layers = replace(result(), buildup=recorder.buildup(holes, protected))
        return layers, retoucher

    def _retouched(
        self, layers: Result, retoucher: Retoucher, stack: Stack, progress: Progress
    ) -> Result:
        picture, changes = Photo(layers.pixels.copy()), layers.changes.copy()
        easel = partial(
            Easel,
            original=self._photo,
            seed=self._seed,
            models=self._models,
            candidate=partial(self._candidate, retoucher),
        )
        painted = retoucher.retouch(picture, changes, stack, easel, self._without, progress)
        buildup = layers.buildup.retouched(layers.photo, picture, painted)
        return Result(picture, changes, buildup=buildup)

    def _without(self, stack: Stack, hidden: tuple[int, ...]) -> Photo:
        begin = partial(Rendering, self._photo, stack, self._engine, self._seed, self._models)
        return self._bared.get(hidden, begin).finished(no_progress, stack).photo

    def _candidate(self, retoucher: Retoucher, seed: int, name: str | None) -> tuple[Photo, Region]:
        def draw() -> Photo:
            stack = self._stack.reseeded(seed, name)
            return self._draw(stack, self._seed if name else seed, no_progress)[0].photo

        layers = enumerate(self._stack.layers)
        meant = [number for number, layer in layers if not name or name in layer.names]
        return self._candidates.get((seed, name), draw), retoucher.holes_of(meant)


def unchanged(original: Photo) -> Result:
    copy = Photo(original.pixels.copy(), original.metadata)
    return Result(copy, np.zeros(original.box.shape, bool))


def paste_back(result: Result, frame: Box, drawing: Drawing) -> None:
    """The only place where an engine's pixels are written."""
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
