"""The panel's controls, from the options' declarations. The page draws whatever is listed here."""

import math
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel

from blobsmith.edits.declaration import Option, options_of
from blobsmith.edits.engine_kinds import ENGINES, EngineKind
from blobsmith.edits.kinds import CLASSES
from blobsmith.edits.options import EDIT_OPTIONS, KINDS, Fill, Sampling, ShadowLook
from blobsmith.studio.elements import OPTIONS, STATES

_ELSEWHERE = "seed", "fill"  # The candidates choose a seed, and the project has one fill.
# Each engine draws by its own.
_BY_PATCHES = "shadow", "harmonize", "sharpen", *ShadowLook.__annotations__
_BY_DIFFUSION = ("prompt",)

# Where the panel says more than a declaration, or has less room. No option needs an entry.
_WORDING: dict[str, dict[str, Any]] = {
    "engine=patch": {
        "help": "Keeps each element’s own pixels, and fills its old place from the photo."
    },
    "engine=blobctrl": {
        "label": "BlobCtrl",
        "help": "Redraws and relights with a diffusion model. Needs its weights, and in practice"
        " a GPU.",
    },
    "shadow=auto": {"help": "It goes with the element"},
    "shadow=keep": {"help": "It stays where it is"},
    "shadow=none": {"help": "It is cleared, and the element casts none"},
    "shadow=contact": {"help": "The element gets a new, soft one at its base"},
    "shadow=cast": {"help": "The element casts a new one, in the photo’s own light"},
    "fill=auto": {"help": "LaMa guides the fill, or else the MAE"},
    "fill=patch": {"help": "Patches of the photo alone. It needs no download"},
    "fill=mae": {"label": "MAE", "help": "MAE guides the fill. It is downloaded once"},
    "fill=lama": {"label": "LaMa", "help": "LaMa draws the fill. It is downloaded once"},
    "write_prompt": {"label": "Write one if it is empty"},
    "control_strength": {"label": "Control"},
    "control_interval": {"label": "Control"},
    "head_start": {"max": 0.99},
}


class Choice(BaseModel):
    value: str
    label: str
    help: str = ""
    acts_on: list[str] | None = None


class Control(BaseModel):
    """`acts_on` lists an element's states, and the kinds of step, in which its option can act."""

    name: str
    kind: Literal["choice", "slider", "number", "interval", "switch", "text"]
    label: str
    help: str
    default: Any = None
    min: float | None = None
    max: float | None = None
    step: float | None = None
    choices: list[Choice] = []
    acts_on: list[str] | None = None
    idle_with: list[str] = []  # The choices of shadow under which it can't act.


class Engine(Choice):
    """It heeds an element's `options`. Its `settings` are a document's controls, and its fill."""

    fills: bool
    options: list[Control]
    settings: list[Control]


def describe_engines() -> list[Engine]:
    """The first is the default one, which needs no weights."""
    return [*map(_engine, ENGINES.values())]


def spell(name: str, value: str | None) -> str:
    """An option in a note's remedy, as the panel shows it."""
    label = EDIT_OPTIONS[name].label if name in EDIT_OPTIONS else name.replace("_", " ")
    return f"“{label}: {_choice(name, value)['label']}”" if value else label.lower()


def _engine(kind: EngineKind) -> Engine:
    unheeded = _BY_DIFFUSION if kind.fills else (*_BY_PATCHES, *Fill.__annotations__)
    own = _controls(one for one in OPTIONS.values() if one.name not in (*_ELSEWHERE, *unheeded))
    for control in own:
        control.acts_on = _acts_on(control.name)
        control.idle_with = [
            mode
            for mode in OPTIONS["shadow"].choices
            if control.name in CLASSES["move"].idle({control.name: True, "shadow": mode})
        ]
        for choice in control.choices:
            choice.acts_on = _acts_on(control.name, choice.value)
    settings = [*kind.own(options_of(Sampling)).values(), *[OPTIONS["fill"]] * kind.fills]
    return Engine(
        **_choice("engine", kind.name),
        fills=kind.fills,
        options=sorted(own, key=lambda control: (control.kind != "choice", control.kind == "text")),
        settings=_controls(settings, has_sliders=False),
    )


def _controls(options: Iterable[Option], *, has_sliders: bool = True) -> list[Control]:
    """Masks, pictures and places have none. They are made on the photo."""
    controls = []
    for option in options:
        low, high = option.range or (None, None)
        span = math.inf if low is None or high is None else high - low
        step: float | None = 1 if option.type is int else 0.01 if span <= 10 else None
        if option.form:
            kind = option.form.name if option.form.name == "interval" else None
        elif option.type in (int, float) and has_sliders and span < math.inf:
            kind = "slider"
            step = 1 if option.type is int else 10 ** math.floor(math.log10(span / 100))
        else:
            kind = "choice" if option.choices else _KINDS[option.type]
        if kind:
            fields = {key: getattr(option, key) for key in ("name", "label", "help", "default")}
            fields |= {"kind": kind, "min": low, "max": high, "step": step}
            fields["choices"] = [_choice(option.name, value) for value in option.choices]
            controls.append(Control(**fields | _WORDING.get(option.name, {})))
    return controls


_KINDS = {int: "number", float: "number", bool: "switch", str: "text"}


def _choice(name: str, value: str) -> dict[str, Any]:
    return {"value": value, "label": value.capitalize()} | _WORDING.get(f"{name}={value}", {})


def _acts_on(name: str, value: object = True) -> list[str]:
    """An option that a move lacks belongs to a step of another kind."""
    subjects = STATES if name in KINDS["move"].options else STATES | {op: op for op in KINDS}
    return [one for one, op in subjects.items() if name not in CLASSES[op].idle({name: value})]
