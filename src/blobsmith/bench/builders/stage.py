"""A labelled photo: which of its things can be edited, and where there is room."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Srgb, border, resize
from blobsmith.bench.builders.surfaces import Foot, Surface, Terrain, colour_tokens
from blobsmith.bench.cases import SIDES
from blobsmith.bench.sprite import Sprite
from blobsmith.bench.tokens import Tokeniser, normalised
from blobsmith.blobctrl.data.sources.coco import CocoEntry
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fit import fit_blob
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region
from blobsmith.notes import note
from blobsmith.parallel import lazy

_LONGEST_SIDE = 1024
_SMALLEST, _LARGEST = 0.01, 0.25  # Shares of the photo.
_LEAST_FILL = 0.45  # Of its blob. Less is mostly a thing half hidden.
_LEAST_CONTRAST = 20  # Levels. A thing lost in shadow gives the metrics nothing to recognise.
_MOST_SHARED = 0.1  # Of its pixels, with other things.
_MOST_IN_FRONT = 0.3  # Of the strip below its foot. With more, it is hidden or held.


@dataclass(frozen=True, eq=False)
class Thing:
    kind: str
    origin: str  # The photo's name.
    region: Region
    blob: Ellipse
    sprite: Sprite
    foot: Foot
    frame: Box  # Its photo's.


@dataclass(frozen=True, eq=False)
class Standing:
    thing: Thing
    surface: Surface


@dataclass(frozen=True, eq=False)
class Stage:
    name: str
    caption: str
    photo: Srgb
    crowding: np.ndarray  # How many labelled things cover each pixel, crowds included.
    singles: list[Region]  # Every labelled thing but the crowds.
    things: list[Thing]  # Those that can be edited.
    tokenise: Tokeniser

    @classmethod
    def read(cls, entry: CocoEntry, tokenise: Tokeniser) -> Self:
        photo = entry.photo().srgb(_LONGEST_SIDE)
        frame = Box.of(photo)
        if min(frame.shape) < SIDES[0]:
            raise BlobsmithError(f"it is less than {SIDES[0]} pixels across")
        crowding, singles = np.zeros(frame.shape, np.int32), []
        for kind, is_crowd, whole in entry.labels():
            mask = resize(whole[..., None].astype(np.float32), *frame.shape[::-1])[..., 0] > 0.5
            crowding += mask
            if not is_crowd and mask.any():
                singles.append((kind or "object", Region.of(mask)))
        things = []
        for kind, region in singles:
            if not _is_whole(mask := region.over(frame)):
                continue
            blob = fit_blob(region)
            is_compact = region.area >= _LEAST_FILL * np.pi * blob.a * blob.b
            is_distinct = photo[mask].std(axis=0).max() >= _LEAST_CONTRAST
            if is_compact and is_distinct and (crowding[mask] > 1).mean() <= _MOST_SHARED:
                sprite, foot = Sprite.cut(photo, mask, blob), Foot.of(region)
                things.append(Thing(kind, entry.name, region, blob, sprite, foot, frame))
        regions = [region for _, region in singles]
        return cls(entry.name, entry.caption(), photo, crowding, regions, things, tokenise)

    @property
    def frame(self) -> Box:
        return Box.of(self.photo)

    @lazy
    def terrain(self) -> Terrain:
        return Terrain(normalised(self.tokenise(self.photo)), self.frame)

    @lazy
    def standing(self) -> list[Standing]:
        """The things whose surface can be seen."""
        found = []
        for thing in self.things:
            if (surface := self.terrain.under(thing.foot)) is not None:
                in_front = self.crowding[self.terrain.strip(thing.foot, 0, 1).slices] > 0
                if in_front.mean() <= _MOST_IN_FRONT:
                    found.append(Standing(thing, surface))
        return found

    def has_room(self, target: Ellipse, instead_of: Thing | None = None) -> bool:
        """Whether `target` lies inside the photo, and clear of every other labelled thing."""
        box = target.box
        if box & self.frame != box:
            return False
        own = instead_of.region.over(box) if instead_of else 0
        rows, columns = np.nonzero(self.crowding[box.slices] > own)
        return bool((target.distance(np.stack([columns + box.x0, rows + box.y0], 1)) > 1).all())


def shuffled_stages(
    entries: Sequence[CocoEntry], random: np.random.Generator, tokenise: Tokeniser = colour_tokens
) -> Iterator[Stage]:
    """In an order that the seed and the names decide. An unreadable photo is named and skipped."""
    by_name = sorted(entries, key=lambda entry: entry.name)
    for index in random.permutation(len(by_name)):
        try:
            yield Stage.read(by_name[index], tokenise)
        except BlobsmithError as error:
            note(f"skipped {by_name[index].name}: {error}")


def _is_whole(mask: Mask) -> bool:
    """Of a fair size, in one piece, and not cut by the frame."""
    if not _SMALLEST <= mask.mean() <= _LARGEST or border(mask).any():
        return False
    _, _, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return bool(stats[1:, cv2.CC_STAT_AREA].max() >= 0.95 * mask.sum())
