"""Move, resize, remove, replace and add things in photos.

Names are imported on first use, so that the command line starts without loading torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from blobsmith import beta as beta  # Not in `__all__`, because it needs an extra.
    from blobsmith.blobs.ellipse import Ellipse
    from blobsmith.engines.blobctrl.settings import BlobCtrl
    from blobsmith.engines.patch.fill import fill
    from blobsmith.errors import BlobsmithError
    from blobsmith.scene.element import Element
    from blobsmith.scene.generation import generate
    from blobsmith.scene.recipe import Recipe
    from blobsmith.scene.result import Result
    from blobsmith.scene.scene import Scene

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
    "BlobCtrl": "engines.blobctrl.settings",
    "BlobsmithError": "errors",
    "Element": "scene.element",
    "Ellipse": "blobs.ellipse",
    "Recipe": "scene.recipe",
    "Result": "scene.result",
    "Scene": "scene.scene",
    "fill": "engines.patch.fill",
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
