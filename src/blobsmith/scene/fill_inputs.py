"""Reading the files that steer an edit's fill: what to protect, what to sample, and the plate."""

import math
from dataclasses import replace

from blobsmith.edits.kinds import Edit
from blobsmith.edits.options import Drawn, Fill
from blobsmith.edits.recipe_files import is_trimmed
from blobsmith.edits.several import Masks, each
from blobsmith.edits.values import Options
from blobsmith.engines.contract import Steering, Vacancy
from blobsmith.errors import BlobsmithError
from blobsmith.filling import Method
from blobsmith.filling.plates.plate import Plate
from blobsmith.filling.plates.trimmed import TrimmedPlate, Use, encode_trimmed
from blobsmith.filling.sample_area import SMALLEST, Sample
from blobsmith.geometry import Region
from blobsmith.memo import Memo
from blobsmith.photo import Photo, read_photo
from blobsmith.photo.array_files import array_of, is_picture_file
from blobsmith.rendering.plan import list_holes
from blobsmith.rendering.stack import Stack
from blobsmith.selection.masks import read_masks
from blobsmith.validation import ImageSource, check_models, identity_of


class SteeringReader:
    """For one photo. A file that several edits name is read once."""

    def __init__(self, photo: Photo) -> None:
        self._photo = photo
        self._regions, self._plates = Memo[Region](math.inf), Memo[Plate](math.inf)

    def check(self, edit: Edit) -> None:
        """Refuse a bad file or name, or a plate that doesn't align. This loads no model."""
        self.updated(Steering(), edit)

    def updated(self, steering: Steering, edit: Options) -> Steering:
        """What the edit doesn't mention stays as an earlier edit of the element set it."""
        if "protect" in edit.of(Drawn):
            steering = replace(steering, protected=self._region(edit.protect))
        given = edit.of(Fill)
        if "fill" in given:
            check_fill(edit.fill, edit.fill_model)
            steering = replace(steering, fill=edit.fill, fill_model=edit.fill_model)
        if "sample" in given:
            steering = replace(steering, sample=self._sample(edit.sample))
        if "plate" in given:
            steering = replace(steering, plate=self._plate(edit.plate))
        return steering

    def _region(self, mask: Masks) -> Region:
        return self._regions.get(
            tuple(map(identity_of, each(mask))),
            lambda: Region.of(read_masks(mask, self._photo.box)),
        )

    def _sample(self, mask: Masks) -> Sample:
        if not (sample := Sample(self._photo, self._region(mask))).is_usable:
            raise BlobsmithError(
                f"the sample is too small; it must hold a square of {SMALLEST}×{SMALLEST} pixels"
            )
        return sample

    def _plate(self, source: ImageSource) -> Plate:
        def align() -> Plate:
            shot = read_photo(source) if is_picture_file(source) else Photo(array_of(source))
            kind = TrimmedPlate if is_trimmed(shot) else Plate
            return replace(kind.of(self._photo, shot), source=identity)

        identity = identity_of(source)
        return self._plates.get(identity, align)


def trimmed_plate(photo: Photo, stack: Stack, plate: ImageSource) -> bytes:
    """A PNG of what the stack takes from one of its plates."""
    identity = identity_of(plate)
    holes = (one for own in list_holes(stack, seed=0) for one in own)
    own = (one for one in holes if one.steering.plate and one.steering.plate.source == identity)
    return encode_trimmed(photo, [_use_for(hole) for hole in own])


def _use_for(hole: Vacancy) -> Use:
    backing = (hole.backing.box, hole.backing.stored) if hole.backing else None
    return Use(hole.region, hole.shadow is not None, backing)


def check_fill(name: str, model: str | None) -> None:
    """Refuse what can be refused without the network."""
    Method(name, model)
    check_models(fill_model=model)
