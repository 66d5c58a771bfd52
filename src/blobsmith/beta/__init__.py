"""Beta diffusion models of tables and of small images."""

from blobsmith.errors import require_extra

for _module in ("accelerate", "diffusers", "matplotlib", "pandas", "pyarrow", "tensorboard"):
    require_extra("beta", _module, "beta diffusion")

from blobsmith.beta.api import fit, load, pretrained
from blobsmith.beta.images.fitting import ImageFitting
from blobsmith.beta.images.model import ImageModel
from blobsmith.beta.tables.fitting import TableFitting
from blobsmith.beta.tables.model import TableModel

__all__ = ["ImageFitting", "ImageModel", "TableFitting", "TableModel", "fit", "load", "pretrained"]
