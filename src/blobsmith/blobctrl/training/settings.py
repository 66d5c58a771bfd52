"""What users can choose about a run, and what each preset chooses for them."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from blobsmith.blobctrl.model.description import MAX_ELEMENTS, Description, Preset
from blobsmith.validation import ModelName, Request, Seed, added

DROPOUT = 0.1
_PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "size": 512,
        "iterations": 100_000,  # The paper gives only the time that it took.
        "batch_size": 192,
        "at_once": 4,
        "learning_rate": 1e-5,
    },
    "photo": {
        "size": 32,
        "iterations": 600,
        "batch_size": 8,
        "at_once": 8,
        "learning_rate": 2e-4,
    },
    "compact": {
        "size": 32,
        "iterations": 7000,
        "batch_size": 16,
        "at_once": 64,
        "learning_rate": 8e-3,
    },
}


class Training(Request):
    preset: Preset = "paper"
    process: Literal["gaussian", "beta"] = "gaussian"
    elements: int = Field(default=1, ge=1, le=MAX_ELEMENTS)
    size: int
    iterations: int = Field(ge=1, le=10**9)
    batch_size: int = Field(ge=1, le=65_536)  # Over all processes.
    at_once: int = Field(ge=1)  # On one device. Gradients are accumulated to make up the batch.
    learning_rate: float = Field(gt=0, le=1)
    identity_weight: float = Field(default=1, ge=0, le=100)
    dropout: float = added(DROPOUT, ge=0, lt=1)
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    seed: Seed = 0
    start_from: ModelName | None = None
    base_model: ModelName | None = None
    features_model: ModelName | None = None
    workers: int = Field(default=0, ge=0, le=256)
    overwrite: bool = False

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        if start := given.get("start_from"):
            earlier = Description.read(Path(start).expanduser())
            kept = earlier.model_dump(include={"preset", "process", "elements"})
            given = kept | ({"size": earlier.side} if earlier.side else {}) | given
        return _PRESETS.get(given.get("preset", "paper"), _PRESETS["paper"]) | given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.preset == "compact" and self.given("base_model", "features_model"):
            raise ValueError("the preset compact has no base model and no DINOv2")
        if (
            self.preset == "photo"
            and self.start_from
            and self.given("base_model", "features_model")
        ):
            raise ValueError("a photo model to start from brings its own base and DINOv2")
        return self

    def split(self, processes: int) -> tuple[int, int]:
        """Into how many parts of what size each process divides its share, rounding up."""
        share = -(-self.batch_size // processes)
        parts = -(-share // self.at_once)
        return parts, -(-share // parts)
