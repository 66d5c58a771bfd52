"""From a photo to an edit whose right answer is that photo."""

from dataclasses import dataclass, replace

import numpy as np

from blobsmith.arrays import Mask, Srgb, premultiply
from blobsmith.blobctrl.data.dataset import Instance, Sample
from blobsmith.blobctrl.model.conditioning import (
    Conditioning,
    Reference,
    ellipse_mask,
    source_hole,
)
from blobsmith.blobctrl.model.viewport import Viewport, square_around
from blobsmith.blobctrl.training.augmentation import augmented, random_scale
from blobsmith.blobctrl.training.settings import DROPOUT
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.geometry import Box, Region, bounding, translation
from blobsmith.photo import Photo

_REMOVAL, _ADDITION = 0.1, 0.25  # Shares of the examples, and of the elements.
_IN_PLACE = 0.3  # Of the sources, as in a resize or a replacement.
_NEW = 0.4  # Of the references, which are sized as one from another picture is.
_SOURCES_TRIED = 6
_MARGIN = 0.15  # Of a side. Without it, the emptiest place for a source is mostly off the picture.


@dataclass(frozen=True, eq=False)
class Example:
    """The conditioning's `picture` is the right answer. Each of the three weights is 1 or 0."""

    conditioning: Conditioning
    elements: Mask  # Where the identity loss applies.
    caption: str
    strength: float = 1
    latent: float = 1
    features: float = 1

    @property
    def answer(self) -> Srgb:
        return self.conditioning.picture

    def with_dropout(self, rng: np.random.Generator, share: float = DROPOUT) -> "Example":
        strength, latent, features, caption = (rng.random(4) >= share).tolist()
        return replace(
            self,
            strength=self.strength * strength,
            latent=float(latent),
            features=float(features),
            caption=self.caption if caption else "",
        )


def make_example(sample: Sample, side: int, most: int, rng: np.random.Generator) -> Example:
    """Up to `most` real blobs are the targets, and random ones play their sources."""
    count = rng.integers(min(most, len(sample.instances))) + 1
    chosen = [sample.instances[index] for index in rng.permutation(len(sample.instances))[:count]]
    chosen.sort(key=lambda one: one.ellipse.box.y1)  # What stands lower is usually nearer.
    if rng.random() < _REMOVAL:
        return _removal(sample, chosen[0].ellipse, side, rng)
    photo = Photo(sample.image)
    view = _random_view(bounding(one.ellipse.box for one in chosen), photo.box, side, rng)
    pixels = photo.rgba(photo.box)
    picture, targets = view.picture(pixels), [view.ellipse(one.ellipse) for one in chosen]
    masks = {one: view.mask(Region(photo.box, one.mask)) for one in sample.instances}

    def reference(instance: Instance, target: Ellipse) -> Reference:
        box = Box.around(instance.mask)
        cutout = np.dstack([pixels[box.slices][..., :3], instance.mask[box.slices]])
        longest = min(max(box.shape) * view.zoom * random_scale(rng), side)
        longest = view.as_new(longest) if rng.random() < _NEW else longest
        in_place, anyhow = augmented(cutout, rng)
        laid = view.laid(premultiply(in_place), translation(box.x0, box.y0))
        return Reference(view.centred(anyhow, longest), target, laid)

    elements = np.any([masks[one] for one in chosen], axis=0)
    others = np.any([*masks.values()], axis=0) & ~elements
    holes = [
        _random_source(target, others, rng, in_place=rng.random() < _IN_PLACE)
        for target in targets
        if rng.random() >= _ADDITION
    ]
    conditioning = Conditioning(picture, holes, [*map(reference, chosen, targets)])
    return Example(conditioning, elements, sample.caption)


def _removal(sample: Sample, like: Ellipse, side: int, rng: np.random.Generator) -> Example:
    """Of something that was never there, framed as the engine frames a removal."""
    photo, objects = Photo(sample.image), np.any([one.mask for one in sample.instances], axis=0)
    hole = source_hole(_random_source(like, objects, rng), is_removal=True)
    view = Viewport(square_around(hole.box, photo.box, side), photo.box, side, None)
    conditioning = Conditioning(view.picture(photo.rgba(photo.box)), [view.ellipse(hole)])
    return Example(conditioning, np.zeros((side, side), bool), sample.caption, strength=0)


def _random_view(work: Box, frame: Box, side: int, rng: np.random.Generator) -> Viewport:
    """The engine's square for the targets and for a point that a source might have had."""
    reach = max(work.shape)
    x, y = (rng.integers(-reach, reach, 2, endpoint=True) * rng.integers(2)).tolist()
    extent = work | (work.shifted(x, y) & frame or work)
    return Viewport(square_around(extent, frame, side), frame, side, None)


def _random_source(
    like: Ellipse, avoided: Mask, rng: np.random.Generator, *, in_place: bool = False
) -> Ellipse:
    """Clear of other objects if it can be, or the model would learn to fill holes with them."""

    def draw() -> Ellipse:
        anywhere = rng.uniform(_MARGIN, 1 - _MARGIN, 2) * avoided.shape[::-1]
        near = rng.normal(like.centre, like.b / 3)
        a, b = random_scale(rng) * np.array([like.a, like.b]) * rng.uniform(0.85, 1.15, 2)
        x, y = near if in_place else anywhere
        return Ellipse(x, y, a, b, rng.uniform(0, 180))

    def overlap(source: Ellipse) -> int:
        widest = source_hole(source, is_removal=True)
        return int((avoided & ellipse_mask(widest, Box.of(avoided))).sum())

    return min((draw() for _ in range(_SOURCES_TRIED)), key=overlap)
