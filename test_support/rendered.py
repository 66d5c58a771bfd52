"""Ray-traced still lifes: a thing under a lamp and the sky, and the same scene without it."""

import colorsys
from dataclasses import dataclass

import cv2
import numpy as np

HEIGHT, WIDTH = 240, 320
GROUNDS = ("plain", "mottled", "wood", "tiles", "blotched")
_RAYS = 16  # To the lamp, and again to the sky.


@dataclass(frozen=True)
class StillLife:
    photo: np.ndarray
    shadowless: np.ndarray  # With the thing, as if it let all light through.
    plate: np.ndarray  # Without the thing.
    mask: np.ndarray


@dataclass(frozen=True)
class Solid:
    """A unit ball or cube, stretched and turned by `axes`."""

    centre: np.ndarray
    axes: np.ndarray
    is_cube: bool

    def distance(self, origins: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """Along each ray to the first hit, or infinity."""
        inverse = np.linalg.inv(self.axes).astype(np.float32)
        start, step = inverse @ (origins - self.centre[:, None]), inverse @ rays
        if self.is_cube:
            near = ((-np.sign(step) - start) / step).max(axis=0)
            hits = near < ((np.sign(step) - start) / step).min(axis=0)
        else:
            a, b = (step * step).sum(axis=0), (start * step).sum(axis=0)
            discriminant = b * b - a * ((start * start).sum(axis=0) - 1)
            near, hits = (-b - np.sqrt(discriminant.clip(0))) / a, discriminant > 0
        return np.where(hits & (near > 0), near, np.inf)

    def normals(self, points: np.ndarray) -> np.ndarray:
        inverse = np.linalg.inv(self.axes)
        own = inverse @ (points - self.centre[:, None])
        return _unit(inverse.T @ (own**31 if self.is_cube else own))


def still_life(rng: np.random.Generator, ground: str) -> StillLife:
    """Light comes from any side. Half of the scenes have a wall, and a third a second thing."""
    eye, rays = _camera(rng.uniform(25, 65))
    spots = eye + rays * (-eye[1] / rays[1].clip(max=-0.01))
    albedo = _ground(ground, spots, rng)
    is_floor = spots[2] < (rng.uniform(2, 4) if rng.random() < 0.5 else np.inf)
    albedo = np.where(is_floor, albedo, _colour(rng, 0.4))
    thing = _thing(np.zeros(3), rng)
    others = _thing(np.array([rng.choice([-2.6, 2.6]), 0, 1]), rng) if rng.random() < 1 / 3 else []

    lamp = _direction(rng.uniform(0, 360), rng.uniform(40, 75))
    spiral, lamp_radius = _spiral(rng), np.radians(2 ** rng.uniform(0, 5))
    lamp_rays = [_unit(lamp + lamp_radius * one) for one in spiral]
    sky_rays = [np.float32([x, np.sqrt(1 - x * x - z * z), z]) for x, _, z in spiral]
    share, blue = rng.uniform(0.35, 0.8), rng.uniform(0, 0.15) * np.array([[-1], [0], [1]])
    falloff = np.exp(rng.normal(0, 0.025, 3) @ spots.clip(-6, 6))

    def lit(shading: list[Solid]) -> np.ndarray:
        sun, sky = _open(spots, lamp_rays, shading, 0.7), _open(spots, sky_rays, shading, 1.5)
        light = share * sun * (1 - blue) + (1 - share) * sky * (1 + blue)
        return albedo * falloff * np.where(is_floor, light, 1)

    paint, plate, photo = _colour(rng, 1), lit(others), lit(others + thing)
    pictures, nearest = [photo, plate.copy(), plate], np.full(rays.shape[1], np.inf)
    for solids, colour, seen_in in ((others, _colour(rng, 1), 3), (thing, paint, 2)):
        mask = np.zeros(rays.shape[1], bool)
        for solid in solids:
            hit = (distance := solid.distance(eye, rays)) < nearest
            facing = (lamp * solid.normals(eye + rays[:, hit] * distance[hit])).sum(axis=0)
            for picture in pictures[:seen_in]:
                picture[:, hit] = colour * (share * facing.clip(0) + 1 - share)
            nearest[hit], mask = distance[hit], mask | hit
    noise = rng.normal(0, rng.uniform(0.5, 2), (HEIGHT, WIDTH, 3))
    return StillLife(*(_developed(one, noise) for one in pictures), mask.reshape(HEIGHT, WIDTH))


def _camera(degrees_down: float) -> tuple[np.ndarray, np.ndarray]:
    back, up = _direction(180, degrees_down), _direction(0, 90 - degrees_down)
    ys, xs = np.indices((HEIGHT, WIDTH)).reshape(2, -1) - [[HEIGHT / 2], [WIDTH / 2]]
    rays = _unit(xs * [[1], [0], [0]] - ys * up - 1.3 * WIDTH * back)
    return (10 * back + [[0], [0.5], [0]]).astype(np.float32), rays


def _thing(place: np.ndarray, rng: np.random.Generator) -> list[Solid]:
    """One solid, or a smaller one on top of it."""
    solids, floor = [], 0.0
    for size in (1, 0.55)[: rng.integers(1, 3)]:
        is_cube, angle = rng.random() < 0.5, rng.uniform(0, np.pi)
        radii = size * rng.uniform(0.5, 1, 3) * (0.8 if is_cube else 1)
        turn = cv2.Rodrigues(np.array([0, angle, 0]))[0]
        centre = (place + np.array([0, floor + radii[1], 0])).astype(np.float32)
        solids.append(Solid(centre, turn * radii, is_cube))
        floor += 1.9 * radii[1]
    return solids


def _ground(kind: str, spots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    u, v = (cv2.Rodrigues(np.array([0, rng.uniform(0, np.pi), 0]))[0] @ spots)[::2]

    def noise(across: float, along: float) -> np.ndarray:
        cells = rng.normal(size=(64, 64)).astype(np.float32)
        xs, ys = (np.float32(at % 64).reshape(HEIGHT, WIDTH) for at in (u * across, v * along))
        return cv2.remap(cells, xs, ys, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP).ravel()

    pattern = {
        "plain": 0 * u,
        "mottled": 0.15 * noise(14, 14) + 0.06 * noise(4, 4),
        "wood": 0.12 * noise(12, 0.6) + 0.07 * noise(3, 0.3),
        "tiles": -0.6 * ((u % 1.2 < 0.06) | (v % 1.2 < 0.06)) + 0.04 * noise(8, 8),
        "blotched": 0.16 * noise(1.5, 1.5) + 0.08 * noise(9, 9),  # Easy to take for shadows.
    }[kind]
    return _colour(rng, 0.6) * np.exp(pattern)


def _open(
    spots: np.ndarray, rays: list[np.ndarray], solids: list[Solid], blur: float
) -> np.ndarray:
    """The share of each spot's rays that meet nothing. The `blur` hides that they are few."""
    is_open = np.ones((len(rays), spots.shape[1]), bool)
    for solid in solids:
        is_open &= [np.isinf(solid.distance(spots, one)) for one in rays]
    return cv2.GaussianBlur(is_open.mean(axis=0).reshape(HEIGHT, WIDTH), (0, 0), blur).ravel()


def _spiral(rng: np.random.Generator) -> np.ndarray:
    """Points spread evenly over a level unit disc, turned at random for each pixel."""
    index = np.arange(_RAYS)[:, None] + 0.5
    radius, angle = np.sqrt(index / _RAYS), 2.39996 * index + rng.uniform(0, 7, HEIGHT * WIDTH)
    return np.stack([np.cos(angle), 0 * angle, np.sin(angle)], axis=1) * radius[:, None]


def _direction(bearing: float, elevation: float) -> np.ndarray:
    bearing, elevation = np.radians([bearing, elevation])
    level = np.cos(elevation)
    return np.array([[level * np.sin(bearing)], [np.sin(elevation)], [level * np.cos(bearing)]])


def _colour(rng: np.random.Generator, saturation: float) -> np.ndarray:
    shade = colorsys.hsv_to_rgb(rng.random(), saturation * rng.random(), rng.uniform(0.4, 0.85))
    return np.array(shade)[:, None] ** 2.2


def _unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / np.linalg.norm(vectors, axis=0)).astype(np.float32)


def _developed(light: np.ndarray, noise: np.ndarray) -> np.ndarray:
    softened = cv2.GaussianBlur(light.T.reshape(HEIGHT, WIDTH, 3), (0, 0), 0.6)
    return np.rint(255 * softened ** (1 / 2.2) + noise).clip(0, 255).astype(np.uint8)
