import pytest
from helpers import lacking

from test_support import exiftool as tool


@pytest.fixture(scope="session")
def exiftool():
    if not tool.IS_INSTALLED:
        lacking("ExifTool is not installed")
    return tool
