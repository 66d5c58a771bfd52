"""What each format's decoder hands to `read_photo`, and Pillow as the common decoder."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFile
from PIL.MpoImagePlugin import MpoImageFile

from blobsmith.arrays import Pixels
from blobsmith.notes import note
from blobsmith.photo import colour
from blobsmith.photo.metadata import Metadata
from blobsmith.photo.photo import MAX_PIXELS, check_size

RAW = "it is a camera raw file; develop it to a TIFF first"
_MP_ENTRIES = 0xB002

# Pillow's own limit lies below what a 100-megapixel camera makes.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass
class Decoded:
    """Pixels that may still need turning, and metadata that still needs cleaning."""

    pixels: Pixels
    metadata: Metadata
    is_upright: bool = False


def open_image(data: bytes, format: str) -> ImageFile.ImageFile:
    """Read the header alone."""
    image = Image.open(io.BytesIO(data), formats=[format])
    check_size(*image.size)
    return image


def decode_image(image: ImageFile.ImageFile, pixels: Pixels | None = None) -> Decoded:
    """Decode the first frame at 8 bits, unless a quicker decoder has given its `pixels`."""
    frames = _frames_of(image)
    if pixels is None:
        image.load()
    profile = image.info.get("icc_profile") or None
    if image.mode == "CMYK":
        pixels, profile = _from_cmyk(image, profile), None
    elif pixels is None:
        mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
        mode += "A" if image.has_transparency_data else ""
        pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    blocks = {name: image.info.get(name, b"") for name in ("exif", "xmp")}
    return Decoded(
        pixels, Metadata(profile=profile, dpi=image.info.get("dpi"), frames=frames, **blocks)
    )


def _frames_of(image: ImageFile.ImageFile) -> int:
    """Of a JPEG's further images, stereo views are frames, and previews and gain maps are not."""
    if not isinstance(image, MpoImageFile):
        return getattr(image, "n_frames", 1)
    kinds = [entry["Attribute"]["MPType"] for entry in (image.mpinfo or {})[_MP_ENTRIES]]
    return 1 + sum(kind.startswith("Multi-Frame") for kind in kinds[1:])


def _from_cmyk(image: Image.Image, profile: colour.Profile) -> Pixels:
    if colour.space_of(profile) != "cmyk":
        note("converted CMYK to RGB without a profile, so colours are approximate", "file")
        return np.asarray(image.convert("RGB"))
    note("converted CMYK to sRGB through the photo's profile", "file")
    return colour.transform(np.asarray(image), profile, None)
