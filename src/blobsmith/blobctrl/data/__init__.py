"""Labelled photos: reading them from their sources, and curating them into a dataset."""

from blobsmith.errors import require_extra


def require_libraries() -> None:
    for module in ("ijson", "pycocotools", "torch", "transformers"):
        require_extra("train", module, "curating a dataset")
