"""What users can set. Importing this loads no model library."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from blobsmith.engines.contract import EngineSettings
from blobsmith.validation import ModelName, Prompt, Share


class BlobCtrl(EngineSettings):
    """The engine's settings, to pass as `engine`. The defaults are the paper's."""

    model: ModelName | None = None
    base_model: ModelName | None = None
    precision: Literal["auto", "float16", "bfloat16", "float32"] = "auto"
    offload: bool = False
    compile: bool = False

    prompt: Prompt = ""
    negative_prompt: Prompt = ""
    steps: Annotated[int, Field(ge=1, le=999)] = 50
    guidance: Annotated[float, Field(ge=0, le=100)] = 7.5
    control_strength: Annotated[float, Field(ge=0, le=10)] = 1.0
    control_interval: tuple[Share, Share] = (0.0, 0.9)
    drop_features: bool = False
    drop_latent: bool = False
    head_start: Annotated[float, Field(ge=0, lt=1)] = 0.0

    @model_validator(mode="after")
    def _interval_runs_forwards(self) -> Self:
        if self.control_interval[0] >= self.control_interval[1]:
            raise ValueError("the control interval's start must come before its end")
        return self

    @property
    def control_weights(self) -> list[float]:
        """The weight of the foreground branch at each step."""
        start, end = self.control_interval
        return [
            self.control_strength * (step / self.steps >= start and (step + 1) / self.steps <= end)
            for step in range(self.steps)
        ]

    @property
    def skipped_steps(self) -> int:
        return min(round(self.head_start * self.steps), self.steps - 1)
