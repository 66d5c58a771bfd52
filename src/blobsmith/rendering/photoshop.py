"""Layers as a Photoshop document. psd-tools writes the structures, and is slow to import."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
from psd_tools.constants import BlendMode, ChannelID, ColorMode, Compression, Resource, Tag
from psd_tools.psd import PSD
from psd_tools.psd import layer_and_mask as layers
from psd_tools.psd.header import FileHeader
from psd_tools.psd.image_data import ImageData
from psd_tools.psd.image_resources import ImageResource, ImageResources, ResoulutionInfo
from psd_tools.psd.tagged_blocks import TaggedBlock, TaggedBlocks

from blobsmith.arrays import Pixels, from_unit, to_unit
from blobsmith.errors import BlobsmithError
from blobsmith.photo import Metadata, Photo, colour
from blobsmith.photo.formats.decoded import Decoded
from blobsmith.rendering.sheets import Sheet

_MOST_BYTES = 2**31 - 1  # Photoshop opens no larger PSD.
_LONGEST_NAME = 255
_FIXED_POINT, _INCHES = 2**16, 1
_EXIF_PREFIX = b"Exif\0\0"


def encode(sheets: Sequence[Sheet], merged: Photo, *, is_large: bool) -> bytes:
    """`sheets` run from back to front. The large kind of document is a PSB."""
    header = FileHeader(
        version=2 if is_large else 1,
        channels=merged.channels,
        height=merged.box.height,
        width=merged.box.width,
        depth=8 * merged.pixels.itemsize,
        color_mode=ColorMode.GRAYSCALE if merged.is_grey else ColorMode.RGB,
    )
    flat = ImageData(Compression.RLE)
    flat.set_data(list(_planes(_matted(merged))), header)
    channels = [_channels(sheet, header) for sheet in sheets]
    size = len(flat.data) + sum(len(one.data) for own in channels for one in own)
    if size > _MOST_BYTES and not is_large:
        raise BlobsmithError("a PSD holds at most 2 GB; use .psb")
    document = PSD(
        header=header,
        image_resources=_resources(merged.metadata),
        layer_and_mask_information=_section(sheets, channels, header, merged.has_alpha),
        image_data=flat,
    )
    document.write(file := io.BytesIO())
    return file.getvalue()


def decode(data: bytes) -> Decoded:
    """The flat picture of a document that `encode` wrote, as it looks on white."""
    document = PSD.read(io.BytesIO(data))
    header, colours = document.header, 3 if document.header.color_mode == ColorMode.RGB else 1
    stored = document.image_data.get_data(header, split=False)
    assert isinstance(stored, bytes)
    planes = np.frombuffer(stored, f">u{header.depth // 8}").reshape(
        -1, header.height, header.width
    )
    pixels = np.dstack([*planes[:colours]]).astype(f"u{header.depth // 8}")
    profile = document.image_resources.get_data(Resource.ICC_PROFILE)
    return Decoded(pixels, Metadata(profile=profile))


def _section(
    sheets: Sequence[Sheet],
    channels: list[layers.ChannelDataList],
    header: FileHeader,
    is_transparent: bool,
) -> layers.LayerAndMaskInformation:
    """Photoshop keeps the layers of a deep document in a block of their own."""
    # A negative count says that the flat picture's last channel is its transparency.
    count = -len(sheets) if is_transparent else len(sheets)
    content = count, layers.LayerRecords(map(_record, sheets)), layers.ChannelImageData(channels)
    if header.depth == 8:
        return layers.LayerAndMaskInformation(
            layers.LayerInfo(*content), layers.GlobalLayerMaskInfo()
        )
    blocks = TaggedBlocks()
    if is_transparent:
        key = Tag.SAVING_MERGED_TRANSPARENCY16
        blocks[key] = TaggedBlock(key=key, data=b"")
    blocks[Tag.LAYER_16] = TaggedBlock(key=Tag.LAYER_16, data=layers.LayerInfoBlock(*content))
    return layers.LayerAndMaskInformation(layers.LayerInfo(), layers.GlobalLayerMaskInfo(), blocks)


def _record(sheet: Sheet) -> layers.LayerRecord:
    box, photo, name = sheet.box, sheet.photo, sheet.name[:_LONGEST_NAME]
    numbers = [*range(1 if photo.is_grey else 3), *[ChannelID.TRANSPARENCY_MASK] * photo.has_alpha]
    record = layers.LayerRecord(
        top=box.y0,
        left=box.x0,
        bottom=box.y1,
        right=box.x1,
        channel_info=[layers.ChannelInfo(ChannelID(number)) for number in numbers],
        blend_mode=BlendMode.MULTIPLY if sheet.multiplies else BlendMode.NORMAL,
        name=name.encode("ascii", "replace").decode(),  # Only for readers that lack Unicode.
    )
    record.tagged_blocks.set_data(Tag.UNICODE_LAYER_NAME, name)
    return record


def _channels(sheet: Sheet, header: FileHeader) -> layers.ChannelDataList:
    channels = layers.ChannelDataList()
    for plane in _planes(sheet.photo.pixels):
        channels.append(channel := layers.ChannelData(Compression.RLE))
        channel.set_data(plane, sheet.box.width, sheet.box.height, header.depth, header.version)
    return channels


def _planes(pixels: Pixels) -> Iterator[bytes]:
    for plane in np.moveaxis(np.atleast_3d(pixels), 2, 0):
        yield plane.astype(pixels.dtype.newbyteorder(">")).tobytes()


def _matted(merged: Photo) -> Pixels:
    """Photoshop stores the flat picture's colours as they look on white."""
    if merged.alpha is None:
        return merged.pixels
    on_white = from_unit(colour.on_white(to_unit(merged.pixels)), merged.pixels.dtype)
    return np.dstack([on_white, merged.alpha])


def _resources(metadata: Metadata) -> ImageResources:
    blocks = {
        Resource.ICC_PROFILE: metadata.profile,
        Resource.IPTC_NAA: metadata.iptc,
        Resource.EXIF_DATA_1: metadata.exif.removeprefix(_EXIF_PREFIX),
        Resource.XMP_METADATA: metadata.xmp,
    }
    if metadata.dpi:
        across, down = (round(min(dots, 30000) * _FIXED_POINT) for dots in metadata.dpi)
        resolution = ResoulutionInfo(across, _INCHES, _INCHES, down, _INCHES, _INCHES)
        blocks[Resource.RESOLUTION_INFO] = resolution.tobytes()
    resources = ImageResources.new()
    for key, data in blocks.items():
        if data:
            resources[key] = ImageResource(key=key, data=data)
    return resources
