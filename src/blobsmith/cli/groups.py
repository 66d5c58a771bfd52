"""Typer has no shared groups of flags, so this adds them: dataclasses, and declared options."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, TypeAlias, get_args

import typer

from blobsmith.edits.declaration import Option

Given: TypeAlias = dict[str, Any]
_TYPES = {"picture": Path, "masks": Path}


@dataclass(frozen=True)
class Flags:
    """A parameter that is `Annotated[Given, Flags(options)]` gets those that were typed."""

    options: Mapping[str, Option]
    _: KW_ONLY
    prefix: str = ""
    title: str = ""
    required: Collection[str] = ()
    hidden: Collection[str] = ()  # Taken only so that the request can say why it refuses them.

    def parameters(self) -> list[Parameter]:
        return [self._parameter(option) for option in self.options.values() if option.has_flag]

    def given(self, typed: Given) -> Given:
        names = (name for name, option in self.options.items() if option.has_flag)
        return {name: value for name in names if (value := typed[self.prefix + name]) is not None}

    def _parameter(self, option: Option) -> Parameter:
        name, form = self.prefix + option.name, option.form
        flag, kind = name.replace("_", "-"), option.type if option.type in (int, float) else str
        if option.type is bool:
            flag, kind = flag + f"/--no-{flag}" * (option.default is None), bool
        elif form:
            kind = _TYPES.get(form.name, str)
        repeats = form and form.repeats
        typed = typer.Option(
            f"--{flag}",
            parser=_parser_of(option.spelling) if "," in option.spelling else None,
            metavar=option.spelling or None,
            help=option.help
            + (" Repeatable." if repeats else "")
            + (f" The default is {option.shown_default}." if option.shown_default else ""),
            show_default=False,
            hidden=option.name in self.hidden,
            rich_help_panel=self.title or option.title,
        )
        annotation: Any = list[kind] if repeats else kind  # type: ignore[valid-type]
        default = Parameter.empty if option.name in self.required else None
        return Parameter(
            name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[annotation, typed]
        )


def numbers(name: str, form: str, help: str, *, panel: str | None = None) -> Any:
    """A flag of comma-separated numbers."""
    parser = _parser_of(form)
    return typer.Option(name, parser=parser, metavar=form, help=help, rich_help_panel=panel)


def _parser_of(form: str) -> Callable[[str], Any]:
    """It takes as many numbers as `form` shows. Bracketed ones are optional.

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
            raise typer.BadParameter(f"expected {form}, got {text!r}")
        return values if len(values) > 1 else values[0]

    return parse


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each group as its flags, and hand the command the group."""
    flat, call = _flattened(command)

    @wraps(command)
    def grouped(**typed: Any) -> None:
        call(typed)

    grouped.__signature__ = Signature(flat)  # type: ignore[attr-defined]
    grouped.__annotations__ = {member.name: member.annotation for member in flat}
    return grouped


def _flattened(make: Callable[..., Any]) -> tuple[list[Parameter], Callable[[Given], Any]]:
    """The flags of a command or a dataclass, and a way to call it with their values."""
    parts = {name: _flags_of(one) for name, one in signature(make).parameters.items()}
    flat = [flag for flags, _ in parts.values() for flag in flags]
    return flat, lambda typed: make(**{name: read(typed) for name, (_, read) in parts.items()})


def _flags_of(parameter: Parameter) -> tuple[list[Parameter], Callable[[Given], Any]]:
    if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
        return _flattened(parameter.annotation)
    if isinstance(flags := (get_args(parameter.annotation) or [None])[-1], Flags):
        return flags.parameters(), flags.given
    return [parameter.replace(kind=Parameter.KEYWORD_ONLY)], lambda typed: typed[parameter.name]
