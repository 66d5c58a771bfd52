"""How much of a wire, painted across a photo, one click on it selects."""

from collections.abc import Iterator

import numpy as np

from blobsmith.arrays import Mask, Srgb, dilated
from blobsmith.edits.selection import Selection
from blobsmith.notes import log
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector
from measurements import coco
from measurements.selection import answer, photos_asked_for, with_error
from test_support.wires import hang_wire

_CLICKS, _VISIBLE = 4, 25  # On each wire; and in grey levels.


def wired(photo: coco.LabelledPhoto) -> tuple[Srgb, Mask, Iterator[tuple[int, int]]]:
    """The clicks are anywhere that the wire can be seen."""
    rng, clean = np.random.default_rng(photo.id), photo.pixels()
    pixels, wire, course = hang_wire(clean, rng)
    xs, ys = np.rint(course).astype(int).T
    shows = np.abs(pixels.astype(int) - clean)[ys, xs].mean(axis=1) > _VISIBLE
    chosen = rng.permutation(np.flatnonzero(shows))[:_CLICKS]
    return pixels, wire, zip(xs[chosen].tolist(), ys[chosen].tolist(), strict=True)


def is_whole(mask: Mask, wire: Mask) -> bool:
    """It has nine tenths of the wire, and nine tenths of it lie within 3 pixels of the wire."""
    return bool(mask[wire].mean() > 0.9 and dilated(wire, 7)[mask].mean() > 0.9)


def main() -> None:
    hits, log.disabled = list[bool](), True
    for pixels, wire, clicks in map(wired, photos_asked_for(__doc__)):
        selector, photo = Selector(), Photo(pixels)
        hits += [is_whole(answer(selector, photo, Selection(at=[at]))[0], wire) for at in clicks]
    print(f"{sum(hits)} of {len(hits)} clicks select the whole wire: {with_error(hits)}")


if __name__ == "__main__":
    main()
