"""Beta diffusion for data that lives in a range."""

from blobsmith.errors import require_extra


def require_libraries() -> None:
    for module in ("accelerate", "diffusers", "matplotlib", "pandas", "pyarrow", "tensorboard"):
        require_extra("beta", module, "beta diffusion")
