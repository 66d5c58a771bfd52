"""The flags, in groups that commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option


def numbers(name: str, form: str, help: str, *, panel: str | None = None) -> Any:
    """A flag of comma-separated numbers, as many as `form` shows. Bracketed ones are optional."""
    counts = {form.partition("[")[0].count(",") + 1, form.count(",") + 1}

    def parse(text: str) -> float | tuple[float, ...]:
        try:
            values = tuple(map(float, text.split(",")))
        except ValueError:
            values = ()
        if len(values) not in counts:
            raise BadParameter(f"expected {form}, got {text!r}")
        return values if len(values) > 1 else values[0]

    return Option(name, parser=parse, metavar=form, help=help, rich_help_panel=panel)


PhotoPath = Annotated[Path, Argument(metavar="PHOTO", help="JPEG, PNG, WebP, TIFF, AVIF or HEIC.")]
ElementPath = Annotated[
    Path, Option("--element", help="A picture of the new thing, with or without transparency.")
]
OutputPath = Annotated[Path, Option("--output", "-o", help="Its suffix chooses the format.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
By = Annotated[Any, numbers("--by", "DX,DY", "Shift right and down, in pixels.")]
To = Annotated[Any, numbers("--to", "X,Y", "Put the blob's centre here.")]
Scale = Annotated[Any, numbers("--scale", "S[,SY]", "Scale about the blob's centre.")]
Rotate = Annotated[float | None, Option(metavar="DEG", help="Turn clockwise.")]
Target = Annotated[
    Any, numbers("--ellipse", "CX,CY,A,B,DEG", "The target: centre, semi-axes and A's angle.")
]

_WHAT, _MODELS, _RENDER = "What to select", "Models", "Rendering"


@dataclass(frozen=True)
class What:
    at: Annotated[
        list[str] | None, numbers("--at", "X,Y", "A point on it. Repeatable.", panel=_WHAT)
    ] = None
    not_at: Annotated[
        list[str] | None, numbers("--not-at", "X,Y", "A point off it. Repeatable.", panel=_WHAT)
    ] = None
    box: Annotated[Any, numbers("--box", "X0,Y0,X1,Y1", "A box around it.", panel=_WHAT)] = None
    find: Annotated[
        str | None, Option(metavar="WORD", help="Its name, such as cup.", rich_help_panel=_WHAT)
    ] = None
    mask: Annotated[
        Path | None, Option(help="An image, white or opaque on it.", rich_help_panel=_WHAT)
    ] = None

    def fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


def _model(help: str) -> Any:
    return Option(metavar="DIR_OR_ID", help=help, rich_help_panel=_MODELS)


@dataclass(frozen=True)
class Models:
    selector_model: Annotated[str | None, _model("A SAM 2 model.")] = None
    detector_model: Annotated[str | None, _model("A DETR model.")] = None
    device: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="cpu, cuda or mps; by default the fastest.",
            rich_help_panel=_MODELS,
        ),
    ] = None


@dataclass(frozen=True)
class Rendering:
    output: OutputPath
    engine: Annotated[
        str | None, Option(metavar="NAME", help="patch (the default).", rich_help_panel=_RENDER)
    ] = None
    seed: Annotated[
        int | None,
        Option(metavar="N", help="Another seed gives another fill.", rich_help_panel=_RENDER),
    ] = None
    samples: Annotated[
        int,
        Option(
            min=1,
            max=100,
            metavar="N",
            help="Write OUT-1 to OUT-N, on successive seeds.",
            rich_help_panel=_RENDER,
        ),
    ] = 1
    changes: Annotated[
        Path | None, Option(help="Also write the change mask here.", rich_help_panel=_RENDER)
    ] = None
    overwrite: Overwrite = False


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter as its fields, and hand the command the dataclass."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if is_dataclass(parameter.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def grouped(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in fields[name]})
        command(**given)

    flat = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for member in (fields[name].values() if name in groups else [parameter])
    ]
    grouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    grouped.__annotations__ = {member.name: member.annotation for member in flat}
    return grouped
