"""The engines, which draw. `edits/engine_kinds.py` lists them."""

from dataclasses import replace
from pkgutil import resolve_name

from blobsmith.edits.engine_kinds import check_engine
from blobsmith.edits.engines import EngineSettings
from blobsmith.engines.contract import Engine
from blobsmith.models.store import Models


def make_engine(choice: str | EngineSettings, models: Models) -> Engine:
    """A device or a detector that the settings name counts before that of the `models`."""
    kind = check_engine(choice)
    settings = kind.settings() if isinstance(choice, str) else choice
    shared = kind.own(vars(models))
    settled = {key: getattr(settings, key) or value for key, value in shared.items()}
    settings, models = settings.model_copy(update=settled), replace(models, **settled)
    return resolve_name(kind.home)(settings, models=models)
