import pytest

from testbed import exiftool as tool


@pytest.fixture(scope="session")
def exiftool():
    if not tool.IS_INSTALLED:
        pytest.skip("ExifTool is not installed")
    return tool
