"""How an option is declared. `--help` reads the declarations, so they import no library.

A group of options is a TypedDict, which type checkers and editors read as Python keywords. Each of
its keys is annotated with an `Option`, which everything else reads.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, TypeVar, get_args, get_origin, is_typeddict

Group = TypeVar("Group")


@dataclass(frozen=True)
class Form:
    """A value that is more than a number, a text, a choice or a switch."""

    name: str  # `values.py` checks it under this name.
    spelling: str  # On the command line.
    repeats: bool = False


@dataclass(eq=False)
class Option:
    label: str
    help: str
    _: KW_ONLY
    default: Any = None
    range: tuple[float, float] | None = None  # With both ends.
    unit: str = ""
    has_flag: bool = True

    # `group` fills these in.
    name: str = field(init=False, default="")
    type: Any = field(init=False, repr=False)
    form: Form | None = field(init=False, repr=False)
    title: str = field(init=False, repr=False)
    why_not: str = field(init=False, repr=False)

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    @property
    def spelling(self) -> str:
        """Of its value on the command line. A switch has none."""
        if self.form:
            return self.form.spelling
        return "|".join(self.choices) or self.unit.upper() or _SPELLINGS[self.type]

    @property
    def shown_default(self) -> str:
        """Empty where the default is plainly to do nothing."""
        if self.choices:
            return self.default or ""
        if self.default is True or not self.default:
            return ""
        numbers = self.default if isinstance(self.default, tuple) else [self.default]
        return ",".join(f"{number:g}" for number in numbers)


_SPELLINGS = {bool: "", int: "N", float: "X", str: "TEXT"}


def group(title: str, why_not: str = "") -> Callable[[type[Group]], type[Group]]:
    """`why_not` says what holds for any edit that lacks these options."""

    def declare(keys: type[Group]) -> type[Group]:
        for name, option in options_of(keys).items():
            if not option.name:  # Or else it is inherited.
                kind, *forms, _ = get_args(keys.__annotations__[name])
                option.name, option.type, option.form = name, kind, next(iter(forms), None)
                option.title, option.why_not = title, why_not
        return keys

    return declare


def options_of(*groups: type) -> dict[str, Option]:
    options = dict[str, Option]()
    for keys in groups:
        options |= {name: get_args(one)[-1] for name, one in keys.__annotations__.items()}
        # From Python 3.14, a group evaluates inherited annotations anew, to blank options.
        options |= options_of(*filter(is_typeddict, getattr(keys, "__orig_bases__", ())))
    return options


def defaults_of(keys: type[Group]) -> Group:
    return keys(**{name: option.default for name, option in options_of(keys).items()})


@dataclass(frozen=True)
class Kind:
    """A kind of edit, as its options describe it. Its class in `kinds.py` says what it does."""

    help: str
    takes: type
    needs: tuple[type, ...] = ()  # In Python, these options come by position.
    selects: bool = True
    is_command: bool = True  # Or else it means nothing without earlier edits.

    @property
    def options(self) -> dict[str, Option]:
        return options_of(*self.needs, self.takes)
