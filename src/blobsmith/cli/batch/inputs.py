"""The digest of what a batch was asked to do, which must outlast upgrades."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from blobsmith.arrays import digest
from blobsmith.cli.batch import earlier
from blobsmith.cli.batch.ledger import content_of
from blobsmith.cli.options import Models, given
from blobsmith.edits.engines import EngineSettings
from blobsmith.edits.kinds import Edit
from blobsmith.edits.recipe import Recipe
from blobsmith.models.hub import fingerprint_of_folders
from blobsmith.models.store import PREFERENCE
from blobsmith.validation import map_images


def digests_of(
    recipe: Recipe, written: tuple[Edit, ...] | None, engine: EngineSettings, models: Models
) -> list[str]:
    """Today's digest, then those under which earlier releases recorded the `written` edits."""
    edits = map_images(recipe.edits, _content_of)
    named = *vars(models).values(), *dict(engine).values(), *recipe.fill_models
    weights, fill = fingerprint_of_folders(*named), os.getenv(PREFERENCE)
    asked = {"edits": edits, "engine": engine, "weights": weights, "fill": fill or None}
    asked |= {"metadata": None if recipe.metadata == "keep" else recipe.metadata}
    chosen = {key: one for key, one in asked.items() if one is not None} | given(models, Models)
    today = digest(json.dumps(chosen, default=_chosen_in, sort_keys=True))
    if written is None or recipe.metadata != "keep":
        return [today]
    written = map_images(written, _content_of)
    return [today, *earlier.digests_of(written, engine, models, weights, fill)]


def _content_of(path: Path) -> str:
    """Files count by what they hold. Of a folder, each photo adds its own."""
    return "folder" if path.is_dir() else content_of(path)


def _chosen_in(request: BaseModel) -> dict[str, Any]:
    """Without its defaults, so that a new option changes no digest until it is used."""
    return earlier.choices_in(request) | {"kind": type(request).__name__}
