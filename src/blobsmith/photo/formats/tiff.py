"""TIFF. Pillow keeps the EXIF directories but not 16-bit colour, and tifffile the reverse."""

import io
import logging
from dataclasses import replace

import imagecodecs
import numpy as np
import tifffile
from PIL import Image, TiffTags
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2
from tifffile import EXTRASAMPLE, PHOTOMETRIC, RESUNIT, SAMPLEFORMAT

from blobsmith.arrays import Pixels, from_unit, to_unit, unpremultiply
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note
from blobsmith.photo.exif import directories
from blobsmith.photo.formats.decoded import RAW, Decoded, decode_image, open_image
from blobsmith.photo.metadata import Metadata
from blobsmith.photo.photo import Photo, check_size

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # We report damage ourselves.

_ROWS_PER_STRIP = 64
_UNITS_PER_INCH: dict[int, float] = {RESUNIT.INCH: 1, RESUNIT.CENTIMETER: 2.54}
_DIRECT = (PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)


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
                note("only RGB and grey keep 16 bits, so this TIFF was read at 8")
            decoded = decode_image(open_image(data, "TIFF"))  # Pillow turns it upright.
        else:
            exif = Image.Exif()
            exif.bigtiff, exif.endian = file.is_bigtiff, file.byteorder
            if file.is_bigtiff and file.byteorder == ">":  # Pillow can't parse its directories.
                note("the EXIF of a big-endian BigTIFF is not read")
            else:
                exif.load_from_fp(io.BytesIO(data), page.offset)
            metadata = Metadata(profile=page.iccprofile, xmp=_raw_tag(data, page, Base.XMLPacket))
            decoded = Decoded(_pixels(page), exif, metadata, page.tags.valueof(Base.Orientation, 1))

        per_inch = _UNITS_PER_INCH.get(page.resolutionunit) if Base.XResolution in page.tags else 0
        across, down = page.resolution
        pages = sum(not one.aspage().is_reduced for one in file.pages)
        embedded = {"Photoshop layers": 37724 in page.tags, "thumbnail": pages < len(file.pages)}
        decoded.metadata = replace(
            decoded.metadata,
            frames=pages,
            dpi=(across * per_inch, down * per_inch) if per_inch else None,
            iptc=_raw_tag(data, page, Base.IPTCNAA),
            dropped=frozenset(kind for kind, present in embedded.items() if present),
        )
    return decoded


def encode(photo: Photo) -> bytes:
    """One directory, then strips that are differenced and deflated."""
    planes, metadata = np.atleast_3d(photo.pixels), photo.metadata
    height, width, channels = planes.shape
    differences = imagecodecs.delta_encode(planes, axis=1)
    strips = [
        imagecodecs.deflate_encode(differences[row : row + _ROWS_PER_STRIP].tobytes(), level=3)
        for row in range(0, height, _ROWS_PER_STRIP)
    ]
    lengths = [len(strip) for strip in strips]

    exif, tags = Image.Exif(), ImageFileDirectory_v2()
    exif.load(metadata.exif)
    tags.update(directories(exif))
    tags.tagtype[Base.IPTCNAA] = TiffTags.UNDEFINED
    across, down = metadata.dpi or (None, None)
    layout = {
        Base.ImageWidth: width,
        Base.ImageLength: height,
        Base.BitsPerSample: (8 * planes.itemsize,) * channels,
        Base.SamplesPerPixel: channels,
        Base.ExtraSamples: int(EXTRASAMPLE.UNASSALPHA) if photo.has_alpha else None,
        Base.Compression: int(tifffile.COMPRESSION.ADOBE_DEFLATE),
        Base.Predictor: int(tifffile.PREDICTOR.HORIZONTAL),
        Base.RowsPerStrip: _ROWS_PER_STRIP,
        Base.StripByteCounts: tuple(lengths),
        # Pillow adds the directory's own length to these.
        Base.StripOffsets: tuple(np.cumsum([0, *lengths[:-1]]).tolist()),
        Base.XResolution: across,
        Base.YResolution: down,
        Base.ResolutionUnit: int(RESUNIT.INCH) if metadata.dpi else None,
        Base.InterColorProfile: metadata.profile,
        Base.XMLPacket: metadata.xmp,
        Base.IPTCNAA: metadata.iptc,
    }
    tags.update({tag: value for tag, value in layout.items() if value})
    photometric = PHOTOMETRIC.MINISBLACK if photo.is_grey else PHOTOMETRIC.RGB
    tags[Base.PhotometricInterpretation] = int(photometric)

    buffer = io.BytesIO()
    tags.save(buffer)
    buffer.writelines(strips)
    return buffer.getvalue()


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
        note(f"left out {planes.shape[2] - kept} extra channels that are not transparency")
    planes = planes[..., :kept]
    if extra == EXTRASAMPLE.ASSOCALPHA:
        planes = from_unit(unpremultiply(to_unit(planes)), planes.dtype)
    return planes[..., 0] if kept == 1 else planes


def _raw_tag(data: bytes, page: tifffile.TiffPage, code: int) -> bytes:
    """A tag's bytes, whichever type its writer declared."""
    tag = page.tags.get(code)
    return data[tag.valueoffset : tag.valueoffset + tag.valuebytecount] if tag else b""
