"""Layers for paint programs, laid out by openraster.org's baseline specification."""

from collections.abc import Iterable, Mapping
from typing import BinaryIO
from xml.etree import ElementTree
from zipfile import ZIP_STORED, ZipFile

from blobsmith.photo import Metadata, Photo, profiles
from blobsmith.photo.formats import png
from blobsmith.rendering.sheets import Sheet, without_hidden_colours

_THUMBNAIL_SIDE = 256


def write_openraster(
    file: BinaryIO, sheets: Iterable[Sheet], merged: Photo, extras: Mapping[str, bytes]
) -> None:
    """`sheets` run from back to front. `extras` are further files, which paint programs ignore."""
    height, width = merged.box.shape
    image = ElementTree.Element("image", version="0.0.5", w=str(width), h=str(height))
    if dpi := merged.metadata.dpi:
        image.attrib |= {"xres": str(round(dpi[0])), "yres": str(round(dpi[1]))}
    stack = ElementTree.SubElement(image, "stack")
    with ZipFile(file, "w", ZIP_STORED) as archive:  # It is nearly all compressed already.
        archive.writestr("mimetype", "image/openraster")
        for number, sheet in enumerate(sheets):
            archive.writestr(source := f"data/layer{number}.png", _png(sheet.photo))
            name = "".join(filter(str.isprintable, sheet.name))  # XML can't hold the rest.
            place = {"x": str(sheet.box.x0), "y": str(sheet.box.y0)}
            stack.insert(0, ElementTree.Element("layer", place, name=name, src=source))
        archive.writestr("stack.xml", ElementTree.tostring(image, "UTF-8", xml_declaration=True))
        archive.writestr("mergedimage.png", _png(merged))
        archive.writestr("Thumbnails/thumbnail.png", _png(Photo(merged.srgb(_THUMBNAIL_SIDE))))
        for name, data in extras.items():
            archive.writestr(name, data)


def _png(photo: Photo) -> bytes:
    """Always with a profile: without one, Krita stops at each 16-bit layer to ask."""
    profile = photo.metadata.profile or profiles.default_profile(grey=photo.is_grey)
    return png.encode(without_hidden_colours(Photo(photo.pixels, Metadata(profile=profile))))
