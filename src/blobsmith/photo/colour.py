"""Moving pixels between colour spaces. A profile is ICC bytes, or None for sRGB."""

from functools import cache
from typing import TypeAlias

import imagecodecs
import numpy as np

from blobsmith.arrays import Pixels, Planes, Rgba, from_unit, to_unit
from blobsmith.errors import BlobsmithError

Profile: TypeAlias = bytes | None


def luma(rgba: Rgba) -> Planes:
    """BT.709 luma, arranged so that a grey pixel keeps its exact value."""
    red, green, blue = rgba[..., 0:1], rgba[..., 1:2], rgba[..., 2:3]
    return green + 0.2126 * (red - green) + 0.0722 * (blue - green)


def on_white(planes: Planes) -> Planes:
    """Flatten colours whose last channel is alpha."""
    return 1 + (planes[..., :-1] - 1) * planes[..., -1:]


def space_of(profile: Profile) -> str:
    """'rgb', 'gray' or 'cmyk', from the profile's header."""
    return profile[16:20].decode("latin-1").strip().lower() if profile else "rgb"


def convert(rgba: Rgba, source: Profile, target: Profile) -> Rgba:
    """The same colours in another space. A grey space uses three equal channels."""
    if source == target:
        return rgba
    colours = luma(rgba) if space_of(source) == "gray" else rgba[..., :3]
    converted = rgba.copy()
    converted[..., :3] = to_unit(transform(from_unit(colours, np.uint16), source, target))
    return converted


def transform(pixels: Pixels, source: Profile, target: Profile) -> Pixels:
    """Little CMS on integer pixels without alpha."""
    try:
        return imagecodecs.cms_transform(
            np.ascontiguousarray(pixels[..., 0] if space_of(source) == "gray" else pixels),
            source or srgb_profile(),
            target or srgb_profile(),
            colorspace=space_of(source),
            outcolorspace=space_of(target),
            planar=False,
            intent=imagecodecs.CMS.INTENT.PERCEPTUAL,
            # Its lookup tables are several levels off near the gamut's edge.
            flags=imagecodecs.CMS.FLAGS.NOOPTIMIZE if pixels.dtype == np.uint16 else None,
        )
    except imagecodecs.CmsError as error:
        raise BlobsmithError("a colour profile is damaged; assign the photo a new one") from error


@cache
def srgb_profile() -> bytes:
    return imagecodecs.cms_profile("srgb")
