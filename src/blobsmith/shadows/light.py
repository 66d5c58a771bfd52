"""Where the light comes from, as the photo shows it."""

import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Float


class Light(NamedTuple):
    direction: float  # Where shadows point on the screen, in degrees clockwise from the right.
    elevation: float  # In degrees. At 45, a shadow is as long on the screen as its thing is tall.

    @property
    def fall(self) -> Float[np.ndarray, "2"]:
        """From a pole's foot to the tip of its shadow, for a pole of height 1."""
        direction, elevation = math.radians(self.direction), math.radians(self.elevation)
        return np.array([math.cos(direction), math.sin(direction)]) / math.tan(elevation)
