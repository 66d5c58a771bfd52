"""From an edit that retouches to the retouch itself."""

from dataclasses import dataclass

from blobsmith.edits.kinds import Retouching
from blobsmith.edits.selection import spelt
from blobsmith.engines.contract import Steering
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import NOTHING, Box, Point, without
from blobsmith.rendering.stack import Subject
from blobsmith.retouching.healing import Healing
from blobsmith.retouching.paints import Candidate, Copy, Original
from blobsmith.retouching.retouch import Paint, Retouch, feathered


def retouch_of(edit: Retouching, painted: Subject, steering: Steering) -> Retouch:
    photo, matte = painted.picture.box, painted.matte
    region = without(matte.extent if matte else painted.region, steering.protected or NOTHING)
    if not region.box:
        raise BlobsmithError(f"all that {edit.op} would paint is protected")
    paint = edit.paint(_Palette(region.box, photo, steering))
    opacity = feathered(region, edit.feather, 0 if matte else paint.softness, photo)
    if matte:
        opacity *= matte.opacity[region.box.within(matte.box).slices] / 255
    return Retouch(region, opacity, paint)


@dataclass(frozen=True)
class _Palette:
    painted: Box
    photo: Box
    steering: Steering

    def fill(self, seed: int | None) -> Paint:
        steering = self.steering
        return Healing(seed, steering.fill, steering.fill_model, steering.protected or NOTHING)

    def copy(self, offset: Point, *, blend: bool) -> Paint:
        dx, dy = map(round, offset)
        if not self.painted.shifted(dx, dy) & self.photo:
            raise BlobsmithError(
                f"the source lies off the photo; it is an offset, and {spelt(offset)} is too far"
            )
        return Copy((dx, dy), blend)

    def original(self) -> Paint:
        return Original()

    def candidate(self, seed: int, of: str | None) -> Paint:
        return Candidate(seed, of)
