"""Real cut-outs on real grounds, with made-up shadows, so that each shadow's owner is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, Srgb
from blobsmith.geometry import Box
from network_training.shadows.examples import Example, Label, faintly_there, plain_to_see


@dataclass(frozen=True)
class Light:
    """Lengths are in an element's sizes."""

    throw: tuple[float, float]  # Where the shadow of its top falls, from its foot.
    depth: float
    softness: float
    occlusion: float  # Of the sky, at its foot.
    tint: np.ndarray
    from_above: bool  # The camera looks down, so that things lie on the ground.

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        kind = rng.choice(["sun", "lamp", "overcast"], p=[0.55, 0.25, 0.2])
        bearing, length = rng.uniform(0, 2 * np.pi), rng.lognormal(-0.45, 0.6)
        depth, softness, blue = {
            "sun": (rng.uniform(0.35, 1.6), rng.uniform(0.002, 0.02), rng.uniform(0, 0.25)),
            "lamp": (rng.uniform(0.1, 0.6), rng.uniform(0.02, 0.12), rng.normal(-0.03, 0.06)),
            "overcast": (rng.uniform(0, 0.2), rng.uniform(0.1, 0.2), rng.normal(0, 0.04)),
        }[kind]
        length *= {"sun": 1, "lamp": 0.6, "overcast": 0.3}[kind]
        from_above = rng.random() < 0.2
        squash = 1 if from_above else rng.uniform(0.15, 0.7)
        return cls(
            throw=(length * np.cos(bearing), length * np.sin(bearing) * squash),
            depth=depth,
            softness=softness,
            occlusion=rng.uniform(0.1, 1.3 if kind == "overcast" else 0.7),
            tint=np.float32([1 + blue, 1, 1 - blue]),
            from_above=from_above,
        )

    def shade(self, mask: Mask, rng: np.random.Generator) -> tuple[Plane, Plane]:
        """How much of the light a thing keeps from each pixel, and how deep its contact is."""
        box, size, shape = Box.around(mask), np.sqrt(mask.sum()), mask.astype(np.float32)
        if self.from_above:
            shift = 0.3 * size * np.array(self.throw)
            cast, base = _swept(shape, 0 * shift, shift), shape
        else:
            thickness = np.array([0, rng.uniform(0.03, 0.14) * min(box.width, size)])
            (dx, dy), foot = self.throw, box.y1 - thickness[1] * rng.uniform(0.3, 1.5)
            dy = np.copysign(max(abs(dy), 0.06), dy)
            flattening = np.array([[1, -dx, dx * box.y1], [0, -dy, foot + dy * box.y1]])
            cast = _swept(
                cv2.warpAffine(shape, flattening, mask.shape[::-1]), -thickness, thickness
            )
            rows = np.arange(len(mask))[:, None]
            base = shape * ((rows - box.y1) / (rng.uniform(0.1, 0.5) * box.height) + 1).clip(0, 1)
            base = _shifted(base, thickness / 2)
            if rng.random() < 0.12:  # It jumps, or rides on something.
                gap = box.height * rng.uniform(0.05, 0.4) * np.array([dx, 1 + dy])
                cast, base = _shifted(cast, gap), 0 * base
        away = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3) / size
        near, far = (_blur(cast, self.softness * size * part) for part in (0.35, 1.3))
        cast = (near + (far - near) * away.clip(0, 1)) / (1 + 12 * self.softness * away)
        contact = _blur(base, 0.03 * size) + _blur(base, rng.uniform(0.08, 0.25) * size)
        return cast, self.occlusion * contact


def composite(
    ground: Example, cutouts: Sequence[np.ndarray], rng: np.random.Generator, queue: float = 0
) -> Example | None:
    """The element, and up to two neighbours in the same light. None if they hide it.

    `queue` is the chance that they stand in line with the light, where shadows reach other feet.
    """
    picture, light = ground.picture.astype(np.float32), Light.random(rng)
    (old_shadows, is_known), (old_things, trust) = ground.labels["shadow"], ground.labels["thing"]
    size = rng.uniform(0.18, 0.5) * min(picture.shape[:2])
    foot = _open_ground(ground, size, rng)
    feet = [foot, *(foot + size * rng.normal(0, (0.8, 0.25)) for _ in range(rng.integers(3)))]
    if queue and rng.random() < queue:
        steps = np.array([0, -1, 1])[: rng.integers(2, 4), None] * rng.uniform(0.6, 1.3)
        feet = foot + size * (steps * light.throw + rng.normal(0, (0.08, 0.04), (len(steps), 2)))
    chosen = [cutouts[index] for index in rng.integers(len(cutouts), size=len(feet))]
    sprites = [_laid(*pair, size, picture, rng) for pair in zip(chosen, feet, strict=True)]
    sprites = [sprite for sprite in sprites if (sprite[..., 3] > 0.5).sum() > 30]
    if not sprites:
        return None
    shades = [light.shade(sprite[..., 3] > 0.5, rng) for sprite in sprites]
    if rng.random() < 0.15:  # So that a shadow or a dark patch nearby needn't be the element's.
        shades[0] = (0 * shades[0][0], 0 * shades[0][1])

    direct = light.depth * ~old_shadows  # Shadows never darken twice.
    casts, contacts = zip(*shades, strict=True)
    depth = direct * (1 - np.prod(1 - np.array(casts), axis=0)) + np.sum(contacts, axis=0)
    own = direct * casts[0] + contacts[0]
    depth, own = depth * ~old_things, own * ~old_things  # They stand in front of the ground.
    can_show = cv2.blur(picture.mean(axis=2), (5, 5)) > 30
    picture *= np.exp(-depth[..., None] * light.tint)
    picture += (rng.uniform(0, 14) * (1 - np.exp(-depth)))[..., None]  # Glare lifts the blacks.

    owners = np.full(depth.shape, -1)
    for index in np.argsort([foot[1] for foot in feet[: len(sprites)]]):
        colours, alpha = sprites[index][..., :3], sprites[index][..., 3:]
        picture = picture * (1 - alpha) + 255 * colours
        owners[alpha[..., 0] > 0.5] = index
    if (owners == 0).sum() < 150:
        return None
    is_open = owners < 0
    is_sure = (1 - plain_to_see(depth - own) * plain_to_see(own)) * (can_show | (own < 0.02))
    shadow = np.maximum(plain_to_see(depth), old_shadows) * is_open
    labels = {
        "shadow": Label(shadow, np.maximum(is_known, ~is_open | (depth > 0.1)) * can_show),
        "thing": Label(~is_open | old_things, np.maximum(trust, ~is_open)),
        "own": Label(plain_to_see(own) * is_open, is_sure),
        "halo": Label(faintly_there(own) * is_open, is_sure),
    }
    return Example(picture.clip(0, 255).astype(np.uint8), owners == 0, labels)


def plain_ground(rng: np.random.Generator, side: int = 384) -> Example:
    """Paper, a table or a backdrop, which the photos to train on seldom show."""
    shape = side, side
    noise = sum(
        rng.exponential(0.02) * cv2.resize(rng.normal(size=(cells, across)), shape)
        for cells, across in ((2, 2), (3, 3), (200, 200), (120, rng.choice([4, 120])))
    )
    colour = rng.uniform(70, 245) * np.exp(rng.normal(0, rng.exponential(0.1), 3))
    picture: Srgb = (colour * np.exp(noise)[..., None]).clip(0, 255).astype(np.uint8)
    nothing = Label(np.zeros(shape, bool), np.ones(shape))
    return Example(picture, labels={"shadow": nothing, "thing": nothing})


def _open_ground(ground: Example, size: float, rng: np.random.Generator) -> np.ndarray:
    """Of a few places, the one that is evenest and clearest of things and shadows."""
    frame, grey = Box.of(ground.picture), cv2.blur(ground.picture.mean(axis=2), (7, 7))
    taken = ground.labels["thing"].target | (ground.labels["shadow"].target > 0)

    def clutter(place: np.ndarray) -> float:
        area = (Box(*place, *place).grown(round(size / 3)) & frame).slices
        return taken[area].mean() + grey[area].std() / (grey[area].mean() + 1)

    places = rng.uniform((0.2, 0.45), (0.8, 0.9), (rng.integers(2, 9), 2)) * frame.shape[::-1]
    return min(places.astype(int), key=clutter).astype(float)


def _laid(
    cutout: np.ndarray, foot: np.ndarray, size: float, onto: Planes, rng: np.random.Generator
) -> Planes:
    """Premultiplied RGBA over the whole picture."""
    scale = size * rng.uniform(0.75, 1.25) / max(cutout.shape[:2])
    planes = cutout[:, :: rng.choice([-1, 1])] / np.float32(255)
    planes[..., :3] *= planes[..., 3:] * rng.choice([1, 1, rng.uniform(0.25, 1)])
    width, height = (max(round(side * scale), 2) for side in cutout.shape[1::-1])
    planes = cv2.resize(planes, (width, height), interpolation=cv2.INTER_AREA)
    corner = np.array([[1, 0, foot[0] - width / 2], [0, 1, foot[1] - height]])
    return cv2.warpAffine(planes, corner, onto.shape[1::-1])


def _swept(shape: Plane, start: np.ndarray, end: np.ndarray) -> Plane:
    return np.max([_shifted(shape, shift) for shift in np.linspace(start, end, 9)], axis=0)


def _shifted(shape: Plane, by: np.ndarray) -> Plane:
    return cv2.warpAffine(shape, np.column_stack([np.eye(2), by]), shape.shape[::-1])


def _blur(plane: Plane, sigma: float) -> Plane:
    return cv2.GaussianBlur(plane, (0, 0), max(sigma, 0.4))
