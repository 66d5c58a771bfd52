"""Which of the segments that touch a thing are layers of their own, and not its background."""

from collections.abc import Iterator, Sequence

import numpy as np

from blobsmith.arrays import Mask, dilated, distance_to
from blobsmith.occlusion.completion import hidden_part
from blobsmith.occlusion.contact import SLACK, Contact
from blobsmith.shadows.surfaces import spread

_IN_FRONT, _SURELY = -0.4, 1.5  # Log odds. Bleeding looks worse than an outline that is cut short.
HOST = 0.5  # What takes up this much of a thing's outline is its background, as a plate is.
_GAP = 0.7  # With this much of its own outline on the thing, it is a gap between two limbs.
_LIKER = 0.6  # How much nearer to its own colour than to the thing's a disputed cell must be.
_HEMMED_IN = 0.75  # With more of the thing's outline lifted, nothing would say what lies behind.


def layers_among(contacts: Sequence[Contact], element: Mask) -> Iterator[tuple[Mask, Mask]]:
    """What shows of each, and what the thing hid. The nearest comes first."""
    rim, taken = element & dilated(~element), np.zeros_like(element)
    for one in sorted(contacts, key=lambda one: -one.nearness):
        own, elements = one.shares
        is_host = elements > HOST and (one.nearness < 0.5 or one.foot <= 0)
        if one.is_its_own or own > _GAP or is_host or one.quality < 0.35 or one.thingness < 0.4:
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
    if min(contact.thingness, contact.quality) < 0.7 or contact.size < 0.08:
        return None
    hidden = hidden_part(contact, is_behind=True)
    is_explained = distance_to(hidden | taken)[contact.edge] <= SLACK
    return hidden if is_explained.mean() > 0.7 else None


def _outlined(contact: Contact) -> Mask:
    """Where the thing's mask strays onto it, it takes that back, if SAM and the colours agree."""
    glance, logits = contact.glance, contact.segment.logits
    element, lead = glance.element, logits - glance.own.logits
    claimed = element & ((contact.mask & (lead > 2)) | ((logits > 2) & (lead > 6)))
    sides = contact.mask & ~element, element & ~claimed
    own, other = (
        np.linalg.norm(glance.colours - spread(glance.colours, one, SLACK), axis=2) for one in sides
    )
    strayed = claimed & (own < _LIKER * other) & (distance_to(sides[1]) <= 4 * SLACK)
    return strayed | ~element & (contact.mask | contact.sides[0] & (lead > 0))
