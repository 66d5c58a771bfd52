"""What users can set. Importing this loads no model library."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from blobsmith.edits.engines import EngineSettings
from blobsmith.validation import ModelName, Prompt, Share

# The authors' published edits use strengths of 1 to 1.6, and most keep the control on to the end.
_PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "examples": {"control_strength": 1.3, "control_interval": (0.0, 1.0)},
}


class BlobCtrl(EngineSettings):
    """The engine's settings, to pass as `engine`. The defaults are the paper's."""

    of_the_machine: ClassVar = ("device", "offload", "compile", "detector_model")
    models: ClassVar = ("model", "base_model", "caption_model")
    released: ClassVar = {"write_prompt": False, "reach": 100}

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

    preset: Literal["paper", "examples"] = "paper"  # For the settings that are not given.
    write_prompt: bool = True  # If there is none.
    caption_model: ModelName | None = None  # To write it. Otherwise it lists the detector's names.
    detector_model: ModelName | None = None  # By default, that of the scene's selector.
    reach: Annotated[float, Field(ge=0, le=100)] = (
        1.0  # Of redrawing beyond a target, in its radii.
    )
    ignore_keys: bool = False  # Of the weights: those that are missing, unknown or misshapen.

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        is_silenced = given.get("prompt") == ""
        return {
            "write_prompt": not is_silenced,
            **_PRESETS.get(str(given.get("preset")), {}),
            **given,
        }

    @model_validator(mode="after")
    def _interval_runs_forwards(self) -> Self:
        if self.control_interval[0] >= self.control_interval[1]:
            raise ValueError("the control interval's start must come before its end")
        return self

    @classmethod
    def overridden(cls, stored: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
        preset = cls(preset=flags["preset"]) if "preset" in flags else None
        implied = preset.model_dump(include={*_PRESETS["examples"]}) if preset else {}
        return {
            **stored,
            **implied,
            **({"write_prompt": True} if "caption_model" in flags else {}),
            **({"write_prompt": False} if flags.get("prompt") == "" else {}),
            **flags,
        }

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
