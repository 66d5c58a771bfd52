"""Real things are cut out, their colour and light are disturbed, and the original is the answer."""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from blobsmith.arrays import BLACK_OFFSET, logarithm, parts_of
from blobsmith.harmony.features import Palette, features_of
from blobsmith.harmony.grade import gain_of, graded
from blobsmith.harmony.swatches import Swatch, swatches_of
from blobsmith.models.store import Models
from blobsmith.photo import Photo, read_photo
from blobsmith.photo.cutout import Cutout
from blobsmith.shadows.survey import survey_of
from measurements import coco

_SCENES, _DISTURBANCES = 8, 8  # Of each thing, and for each of its scenes.
_FITTING, _SCORED = 1 / 3, 32  # The share left undisturbed, and the pixels that the loss sees.
_LARGEST, _SMALLEST, _MOST_THINGS = 0.6, 0.003, 6
_MONOCHROME, _GREY = 0.05, np.array([0, 0, 0, 0, -1, 0, 0])  # A share of scenes, and its dials.


def regraded(swatch: Swatch, gain: np.ndarray, dials: np.ndarray, pivot: float) -> Swatch:
    logs = graded(logarithm(swatch.colours * gain), swatch.places, dials, pivot)
    colours = np.rint(255 * (np.exp(logs) - BLACK_OFFSET).clip(0, 1)) / 255
    return replace(swatch, colours=colours.astype(np.float32))


def disturbed(own: Swatch, rng: np.random.Generator) -> Swatch:
    """Exposure and white balance, or else contrast. At times, the other dials as well."""
    exposure, warmth = rng.uniform(-1, 1, 2) * (1.7, 1.4)
    dials = rng.normal(0, [0, 0, 0, 0.1, 0.2, 0.1, 0.1]) * (rng.random(7) < 0.25)
    if rng.random() < 0.4:
        exposure, warmth, dials[3] = exposure / 4, warmth / 2, np.expm1(rng.uniform(-0.8, 0.6))
    gain = gain_of(exposure, warmth) * np.exp([0, rng.normal(0, 0.04), 0])
    return regraded(own, gain, dials, rng.uniform(0, 0.5) * logarithm(own.colours).mean())


def another_take(swatches: tuple[Swatch, ...], rng: np.random.Generator) -> list[Swatch]:
    """All of the photo changes alike, so the thing still fits. Some of the thing may be hidden."""
    amount = rng.choice([0.3, 0.6, 1.5])
    gain = gain_of(*rng.normal(0, 0.35 * amount, 2)) * np.exp([0, rng.normal(0, 0.02 * amount), 0])
    dials = rng.normal(0, [0, 0, 0, 0.1, 0.2, 0, 0]) * amount
    mirror, taken = np.array([rng.choice([-1, 1]), 1], np.float32), []
    for swatch in swatches:
        order = (swatch.places @ rng.normal(size=2)).argsort()
        kept = rng.permutation(order[: round(len(order) * rng.uniform(0.55, 1))])
        part = Swatch(swatch.colours[kept], swatch.places[kept] * mirror)
        taken.append(regraded(part, gain, dials, 0))
    return taken


def examples_of(picture: Photo, masks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, ...]]:
    rng = np.random.default_rng(picture.pixels.sum())
    masks = [mask for mask in masks if _SMALLEST < mask.mean() < _LARGEST]
    for mask in sorted(masks, key=lambda mask: -mask.sum())[:_MOST_THINGS]:
        cutout = Cutout(picture.rgba(picture.box), mask.astype(np.float32))
        if (swatches := swatches_of(cutout, np.eye(3), picture)) is None:
            continue
        for _ in range(_SCENES):
            own, *_ = take = another_take(swatches, rng)
            if rng.random() < _MONOCHROME:
                take = [regraded(one, np.ones(3), _GREY, 0) for one in take]
            true, *scene = take
            palettes = [Palette.of(one) for one in scene]
            for _ in range(_DISTURBANCES):
                shown = true if rng.random() < _FITTING else disturbed(own, rng)
                pixels = np.hstack([shown.colours, shown.places, true.colours])[:_SCORED]
                yield features_of(shown, *palettes), pixels, logarithm(shown.colours).mean()


def things_in(picture: Photo) -> Iterator[np.ndarray]:
    """For a photo without labels, those that the shadow finder sees."""
    survey = survey_of(picture, Models())
    yield from parts_of(survey.grid.enlarged(survey.things, picture.box) > 0.5)


def save(file: Path, examples: Iterator[tuple[np.ndarray, ...]]) -> None:
    if not file.exists() and (columns := [*zip(*examples, strict=True)]):
        np.savez(file, *map(np.array, columns))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("photos", type=Path, help="a folder of more photos, without labels")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for photo in coco.load(arguments.coco, "learning"):
        save(
            arguments.output / f"{photo.id}.npz", examples_of(Photo(photo.pixels()), photo.masks())
        )
    for file in sorted(arguments.photos.iterdir()):
        picture = read_photo(file)
        save(arguments.output / f"{file.name}.npz", examples_of(picture, things_in(picture)))
