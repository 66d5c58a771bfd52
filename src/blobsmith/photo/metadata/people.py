"""Keeping who a photo is said to show in step with an edit."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from blobsmith.geometry import Affine, Box, map_points, translation
from blobsmith.photo.metadata import Metadata, nodes, xmp
from blobsmith.photo.metadata.privacy import without_people
from blobsmith.photo.metadata.regions import regions_in
from blobsmith.photo.orientation import turning

_UNPLACED = "PersonInImage", "PersonInImageWDetails/PersonName", "People", "Personality"


def follow_people(
    metadata: Metadata,
    photo: Box,
    fate: Callable[[Box], Affine | None],
    is_anyone_else_gone: Callable[[int, int], bool],
) -> Metadata:
    """`fate` says where the content of a box went, or None if it no longer shows.

    Names without a place go if anyone else is gone, for it may be them. That is asked with the
    number of people who have regions, and of those who are gone.
    """
    document = xmp.parse(metadata.xmp)
    to_pixels = translation(-0.5, -0.5) @ np.diag([photo.width, photo.height, 1])
    to_pixels = to_pixels @ turning(metadata.orientation)
    listed = {
        field.text.strip() for field in xmp.fields_of(metadata.xmp) if field.name in _UNPLACED
    }
    gone, staying = set[str](), set[str]()
    is_changed = is_region_gone = False
    for region in regions_in(document, photo, metadata.orientation):
        if (corners := region.corners) is None:
            listed |= region.names
            continue
        pixels = map_points(to_pixels, corners)
        box = Box.holding([*pixels.min(axis=0), *pixels.max(axis=0) + 1]) & photo
        transform = fate(box) if box else np.eye(3)
        if box and transform is not None and not box.mapped(transform) & photo:
            transform = None
        (gone if transform is None else staying).update(region.names)
        if transform is None:
            nodes.remove_node(region.item)
            is_changed = is_region_gone = True
        elif not np.allclose(transform, np.eye(3)):
            region.move(np.linalg.inv(to_pixels) @ transform @ to_pixels)
            is_changed = True
    if is_changed:
        metadata = replace(metadata, xmp=xmp.serialise(document))
    if (unplaced := listed - gone - staying) and is_anyone_else_gone(
        len(gone | staying), len(gone)
    ):
        gone |= unplaced
    return without_people(metadata, gone - staying, staying) if gone or is_region_gone else metadata
