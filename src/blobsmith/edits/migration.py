"""Recipes of formats 1 and 2, which took keys even where they couldn't act."""

from collections import defaultdict
from typing import Any

from blobsmith.edits.kinds import CLASSES, FORMS, fitted
from blobsmith.edits.options import Depth, Look, OwnShadow
from blobsmith.edits.several import each
from blobsmith.edits.values import Options, made_of
from blobsmith.notes import note
from blobsmith.validation import with_underscores

# What the blobctrl engine did before a recipe could hold its settings.
FIRST_BLOBCTRL = {"write_prompt": False, "reach": 100}
_OF_EVERY_EDIT = {"behind", "exposure", "warmth", "harmonize", "light"}


@made_of(Look, OwnShadow, Depth, **FORMS)
class Idle(Options):
    """The keys that could be idle. Their values had to be good all the same."""

    shadow: str | None = None
    from_photo: bool | None = None


def migrated(recipe: dict[str, Any], context: Any) -> dict[str, Any]:
    """One that draws the same. Whatever is malformed is left for the recipe's own checks."""
    if recipe.get("engine") == "blobctrl" and recipe.get("settings") is None:
        recipe = recipe | {"settings": FIRST_BLOBCTRL}
    if not isinstance(recipe.get("edits"), list):
        return recipe
    edits = list(recipe["edits"])
    # An idle key stayed with its element, and could act in a later edit of that.
    waiting = defaultdict[str, dict[str, Any]](dict)
    for index, edit in enumerate(edits):
        if not (isinstance(edit, dict) and (kind := CLASSES.get(str(edit.get("op"))))):
            continue
        edit = without_idle_attached(with_underscores(edit))
        if (idle := kind.idle(edit)).keys() - kind.model_fields.keys() - _OF_EVERY_EDIT:
            continue
        Idle.model_validate({key: edit[key] for key in idle}, context=context)
        if context and idle:
            note(f"in edit {index + 1}, {min(idle)} can't act, because {idle[min(idle)]}")
        edits[index] = _inheriting(edit, _waiting_for(edit, waiting))
    return recipe | {"edits": edits}


def without_idle_attached(edit: dict[str, Any]) -> dict[str, Any]:
    return edit | {
        key: what | {"attached": "auto"}
        for key in ("select", "behind")
        if isinstance(what := edit.get(key), dict) and what.get("attached") == "none"
        if what.get("mask") is None
        if not any(each(what.get(way)) for way in ("at", "box", "find"))
    }


def _waiting_for(edit: dict[str, Any], waiting: dict[str, dict[str, Any]]) -> dict[str, Any]:
    thing = edit.get("select") or edit.get("target")
    held = waiting[repr(thing)] if thing and not edit.get("from_photo") else {}
    if edit["op"] == "duplicate":
        held = held | ({"shadow": "auto"} if held.get("shadow") == "keep" else {})
    waiting[repr(edit.get("id"))] = held
    return held


def _inheriting(edit: dict[str, Any], held: dict[str, Any]) -> dict[str, Any]:
    """The edit with those `held` keys that can act in it. Its own idle ones join the rest."""
    edit = {key: one for key, one in edit.items() if one is not None}
    if held and edit.keys() & OwnShadow.__annotations__:
        held |= dict.fromkeys(OwnShadow.__annotations__)
    if held and "light" in edit:
        held["shadow"] = "auto"
    edit = held | edit
    held.clear()
    if idle := CLASSES[edit["op"]].idle(edit).keys() - {"behind", "from_photo"}:
        held |= {key: edit.get(key) for key in {*idle, "shadow"}}
    return fitted(edit)
