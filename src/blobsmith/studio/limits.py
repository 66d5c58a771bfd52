"""How much the studio takes in, and how much it keeps. docs/studio.md states the same."""

from blobsmith.edits.recipe import MAX_BYTES

UPLOAD_BYTES = 1_000_000_000  # A photo, a picture to add, or a project, packed or unpacked.
REQUEST_BYTES = MAX_BYTES  # Any other request, since it may hold a recipe.
MANIFEST_BYTES = 4 * MAX_BYTES  # A project's recipe is indented.
ARCHIVE_ENTRIES = 5000
EXPANSION = 100
OPEN_PROJECTS = 3  # The others wait on disk.
EXPORTS_KEPT, EXPORT_HOURS = 3, 1  # Each project keeps its last few, and all that are recent.
DELETED_DAYS = 7  # For which a deleted project can be restored.


def in_words(size: int) -> str:
    return f"{size / 1e9:.3g} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"
