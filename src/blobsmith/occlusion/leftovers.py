"""What would be left floating if only the mask went. Lengths are in a glance's cells."""

from collections.abc import Iterator, Sequence

import numpy as np

from blobsmith.arrays import Mask, closed, distance_to, opened, parts_of
from blobsmith.geometry import Box
from blobsmith.occlusion.contact import SLACK, Contact
from blobsmith.occlusion.glance import Glance, overlap_of

_AGREED = 0.7  # The IoU of the mask with SAM's outline, for that to be of the same thing.
_SHORTFALL = 0.2  # How far a mask may fall short, as a share of the thing's size.
_CARRIED, _TINY = 0.25, 0.07  # Times the thing's area.
_UNLIKE, _SAMPLES = 0.08, 100  # A distance between colours, and how many are compared.
_AFLOAT = 0.15  # How far above the thing's foot, as a share of its height.


def leftovers_among(contacts: Sequence[Contact], glance: Glance) -> Mask:
    """None of them touches another thing, whose arm or wheel it might be."""
    gone = np.zeros_like(glance.element)
    others = [
        one.mask & ~glance.element
        for one in contacts
        if one.size >= _CARRIED and one.thingness > 0.5 and not one.is_its_own
    ]
    is_beside_others = distance_to(np.any([gone, *others], axis=0)) <= SLACK
    for part in (*_belongings(contacts), *_shortfalls(glance, contacts)):
        if not is_beside_others[part].any():
            gone |= part
    return gone


def _belongings(contacts: Sequence[Contact]) -> Iterator[Mask]:
    """Small things that nothing else holds up: a cap, a bag, a funnel."""
    stuff = [one.mask for one in contacts if one.thingness < 0.3 and one.size > 0.3]
    backdrop = np.any(stuff, axis=0) if stuff else None
    for one in contacts:
        if _is_afloat(one) and _stands_out(one, backdrop):
            unlike = _unlike_its_ring(one)
            if unlike[one.mask].mean() > 0.3:  # Or it is only a corner of the background.
                yield one.mask & (unlike | ~backdrop) if backdrop is not None else one.mask


def _unlike_its_ring(contact: Contact) -> Mask:
    """The cells whose colour is rare around it."""
    colours, unlike = contact.glance.colours, np.zeros_like(contact.mask)
    around = colours[contact.ring][:: contact.ring.sum() // _SAMPLES + 1]
    distances = np.linalg.norm(colours[contact.mask][:, None] - around, axis=2)
    unlike[contact.mask] = np.quantile(distances, 0.25, axis=1) > _UNLIKE
    return unlike


def _is_afloat(contact: Contact) -> bool:
    """A gap between two limbs is not, and nor is what the thing half hides."""
    own = contact.glance.box
    is_high = Box.around(contact.mask).y1 < own.y1 - _AFLOAT * own.height
    is_whole = not contact.is_cut_off and contact.shares[0] < 0.65 and contact.bite > -0.2
    return is_high and is_whole and contact.size < _CARRIED and contact.quality > 0.5


def _stands_out(contact: Contact, backdrop: Mask | None) -> bool:
    """It is surely a thing, with no others around it. Against a plain backdrop, less will do."""
    if not contact.ring.any():
        return False
    around = contact.glance.things[contact.ring].mean()
    if contact.thingness > 0.8 and around < (0.6 if contact.shares[0] > 0.5 else 0.45):
        return True
    if backdrop is None or contact.size > _TINY or contact.thingness < 0.4:
        return False
    return bool(backdrop[contact.ring].mean() > 0.6 and backdrop[contact.mask].mean() < 0.35)


def _shortfalls(glance: Glance, contacts: Sequence[Contact]) -> Iterator[Mask]:
    """Parts of the thing itself that its mask misses."""
    element, own = glance.element, glance.own.mask
    if overlap_of(own, element) < _AGREED:
        return
    away, reach = distance_to(element), _SHORTFALL * np.sqrt(element.sum())
    missed = own & ~element
    for other in contacts:
        if other.size > _TINY and not other.is_its_own:
            missed &= glance.own.logits > other.segment.logits
    for part in parts_of(missed & (distance_to(opened(missed, 2)) <= 1)):
        is_near = away[part].min() <= SLACK and 2 < away[part].max() <= reach
        if is_near and glance.things[part].mean() > 0.5:
            yield part


def joined_to(element: Mask, part: Mask) -> Mask:
    """With the crack between the two."""
    return part | closed(element | part, SLACK) & ~element & (distance_to(part) <= SLACK + 1)
