"""A sheet of edits, each before and after, under a caption."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from blobsmith.arrays import Srgb

# In pixels. A README shows the sheet at about half this size, so the type is large.
_WIDTH, _MARGIN, _GAP, _CAPTION = 1560, 14, 6, 64
_PAPER, _INK, _ACCENT = "#14161a", "#e8eaed", "#ffc857"


class Pair(NamedTuple):
    name: str
    wish: str
    before: Srgb
    after: Srgb
    crop: tuple[int, int, int, int]


def make_sheet(rows: Sequence[Sequence[Pair]]) -> Srgb:
    """The pairs in a row share its width, so their crops must have one shape."""
    strips = [np.hstack([_tile(pair, _WIDTH // len(row)) for pair in row]) for row in rows]
    return np.vstack(strips)


def _tile(pair: Pair, width: int) -> Srgb:
    x0, y0, x1, y1 = pair.crop
    across = (width - _GAP) // 2 - _MARGIN
    down = across * (y1 - y0) // (x1 - x0)
    tile = Image.new("RGB", (width, _CAPTION + down + _MARGIN), _PAPER)
    draw = ImageDraw.Draw(tile)
    large, small = ImageFont.load_default(32), ImageFont.load_default(24)

    name, baseline = f"{pair.name.capitalize()}   ", _CAPTION - 16
    draw.text((_MARGIN, baseline), name, _ACCENT, large, anchor="ls")
    draw.text((_MARGIN + large.getlength(name), baseline), pair.wish, _INK, large, anchor="ls")
    for index, (label, pixels) in enumerate({"Before": pair.before, "After": pair.after}.items()):
        x = _MARGIN + index * (across + _GAP)
        picture = Image.fromarray(pixels).crop(pair.crop)
        tile.paste(picture.resize((across, down), Image.Resampling.LANCZOS), (x, _CAPTION))
        foot = _CAPTION + down
        draw.rectangle((x, foot - 36, x + small.getlength(label) + 20, foot), _PAPER)
        draw.text((x + 10, foot - 9), label, _INK, small, anchor="ls")
    return np.asarray(tile)
