"""TIFF. Its directory is EXIF's first one, with tags for the pixels' layout added."""

import io
import logging
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

import imagecodecs
import numpy as np
import tifffile
from PIL.ExifTags import Base
from PIL.TiffTags import BYTE, LONG, RATIONAL, SHORT, UNDEFINED
from tifffile import EXTRASAMPLE, PHOTOMETRIC, RESUNIT, SAMPLEFORMAT

from blobsmith.arrays import Pixels, from_unit, to_unit, unpremultiply
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note
from blobsmith.photo.formats.decoded import RAW, Decoded, decode_image, open_image
from blobsmith.photo.metadata import Metadata, photoshop
from blobsmith.photo.metadata.exif import Entry, Exif
from blobsmith.photo.photo import Photo, check_size

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # We report damage ourselves.

_ROWS_PER_STRIP = 64
_UNITS_PER_INCH: dict[int, float] = {RESUNIT.INCH: 1, RESUNIT.CENTIMETER: 2.54}
_DIRECT = (PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_LAYERS = 37724
# They say how the old file's pixels were stored.
_LAYOUT = {
    *range(Base.NewSubfileType, Base.FillOrder + 1),
    *(Base.SamplesPerPixel, Base.RowsPerStrip, Base.MinSampleValue, Base.MaxSampleValue),
    *(Base.PlanarConfiguration, Base.T4Options, Base.T6Options, Base.PageNumber),
    *(Base.Predictor, Base.ColorMap, Base.TileWidth, Base.TileLength),
    *range(Base.InkSet, Base.JPEGTables + 1),
    *range(Base.JPEGProc, Base.YCbCrSubSampling + 1),
    *(Base.ReferenceBlackWhite, _LAYERS),
}


def decode(data: bytes) -> Decoded:
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        if not file.pages:
            raise OSError("no picture in it")
        page = file.pages.first
        check_size(page.imagewidth, page.imagelength)
        if file.is_dng or page.is_reduced:  # Raw files open as TIFFs, on their thumbnail.
            raise BlobsmithError(RAW)
        if page.sampleformat != SAMPLEFORMAT.UINT or page.bitspersample > 16:
            raise BlobsmithError("its samples are signed or over 16 bits; export it at 16 bits")
        if page.photometric not in _DIRECT or page.bitspersample < 8:
            if page.photometric == PHOTOMETRIC.SEPARATED and page.samplesperpixel != 4:
                raise BlobsmithError("CMYK with extra channels is not supported; export it as RGB")
            if page.bitspersample > 8:
                note("only RGB and grey keep 16 bits, so this TIFF was read at 8", "file")
            decoded = replace(decode_image(open_image(data, "TIFF")), is_upright=True)
        else:
            decoded = Decoded(_pixels(page), Metadata(profile=page.iccprofile))

        exif, resources = _without_layout(Exif.of(data)), _raw_tag(data, page, Base.ImageResources)
        if len(file.pages) > 1 and (file.is_imagej or file.is_ome or file.is_shaped):
            exif.tags.pop(Base.ImageDescription, None)  # It lays out the whole stack.
        per_inch = _UNITS_PER_INCH.get(page.resolutionunit) if Base.XResolution in page.tags else 0
        across, down = page.resolution
        pages = sum(not one.aspage().is_reduced for one in file.pages)
        embedded = {"Photoshop layers": _LAYERS in page.tags, "thumbnail": pages < len(file.pages)}
        decoded.metadata = replace(
            decoded.metadata,
            frames=pages,
            dpi=(across * per_inch, down * per_inch) if per_inch else None,
            exif=exif.block(),
            xmp=_raw_tag(data, page, Base.XMLPacket),
            iptc=_raw_tag(data, page, Base.IPTCNAA) or photoshop.iptc_in(resources),
            photoshop=resources,
            dropped=frozenset(kind for kind, present in embedded.items() if present),
        )
    return decoded


def encode(photo: Photo) -> bytes:
    """One directory, then strips that are differenced and deflated."""
    planes, metadata = np.atleast_3d(photo.pixels), photo.metadata
    height, width, channels = planes.shape
    exif = _without_layout(Exif.of(metadata.exif))  # The pixels take its byte order.
    differences = imagecodecs.delta_encode(planes, axis=1)
    differences = differences.astype(planes.dtype.newbyteorder(exif.order), copy=False)
    strips = [
        imagecodecs.deflate_encode(differences[row : row + _ROWS_PER_STRIP].tobytes(), level=3)
        for row in range(0, height, _ROWS_PER_STRIP)
    ]
    lengths, numbers = [len(strip) for strip in strips], exif.numbers
    photometric = PHOTOMETRIC.MINISBLACK if photo.is_grey else PHOTOMETRIC.RGB
    tags = {
        Base.ImageWidth: numbers(LONG, width),
        Base.ImageLength: numbers(LONG, height),
        Base.BitsPerSample: numbers(SHORT, *[8 * planes.itemsize] * channels),
        Base.SamplesPerPixel: numbers(SHORT, channels),
        Base.ExtraSamples: numbers(SHORT, *[EXTRASAMPLE.UNASSALPHA] * photo.has_alpha),
        Base.PhotometricInterpretation: numbers(SHORT, photometric),
        Base.Compression: numbers(SHORT, tifffile.COMPRESSION.ADOBE_DEFLATE),
        Base.Predictor: numbers(SHORT, tifffile.PREDICTOR.HORIZONTAL),
        Base.RowsPerStrip: numbers(LONG, _ROWS_PER_STRIP),
        Base.StripByteCounts: numbers(LONG, *lengths),
        Base.StripOffsets: numbers(LONG, *lengths),  # Holds their room, until they are known.
        Base.InterColorProfile: Entry(UNDEFINED, metadata.profile or b""),
        Base.XMLPacket: Entry(BYTE, metadata.xmp),
        Base.IPTCNAA: Entry(UNDEFINED, metadata.iptc),
        Base.ImageResources: Entry(BYTE, metadata.photoshop),
    }
    if metadata.dpi:
        finest = min(10_000, int(2**32 / (max(metadata.dpi) + 1)) or 1)  # Each part has 32 bits.
        across, down = (Fraction(one).limit_denominator(finest) for one in metadata.dpi)
        tags[Base.XResolution] = numbers(RATIONAL, *across.as_integer_ratio())
        tags[Base.YResolution] = numbers(RATIONAL, *down.as_integer_ratio())
        tags[Base.ResolutionUnit] = numbers(SHORT, RESUNIT.INCH)
    exif.tags |= {tag: entry for tag, entry in tags.items() if entry.data}
    starts = accumulate(lengths[:-1], initial=len(exif.tiff()))
    exif.tags[Base.StripOffsets] = numbers(LONG, *starts)
    return b"".join([exif.tiff(), *strips])


def _without_layout(exif: Exif) -> Exif:
    return replace(exif, tags={tag: one for tag, one in exif.tags.items() if tag not in _LAYOUT})


def _pixels(page: tifffile.TiffPage) -> Pixels:
    planes = np.atleast_3d(page.asarray())
    if page.axes == "SYX":
        planes = np.moveaxis(planes, 0, -1)
    if page.bitspersample not in (8, 16):
        planes = from_unit(planes / np.float32(2**page.bitspersample - 1), np.uint16)
    colours = 3 if page.photometric == PHOTOMETRIC.RGB else 1
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        planes[..., 0] = ~planes[..., 0]
    # OpenCV writes alpha without declaring it.
    extra = page.extrasamples[0] if Base.ExtraSamples in page.tags else EXTRASAMPLE.UNASSALPHA
    kept = min(colours + (extra != EXTRASAMPLE.UNSPECIFIED), planes.shape[2])
    if planes.shape[2] > kept:
        note(f"left out {planes.shape[2] - kept} extra channels that are not transparency", "file")
    planes = planes[..., :kept]
    if extra == EXTRASAMPLE.ASSOCALPHA:
        planes = from_unit(unpremultiply(to_unit(planes)), planes.dtype)
    return planes[..., 0] if kept == 1 else planes


def _raw_tag(data: bytes, page: tifffile.TiffPage, code: int) -> bytes:
    """A tag's bytes, whichever type its writer declared."""
    tag = page.tags.get(code)
    return data[tag.valueoffset : tag.valueoffset + tag.valuebytecount] if tag else b""
