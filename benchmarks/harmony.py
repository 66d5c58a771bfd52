"""COCO objects with their colour shifted are added back in their own place, and harmonised."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from benchmarks import coco
from blobsmith import Scene

STRENGTHS = (0, None, 1)  # None is the default.


def shifted(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In stops: exposure by ½ to 1½, red against blue by 0.4 to 1.2, and green by up to 0.2."""
    exposure, warmth = rng.uniform([0.5, 0.2], [1.5, 0.6]) * rng.choice([-1, 1], 2)
    stops = exposure + np.array([warmth, rng.uniform(-0.2, 0.2), -warmth])
    return np.rint(pixels * 2 ** (stops / 2.2)).clip(0, 255).astype(np.uint8)


def error(
    photo: np.ndarray, colours: np.ndarray, mask: np.ndarray, strength: float | None
) -> float:
    """The mean distance from the original, in levels. The scene has the object painted out."""
    sticker = np.dstack([colours, mask * np.uint8(255)])
    scene = Scene(photo * ~mask[..., None])
    scene.add(sticker, to=scene.select(mask=mask).blob.centre, shadow="none", harmonize=strength)
    return np.abs(scene.render().pixels[mask].astype(int) - photo[mask]).mean()


def errors(photos: list[coco.LabelledPhoto]) -> Iterator[list[list[float]]]:
    for photo in photos:
        rng = np.random.default_rng(photo.id)
        if masks := [mask for mask in photo.objects() if mask.mean() < 0.5]:
            pixels, mask = photo.pixels(), masks[rng.integers(len(masks))]
            yield [
                [error(pixels, colours, mask, strength) for strength in STRENGTHS]
                for colours in (shifted(pixels, rng), pixels)
            ]


def main() -> None:
    arguments = coco.argument_parser(__doc__).parse_args()
    table = np.array(
        [*islice(errors(coco.load(arguments.coco, arguments.split)), arguments.photos)]
    )
    print(
        f"{len(table)} objects\n\n| --harmonize | Shifted | Cut | Not shifted |\n|---|---|---|---|"
    )
    for strength, (wrong, right) in zip(STRENGTHS, table.T, strict=True):
        gains = (table[:, 0, 0] - wrong) / table[:, 0, 0].mean()
        cut = f"{gains.mean():.2f} ± {gains.std(ddof=1) / np.sqrt(len(gains)):.2f}"
        name = "default" if strength is None else strength
        print(f"| {name} | {wrong.mean():.1f} | {cut} | {right.mean():.1f} |")


if __name__ == "__main__":
    main()
