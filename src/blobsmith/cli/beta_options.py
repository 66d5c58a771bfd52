"""The flags of the `beta` commands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from blobsmith.cli.options import flag

_TRAINING, _TABLES, _IMAGES = "Training", "For tables", "For images"
_PROCESS = "The beta process"


def _parse_bounds(text: str) -> tuple[str, tuple[float, float]]:
    name, _, bounds = text.rpartition("=")
    try:
        low, high = map(float, bounds.split(","))
    except ValueError:
        raise BadParameter(f"expected COLUMN=LOW,HIGH, got {text!r}") from None
    return name, (low, high)


def _parse_given(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not sign:
        raise BadParameter(f"expected COLUMN=VALUE, got {text!r}")
    return name, value


ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A folder that `beta fit` wrote.")]
Steps = Annotated[int | None, Option(metavar="N", help="Sampling steps. The model has a default.")]
Device = Annotated[str | None, Option(metavar="NAME", help="cpu, cuda or mps.")]
Decimal = Annotated[str | None, flag(_TABLES, "MARK", "A CSV's decimal mark, if it is ambiguous.")]
Dates = Annotated[
    str | None, flag(_TABLES, "ORDER", "day-first or month-first, if a CSV's dates are ambiguous.")
]
Given = Annotated[
    list[str] | None,
    Option(
        parser=_parse_given,
        metavar="COLUMN=VALUE",
        help="Draw only rows with this value. Repeatable.",
        rich_help_panel=_TABLES,
    ),
]
Pretrained = Annotated[
    str | None, flag(_IMAGES, "DIR_OR_ID", "A Gaussian model of pixels, in place of MODEL.")
]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The fields of `TableSettings` and `ImageSettings`, which hold their defaults and limits."""

    method: Annotated[str | None, flag(_TRAINING, "NAME", "klub (default), elbo or gauss.")] = None
    iterations: Annotated[int | None, flag(_TRAINING, "N", "Training steps.")] = None
    batch_size: Annotated[int | None, flag(_TRAINING, "N", "Over all processes.")] = None
    learning_rate: Annotated[float | None, flag(_TRAINING, "RATE", "At its peak.")] = None
    precision: Annotated[str | None, flag(_TRAINING, "NAME", "bfloat16 or float16.")] = None
    seed: Annotated[int | None, flag(_TRAINING, "N", "Another seed gives another model.")] = None
    eta: Annotated[float | None, flag(_PROCESS, "E", "The concentration η.")] = None
    omega: Annotated[float | None, flag(_PROCESS, "W", "The conditional loss's weight ω.")] = None
    pi: Annotated[float | None, flag(_PROCESS, "P", "The loss steps from time t to π·t.")] = None
    bounds: Annotated[
        list[str] | None,
        Option(
            parser=_parse_bounds,
            metavar="COLUMN=LOW,HIGH",
            help="Otherwise its least and greatest values. Repeatable.",
            rich_help_panel=_TABLES,
        ),
    ] = None
    categorical: Annotated[
        list[str] | None, flag(_TABLES, "COLUMN", "Its cells are labels. Repeatable.")
    ] = None
    continuous: Annotated[
        list[str] | None, flag(_TABLES, "COLUMN", "Keep none of its values exactly. Repeatable.")
    ] = None
    drop: Annotated[list[str] | None, flag(_TABLES, "COLUMN", "Leave it out. Repeatable.")] = None
    identifier: Annotated[
        list[str] | None, flag(_TABLES, "COLUMN", "Make up new values for it. Repeatable.")
    ] = None
    rule: Annotated[
        list[str] | None, flag(_TABLES, "RULE", "Keep one such as 'start <= end'. Repeatable.")
    ] = None
    no_rule: Annotated[
        list[str] | None, flag(_TABLES, "RULE", "Drop one that was found, or all. Repeatable.")
    ] = None
    pool_below: Annotated[
        int | None, flag(_TABLES, "N", "Pool categories that fewer entities have (5).")
    ] = None
    hold_out: Annotated[
        float | None, flag(_TABLES, "SHARE", "Of the rows, kept back for the report (0.1).")
    ] = None
    decimal: Decimal = None
    dates: Dates = None
    preset: Annotated[str | None, flag(_IMAGES, "NAME", "small (default) or paper.")] = None
    size: Annotated[int | None, flag(_IMAGES, "N", "Crop and scale to N × N pixels.")] = None
    augment: Annotated[float | None, flag(_IMAGES, "P", "Each transform's probability.")] = None
    start_from: Annotated[
        str | None, flag(_IMAGES, "DIR_OR_ID", "Fine-tune a Gaussian model of pixels.")
    ] = None

    def fields(self) -> dict[str, Any]:
        typed = {name: value for name, value in vars(self).items() if value is not None}
        return typed | ({"bounds": dict(typed["bounds"])} if self.bounds else {})


@dataclass(frozen=True, kw_only=True)
class Steering:
    label: Annotated[str | None, flag(_IMAGES, "CLASS", "Draw only this class.")] = None
    guidance: Annotated[float | None, flag(_IMAGES, "G", "Above 1, a more marked class.")] = None
