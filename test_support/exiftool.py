"""What ExifTool reads from files, and which of it an edit may change."""

import json
import re
import shutil
import subprocess
from itertools import chain
from pathlib import Path

IS_INSTALLED = shutil.which("exiftool") is not None
# The list in docs/files.md, by ExifTool's groups and names.
_MAY_CHANGE = {
    "how the file is laid out": (
        r"(System|Composite|ExifTool|QuickTime|Meta|Track\d|RIFF|GIF|Adobe):.*",
        r"File:(EncodingProcess|CurrentIPTCDigest|BitsPerSample|ColorComponents|YCbCrSubSampling)",
        r"IFD0:((Strip|Tile)\w+|RowsPerStrip|Compression|Predictor|PlanarConfiguration|SampleFormat)",
        r"IFD0:(FillOrder|PageNumber|SubfileType|BitsPerSample|ColorMap)",
        r"PNG:(BitDepth|ColorType|Interlace|Palette|Transparency|SignificantBits|BackgroundColor)",
        r"PNG:(ModifyDate|ProfileName)|XMP-x:XMPToolkit",
    ),
    "the orientation": (r"(IFD0|XMP-tiff):Orientation",),
    "pictures, unreadable data, and pointers to them": (
        r"(IFD[1-9]|MPF0|MPImage\d+|XMP-Container):.*",
        r".*:(\w*(Thumbnail|Preview)\w*|HasExtendedXMP|HdrPlusMakernote)",
    ),
    "a program's own segments and trailers": (r"(Ducky|PhotoMechanic):.*",),
}
_MAY_CHANGE_PATTERN = re.compile("|".join(chain(*_MAY_CHANGE.values())))


def read_tags(*paths: Path) -> list[dict[str, str]]:
    """For each file, its values by group and name."""
    command = ["exiftool", "-json", "-G1", "-n", "-b", "-struct", "-@", "-"]
    names = "\n".join(map(str, paths))
    done = subprocess.run(command, input=names.encode(), capture_output=True, check=False)
    return [
        {key: str(value) for key, value in one.items() if ":" in key}
        for one in json.loads(done.stdout)
    ]


def write_tags(path: Path, *assignments: str) -> None:
    command = ["exiftool", "-quiet", "-m", "-overwrite_original", *assignments, path]
    subprocess.run(command, check=True)


def changes(before: dict[str, str], after: dict[str, str]) -> dict[str, tuple[str, str | None]]:
    """The values that were lost or altered, other than those that may be."""
    differing = (key for key in before if after.get(key) != before[key])
    return {
        key: (before[key], after.get(key))
        for key in differing
        if not _MAY_CHANGE_PATTERN.fullmatch(key)
    }
