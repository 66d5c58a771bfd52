"""The blobctrl engine's settings. Importing this loads no model library."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self, Unpack

from pydantic import model_validator

from blobsmith.edits.engines import EngineSettings
from blobsmith.edits.options import Diffusion
from blobsmith.edits.values import made_of
from blobsmith.errors import BlobsmithError
from blobsmith.validation import ModelName

# What is left to the model, unless users choose.
PAPERS_HABITS: dict[str, Any] = {"steps": 50, "control_interval": (0.0, 0.9)}
# The authors' published edits use strengths of 1 to 1.6, and most keep the control on to the end.
_PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "examples": {"control_strength": 1.3, "control_interval": (0.0, 1.0)},
}


@made_of(Diffusion)
class BlobCtrl(EngineSettings):
    """The engine's settings, to pass as `engine`. The defaults are the paper's."""

    of_the_machine: ClassVar = ("device", "offload", "compile", "detector_model")
    models: ClassVar = ("model", "base_model", "caption_model")

    detector_model: ModelName | None = None  # By default, that of the scene's selector.

    def __init__(
        self,
        *,
        device: str | None = None,
        detector_model: str | None = None,
        **settings: Unpack[Diffusion],
    ) -> None:
        super().__init__(device=device, detector_model=detector_model, **settings)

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
    def _leaves_steps(self) -> Self:
        if self.control_interval and self.control_interval[0] >= self.control_interval[1]:
            raise ValueError("the control interval's start must come before its end")
        if self.head_start == 1:
            raise ValueError("head_start should be less than 1")
        return self

    @classmethod
    def overridden(cls, stored: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
        if "caption_model" in flags and ("prompt" in flags or stored.get("prompt")):
            raise BlobsmithError("--caption-model can't act, because the prompt is given")
        preset = cls(preset=flags["preset"]) if "preset" in flags else None
        implied = preset.model_dump(include={*_PRESETS["examples"]}) if preset else {}
        return {
            **stored,
            **implied,
            **({"write_prompt": True} if "caption_model" in flags else {}),
            **({"write_prompt": False} if flags.get("prompt") == "" else {}),
            **flags,
        }

    def completed(self, habits: Mapping[str, Any] = PAPERS_HABITS) -> Self:
        """With a model's `habits` wherever nothing was chosen. Sampling needs that."""
        return self.model_copy(update={key: getattr(self, key) or habits[key] for key in habits})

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
