"""Beta diffusion models of tables and of small images."""

from blobsmith.errors import require_extra

_TABLES = "chardet", "clevercsv", "pandas", "pyarrow", "python_calamine", "scipy"
for _module in ("accelerate", "diffusers", "matplotlib", "tensorboard", *_TABLES):
    require_extra("beta", _module, "beta diffusion")

from blobsmith.beta.api import fit, load, pretrained
from blobsmith.beta.images.fitting import ImageFitting
from blobsmith.beta.images.model import ImageModel
from blobsmith.beta.tables.fitting import TableFitting
from blobsmith.beta.tables.model import TableModel

__all__ = ["ImageFitting", "ImageModel", "TableFitting", "TableModel", "fit", "load", "pretrained"]
