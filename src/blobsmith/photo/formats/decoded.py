"""What each format's decoder hands to `read_photo`, and Pillow as the common decoder."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFile
from PIL.ExifTags import Base

from blobsmith.arrays import Pixels
from blobsmith.notes import note
from blobsmith.photo import colour
from blobsmith.photo.metadata import Metadata
from blobsmith.photo.photo import MAX_PIXELS, check_size

RAW = "it is a camera raw file; develop it to a TIFF first"

# Pillow's own limit lies below what a 100-megapixel camera makes.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass
class Decoded:
    """Pixels that still need turning by `orientation`, and metadata that still needs cleaning."""

    pixels: Pixels
    exif: Image.Exif
    metadata: Metadata
    orientation: int = 1


def open_image(data: bytes, format: str) -> ImageFile.ImageFile:
    """Read the header alone."""
    image = Image.open(io.BytesIO(data), formats=[format])
    check_size(*image.size)
    return image


def decode_image(image: ImageFile.ImageFile) -> Decoded:
    """Decode the first frame at 8 bits."""
    frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    image.load()
    profile = image.info.get("icc_profile") or None
    if image.mode == "CMYK":
        pixels, profile = _from_cmyk(image, profile), None
    else:
        mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
        mode += "A" if image.has_transparency_data else ""
        pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    exif = image.getexif()
    metadata = Metadata(
        profile=profile, xmp=image.info.get("xmp", b""), dpi=image.info.get("dpi"), frames=frames
    )
    return Decoded(pixels, exif, metadata, exif.get(Base.Orientation, 1))


def _from_cmyk(image: Image.Image, profile: colour.Profile) -> Pixels:
    if colour.space_of(profile) != "cmyk":
        note("converted CMYK to RGB without a profile, so colours are approximate")
        return np.asarray(image.convert("RGB"))
    note("converted CMYK to sRGB through the photo's profile")
    return colour.transform(np.asarray(image), profile, None)
