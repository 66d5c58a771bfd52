"""A contact sheet of captioned pictures of one size."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from blobsmith.arrays import Srgb

_COLUMNS, _GAP, _CAPTION = 3, 12, 44


def make_sheet(panels: dict[str, Srgb]) -> Srgb:
    height, width = next(iter(panels.values())).shape[:2]
    across, down = width + _GAP, height + _CAPTION
    rows = math.ceil(len(panels) / _COLUMNS)
    sheet = Image.new("RGB", (_COLUMNS * across + _GAP, rows * down + _GAP), "#14161a")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(24)
    for index, (caption, picture) in enumerate(panels.items()):
        row, column = divmod(index, _COLUMNS)
        x, y = _GAP + column * across, _CAPTION + row * down
        sheet.paste(Image.fromarray(picture), (x, y))
        draw.text((x, y - _GAP), caption, fill="#e8eaed", font=font, anchor="ls")
    return np.asarray(sheet)
