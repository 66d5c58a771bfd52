"""The flags, in groups that commands share."""

import math
import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option


def numbers(name: str, form: str, help: str, *, panel: str | None = None) -> Any:
    """A flag of comma-separated numbers, as many as `form` shows. Bracketed ones are optional.

    After a final "…" any number may follow, and the request checks that they fit together.
    """
    least = form.partition("[")[0].count(",") + 1
    most = math.inf if form.endswith("…") else form.count(",") + 1

    def parse(text: str) -> float | tuple[float, ...]:
        try:
            values = tuple(map(float, text.split(",")))
        except ValueError:
            values = ()
        if not least <= len(values) <= most:
            raise BadParameter(f"expected {form}, got {text!r}")
        return values if len(values) > 1 else values[0]

    return Option(name, parser=parse, metavar=form, help=help, rich_help_panel=panel)


def _parse_size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text)):
        raise BadParameter(f"expected WxH, got {text!r}")
    return int(match[1]), int(match[2])


PhotoPath = Annotated[Path, Argument(metavar="PHOTO", help="JPEG, PNG, WebP, TIFF, AVIF or HEIC.")]
ElementPath = Annotated[
    Path, Option("--element", help="A picture of the new thing, with or without transparency.")
]
OutputPath = Annotated[Path, Option("--output", "-o", help="Its suffix chooses the format.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
By = Annotated[Any, numbers("--by", "DX,DY", "Shift right and down, in pixels.")]
To = Annotated[Any, numbers("--to", "X,Y", "Put the blob's centre here.")]
Foot = Annotated[
    Any, numbers("--foot", "X,Y", "Stand it here, at the size that perspective gives it.")
]
Flip = Annotated[
    str | None, Option(metavar="x|y", help="Mirror it: x swaps left and right, y top and bottom.")
]
BehindNearer = Annotated[
    bool | None,
    Option(
        "--behind-nearer/--no-behind-nearer",
        help="Go behind the things that stand nearer. By default, only with --foot.",
        show_default=False,
    ),
]
Scale = Annotated[Any, numbers("--scale", "S[,SY]", "Scale about the blob's centre.")]
Rotate = Annotated[float | None, Option(metavar="DEG", help="Turn clockwise.")]
Size = Annotated[Any, Option(parser=_parse_size, metavar="WxH", help="In pixels.")]
Elements = Annotated[
    list[Path] | None, Option("--element", help="A picture of a thing. Repeatable, back to front.")
]
Targets = Annotated[
    list[str] | None, numbers("--ellipse", "CX,CY,A,B,DEG", "One for each element, in order.")
]
Target = Annotated[
    Any, numbers("--ellipse", "CX,CY,A,B,DEG", "The target: centre, semi-axes and A's angle.")
]

_WHAT, _MODELS, _RENDER, _BLOBCTRL = "What to select", "Models", "Rendering", "The blobctrl engine"
_SHAPES, _CHANGES, _SHOWING = (
    "Shapes, which need no model",
    "Changing the selection",
    "What to write",
)
INSIST = "Accept a mask that looks inverted, or a click that selects nearly everything."
_BEHIND, _SHADOW, _FILL = "What it goes behind", "Which shadow is its own", "The fill"


def flag(panel: str, metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel=panel)


def _switch(name: str, help: str, panel: str = _BLOBCTRL) -> Any:
    return Option(name, help=help, rich_help_panel=panel)


def _shape(name: str, form: str, help: str, panel: str = _SHAPES) -> Any:
    return numbers(name, form, f"{help} Repeatable.", panel=panel)


def _masks(panel: str, help: str) -> Any:
    return flag(panel, "MASK", f"{help} Repeatable.")


def given(group: object, kind: type[Any]) -> dict[str, Any]:
    """Those of `kind`'s flags that were typed."""
    values = {field.name: getattr(group, field.name) for field in fields(kind)}
    return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class What:
    at: Annotated[
        list[str] | None, numbers("--at", "X,Y", "A point on it. Repeatable.", panel=_WHAT)
    ] = None
    not_at: Annotated[
        list[str] | None, numbers("--not-at", "X,Y", "A point off it. Repeatable.", panel=_WHAT)
    ] = None
    box: Annotated[list[str] | None, _shape("--box", "X0,Y0,X1,Y1", "A box around it.", _WHAT)] = (
        None
    )
    find: Annotated[
        list[str] | None, flag(_WHAT, "WORD", "Its name, such as cup or cars. Repeatable.")
    ] = None
    all: Annotated[bool | None, _switch("--all", "Take every match of --find.", _WHAT)] = None
    mask: Annotated[list[Path] | None, _masks(_WHAT, "An image, white or opaque on it.")] = None
    attached: Annotated[
        str | None, flag(_WHAT, "auto|none", "Whether what it carries, wears or rides goes along.")
    ] = None
    optional: Annotated[
        bool | None, _switch("--optional", "If it isn't there, skip the edit and say so.", _WHAT)
    ] = None
    insist: Annotated[bool | None, _switch("--insist", INSIST, _WHAT)] = None

    rect: Annotated[list[str] | None, _shape("--rect", "X0,Y0,X1,Y1", "A rectangle.")] = None
    spot: Annotated[list[str] | None, _shape("--spot", "X,Y,R", "A disc.")] = None
    stroke: Annotated[list[str] | None, _shape("--stroke", "WIDTH,X,Y…", "A line.")] = None
    polygon: Annotated[list[str] | None, _shape("--polygon", "X,Y,X,Y,X,Y…", "An area.")] = None

    invert: Annotated[bool | None, _switch("--invert", "Take all the rest.", _CHANGES)] = None
    grow: Annotated[float | None, flag(_CHANGES, "PIXELS", "Widen it; below 0, narrow it.")] = None
    not_rect: Annotated[
        list[str] | None, _shape("--not-rect", "X0,Y0,X1,Y1", "Leave this out.", _CHANGES)
    ] = None
    not_mask: Annotated[list[Path] | None, _masks(_CHANGES, "Leave this mask out.")] = None

    def fields(self) -> dict[str, Any]:
        return given(self, What)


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
    overwrite: Overwrite = False


@dataclass(frozen=True)
class Behind:
    behind_at: Annotated[
        list[str] | None, numbers("--behind-at", "X,Y", "A point on it. Repeatable.", panel=_BEHIND)
    ] = None
    behind_box: Annotated[
        list[str] | None, _shape("--behind-box", "X0,Y0,X1,Y1", "A box around it.", _BEHIND)
    ] = None
    behind_find: Annotated[list[str] | None, flag(_BEHIND, "WORD", "Its name. Repeatable.")] = None
    behind_mask: Annotated[list[Path] | None, _masks(_BEHIND, "Its mask.")] = None

    def fields(self) -> dict[str, Any] | None:
        typed = given(self, Behind).items()
        return {name.removeprefix("behind_"): value for name, value in typed} or None


@dataclass(frozen=True)
class OwnShadow:
    shadow_at: Annotated[
        list[str] | None, numbers("--shadow-at", "X,Y", "A point on it. Repeatable.", panel=_SHADOW)
    ] = None
    shadow_mask: Annotated[list[Path] | None, _masks(_SHADOW, "Its mask, or a reflection's.")] = (
        None
    )


@dataclass(frozen=True)
class FillChoice:
    fill: Annotated[str | None, flag(_FILL, "NAME", "auto (the default), patch, mae or lama.")] = (
        None
    )
    fill_model: Annotated[str | None, flag(_FILL, "DIR_OR_ID", "Other weights for its guide.")] = (
        None
    )


@dataclass(frozen=True)
class Filling(FillChoice):
    sample: Annotated[list[Path] | None, _masks(_FILL, "Copy only from here.")] = None
    plate: Annotated[
        Path | None, flag(_FILL, "PHOTO", "Another shot of the scene, with the true background.")
    ] = None

    def fields(self) -> dict[str, Any]:
        for mask in self.sample or ():
            if str(mask).isdecimal() and not mask.exists():
                raise BadParameter(f"--sample takes a mask; did you mean --samples {mask}?")
        return given(self, Filling)


@dataclass(frozen=True)
class Models:
    selector_model: Annotated[str | None, flag(_MODELS, "DIR_OR_ID", "A SAM 2 model.")] = None
    detector_model: Annotated[str | None, flag(_MODELS, "DIR_OR_ID", "A DETR model.")] = None
    device: Annotated[str | None, flag(_MODELS, "NAME", "cpu, cuda or mps.")] = None


@dataclass(frozen=True, kw_only=True)
class Outputs:
    output: OutputPath
    seed: Annotated[int | None, flag(_RENDER, "N", "Another seed gives another result.")] = None
    samples: Annotated[int, flag(_RENDER, "N", "Write OUT-1 to OUT-N, on successive seeds.")] = 1
    changes: Annotated[Path | None, flag(_RENDER, "FILE", "Also write the change mask.")] = None
    overwrite: Overwrite = False


@dataclass(frozen=True, kw_only=True)
class Diffusion:
    """The fields of `BlobCtrl`, which holds their defaults and limits."""

    model: Annotated[str | None, flag(_BLOBCTRL, "DIR_OR_ID", "Other BlobCtrl weights.")] = None
    base_model: Annotated[str | None, flag(_BLOBCTRL, "DIR_OR_ID", "Another SD 1.5.")] = None
    preset: Annotated[
        str | None, flag(_BLOBCTRL, "NAME", "paper (default), or examples for the authors' demos.")
    ] = None
    prompt: Annotated[
        str | None, flag(_BLOBCTRL, "TEXT", "Describes the result. Otherwise one is written.")
    ] = None
    caption_model: Annotated[str | None, flag(_BLOBCTRL, "DIR_OR_ID", "Writes the prompt.")] = None
    negative_prompt: Annotated[str | None, flag(_BLOBCTRL, "TEXT", "What to avoid.")] = None
    steps: Annotated[int | None, flag(_BLOBCTRL, "N", "Sampling steps (50).")] = None
    guidance: Annotated[float | None, flag(_BLOBCTRL, "G", "The prompt's weight (7.5).")] = None
    control_strength: Annotated[float | None, flag(_BLOBCTRL, "W", "The element's weight (1).")] = (
        None
    )
    control_interval: Annotated[
        Any, numbers("--control-interval", "START,END", "When it applies (0,0.9).", panel=_BLOBCTRL)
    ] = None
    drop_features: Annotated[
        bool | None, _switch("--drop-features", "Hide the element's DINOv2 features.")
    ] = None
    drop_latent: Annotated[bool | None, _switch("--drop-latent", "Hide the element's pixels.")] = (
        None
    )
    head_start: Annotated[
        float | None,
        flag(
            _BLOBCTRL,
            "SHARE",
            "Skip this share of the steps by starting from the patch engine's result."
            " Not checked on the released weights.",
        ),
    ] = None
    reach: Annotated[
        float | None, flag(_BLOBCTRL, "RADII", "How far beyond a target it may draw (1).")
    ] = None
    ignore_keys: Annotated[
        bool | None, _switch("--ignore-keys", "Load weights whose keys don't all fit.")
    ] = None
    precision: Annotated[str | None, flag(_BLOBCTRL, "NAME", "float16, bfloat16 or float32.")] = (
        None
    )
    offload: Annotated[bool | None, _switch("--offload", "Keep idle models off the GPU.")] = None
    compile: Annotated[bool | None, _switch("--compile", "Use torch.compile.")] = None


@dataclass(frozen=True, kw_only=True)
class Blending:
    shadow: Annotated[
        str | None, flag(_RENDER, "HOW", "auto (the default), keep, none, contact or cast.")
    ] = None
    light: Annotated[
        Any,
        numbers(
            "--light",
            "DEG,ELEVATION",
            "Where a cast shadow points, clockwise from the right, and how high the light is.",
            panel=_RENDER,
        ),
    ] = None
    harmonize: Annotated[
        float | None, flag(_RENDER, "0..1", "How far it takes on the light of its place (1).")
    ] = None
    exposure: Annotated[float | None, flag(_RENDER, "STOPS", "Brighten it; below 0, darken.")] = (
        None
    )
    warmth: Annotated[float | None, flag(_RENDER, "STOPS", "Warm it; below 0, cool it.")] = None
    protect: Annotated[
        list[Path] | None, _masks(_RENDER, "What must never change, nor be copied from.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class Rendering(Diffusion, Blending, Outputs):
    engine: Annotated[str | None, flag(_RENDER, "NAME", "patch (the default) or blobctrl.")] = None
    metadata: Annotated[
        Literal["keep", "no-location", "none"] | None,
        flag(_RENDER, "WHICH", "Of the photo's own: keep (the default), no-location or none."),
    ] = None
