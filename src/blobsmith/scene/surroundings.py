"""What stands in the photo, and how its ground recedes. Each is worked out when first needed."""

import numpy as np

from blobsmith.memo import Memo
from blobsmith.perspective.ground import Ground
from blobsmith.perspective.sizes import Sighting
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout
from blobsmith.scene.element_pictures import export_element
from blobsmith.selection.selector import Selector

_BACKDROP = 0.6  # The grey that an element is shown to the detector on.
_MARGIN = 0.25  # Of its longer side. The detector takes a car that fills the frame for a bus.


class Setting:
    def __init__(self, photo: Photo, selector: Selector) -> None:
        self.photo, self._selector = photo, selector
        self._sightings, self._grounds = Memo[list[Sighting]](), Memo[Ground | None]()
        self._names = Memo[str | None]()

    def sightings(self) -> list[Sighting]:
        return self._sightings.get(self.photo, lambda: self._sightings_in(self.photo))

    @property
    def ground(self) -> Ground | None:
        return self._grounds.get(self.photo, lambda: Ground.of(self.photo, self.sightings()))

    def name_of(self, element: Cutout) -> str | None:
        """What the detector takes an element from another picture for."""

        def name() -> str | None:
            margin = round(_MARGIN * max(element.region.box.shape))
            rgba = np.pad(export_element(element, self.photo), [(margin, margin)] * 2 + [(0, 0)])
            own = element.region.box.shifted(margin, margin)
            shown = Photo(_BACKDROP + rgba[..., 3:] * (rgba[..., :3] - _BACKDROP))
            return next(
                (one.name for one in self._sightings_in(shown) if one.box.is_like(own)), None
            )

        return self._names.get(element, name)

    def _sightings_in(self, picture: Photo) -> list[Sighting]:
        return [Sighting(*one) for one in self._selector.sightings(picture)]
