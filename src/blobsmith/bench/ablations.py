"""The paper's Figures 5 and 6: one model, with each of its controls changed in turn."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from blobsmith.bench.methods import Method, engine_method
from blobsmith.blobctrl.model.loader import Painter, load_model
from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.engines.blobctrl.engine import BlobCtrlEngine
from blobsmith.errors import BlobsmithError
from blobsmith.models.store import Models

_STUDIES: dict[str, dict[str, dict[str, Any]]] = {
    "strength": {f"strength-{one}": {"control_strength": one} for one in (0, 0.5, 1.5)},
    "interval": {
        "first-half": {"control_interval": (0, 0.5)},
        "second-half": {"control_interval": (0.5, 1)},
    },
    "features": {"no-features": {"drop_features": True}, "no-latent": {"drop_latent": True}},
    "identity": {},  # It takes a second model.
}


def check_studies(only: Collection[str], without_identity: str | None) -> None:
    if unknown := set(only) - _STUDIES.keys():
        raise BlobsmithError(f"there is no ablation {min(unknown)!r}; use {', '.join(_STUDIES)}")
    if only and ("identity" in only) != bool(without_identity):
        raise BlobsmithError(
            "--only identity and --without-identity, a model that was trained with "
            "--identity-weight 0, need each other"
        )


def ablations(
    whole: BlobCtrl, only: Collection[str], without_identity: str | None, seed: int
) -> list[Method]:
    """The unchanged model comes first, so a report compares the others with it."""
    models, shared = Models(device=whole.device), load_model(whole)

    def method(name: str, changes: dict[str, Any], model: Painter | None) -> Method:
        # The photo's own detail would make up for what the model lost.
        settings = whole.model_copy(update=changes | {"plain_output": True})
        engine = BlobCtrlEngine(settings, model, models=models)
        return replace(engine_method(settings, seed, whole.device, engine=engine), name=name)

    methods = [method("whole", {}, shared)]
    for study in dict.fromkeys(only or _STUDIES):
        methods += [method(name, changes, shared) for name, changes in _STUDIES[study].items()]
    if without_identity:
        methods.append(method("no-identity-loss", {"model": without_identity}, None))
    return methods
