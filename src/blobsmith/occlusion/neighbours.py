"""Which of the segments that touch a thing are layers of their own, and not its background."""

from collections.abc import Iterator, Sequence

import numpy as np

from blobsmith.arrays import Mask, dilated, distance_to
from blobsmith.occlusion.completion import hidden_part
from blobsmith.occlusion.contact import SLACK, Contact

_IN_FRONT, _SURELY = -0.4, 2  # Log odds. Bleeding looks worse than an outline that is cut short.
HOST = 0.5  # What takes up this much of a thing's outline is its background, as a plate is.
_GAP = 0.7  # With this much of its own outline on the thing, it is a gap between two limbs.
_HEMMED_IN = 0.75  # With more of the thing's outline lifted, nothing would say what lies behind.


def layers_among(contacts: Sequence[Contact], element: Mask) -> Iterator[tuple[Mask, Mask]]:
    """What shows of each, and what the thing hid. The nearest comes first."""
    rim, taken = element & dilated(~element), np.zeros_like(element)
    for one in sorted(contacts, key=lambda one: -one.nearness):
        own, elements = one.shares
        if one.is_its_own or own > _GAP or elements > HOST or one.quality < 0.35:
            continue
        if (hidden := _hidden(one, taken)) is None:
            continue
        if (distance_to(taken | one.mask)[rim] <= SLACK).mean() < _HEMMED_IN:
            taken |= one.mask
            yield _outlined(one), hidden


def _hidden(contact: Contact, taken: Mask) -> Mask | None:
    """None if it lies behind, and its outline gives no clue to how it goes on."""
    if contact.nearness > _SURELY:
        return np.zeros_like(taken)
    if contact.nearness > _IN_FRONT:  # A thumb may still lie across it.
        return hidden_part(contact, is_behind=False)
    if contact.thingness + contact.quality < 1.25 or contact.quality < 0.65 or contact.size < 0.08:
        return None
    hidden = hidden_part(contact, is_behind=True)
    is_explained = distance_to(hidden | taken)[contact.edge] <= SLACK
    return hidden if is_explained.mean() > 0.7 else None


def _outlined(contact: Contact) -> Mask:
    """Where the thing's mask strays onto it, it takes that back, unless SAM sees the thing."""
    element, logits = contact.glance.element, contact.segment.logits
    lead = logits - contact.glance.own.logits
    strayed = (contact.mask & (lead > 2)) | ((logits > 2) & (lead > 6))
    return np.where(element, strayed, contact.mask | contact.sides[0] & (lead > 0))
