"""What a scene's edits protect, and what that leaves for each fill to copy."""

from dataclasses import replace

from blobsmith.engines.contract import Vacancy, Work
from blobsmith.errors import BlobsmithError
from blobsmith.filling.sample_area import Sample
from blobsmith.geometry import Region, union
from blobsmith.notes import note
from blobsmith.photo import Photo
from blobsmith.rendering.stack import Stack

_HEMMED_IN = 0.85  # The protected share of the ground around a hole.


def protected_in(stack: Stack) -> Region | None:
    """What one edit protects is safe from all of them."""
    regions = {layer.steering.protected for layer in stack.layers}
    protected = union(filter(None, regions)) if any(regions) else None
    for subject in stack.departed if protected else ():
        box = subject.region.box
        if protected and protected.over(box)[subject.region.mask].all():
            finding = "the element at {},{} is wholly protected, so it stays where it is"
            note(finding.format(*box.middle), "protected", place=box.middle)
    return protected


def with_sources(work: list[Work], photo: Photo, protected: Region | None) -> list[Work]:
    """No sample may offer what has left, or what is protected."""
    gone = [item.region for item in work if isinstance(item, Vacancy)]
    barred = [*gone, protected] if protected else gone
    offered: dict[Sample | None, Sample] = {}

    def offer(sample: Sample | None) -> Sample:
        if sample not in offered:
            offered[sample] = (sample or Sample.of_all(photo)).without(barred)
        return offered[sample]

    def steered(item: Work) -> Work:
        if not isinstance(item, Vacancy):
            return item
        if sample := item.steering.sample:
            if not (sample := offer(sample)).is_usable:
                raise BlobsmithError(
                    "too little of the sample lies outside the hole and what is protected;"
                    " paint it on the ground to copy"
                )
        elif protected and not item.is_thin and _is_hemmed_in(item, protected, photo):
            sample = offer(None) if offer(None).is_usable else None
        return replace(item, steering=replace(item.steering, sample=sample))

    return [*map(steered, work)]


def _is_hemmed_in(vacancy: Vacancy, protected: Region, photo: Photo) -> bool:
    """Then its sources must come from farther away."""
    around = vacancy.box.grown(max(vacancy.box.shape) // 2) & photo.box
    ground = protected.over(around)[~vacancy.region.over(around)]
    return bool(ground.size and ground.mean() > _HEMMED_IN)
