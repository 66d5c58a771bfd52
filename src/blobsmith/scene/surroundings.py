"""What stands in the photo, and how its ground recedes. Each is worked out when first needed."""

import numpy as np

from blobsmith.arrays import premultiply, resize, to_unit
from blobsmith.geometry import Box
from blobsmith.memo import Memo
from blobsmith.perspective.ground import Ground
from blobsmith.perspective.sizes import Sighting
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout
from blobsmith.scene.element_pictures import export_element
from blobsmith.selection.selector import Selector

_STAGE, _SHARE = 640, 0.4  # Pixels to a side, and how much of that an element takes.


class Setting:
    def __init__(self, photo: Photo, selector: Selector) -> None:
        self.photo, self._selector = photo, selector
        self._sightings, self._grounds = Memo[list[Sighting]](), Memo[Ground | None]()
        self._names = Memo[str | None]()

    def sightings(self, *, skims: bool = False) -> list[Sighting]:
        return self._sightings.get(skims, lambda: self._sightings_in(self.photo, skims=skims))

    @property
    def ground(self) -> Ground | None:
        return self._grounds.get(self.photo, lambda: Ground.of(self.photo, self.sightings()))

    def name_of(self, element: Cutout) -> str | None:
        """What the detector takes an element from another picture for."""

        def name() -> str | None:
            shown, own = self._staged(element)
            seen = self._sightings_in(shown)
            names = (one.name for one in seen if one.box.is_like(own))
            is_upright = own.height > own.width  # Or else it is no standing person, at any rate.
            return next((one for one in names if is_upright or one != "person"), None)

        return self._names.get(element, name)

    def _staged(self, element: Cutout) -> tuple[Photo, Box]:
        """In the middle of this photo. On a blank backdrop, the detector misses small things."""
        stage = to_unit(self.photo.srgb(_STAGE))
        rgba = premultiply(export_element(element, self.photo)[element.region.box.slices])
        scale = _SHARE * np.divide(stage.shape[:2], rgba.shape[:2]).min()
        height, width = (max(round(scale * side), 1) for side in rgba.shape[:2])
        rgba = resize(rgba, width, height)
        box = Box.of(rgba).shifted((stage.shape[1] - width) // 2, (len(stage) - height) // 2)
        stage[box.slices] = stage[box.slices] * (1 - rgba[..., 3:]) + rgba[..., :3]
        return Photo(stage.clip(0, 1)), box

    def _sightings_in(self, picture: Photo, *, skims: bool = False) -> list[Sighting]:
        return [Sighting(*one) for one in self._selector.sightings(picture, skims=skims)]
