"""What a trained model's folder says about it. The released weights have no such file."""

import json
from pathlib import Path
from typing import Literal, Self, TypeAlias

from pydantic import Field, model_validator

from blobsmith.errors import BlobsmithError
from blobsmith.files import check_format, read_json, write_atomically
from blobsmith.models.pixel_unet import PixelUnet
from blobsmith.validation import Request, added, one_line_errors

FORMAT = 3
DESCRIPTION = "blobsmith.json"
MAX_ELEMENTS = 9

Preset: TypeAlias = Literal["paper", "photo", "compact"]


class Description(Request):
    preset: Preset = "paper"
    process: Literal["gaussian", "beta"] = "gaussian"
    elements: int = Field(default=1, ge=1, le=MAX_ELEMENTS)  # The most in one pass.
    side: int | None = Field(default=None, ge=16, le=2048, multiple_of=8)
    base_model: str | None = None
    features_model: str | None = None
    stacked: bool = added(False)  # The compact model's design since format 2.
    papers_beta: bool = added(False)  # Beta diffusion's own η and range, since format 3.
    base: PixelUnet | None = None  # What a photo model's branches are built like.

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.preset == "paper" and self.process == "beta":
            raise ValueError("the beta process needs pixels, so the preset compact or photo")
        if self.preset == "paper" and (self.side or 0) % 64:
            raise ValueError(f"the preset paper needs a side of 64, 128, 192…, not {self.side}")
        return self

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (path := folder / DESCRIPTION).is_file():
            return cls()
        fields = read_json(path)
        check_format(path, fields.pop("format", None), FORMAT)
        try:
            with one_line_errors():
                return cls.model_validate(fields)
        except BlobsmithError as error:
            raise BlobsmithError(f"in {path}, {error}") from None

    def write(self, folder: Path) -> None:
        fields = {"format": FORMAT} | self.model_dump(exclude_none=True)
        write_atomically(folder / DESCRIPTION, json.dumps(fields, indent=1).encode())
