"""What each kind of edit does. The command line, recipes and Python all build these objects."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self, TypeAlias, TypeVar

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from blobsmith.edits.declaration import Kind
from blobsmith.edits.options import (
    EDIT_OPTIONS,
    KINDS,
    OF_THINGS,
    Around,
    Fill,
    FillMethod,
    Look,
    OwnShadow,
    Pose,
    ShadowLook,
)
from blobsmith.edits.selection import Selection
from blobsmith.edits.values import Options, checked, with_fields
from blobsmith.validation import ImageSource, Pair, with_underscores

NameOrSelection: TypeAlias = str | Selection


class Hand(Protocol):
    """What edits are made of. It takes up one element, and then changes it."""

    def take(self, thing: NameOrSelection) -> None: ...

    def take_copy(self, thing: NameOrSelection, *, from_photo: bool) -> None: ...

    def bring(self, picture: ImageSource, pose: Pose) -> None: ...

    def move(self, pose: Pose) -> None: ...

    def swap(self, picture: ImageSource, pose: Pose) -> None: ...

    def discard(self) -> None: ...


_Paint = TypeVar("_Paint", covariant=True)


class Palette(Protocol[_Paint]):
    """What a retouch can paint with."""

    def fill(self, seed: int | None) -> _Paint: ...

    def copy(self, offset: Pair, *, blend: bool) -> _Paint: ...

    def original(self) -> _Paint: ...

    def candidate(self, seed: int, of: str | None) -> _Paint: ...


class _Edit(Options):
    """An option that it leaves unset stays as the element's earlier edits set it."""

    kind: ClassVar[Kind]
    id: str | None = None  # Names the element, for `target` and `behind` in later edits.

    def act(self, hand: Hand) -> None:
        raise NotImplementedError

    @property
    def thing(self) -> NameOrSelection | None:
        """What it starts from, unless that is a picture."""
        return None

    @property
    def names_used(self) -> list[str]:
        """The ids that earlier edits must have given."""
        return [one for one in (self.thing, getattr(self, "behind", None)) if isinstance(one, str)]

    @property
    def depends_on_seed(self) -> bool:
        return not self.kind.options.keys().isdisjoint({"fill", "element"})

    @classmethod
    def idle(cls, given: Mapping[str, Any]) -> dict[str, str]:
        """The options among those `given` that can't act, each with the reason."""
        op, shadow = cls.model_fields["op"].default, given.get("shadow")
        reasons = {
            name: f"{op} {option.why_not}"
            for name, option in EDIT_OPTIONS.items()
            if given.get(name) is not None and name not in cls.model_fields
        }
        if shadow in ("keep", "none", "contact"):
            reasons.setdefault("light", f"the shadow {shadow!r} is not a cast one")
        if shadow in ("keep", "none"):
            no_new = f"the shadow {shadow!r} gives the element no new one"
            reasons = dict.fromkeys(ShadowLook.__annotations__, no_new) | reasons
        if shadow == "keep":
            kept = "the shadow 'keep' leaves the old one where it is"
            reasons = dict.fromkeys(OwnShadow.__annotations__, kept) | reasons
        return {name: reason for name, reason in reasons.items() if given.get(name) is not None}

    @model_validator(mode="before")
    @classmethod
    def _all_can_act(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = with_underscores(given)
        for name, reason in cls.idle(given).items():
            raise ValueError(f"{name} can't act, because {reason}")
        return {
            key: one for key, one in given.items() if one is not None or key not in EDIT_OPTIONS
        }

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if len(self.of(OwnShadow)) > 1 and self.shadow_at:
            raise ValueError("shadow_at and shadow_mask cannot be combined")
        clicks = [click for name in self.of(Around) for click in {*getattr(self, name)}]
        if len(clicks) > len({*clicks}):
            raise ValueError("a point is in two of front_at, back_at and along_at")
        if "fill_model" in self.of(Fill) and self.fill not in ("mae", "lama"):
            raise ValueError("--fill-model needs --fill mae or lama")
        return self

    def with_selection(self, **changes: Any) -> Self:
        """With those keys in its selection, if it has one."""
        if not isinstance(self.thing, Selection):
            return self
        return self.model_copy(update={"select": self.thing.model_copy(update=changes)})

    def _check_one_of(self, *names: str, demand: str = "say where to with") -> Self:
        if len(self.given(*names)) != 1:
            raise ValueError(f"{demand} exactly one of {', '.join(names[:-1])} and {names[-1]}")
        return self


class _OfAThing(_Edit):
    """An edit that starts from something in the scene."""

    select: Selection | None = None
    target: str | None = None

    @property
    def thing(self) -> NameOrSelection:
        return self.select or self.target or ""

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        return self._check_one_of("select", "target", demand="give")


def _name_or_selection(given: Any, info: ValidationInfo) -> NameOrSelection:
    """A plain union would blame a faulty selection for not being a name."""
    return (
        given if isinstance(given, str) else Selection.model_validate(given, context=info.context)
    )


FORMS = {"element": Annotated[NameOrSelection, BeforeValidator(_name_or_selection)]}
CLASSES: dict[str, type[_Edit]] = {}
_Class = TypeVar("_Class", bound=_Edit)


def _kind(op: str) -> Callable[[type[_Class]], type[_Class]]:
    """Give a class the options of its kind, as fields."""

    def made(base: type[_Class]) -> type[_Class]:
        base.kind = kind = KINDS[op]
        fields: dict[str, Any] = {"op": (Literal[op], op)}
        for name, option in kind.options.items():
            type_, is_optional = checked(option, FORMS), name in kind.takes.__annotations__
            fields[name] = (type_ | None, None) if is_optional else type_
        CLASSES[op] = whole = with_fields(base, fields)
        return whole

    return made


class _Posing(_OfAThing):
    def act(self, hand: Hand) -> None:
        hand.take(self.thing)
        hand.move(self.of(Pose))


@_kind("move")
class Move(_Posing):
    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        places = "by", "to", "foot", "ellipse"
        changes = {*self.of(Pose), *self.of(Look)} - {"behind_nearer", "harmonize"}
        return self if changes and changes.isdisjoint(places) else self._check_one_of(*places)


@_kind("resize")
class Resize(_Posing): ...


@_kind("rotate")
class Rotate(_Posing): ...


@_kind("duplicate")
class Duplicate(_OfAThing):
    """Its `id` and its options are the copy's."""

    from_photo: bool | None = None  # Whatever earlier edits have done to what it selects.

    def act(self, hand: Hand) -> None:
        hand.take_copy(self.thing, from_photo=bool(self.from_photo))
        hand.move(self.of(Pose))

    @classmethod
    def idle(cls, given: Mapping[str, Any]) -> dict[str, str]:
        is_idle = given.get("from_photo") and given.get("select") is None
        own = {"from_photo": "a target is copied as earlier edits left it"}
        return super().idle(given) | (own if is_idle else {})

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        return self._check_one_of("by", "to", "foot", "ellipse")


@_kind("remove")
class Remove(_OfAThing):
    def act(self, hand: Hand) -> None:
        hand.take(self.thing)
        hand.discard()

    @classmethod
    def idle(cls, given: Mapping[str, Any]) -> dict[str, str]:
        is_idle = given.get("shadow") in ("contact", "cast")
        own = {"shadow": "remove leaves no element to cast one"}
        return super().idle(given) | (own if is_idle else {})


@_kind("replace")
class Replace(_OfAThing):
    def act(self, hand: Hand) -> None:
        hand.take(self.thing)
        hand.swap(self.element, self.of(Pose))


@_kind("add")
class Add(_Edit):
    def act(self, hand: Hand) -> None:
        hand.bring(self.element, self.of(Pose))

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.ellipse and self.scale:
            raise ValueError("an ellipse sets the size, so scale can only go with to or foot")
        return self._check_one_of("to", "foot", "ellipse")


class Retouching(_Edit):
    """It paints on the picture as it shows, on top of all but what a later edit puts there."""

    select: Selection
    under: tuple[str, ...] = ()  # Elements that lie over it, though their edits come first.
    after: tuple[str, ...] | None = None  # If given, no other element had left its place yet.

    def paint(self, palette: Palette[_Paint]) -> _Paint:
        raise NotImplementedError

    @property
    def thing(self) -> Selection:
        return self.select

    @property
    def names_used(self) -> list[str]:
        return [*self.under]

    @field_validator("select", mode="before")
    @classmethod
    def _takes_pixels(cls, given: Any) -> Any:
        keys = dict(given) if isinstance(given, Selection) else given
        for key, value in with_underscores(keys).items() if isinstance(keys, dict) else ():
            if key in OF_THINGS and value not in (Selection.model_fields[key].default, []):
                raise ValueError(f"{key} can't act, because a retouch takes shapes or a mask")
        return given

    @model_validator(mode="after")
    def _has_no_id(self) -> Self:
        if self.id is not None:
            raise ValueError(f"id can't act, because {self.op} has no element")
        return self


@_kind("heal")
class Heal(Retouching):
    def paint(self, palette: Palette[_Paint]) -> _Paint:
        if self.source is None:
            return palette.fill(self.seed)
        return palette.copy(self.source, blend=self.blend is not False)

    @property
    def depends_on_seed(self) -> bool:
        return self.source is None

    @classmethod
    def idle(cls, given: Mapping[str, Any]) -> dict[str, str]:
        if given.get("source") is None:
            own = {"blend": "there is no source to copy"}
        else:
            own = dict.fromkeys([*FillMethod.__annotations__, "seed"], "the source is copied")
        return super().idle(given) | {key: own[key] for key in own if given.get(key) is not None}

    @model_validator(mode="after")
    def _source_lies_elsewhere(self) -> Self:
        if self.source and not any(map(round, self.source)):
            raise ValueError("source is an offset of at least a pixel, such as 0,-40")
        return self


@_kind("restore")
class Restore(Retouching):
    def paint(self, palette: Palette[_Paint]) -> _Paint:
        return palette.original()


@_kind("refill")
class Refill(Retouching):
    fill_of: str | None = None  # The element that takes the seed. Without one, all do.

    def paint(self, palette: Palette[_Paint]) -> _Paint:
        return palette.candidate(self.seed, self.fill_of)

    @property
    def names_used(self) -> list[str]:
        return [*self.under, *filter(None, [self.fill_of])]

    @model_validator(mode="after")
    def _has_a_seed(self) -> Self:
        if self.seed is None:
            raise ValueError("refill needs the seed of the fill to paint in")
        return self


Edit: TypeAlias = Annotated[
    Move | Resize | Rotate | Remove | Replace | Add | Duplicate | Heal | Restore | Refill,
    Field(discriminator="op"),
]


def fitted(fields: Mapping[str, Any]) -> dict[str, Any]:
    """An edit's fields, without the options that can't act."""
    idle = CLASSES[fields["op"]].idle(fields)
    kept = {name: value for name, value in fields.items() if name not in idle}
    has_shadow = "shadow" in KINDS[fields["op"]].options
    if has_shadow and idle.keys() & {"shadow", "light"} and kept.get("shadow") is None:
        kept["shadow"] = "auto"  # The wish for a new shadow still undoes an earlier "keep".
    return kept
