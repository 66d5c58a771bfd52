"""Beta diffusion models of tables and of small images."""

from blobsmith.errors import require_extra

_TABLES = "chardet", "clevercsv", "pandas", "pyarrow", "python_calamine", "scipy"
for _module in ("accelerate", "diffusers", "matplotlib", "tensorboard", "transformers", *_TABLES):
    require_extra("beta", _module, "beta diffusion")

from blobsmith.beta.api import fit, load, pretrained
from blobsmith.beta.images.model import ImageModel
from blobsmith.beta.images.training import ImageSettings
from blobsmith.beta.tables.model import TableModel
from blobsmith.beta.tables.training import TableSettings

__all__ = [
    "ImageModel",
    "ImageSettings",
    "TableModel",
    "TableSettings",
    "fit",
    "load",
    "pretrained",
]
