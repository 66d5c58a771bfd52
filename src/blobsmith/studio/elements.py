"""Elements, which the page holds, and the one conversion between them and a recipe's edits.

However often an element is dragged, it has one move. The order of the edits is the stacking order.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from blobsmith.edits import options as groups
from blobsmith.edits.declaration import options_of
from blobsmith.edits.kinds import CLASSES, FORMS, Edit, Heal, Refill, Restore, Retouching
from blobsmith.edits.selection import Selection
from blobsmith.edits.values import Options, checked, with_fields
from blobsmith.validation import Pair, Request

Fields: TypeAlias = dict[str, Any]  # Those of an edit that are set.

# An element takes the options of the edit that its state stands for.
STATES = {"lifted": "move", "removed": "remove", "copied": "duplicate", "added": "add"}
# Those that stay with an element, whichever of its edits sets them. No request names a model.
OPTIONS = {
    name: option
    for name, option in options_of(*(kind.takes for kind in groups.ELEMENT_KINDS.values())).items()
    if name not in options_of(groups.Pose, groups.Depth)
    and not (option.form and option.form.name == "model")
}
ElementOptions = with_fields(
    Options, {name: (checked(option, FORMS) | None, None) for name, option in OPTIONS.items()}
)


class Pose(Request):
    """What the handles change, about the blob's centre."""

    by: Pair = (0, 0)
    scale: Pair = (1, 1)
    rotate: float = 0
    flip: Literal["x"] | None = None

    @property
    def move(self) -> Fields:
        return {"op": "move", "by": self.by} | self.model_dump(exclude_defaults=True)


_AT_REST = Pose().move


def _whole_edit(step: Any) -> Any:
    """A step lacks its subject, so it is checked with a stand-in for that."""
    if not isinstance(step, dict):
        return step
    step = step if "op" in step else Pose.model_validate(step).move
    kind = groups.ELEMENT_KINDS.get(str(step["op"]))
    return step | {"target": ""} if kind and kind.selects and "select" not in step else step


Step: TypeAlias = Annotated[
    Edit,
    BeforeValidator(_whole_edit),
    PlainSerializer(lambda edit: edit.model_dump(mode="json", include={*_fields(edit)})),
]


Retouch: TypeAlias = Annotated[Heal | Restore | Refill, Field(discriminator="op")]


class Element(Request):
    """It is lifted off the photo by `select`, is a `copy_of` a part of it, or is added by a step.

    `steps` come before its pose. Each is an earlier pose, or an edit without its subject.
    """

    id: str
    select: Selection | None = None
    copy_of: Selection | None = None
    steps: tuple[Step, ...] = ()
    pose: Pose = Pose()
    removed: bool = False
    options: ElementOptions = ElementOptions()  # type: ignore[valid-type]

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.select and self.copy_of:
            raise ValueError("select and copy_of cannot be combined")
        return self

    @property
    def state(self) -> str:
        origin = "lifted" if self.select else "copied" if self.copy_of else "added"
        return "removed" if self.removed else origin

    def edits(self, *, without: Collection[str] = ()) -> Iterator[Fields]:
        """Each option goes to the first edit that has it, and only if it can act there."""
        usual, own = (groups.KINDS[op].options for op in ("move", STATES[self.state]))
        barred = {*without, *usual.keys() - own.keys()}
        waiting = {name: one for name, one in _fields(self.options).items() if name not in barred}
        subject: Fields = {"id": self.id} | ({"select": self.select} if self.select else {})
        for step in self._steps():
            kind = CLASSES[step["op"]]
            taken = {name: waiting.pop(name) for name in [*waiting] if name in kind.model_fields}
            if step != _AT_REST or taken or "id" in subject:
                edit = step | taken | subject
                yield {name: one for name, one in edit.items() if name not in kind.idle(edit)}
                subject = {"target": self.id}

    def _steps(self) -> list[Fields]:
        if self.removed:
            return [{"op": "remove"}]
        copy = _AT_REST | {"op": "duplicate", "select": self.copy_of, "from_photo": True}
        return [*([copy] if self.copy_of else []), *map(_fields, self.steps), self.pose.move]


@dataclass(eq=False)
class _Draft:
    """An element whose edits are being gathered."""

    id: str
    select: Selection | None = None
    copy_of: Selection | None = None
    steps: tuple[Fields, ...] = ()
    removed: bool = False
    options: Fields = field(default_factory=dict)
    lies_over: int = 0  # So many retouches came before it was last placed.
    left_after: int = 0  # And before its first edit.

    def copied(self, id: str) -> "_Draft":
        """It repeats the steps so far, and has neither a place to fill nor a shadow to keep."""
        own = [*groups.Fill.__annotations__, *["shadow"] * (self.options.get("shadow") == "keep")]
        options = {name: one for name, one in self.options.items() if name not in own}
        return replace(
            self, id=id, select=None, copy_of=self.select or self.copy_of, options=options
        )

    def absorb(self, edit: Fields) -> None:
        options = {name: edit.pop(name) for name in OPTIONS if name in edit}
        for name in options:
            self.options.pop(_OVERRULED.get(name, name), None)
        self.options |= options
        self.removed = edit["op"] == "remove"
        if edit["op"] == "move" and edit.keys().isdisjoint({"to", "foot", "ellipse"}):
            edit = _AT_REST | edit  # Its options may have been all that it changed.
        if not self.removed and edit != _AT_REST:
            self.steps += (edit,)

    def element(self) -> Element:
        """A last move by an offset is what the handles change."""
        fields = {name: one for name, one in vars(self).items() if name in Element.model_fields}
        last = dict(self.steps[-1]) if self.steps else {}
        is_shift = last.pop("op", None) == "move" and "by" in last and last.get("flip") != "y"
        if is_shift and last.keys() <= Pose.model_fields.keys():
            fields = fields | {"steps": self.steps[:-1], "pose": last}
        return Element.model_validate(fields)


# An option, and the one of an earlier edit that it takes the place of.
_OVERRULED = {"light": "shadow", "shadow_at": "shadow_mask", "shadow_mask": "shadow_at"}


def work_of(edits: Sequence[Edit], seed: int) -> tuple[tuple[Element, ...], tuple[Retouch, ...]]:
    """The elements from back to front, and the retouches on top of them, from any recipe."""
    drafts, named, retouches = list[_Draft](), dict[object, _Draft](), list[Retouch]()
    taken = {edit.id for edit in edits}
    free = (name for number in count(1) if (name := f"Element {number}") not in taken)

    def meant(thing: str | Selection | None, id: str | None) -> _Draft:
        if thing is not None and thing in named:
            return named[thing]
        select = thing if isinstance(thing, Selection) else None
        return _Draft(id if id and id.strip() else next(free), select)

    for edit in edits:
        if isinstance(edit, Retouching):
            retouches.append(edit)
            continue
        step = _fields(edit)
        id, behind, from_photo = (step.pop(key, None) for key in ("id", "behind", "from_photo"))
        step.pop("select", None)
        if behind is not None and behind not in named:  # It is lifted only to hide another.
            drafts.insert(0, named.setdefault(behind, meant(behind, None)))
        if step["op"] == "duplicate":
            name, step["op"] = meant(None, id).id, "move"
            draft = (_Draft(name, edit.select) if from_photo else meant(edit.thing, name)).copied(
                name
            )
        else:
            named[edit.thing] = draft = meant(edit.thing, id)
        named[id] = draft
        earlier_steps = draft.steps
        draft.absorb(step)
        if draft not in drafts or draft.steps != earlier_steps:
            draft.lies_over = len(retouches)
        if draft not in drafts:
            draft.left_after = len(retouches)
            drafts.append(draft)
        if behind is not None and (place := drafts.index(named[behind])) < drafts.index(draft):
            drafts.insert(place, drafts.pop(drafts.index(draft)))
    drafts = [draft for draft in drafts if draft.select or not draft.removed]

    def on_top(number: int, retouch: Retouch) -> Retouch:
        """It names the elements as they are now called, and owes nothing to the project's seed."""
        over = [named.get(name) for name in retouch.under]
        own: Fields = {
            "under": tuple(one.id for one in drafts if one in over or one.lies_over > number)
        }
        said = drafts if retouch.after is None else [named.get(name) for name in retouch.after]
        own["after"] = tuple(one.id for one in drafts if one in said and one.left_after <= number)
        if isinstance(retouch, Refill) and retouch.fill_of and retouch.fill_of in named:
            own["fill_of"] = named[retouch.fill_of].id
        if isinstance(retouch, Heal) and retouch.depends_on_seed and retouch.seed is None:
            own["seed"] = seed
        return retouch.model_copy(update=own)

    elements = tuple(draft.element() for draft in drafts)
    return elements, tuple(on_top(*numbered) for numbered in enumerate(retouches))


def _fields(request: Request) -> Fields:
    return {name: one for name, one in request if one is not None and name != "target"}
