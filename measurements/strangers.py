"""Paste a stranger behind a labelled thing, remove it by its mask, and see what the thing suffers.

The photo itself is the truth. This writes cases for `measurements.blind.draw`, and with results it
gives the mean error within 10 pixels of the thing's outline, where the stranger was.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from blobsmith.arrays import distance_to
from blobsmith.geometry import Region, translation
from measurements import coco
from measurements.blind.cases import Case, Draft, Thing, things_in

_NEAR, _MARGIN = 10, 4  # Pixels.
_HIDDEN = 0.15, 0.4  # Of the stranger.


def _pasted(thing: Thing, stranger: Thing) -> tuple[np.ndarray, np.ndarray] | None:
    """The photo and the stranger's mask. It is smaller than the thing, and stands farther off."""
    rng, box, own = np.random.default_rng(thing.photo.id), thing.region.box, stranger.region.box
    front, others = thing.region.over(thing.frame), thing.others.over(thing.frame)
    scale = 0.85 * box.height / own.height
    for _ in range(40):
        foot = box.middle[0] + rng.uniform(-0.8, 0.8) * box.width, box.y1 - 0.1 * box.height
        place = (
            translation(*foot) @ np.diag([scale, scale, 1]) @ translation(-own.middle[0], -own.y1)
        )
        pixels, matte = (
            cv2.warpAffine(one.astype(np.float32), place[:2], front.shape[::-1])
            for one in (stranger.photo.pixels(), stranger.region.over(stranger.frame))
        )
        whole = matte > 0.5
        is_clear = whole.sum() > 0.9 * scale**2 * stranger.region.area > 10 * others[whole].sum()
        if is_clear and _HIDDEN[0] < front[whole].mean() < _HIDDEN[1]:
            matte *= 1 - cv2.GaussianBlur(front.astype(np.float32), (0, 0), 0.6)
            photo = thing.photo.pixels() + matte[..., None] * (pixels - thing.photo.pixels())
            return photo.round().astype(np.uint8), matte > 0.5
    return None


def _drafts(photos: list[list[Thing]], folder: Path) -> Iterator[tuple[str, Draft]]:
    people = [one for own in photos for one in own if one.name == "person" and one.is_whole]
    for things in photos:
        name, others = (
            f"stranger-{things[0].photo.id}",
            [one for one in people if one not in things],
        )
        stranger = others[things[0].photo.id % len(others)]
        for thing in (one for one in things if one.stands):
            if pasted := _pasted(thing, stranger):
                photo, mask = pasted
                box = Region.of(mask).box
                case = Case(
                    str(folder / name / "photo.png"),
                    "Remove the person",
                    (box.x0, box.y0, box.x1, box.y1),
                )
                near = distance_to(thing.region.over(thing.frame)) <= _NEAR
                changed = distance_to(mask) <= _MARGIN
                files = {
                    "photo.png": photo,
                    "mask.png": mask,
                    "truth.png": thing.photo.pixels(),
                    "judged.png": near & changed,
                }
                yield name, Draft(case, {"op": "remove", "select": {"mask": "mask.png"}}, files)
                break


def _error(case: Path, version: Path) -> float:
    files = version / f"{case.name}.png", case / "truth.png", case / "judged.png"
    result, truth, judged = (np.array(Image.open(file)) for file in files)
    return float(np.abs(result.astype(float) - truth)[judged].mean())


def main() -> None:
    parser = coco.argument_parser(__doc__)
    parser.add_argument("cases", type=Path, help="a folder, which is written if it is absent")
    parser.add_argument("versions", type=Path, nargs="*", help="folders of results")
    parser.set_defaults(split="unseen", photos=40)
    arguments = parser.parse_args()
    if not arguments.cases.exists():
        photos = [*filter(None, map(things_in, coco.load(arguments.coco, arguments.split)))]
        for name, draft in islice(_drafts(photos, arguments.cases.resolve()), arguments.photos):
            draft.write(arguments.cases / name)
    cases = sorted(arguments.cases.iterdir())
    errors = np.array([[_error(case, one) for case in cases] for one in arguments.versions])
    draws = np.random.default_rng(0).integers(len(cases), size=(2000, len(cases)))
    for version, own in zip(arguments.versions, errors, strict=True):
        low, high = np.quantile(own[draws].sum(1) / errors[0][draws].sum(1), [0.025, 0.975])
        print(
            f"{version}: {own.mean():.1f} levels over {len(cases)} cases,"
            f" {own.mean() / errors[0].mean():.2f} times the first's ({low:.2f} to {high:.2f})"
        )


if __name__ == "__main__":
    main()
