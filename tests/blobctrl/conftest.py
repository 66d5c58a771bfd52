import shutil

import pytest
from helpers import TINY

from blobsmith import BlobCtrl
from blobsmith.blobctrl.model.loader import load_model


@pytest.fixture
def model():
    return load_model(BlobCtrl(model=TINY, device="cpu"))


@pytest.fixture
def folder(tmp_path):
    """A copy of the tiny model, to damage."""
    return shutil.copytree(TINY, tmp_path / "Renée/商品 1")
