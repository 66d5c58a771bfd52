"""What decides an edit's pixels besides its inputs, so that stale results are known as such.

The version number won't do: it stays the same from one commit to the next.
"""

import hashlib
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from blobsmith.arrays import digest

PACKAGE = Path(__file__).parent
# What is not named here counts, so a new package can't be forgotten.
_DRAWS_NOTHING = (
    *("bench/", "beta/", "cli/", "demo/", "studio/", "training/"),
    *("blobctrl/data/", "blobctrl/training/"),
)
_LIBRARIES = (
    *("imagecodecs", "numba", "numpy", "opencv-python-headless", "pillow", "pillow-heif"),
    *("diffusers", "onnxruntime", "onnxruntime-gpu", "tifffile", "timm", "torch", "transformers"),
)


@cache
def code_digest() -> str:
    """Of the code and the packaged networks that edits run on, and of the libraries' versions."""
    files = sorted(
        file.relative_to(PACKAGE)
        for pattern in ("*.py", "*.safetensors", "*.zip")
        for file in PACKAGE.rglob(pattern)
    )
    contents = [
        (file.as_posix(), hashlib.sha256((PACKAGE / file).read_bytes()).digest())
        for file in files
        if not file.as_posix().startswith(_DRAWS_NOTHING)
    ]
    return digest(
        contents, [one.version for name in _LIBRARIES for one in distributions(name=name)]
    )
