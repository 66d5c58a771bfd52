"""What a selection comes to, once its shapes and changes are applied to the things found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from blobsmith.edits.selection import NotThereError, Selection
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import NOTHING, Box, Region, union, without
from blobsmith.notes import note
from blobsmith.selection.attached import Thing
from blobsmith.selection.doubts import doubt_vast
from blobsmith.selection.shapes import grown, left_out, shapes_of

_WORTH_NAMING = 0.2  # Of an attached thing. A tie is mostly inside its wearer's mask already.


@dataclass(frozen=True, eq=False)
class Selected:
    region: Region
    attached: Region = NOTHING  # It goes with the `region`, but is no part of its mask or blob.
    matches: tuple[Region, ...] = ()  # A word's, from left to right.


def assemble(
    selection: Selection,
    photo: Box,
    things: Sequence[Region],
    attached: Sequence[Thing] = (),
    *,
    is_wary: bool = False,
) -> Selected:
    region = union([*things, *shapes_of(selection, photo)])
    extras = [(thing.name, thing.region) for thing in attached]
    if selection.invert:
        region, extras = Region.of(~union([region, *(one for _, one in extras)]).over(photo)), []
    barred = left_out(selection, photo)
    region = without(grown(region, selection.grow, photo), barred)
    if not region.box:
        raise NotThereError("nothing is left of the selection")
    if region.area == photo.area:
        raise BlobsmithError("that selects the whole photo; leave something to fill it from")
    doubt_vast(region, photo, selection, may_refuse=is_wary)

    names, beyond = Counter[str](), []
    for name, extra in extras:
        beyond.append(without(without(grown(extra, selection.grow, photo), barred), region))
        names[name] += beyond[-1].area > _WORTH_NAMING * extra.area
    if listed := [name if count == 1 else f"{name} ×{count}" for name, count in (+names).items()]:
        note(
            f"attached things go with it: {', '.join(listed)}",
            "attached",
            remedy="{attached=none} leaves them",
        )
    matches = tuple(things) if selection.find is not None and not selection.invert else ()
    return Selected(region, union(beyond), matches)
