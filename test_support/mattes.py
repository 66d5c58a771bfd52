"""Pictures whose true matte is known: a ball of long fur, and a blurred disc with its soft mask."""

import colorsys
from dataclasses import dataclass

import cv2
import numpy as np

from blobsmith import Scene

_FINE = 4  # Hairs are drawn this much larger.


@dataclass(frozen=True)
class Known:
    """In levels of 255, but for `alpha`."""

    colours: np.ndarray
    alpha: np.ndarray
    ground: np.ndarray

    @property
    def photo(self) -> np.ndarray:
        return np.rint(self.on(self.ground)).clip(0, 255).astype(np.uint8)

    @property
    def rim(self) -> np.ndarray:
        return (self.alpha > 0.01) & (self.alpha < 0.99)

    def on(self, ground: np.ndarray | float) -> np.ndarray:
        return ground + self.alpha[..., None] * (self.colours - ground)

    def errors(self, cutout: "Known") -> np.ndarray:
        """Each pixel's, in levels: the mean of that on black and that on white."""
        return np.mean([np.abs(cutout.on(tone) - self.on(tone)) for tone in (0, 255)], axis=(0, 3))


def cut_out(photo: np.ndarray, **what: object) -> Known:
    """Blobsmith's cutout, put back in the place where its opaque pixels came from."""
    scene = Scene(photo)
    rgba = scene.cut_out(scene.select(**what))
    opaque = (rgba[..., 3] == 1).astype(np.float32)
    misfit = cv2.matchTemplate(np.float32(photo / 255), rgba[..., :3], cv2.TM_SQDIFF, mask=opaque)
    y, x = np.unravel_index(misfit.argmin(), misfit.shape)
    whole = np.zeros((*photo.shape[:2], 4))
    whole[y : y + len(rgba), x : x + rgba.shape[1]] = rgba
    return Known(255 * whole[..., :3], whole[..., 3], photo)


def fur_ball(rng: np.random.Generator) -> Known:
    """In the middle of 480 × 360 pixels of mottled ground. Its hairs are about a pixel thick."""
    shape, radius, longest = (360, 480), rng.uniform(70, 95), rng.uniform(25, 42)
    fine, middle = np.zeros(np.multiply(shape, _FINE), np.uint8), 240 + 180j
    cv2.circle(fine, (240 * _FINE, 180 * _FINE), round(radius * _FINE), 255, -1)
    for angle in rng.uniform(0, 2 * np.pi, rng.integers(500, 1000)):
        turns = angle + rng.normal(0, 0.25) + np.cumsum(rng.normal(0, 0.1, 8))
        steps = rng.uniform(0.35, 1) * longest / 8 * np.exp(1j * turns)
        hair = _FINE * (middle + radius * np.exp(1j * angle) + np.r_[0, steps.cumsum()])
        cv2.polylines(fine, [np.int32(np.column_stack([hair.real, hair.imag]))], False, 255, 2)
    alpha = cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA) / 255
    own, other = _two_colours(rng)
    return Known(_mottled(own, shape, 1.2, 0.08, rng), alpha, _mottled(other, shape, 12, 0.06, rng))


def fur_masks(ball: Known) -> dict[str, np.ndarray]:
    """As a selector draws them: a click takes the body alone, and a box all out to the tips."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))
    body = cv2.morphologyEx(np.uint8(ball.alpha > 0.99), cv2.MORPH_OPEN, disc)
    tips = cv2.morphologyEx(np.uint8(ball.alpha > 0.2), cv2.MORPH_CLOSE, disc)
    half = cv2.GaussianBlur(ball.alpha, (0, 0), 4) > 0.5
    return {"body": body > 0, "half": half, "tips": cv2.medianBlur(tips, 7) > 0}


def blurred_disc(rng: np.random.Generator) -> tuple[Known, Known]:
    """Before and after a move by 300 pixels, from one grainy colour onto another."""
    ys, xs = np.indices((320, 640))
    x, y, radius = rng.uniform(140, 180), rng.uniform(140, 180), rng.uniform(45, 75)
    disc = np.float32(np.hypot(xs - x, ys - y) < radius)
    alpha = cv2.GaussianBlur(disc, (0, 0), rng.uniform(3, 10))
    (own, old), (new, _) = _two_colours(rng), _two_colours(rng)
    ground = np.where(xs[..., None] < 320, old, new) + rng.normal(0, 1, (320, 640, 1))
    return Known(own, alpha, ground), Known(own, np.roll(alpha, 300, axis=1), ground)


def moved_disc(before: Known, mask: object = None) -> Scene:
    """By its true matte, unless another `mask` is given."""
    scene = Scene(before.photo)
    mask = np.uint8(np.rint(255 * before.alpha)) if mask is None else mask
    scene.move(scene.select(mask=mask), by=(300, 0), shadow="none", fill="patch")
    return scene


def disc_errors(result: np.ndarray, before: Known, after: Known) -> dict[str, float]:
    """In levels, on the rim where it is now, and on the one that it left."""
    errors = np.abs(result - after.on(after.ground)).mean(axis=2)
    return {"New rim": errors[after.rim].mean(), "Old rim": errors[before.rim].mean()}


def _two_colours(rng: np.random.Generator) -> list[np.ndarray]:
    hues = rng.random() + np.array([0, rng.uniform(0.2, 0.8)])
    return [255 * np.array(colorsys.hsv_to_rgb(hue, *rng.uniform(0.5, 0.8, 2))) for hue in hues]


def _mottled(
    colour: np.ndarray, shape: tuple[int, int], grain: float, depth: float, rng: np.random.Generator
) -> np.ndarray:
    noise = cv2.GaussianBlur(rng.normal(size=shape).astype(np.float32), (0, 0), grain)
    return (colour * (1 + depth * noise / noise.std())[..., None]).clip(0, 255)
