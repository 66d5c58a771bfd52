"""The words that the detector knows."""

import difflib
import json
from pathlib import Path

from blobsmith.errors import BlobsmithError

_UNUSED = {"N/A", "street sign", "hat", "shoe", "eye glasses", "plate", "mirror", "window"}
_UNUSED |= {"desk", "door", "blender", "hair brush"}  # COCO numbers these but never labels them.


def class_names(detector: Path) -> dict[int, str]:
    try:
        labels = json.loads((detector / "config.json").read_bytes())["id2label"]
    except (ValueError, KeyError) as error:
        raise BlobsmithError(f"{detector} is not a detector: it names no classes") from error
    return {int(index): name.lower() for index, name in labels.items() if name not in _UNUSED}


def known_word(word: str, detector: Path) -> str:
    """The class that `word` names, whatever its case and spacing."""
    known = sorted(class_names(detector).values())
    tidy = " ".join(word.lower().replace("_", " ").split())
    if tidy in known:
        return tidy
    close = difflib.get_close_matches(tidy, known, n=1, cutoff=0.75)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    raise BlobsmithError(
        f"unknown word {word!r}{hint}; click it, or use one of: {', '.join(known)}"
    )
