"""How true a matte is: on long fur, with a soft mask, and on shapes laid over real photos.

It uses only the public interface, so it also runs on a release.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from measurements import coco
from test_support import mattes, soft_edges
from test_support.soft_edges import EDGES, RADIUS, SIDE

Rows = Iterator[dict[str, object]]


def fur(rng: np.random.Generator, options: argparse.Namespace) -> Rows:
    ball = mattes.fur_ball(rng)
    ways = {name: {"mask": mask} for name, mask in mattes.fur_masks(ball).items()}
    for name, what in ({"click": {"at": (240, 180)}} if options.click else ways).items():
        found = mattes.cut_out(ball.photo, **what)
        opacity = 255 * np.abs(found.alpha - ball.alpha)[ball.rim].mean()
        yield {"Case": name, "Error": ball.errors(found)[ball.rim].mean(), "Opacity": opacity}


def soft_mask(rng: np.random.Generator, options: argparse.Namespace) -> Rows:
    before, after = mattes.blurred_disc(rng)
    result = mattes.moved_disc(before).render().pixels
    yield {"Case": "disc"} | mattes.disc_errors(result, before, after)


def photos(rng: np.random.Generator, options: argparse.Namespace) -> Rows:
    """A shape is cut from one photo and laid on another. The mask strays by a pixel or so."""

    def crop() -> np.ndarray:
        pixels = options.photos[rng.integers(len(options.photos))].pixels()
        y, x = rng.integers(0, np.subtract(pixels.shape[:2], SIDE))
        return pixels[y : y + SIDE, x : x + SIDE].astype(float)

    for edge in EDGES:
        truth = mattes.Known(crop(), soft_edges.outline(edge, rng), crop())
        quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 97))
        _, jpeg = cv2.imencode(".jpg", truth.photo[..., ::-1], quality)
        photo = cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)
        stray = cv2.GaussianBlur(rng.normal(size=(SIDE, SIDE)), (0, 0), 6)
        stray = (0.13 * stray / stray.std()).clip(-0.3, 0.3)
        mask = cv2.GaussianBlur(truth.alpha, (0, 0), 2.5) + stray > 0.5
        cutouts = mattes.cut_out(photo, mask=mask), mattes.Known(photo * 1.0, mask * 1.0, photo)
        row: dict[str, object] = {"Case": edge}
        for name, found in zip(("Blobsmith", "Hard mask"), cutouts, strict=True):
            # Inside both, the error is JPEG's own.
            both = cv2.erode(np.uint8(np.minimum(truth.alpha, found.alpha) > 0.999), None)
            row[name] = truth.errors(found)[both == 0].sum() / (2 * np.pi * RADIUS)
        yield row


KINDS = {"fur": fur, "soft-mask": soft_mask, "photos": photos}


def main(options: argparse.Namespace) -> None:
    if options.kind == "photos":
        hand = coco.load(options.coco, "held-out" if options.seed else "tuning")
        options.photos = [one for one in hand if min(one.height, one.width) > SIDE]
    draws = (np.random.default_rng([options.seed, number]) for number in range(options.count))
    table = pd.DataFrame(row for rng in draws for row in KINDS[options.kind](rng, options))
    print(table.groupby("Case").agg(["mean", "max"]).round(1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("coco", type=Path, nargs="?", help="for photos")
    parser.add_argument("--click", action="store_true", help="select the fur with the models")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1, help="0 is for tuning")
    main(parser.parse_args())
