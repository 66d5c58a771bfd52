"""One page that shows each change of a batch, before and after. It runs and fetches nothing."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from blobsmith.cli.batch.changes import Changes
from blobsmith.cli.console import printable
from blobsmith.geometry import Box
from blobsmith.notes import taking_notes
from blobsmith.photo import Metadata, Photo, read_photo
from blobsmith.photo.formats import SUFFIXES, by_suffix
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.rendering.layered_files import result_formats

_OVERVIEW, _CLOSE_UP = 640, 800  # Longest sides, in pixels.
_LEAST_MARGIN, _MOST_ZOOM = 40, 3
_JPEG = {"quality": 85, "subsampling": 0}


def page_of(summary: str, sections: Iterable[str]) -> bytes:
    template = Template(files(__package__).joinpath("review.html").read_text("utf-8"))
    return template.substitute(summary=_text(summary), sections="\n".join(sections)).encode()


def failure_section(photo: Path, cause: str) -> str:
    return _section(photo, f"Failed: {cause}", kind="failed")


def result_section(photo: Path, result: Path, changes: Changes | None) -> str:
    """From the files themselves, so that a result of an earlier run shows as a new one does."""
    with taking_notes(lambda _: None):  # The edit has told them.
        before, after = read_photo(photo), _read_result(result)
    if changes is None:
        whole = _pair(before, after, before.box, "The whole photo")
        return _section(result, "Made by a version that counted no changes", whole)
    places = [Box(*corners) for corners in changes.places]
    pairs = (
        _pair(before, after, _around(box) & before.box, _caption(number, box))
        for number, box in enumerate(places, 1)
    )
    return _section(result, str(changes), _overview(after, places), "".join(pairs))


def _read_result(path: Path) -> Photo:
    if path.suffix.lower() in SUFFIXES:
        return read_photo(path)
    flat = by_suffix(path, result_formats()).decode(path.read_bytes())
    return Photo(flat.pixels, flat.metadata)


def _section(path: Path, verdict: str, overview: str = "", pairs: str = "", kind: str = "") -> str:
    heading = f"<h2>{_text(path)}</h2><p>{_text(verdict)}</p>"
    return f'<section class="{kind}"><div>{heading}{overview}</div><div>{pairs}</div></section>'


def _overview(photo: Photo, places: Sequence[Box]) -> str:
    def frame(number: int, box: Box) -> str:
        width, height = photo.box.width, photo.box.height
        across = f"left:{box.x0 / width:.2%};width:{box.width / width:.2%}"
        down = f"top:{box.y0 / height:.2%};height:{box.height / height:.2%}"
        return f'<i style="{across};{down}"><b>{number}</b></i>'

    frames = "".join(frame(number, box) for number, box in enumerate(places, 1))
    return f'<div class="map">{_image(photo, photo.box, _OVERVIEW, "The result")}{frames}</div>'


def _pair(before: Photo, after: Photo, box: Box, caption: str) -> str:
    halves = "".join(
        f"<div>{_image(photo, box, _CLOSE_UP, word)}<small>{word}</small></div>"
        for photo, word in ((before, "Before"), (after, "After"))
    )
    widest = 2 * min(_MOST_ZOOM, _CLOSE_UP / max(box.shape)) * box.width
    return (
        f'<figure style="width:{widest:.0f}px"><figcaption>{caption}</figcaption>{halves}</figure>'
    )


def _caption(number: int, box: Box) -> str:
    return f"<b>{number}</b> {box.width} × {box.height} pixels at {box.middle[0]},{box.middle[1]}"


def _around(box: Box) -> Box:
    return box.grown(max(_LEAST_MARGIN, max(box.shape) // 5))


def _image(photo: Photo, box: Box, longest_side: int, words: str) -> str:
    pixels = Photo(photo.pixels[box.slices], photo.metadata).srgb(longest_side)
    data = b64encode(encode_image(pixels, "JPEG", Metadata(), _JPEG)).decode()
    size = 'height="{}" width="{}"'.format(*pixels.shape)
    return f'<img alt="{words}" {size} loading="lazy" src="data:image/jpeg;base64,{data}">'


def _text(value: object) -> str:
    return escape(printable(str(value)))
