"""What can be set. Importing this loads no fill."""

from blobsmith.engines.contract import EngineSettings
from blobsmith.filling import DEFAULT_FILL


class Patch(EngineSettings):
    fill: str = DEFAULT_FILL
