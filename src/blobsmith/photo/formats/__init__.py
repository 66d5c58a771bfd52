"""The file formats, each with what it can hold."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from blobsmith.errors import BlobsmithError
from blobsmith.photo.formats import avif, gif, heic, jpeg, png, tiff, webp
from blobsmith.photo.formats.decoded import RAW, Decoded
from blobsmith.photo.photo import Photo


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    signature: bytes  # A pattern for the start of a file.
    decode: Callable[[bytes], Decoded]
    encode: Callable[[Photo], bytes]
    bits: int = 8
    grey: bool = True
    alpha: bool = True
    iptc: bool = False
    profile: bool = True
    stays_turned: bool = False  # Whether its encoder may store a picture as the source did.
    longest_side: int = 2**31 - 1


FORMATS = (
    Format(
        "JPEG",
        (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
        rb"\xff\xd8\xff",
        jpeg.decode,
        jpeg.encode,
        alpha=False,
        iptc=True,
        stays_turned=True,
        longest_side=65500,
    ),
    Format("PNG", (".png",), rb"\x89PNG", png.decode, png.encode, bits=16, iptc=True),
    Format(
        "TIFF",
        (".tif", ".tiff"),
        rb"II[*+]\0|MM\0[*+]",
        tiff.decode,
        tiff.encode,
        bits=16,
        iptc=True,
    ),
    Format(
        "WebP",
        (".webp",),
        rb"RIFF....WEBP",
        webp.decode,
        webp.encode,
        grey=False,
        longest_side=16383,
    ),
    Format(
        "AVIF",
        (".avif",),
        rb"....ftyp(....){0,8}avi[fs]",
        avif.decode,
        avif.encode,
        bits=12,
        grey=False,
    ),
    Format(
        "HEIC",
        (".heic", ".heif", ".hif"),
        rb"....ftyp(hei|hev|mif1|msf1)",
        heic.decode,
        heic.encode,
        bits=12,
        grey=False,
    ),
    Format(
        "GIF",
        (".gif",),
        rb"GIF8",
        gif.decode,
        gif.encode,
        grey=False,
        profile=False,
        longest_side=65535,
    ),
)
SUFFIXES = tuple(suffix for format in FORMATS for suffix in format.suffixes)
_NAMES = ", ".join(format.name for format in FORMATS)
# Canon, Fujifilm, Olympus, Panasonic and Sigma. Other makers' files are told apart as TIFFs.
_RAW = rb"II\*\0....CR\x02|....ftypcrx |FUJIFILMCCD|IIR[OS]|MMOR|IIU\0|FOVb"


def by_content(start: bytes) -> Format:
    if re.match(_RAW, start, re.DOTALL):
        raise BlobsmithError(RAW)
    for format in FORMATS:
        if re.match(format.signature, start, re.DOTALL):
            return format
    raise BlobsmithError(f"it is none of {_NAMES}" if start else "the file is empty")


def by_suffix(path: Path, among: Sequence[Format] = FORMATS) -> Format:
    for format in among:
        if path.suffix.lower() in format.suffixes:
            return format
    known = ", ".join(format.suffixes[0] for format in among)
    raise BlobsmithError(f"cannot write {path}: its name must end in one of {known}")
