"""Matplotlib figures as files."""

import io
import warnings

from matplotlib.figure import Figure


def to_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Users' names may be in any script.
        figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()
