"""What can be set. Importing this loads no fill."""

from blobsmith.engines.contract import EngineSettings


class Patch(EngineSettings):
    """Nothing but the device. Each edit chooses its own fill."""
