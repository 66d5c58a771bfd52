"""What was changed in one result, for a batch's summary and its review."""

from dataclasses import astuple
from typing import Self

from pydantic import BaseModel

from blobsmith.arrays import Mask, dilated
from blobsmith.geometry import Box, Region, within

_NEAR = 1 / 100  # Of the photo's longer side. Changes that lie closer are one place.


class Changes(BaseModel, frozen=True):
    things: dict[str, int]  # By what was done to them.
    places: list[tuple[int, int, int, int]]  # Boxes, from left to right.
    share: float  # Of the pixels.
    is_lacking: bool = False  # An edit was skipped.

    @classmethod
    def of(cls, things: dict[str, int], changed: Mask, *, is_lacking: bool) -> Self:
        region, boxes = Region.of(changed), list[Box]()
        if region.box:
            side = 2 * round(_NEAR * max(changed.shape) / 2) + 1
            places = Region(region.box, dilated(region.mask, side)).parts()
            boxes = sorted((within(region, one).box for one in places), key=lambda box: box.x0)
        share = region.area / changed.size
        return cls(things=things, places=[*map(astuple, boxes)], share=share, is_lacking=is_lacking)

    def __str__(self) -> str:
        done = ", ".join(f"{count} {verb}" for verb, count in self.things.items())
        share = f"{self.share:.1%}" if self.share >= 0.001 else "under 0.1%"
        places = f"{len(self.places)} place{'s' * (len(self.places) > 1)}"
        where = f"{share} of the pixels, in {places}" if self.places else "no pixel changed"
        return "; ".join(filter(None, [done, where]))
