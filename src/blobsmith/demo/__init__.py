"""The five operations on a real photo, selected by click."""

from pathlib import Path

from blobsmith.demo.sheet import make_sheet
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.photo import Photo, check_output, read_photo, write_photo
from blobsmith.plan import Progress
from blobsmith.scene.recipe import Recipe
from blobsmith.scene.scene import Scene

EXAMPLES = Path(__file__).parent
SHEET = "sheet.jpg"


def open_example() -> Photo:
    return read_photo(EXAMPLES / "rocket.jpg")
