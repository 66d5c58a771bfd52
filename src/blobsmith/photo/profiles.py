"""ICC profiles for files that name their colours by codes or numbers instead."""

import struct
from collections.abc import Callable
from typing import TypeAlias

import imagecodecs
import numpy as np

from blobsmith.errors import BlobsmithError
from blobsmith.photo.colour import Profile, srgb_profile

Chromaticities: TypeAlias = tuple[float, ...]  # x and y of white, red, green and blue.
Curve: TypeAlias = Callable[[np.ndarray], np.ndarray]  # From coded values to light.

_D65, _C = (0.3127, 0.3290), (0.310, 0.316)
_P3 = 0.680, 0.320, 0.265, 0.690, 0.150, 0.060
_NTSC = *_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070
SRGB = *_D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060
_ADOBE_RGB = *_D65, 0.640, 0.330, 0.210, 0.710, 0.150, 0.060
# By their codes in ITU-T H.273. Any other is taken for sRGB's, as browsers do with BT.709's curve.
_PRIMARIES: dict[int, Chromaticities] = {
    4: (*_C, 0.670, 0.330, 0.210, 0.710, 0.140, 0.080),
    5: (*_D65, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060),
    6: _NTSC,
    7: _NTSC,
    8: (*_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
    22: (*_D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),
}
_CURVES: dict[int, Curve] = {
    4: lambda coded: coded**2.2,
    5: lambda coded: coded**2.8,
    8: lambda coded: coded,
    9: lambda coded: 10 ** (2 * (coded - 1)),
    10: lambda coded: 10 ** (2.5 * (coded - 1)),
    17: lambda coded: 52.37 / 48 * coded**2.6,
}
_HDR_CURVES = {16: "PQ", 18: "HLG"}
_DATE = slice(24, 36)


def profile_from_codes(primaries: int, curve: int) -> Profile:
    """AVIF, HEIC and PNG may use these."""
    if curve in _HDR_CURVES:
        raise BlobsmithError(f"{_HDR_CURVES[curve]} HDR is not supported; export the photo as SDR")
    if primaries not in _PRIMARIES and curve not in _CURVES:
        return None
    return _profile(_PRIMARIES.get(primaries, SRGB), _CURVES.get(curve, _srgb_curve))


def profile_from_gamma(gamma: float, primaries: Chromaticities | None) -> Profile:
    """Light is the coded value to the power `gamma`. Without `primaries`, it is grey."""
    is_usual = abs(gamma - 2.2) < 0.05  # Which is how a PNG approximates sRGB.
    if is_usual and np.allclose(primaries or SRGB, SRGB, atol=0.002):
        return None
    return _profile(primaries, lambda coded: coded**gamma)


def adobe_rgb() -> Profile:
    return profile_from_gamma(563 / 256, _ADOBE_RGB)


def default_profile(*, grey: bool) -> bytes:
    """What having no profile means here, spelt out for programs that would assume otherwise."""
    return _profile(None, _srgb_curve) if grey else srgb_profile()


def _profile(chromaticities: Chromaticities | None, curve: Curve) -> bytes:
    white, *primaries = ((x, y, 1.0) for x, y in np.reshape(chromaticities or _D65, (-1, 2)))
    light = np.rint(curve(np.linspace(0, 1, 1024)).clip(0, 1) * 65535).astype(np.uint16)
    profile = bytearray(
        imagecodecs.cms_profile(
            "rgb" if primaries else "gray",
            whitepoint=white,
            primaries=[value for primary in primaries for value in primary] or None,
            transferfunction=light,
        )
    )
    profile[_DATE] = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)  # So that equal spaces compare equal.
    return bytes(profile)


def _srgb_curve(coded: np.ndarray) -> np.ndarray:
    return np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
