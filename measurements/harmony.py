"""COCO objects with their colour shifted are added back in their own place, and harmonised."""

import logging
from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np
import pandas as pd

from blobsmith import Scene
from measurements import coco


def exposed(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In stops: exposure by ½ to 1½, red against blue by 0.4 to 1.2, and green by up to 0.2."""
    exposure, warmth = rng.uniform([0.5, 0.2], [1.5, 0.6]) * rng.choice([-1, 1], 2)
    stops = exposure + np.array([warmth, rng.uniform(-0.2, 0.2), -warmth])
    return pixels * 2 ** (stops / 2.2)


def curved(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each channel has a gamma of its own, so black and white stay."""
    powers = rng.uniform(0.3, 0.7) * rng.choice([-1, 1]) + rng.uniform(-0.25, 0.25, 3)
    return 255 * (pixels / 255) ** np.exp(powers)


def veiled(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A tinted haze or flare covers 15% to 35% of it."""
    return pixels + rng.uniform(0.15, 0.35) * (rng.uniform(150, 255, 3) - pixels)


def offset(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shifted in CIELAB, as transfers of colour do: L* by 8 to 20, and a* and b* by up to 12."""
    shift = [rng.uniform(8, 20) * rng.choice([-1, 1]), *rng.uniform(-12, 12, 2)]
    lab = cv2.cvtColor(np.float32(pixels / 255), cv2.COLOR_RGB2Lab) + np.float32(shift)
    return 255 * cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)


# The grader learnt from the first kind, and from none of the other three.
SHIFTS = {"Exposure and white balance": exposed, "Curves": curved, "Haze": veiled, "Lab": offset}


def harmonised(photo: np.ndarray, colours: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The scene has the object painted out."""
    scene = Scene(photo * ~mask[..., None])
    sticker = np.dstack([colours, mask * np.uint8(255)])
    scene.add(sticker, to=scene.select(mask=mask).blob.centre, shadow="none")
    return scene.render().pixels


def matched(photo: np.ndarray, colours: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The peer: gains that take its mean colour a third of the way to that of the scene."""
    gains = (photo[~mask].mean(axis=0) + 1) / (colours[mask].mean(axis=0) + 1)
    return (colours * gains ** (1 / 3)).clip(0, 255)


def errors(photo: coco.LabelledPhoto) -> Iterator[dict[str, float | str]]:
    """Mean distances from the original, in levels."""
    rng, pixels = np.random.default_rng(photo.id), photo.pixels()
    if not (masks := [mask for mask in photo.objects() if mask.mean() < 0.5]):
        return
    mask = masks[rng.integers(len(masks))]
    shifted = {name: np.rint(shift(pixels, rng)).clip(0, 255) for name, shift in SHIFTS.items()}
    for name, values in (shifted | {"None": pixels}).items():
        given = pixels, values.astype(np.uint8), mask
        results = {"Before": values, "Blobsmith": harmonised(*given), "Matching": matched(*given)}
        yield {"Shift": name} | {
            method: np.abs(result[mask].astype(float) - pixels[mask]).mean()
            for method, result in results.items()
        }


def main() -> None:
    logging.disable(logging.WARNING)
    parser = coco.argument_parser(__doc__)
    parser.set_defaults(split="unseen")
    arguments = parser.parse_args()
    tables = ([*errors(photo)] for photo in coco.load(arguments.coco, arguments.split))
    rows = [row for table in islice(filter(None, tables), arguments.photos) for row in table]
    table = pd.DataFrame(rows).eval("Gain = Before - Blobsmith").groupby("Shift", sort=False)
    means = table.mean()
    means["Cut"], means["±"] = means.pop("Gain") / means.Before, table.Gain.sem() / means.Before
    print(f"{table.size().max()} objects\n{means.round(2).to_string()}")


if __name__ == "__main__":
    main()
