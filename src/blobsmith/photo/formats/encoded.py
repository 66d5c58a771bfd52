"""Pillow as the common encoder."""

import io
from typing import Any

from PIL import Image

from blobsmith.arrays import Pixels
from blobsmith.photo.metadata import Metadata


def encode_image(pixels: Pixels, format: str, metadata: Metadata, options: dict[str, Any]) -> bytes:
    """Encode 8-bit pixels with the metadata that a plain `save` would drop."""
    carried = {
        "icc_profile": metadata.profile,
        "exif": metadata.exif,
        "xmp": metadata.xmp,
        "dpi": metadata.dpi,
    }
    given = {name: value for name, value in carried.items() if value}
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, format, **(given | options))
    return buffer.getvalue()
