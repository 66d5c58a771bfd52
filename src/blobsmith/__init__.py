"""Move, resize, remove, replace and add things in photos.

Names are imported on first use, so that the command line starts without loading torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from blobsmith.models.telemetry import switch_off_telemetry

if TYPE_CHECKING:
    from blobsmith import beta as beta  # Not in `__all__`, because it needs an extra.
    from blobsmith.blobs.ellipse import Ellipse
    from blobsmith.edits.blobctrl import BlobCtrl
    from blobsmith.edits.recipe import Recipe
    from blobsmith.errors import BlobsmithError
    from blobsmith.filling.pipeline import fill
    from blobsmith.rendering.result import Result
    from blobsmith.scene.generation import generate
    from blobsmith.scene.scene import Element, Scene

__all__ = [
    "BlobCtrl",
    "BlobsmithError",
    "Element",
    "Ellipse",
    "Recipe",
    "Result",
    "Scene",
    "fill",
    "generate",
]

_HOMES = {
    "BlobCtrl": "edits.blobctrl",
    "BlobsmithError": "errors",
    "Element": "scene.scene",
    "Ellipse": "blobs.ellipse",
    "Recipe": "edits.recipe",
    "Result": "rendering.result",
    "Scene": "scene.scene",
    "fill": "filling.pipeline",
    "generate": "scene.generation",
}


def __getattr__(name: str) -> Any:
    if name == "beta":
        return import_module(f"{__name__}.beta")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


switch_off_telemetry()  # Before any of our modules can import a library.
