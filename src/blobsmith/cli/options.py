"""The flags that only the command line has, and the declared options as flags."""

import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from blobsmith.cli.groups import Flags, Given, numbers
from blobsmith.edits.declaration import options_of
from blobsmith.edits.options import Diffusion


def _parse_size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text)):
        raise BadParameter(f"expected WxH, got {text!r}")
    return int(match[1]), int(match[2])


PIPE = Path("-")  # Standard input or output.
_PHOTO = "JPEG, PNG, WebP, TIFF, AVIF or HEIC, or - for standard input."
_OUTPUT = "Its suffix chooses the format, and .psd and .ora have layers. - is standard output."

PhotoPath = Annotated[Path, Argument(metavar="PHOTO", help=_PHOTO)]
Photos = Annotated[
    list[Path],
    Argument(
        metavar="PHOTO_OR_FOLDER...",
        help=f"{_PHOTO} For several photos or a folder, the output is a folder.",
    ),
]
OutputPath = Annotated[Path, Option("--output", "-o", help=_OUTPUT)]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
Size = Annotated[Any, Option(parser=_parse_size, metavar="WxH", help="In pixels.")]
Elements = Annotated[
    list[Path] | None, Option("--element", help="A picture of a thing. Repeatable, back to front.")
]
Targets = Annotated[
    list[str] | None, numbers("--ellipse", "CX,CY,A,B,DEG", "One for each element, in order.")
]
EngineFlags = Annotated[Given, Flags(options_of(Diffusion))]

_MODELS, _RENDER, _SHOWING, _BATCH = "Models", "Rendering", "What to write", "Several photos"


def flag(panel: str, metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel=panel)


def given(group: object, kind: type[Any]) -> Given:
    """Those of `kind`'s flags that were typed."""
    values = {field.name: getattr(group, field.name) for field in fields(kind)}
    return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class Showing:
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="MASK", help="White on black.", rich_help_panel=_SHOWING),
    ] = None
    preview: Annotated[
        Path | None,
        flag(
            _SHOWING, "PICTURE", "The photo, with the outline, blob, shadow and numbered matches."
        ),
    ] = None
    cutout: Annotated[Path | None, flag(_SHOWING, "PNG", "The thing on transparency.")] = None
    json: Annotated[
        bool,
        Option("--json", help="Print each match's box and blob.", rich_help_panel=_SHOWING),
    ] = False
    overwrite: Overwrite = False

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.output, self.preview, self.cutout) if path]


@dataclass(frozen=True)
class Batching:
    workers: Annotated[
        int | None,
        Option(
            min=1,
            max=256,
            metavar="N",
            help="Photos at a time (one for each core).",
            rich_help_panel=_BATCH,
        ),
    ] = None
    review: Annotated[
        Path | None,
        flag(_BATCH, "PAGE.html", "Also write a page of each change, before and after."),
    ] = None


@dataclass(frozen=True)
class Models:
    selector_model: Annotated[str | None, flag(_MODELS, "DIR_OR_ID", "A SAM 2 model.")] = None
    detector_model: Annotated[str | None, flag(_MODELS, "DIR_OR_ID", "A DETR model.")] = None
    device: Annotated[str | None, flag(_MODELS, "NAME", "cpu, cuda or mps.")] = None

    def __post_init__(self) -> None:
        from blobsmith.validation import check_models

        check_models(selector_model=self.selector_model, detector_model=self.detector_model)


@dataclass(frozen=True, kw_only=True)
class Outputs:
    output: OutputPath
    format: Annotated[
        str | None, flag(_RENDER, "NAME", "Such as png or psd, for standard output or a folder.")
    ] = None
    seed: Annotated[int | None, flag(_RENDER, "N", "Another seed gives another result.")] = None
    samples: Annotated[int, flag(_RENDER, "N", "Write OUT-1 to OUT-N, on successive seeds.")] = 1
    changes: Annotated[Path | None, flag(_RENDER, "FILE", "Also write the change mask.")] = None
    overwrite: Overwrite = False


@dataclass(frozen=True, kw_only=True)
class Rendering(Outputs):
    engine: Annotated[str | None, flag(_RENDER, "NAME", "patch (the default) or blobctrl.")] = None
    metadata: Annotated[
        Literal["keep", "no-location", "none"] | None,
        flag(_RENDER, "WHICH", "Of the photo's own: keep (the default), no-location or none."),
    ] = None
    engine_flags: EngineFlags
