"""Layers for paint programs, laid out by openraster.org's baseline specification."""

import io
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree
from zipfile import ZIP_STORED, ZipFile, ZipInfo

from blobsmith.photo import Metadata, Photo
from blobsmith.photo.colour import Profile
from blobsmith.photo.formats import png
from blobsmith.photo.formats.decoded import Decoded
from blobsmith.rendering.sheets import Sheet

_THUMBNAIL_SIDE = 256
_MERGED = "mergedimage.png"


def encode(sheets: Sequence[Sheet], merged: Photo, extras: Mapping[str, bytes] = {}) -> bytes:
    """`sheets` run from back to front. `extras` are further files, which paint programs ignore."""
    height, width = merged.box.shape
    image = ElementTree.Element("image", version="0.0.5", w=str(width), h=str(height))
    if dpi := merged.metadata.dpi:
        image.attrib |= {"xres": str(round(dpi[0])), "yres": str(round(dpi[1]))}
    stack, profile = ElementTree.SubElement(image, "stack"), merged.metadata.profile
    members = {"mimetype": b"image/openraster"}
    for number, sheet in enumerate(sheets):
        members[source := f"data/layer{number}.png"] = _png(sheet.photo, profile)
        keys = {"name": sheet.name, "src": source, "x": str(sheet.box.x0), "y": str(sheet.box.y0)}
        keys |= {"composite-op": "svg:multiply"} if sheet.multiplies else {}
        stack.insert(0, ElementTree.Element("layer", keys))
    members["stack.xml"] = ElementTree.tostring(image, "UTF-8", xml_declaration=True)
    members[_MERGED] = _png(merged, profile)
    members["Thumbnails/thumbnail.png"] = _png(Photo(merged.srgb(_THUMBNAIL_SIDE)), None)
    with ZipFile(file := io.BytesIO(), "w", ZIP_STORED) as archive:  # It is compressed already.
        for name, data in (members | dict(extras)).items():
            archive.writestr(ZipInfo(name), data)  # Undated, so that a rerun gives the same bytes.
    return file.getvalue()


def decode(data: bytes) -> Decoded:
    """The flat picture."""
    with ZipFile(io.BytesIO(data)) as archive:
        return png.decode(archive.read(_MERGED))


def _png(photo: Photo, profile: Profile) -> bytes:
    return png.encode(Photo(photo.pixels, Metadata(profile=profile)))
