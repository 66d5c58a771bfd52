"""Training BlobCtrl to edit, on a curated dataset."""

from blobsmith.errors import require_extra


def require_libraries() -> None:
    for module in ("accelerate", "diffusers", "peft", "tensorboard"):
        require_extra("train", module, "training BlobCtrl")
