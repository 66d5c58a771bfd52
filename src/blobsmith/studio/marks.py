"""The masks that go with an element: its shadow, what to protect, and what to sample."""

from functools import partial

from blobsmith.geometry import NOTHING, Region, holds, piece_at, union, without
from blobsmith.photo import Photo
from blobsmith.rendering.stack import Subject
from blobsmith.selection.masks import read_mask
from blobsmith.selection.selector import Selector
from blobsmith.shadows.pointer import Pointer
from blobsmith.studio.messages import Click, Mark, Marked
from blobsmith.studio.picks import by_things, corrected, mask_file
from blobsmith.studio.projects import Project
from blobsmith.studio.screen import outline


def mark(
    request: Mark, caster: Subject | None, photo: Photo, selector: Selector, project: Project
) -> Marked:
    """`caster` is the thing whose shadow is marked, if that is what is marked."""
    if request.mask is not None:
        region = Region.of(read_mask(request.mask, photo.box))
    else:
        region = _brushed(caster) if caster and not request.is_blank else NOTHING
    clicker = partial(_by_shadows, caster) if caster else by_things(photo, selector)
    region = corrected(region, request.corrections, photo, clicker)
    if caster:
        region = without(region, caster.region)
    file = mask_file(region, photo, project) if region.box else None
    return Marked(file=file, outline=outline(region))


def _brushed(caster: Subject, pointer: Pointer | None = None) -> Region:
    """A shadow's mask must have some lit ground along its edge."""
    shade = caster.shade(pointer)
    return shade.grown(2 + max(shade.box.shape) / 60, caster.picture.box) if shade.box else shade


def _by_shadows(caster: Subject, region: Region, click: Click) -> Region:
    if not click.erase:
        return union([region, _brushed(caster, Pointer(at=(click.at,)))])
    return without(region, piece_at(region, click.at)) if holds(region, click.at) else region
