import pytest
from scenes import write_scenes

from blobsmith.blobdata.curation.run import curate
from blobsmith.blobdata.curation.settings import Execution, Rules


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    write_scenes(folder / "source", 24)
    curate(folder / "source", folder / "data", Rules(shorter_side=0), Execution(workers=1))
    return folder / "data"
