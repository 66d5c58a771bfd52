"""How releases 8b5b5f4 and 00a5673 digested a batch's request: by its text, defaults and all."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from blobsmith.arrays import digest
from blobsmith.cli.options import Models
from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.edits.engines import EngineSettings
from blobsmith.edits.kinds import Edit
from blobsmith.edits.migration import FIRST_BLOBCTRL, Idle, without_idle_attached
from blobsmith.edits.selection import Selection
from blobsmith.validation import with_underscores

_SAMPLING = (
    "precision offload compile prompt negative_prompt steps guidance control_strength"
    " control_interval drop_features drop_latent head_start"
)
_FIRST_EDIT = "id behind seed prompt shadow harmonize"
_FIRST_CHANGE = f"{_FIRST_EDIT} select target op"
_KEYS_OF_8B5B5F4 = {
    "Selection": "at not_at box find mask",
    "Move": f"{_FIRST_CHANGE} by to ellipse scale rotate",
    "Resize": f"{_FIRST_CHANGE} scale",
    "Rotate": f"{_FIRST_CHANGE} rotate",
    "Remove": _FIRST_CHANGE,
    "Replace": f"{_FIRST_CHANGE} element ellipse rotate",
    "Add": f"{_FIRST_EDIT} op element to ellipse scale rotate",
    "BlobCtrl": f"model base_model device {_SAMPLING}",
}

_EDIT = "id behind seed prompt shadow light harmonize exposure warmth protect"
_CHOICE = f"{_EDIT} select target shadow_at shadow_mask"
_CHANGE = f"{_CHOICE} fill fill_model sample plate"
_PLACING = "to ellipse scale rotate foot flip behind_nearer"
_KEYS_OF_00A5673 = {
    "Selection": "at not_at box find all mask rect spot stroke polygon invert grow not_rect"
    " not_mask attached optional",
    "Move": f"{_CHANGE} {_PLACING} op by",
    "Duplicate": f"{_CHOICE} {_PLACING} op by from_photo",
    "Resize": f"{_CHANGE} op scale",
    "Rotate": f"{_CHANGE} op rotate",
    "Remove": f"{_CHANGE} op",
    "Replace": f"{_CHANGE} op element ellipse rotate scale flip",
    "Add": f"{_EDIT} {_PLACING} op element",
    "Patch": "device",
    "BlobCtrl": f"device model base_model {_SAMPLING} preset write_prompt caption_model"
    " detector_model reach ignore_keys",
}


class _TooNewError(Exception):
    """That release couldn't have been asked for this."""


class _Verbatim(str):
    def __repr__(self) -> str:
        return str(self)


def as_written(
    edits: Sequence[Edit], written: list[Any], folder: Path, flags: Mapping[str, Any]
) -> tuple[Edit, ...]:
    """The edits as those releases held them: with every key and flag, even where it can't act."""

    def checked(keys: Mapping[str, Any], context: Any) -> dict[str, Any]:
        own = {key: keys[key] for key in Idle.model_fields if keys.get(key) is not None}
        values = Idle.model_validate(without_idle_attached(own), context=context)
        return {key: value for key, value in values if key in own}

    def restored(edit: Edit, keys: dict[str, Any]) -> Edit:
        held = dict.fromkeys(Idle.model_fields) | checked(keys, {"folder": folder})
        held |= checked(flags, None)
        for key, selection in (("select", edit.thing), ("behind", held["behind"])):
            if isinstance(selection, Selection):
                attached = keys[key].get("attached", "auto")
                held[key] = selection.model_copy(update={"attached": attached})
        return edit.model_copy(update=held)

    return tuple(map(restored, edits, map(with_underscores, written)))


def digests_of(
    edits: tuple[Edit, ...], engine: EngineSettings, models: Models, weights: str, fill: str | None
) -> Iterator[str]:
    flags = {key: getattr(models, key) for key in ("selector_model", "detector_model", "device")}
    named = _as_text("Models", flags)
    if isinstance(engine, BlobCtrl):
        engine = engine.completed()
    with suppress(_TooNewError):
        spelt = [_spelt(one, _KEYS_OF_00A5673) for one in (*edits, engine)]
        yield digest(tuple(spelt[:-1]), spelt[-1], named, weights, *filter(None, [fill]))
    with suppress(_TooNewError):
        is_patch = type(engine).__name__ == "Patch"
        settings = "patch" if is_patch else _spelt(engine, _KEYS_OF_8B5B5F4)
        yield digest("0.1.0", [_dumped(edit) for edit in edits], settings, named, weights)


def _spelt(value: Any, keys: Mapping[str, str]) -> Any:
    if not isinstance(value, BaseModel):
        return value
    fields = {key: _spelt(one, keys) for key, one in _fields(value, keys).items()}
    return _as_text(type(value).__name__, fields)


def _dumped(value: Any) -> Any:
    if not isinstance(value, BaseModel):
        return value
    return {key: _dumped(one) for key, one in _fields(value, _KEYS_OF_8B5B5F4).items()}


def _as_text(kind: str, fields: Mapping[str, Any]) -> _Verbatim:
    return _Verbatim(f"{kind}({', '.join(f'{key}={one!r}' for key, one in fields.items())})")


def _fields(request: BaseModel, keys: Mapping[str, str]) -> dict[str, Any]:
    known = keys.get(type(request).__name__, "").split()
    newer = {key: one for key, one in choices_in(request).items() if key not in known}
    if not known or any(FIRST_BLOBCTRL.get(key) != one for key, one in newer.items()):
        raise _TooNewError
    return {key: vars(request).get(key) for key in known}


def choices_in(request: BaseModel) -> dict[str, Any]:
    """The keys that differ from their defaults, except `insist`, which changes no pixel."""
    defaults = {key: field.default for key, field in type(request).model_fields.items()}
    return {key: one for key, one in request if one != defaults.get(key) and key != "insist"}
