"""The engines that draw a scene's windows."""

from blobsmith.errors import BlobsmithError
from blobsmith.plan import Engine

ENGINES = ("patch",)


def check_engine(name: str) -> None:
    if name not in ENGINES:
        raise BlobsmithError(f"there is no engine {name!r}; choose from {', '.join(ENGINES)}")


def make_engine(name: str) -> Engine:
    check_engine(name)
    from blobsmith.engines.patch.engine import PatchEngine

    return PatchEngine()
