"""Training BlobCtrl: curating photos into a dataset, and learning to edit from it."""

from blobsmith.errors import require_extra


def require_libraries() -> None:
    for module in ("accelerate", "diffusers", "ijson", "peft", "pycocotools", "tensorboard"):
        require_extra("train", module, "training BlobCtrl")
