"""What an engine is asked to draw, and what it answers. Engines know nothing beyond this."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, Self, TypeAlias

from blobsmith.arrays import Mask, Pixels, Plane, Rgba
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.filling.plates.backing import Backing
from blobsmith.filling.plates.plate import Plate
from blobsmith.filling.sample_area import Sample
from blobsmith.geometry import Affine, Box, Region, translation
from blobsmith.harmony.grade import Grade
from blobsmith.photo.colour import Profile
from blobsmith.photo.cutout import Cutout
from blobsmith.progress import Progress
from blobsmith.shadows.shadow import Shadow


@dataclass(frozen=True, eq=False, kw_only=True)
class Steering:
    """A retoucher's say in how a vacancy is filled."""

    fill: str | None = None  # None leaves it to the engine.
    fill_model: str | None = None
    sample: Sample | None = None
    # Planning turns these two into a window's `protected` and a vacancy's `backing`.
    protected: Region | None = None
    plate: Plate | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class _OfAnElement:
    element: int  # The same for an element's vacancy and its placement.
    blob: Ellipse
    seed: int
    prompt: str | None = None  # None leaves it to the engine's settings.
    shadow: Shadow | None = None  # For a vacancy to clear, or a placement to cast.

    @property
    def box(self) -> Box:
        raise NotImplementedError

    @property
    def extent(self) -> Box:
        """With its shadow."""
        return self.box | self.shadow.box if self.shadow else self.box

    def within(self, frame: Box) -> Self:
        """In the coordinates of an array that holds `frame`."""
        shadow = self.shadow and self.shadow.mapped(translation(-frame.x0, -frame.y0))
        return replace(self, blob=self.blob.shifted(-frame.x0, -frame.y0), shadow=shadow)


@dataclass(frozen=True, eq=False)
class Cover:
    """A neighbour that stays. The fill passes behind it, and then it is laid back."""

    box: Box  # Of the cutout, which holds only the part beside the hole.
    cutout: Cutout
    lifted: Region  # All that the fill must not see, with its fringe.

    def within(self, frame: Box) -> Self:
        lifted = self.lifted.shifted(-frame.x0, -frame.y0)
        return replace(self, box=self.box.within(frame), lifted=lifted)


@dataclass(frozen=True, eq=False, kw_only=True)
class Vacancy(_OfAnElement):
    """The pixels that an element leaves behind, with a margin for its fringe."""

    region: Region
    steering: Steering = field(default_factory=Steering)
    backing: Backing | None = None  # What a plate shows of its place, and of its shadow's.
    covers: tuple[Cover, ...] = ()
    barred: tuple[Region, ...] = ()  # Things nearby, which are not to be copied.
    # A spot is one of many small, scattered things. A mark is a wire, a letter or a speck.
    kind: Literal["body", "spot", "mark"] = "body"
    width: int = 0  # Of a mark, from side to side.
    has_own_seed: bool = False  # Or else it has the render's.

    @property
    def box(self) -> Box:
        return self.region.box

    @property
    def is_thin(self) -> bool:
        """Whether its two sides can fill it. A sample or a named model is always used."""
        return self.kind == "mark" and not (self.steering.sample or self.steering.fill_model)

    @property
    def extent(self) -> Box:
        return super().extent | self.backing.box if self.backing else super().extent

    def within(self, frame: Box) -> Self:
        sample = self.steering.sample and self.steering.sample.within(frame)
        return replace(
            super().within(frame),
            region=Region(self.box.within(frame), self.region.mask),
            steering=replace(self.steering, sample=sample),
            backing=self.backing and self.backing.within(frame),
            covers=tuple(one.within(frame) for one in self.covers),
            barred=tuple(one.shifted(-frame.x0, -frame.y0) for one in self.barred),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Placement(_OfAnElement):
    """An element where it ends up."""

    cutout: Cutout
    transform: Affine  # From the cutout's pixels.
    grade: Grade | None = None  # What fits its colours to this place's light.
    harmony: float = 0  # How far it takes on this place's blur and grain, from 0 to 1.
    sharpen: float = 0  # As the option of that name.
    stays: bool = False  # It hasn't moved, and is drawn again only to cover what went behind it.

    @property
    def box(self) -> Box:
        return Box.of(self.cutout.matte).mapped(self.transform)

    def within(self, frame: Box) -> Self:
        transform = translation(-frame.x0, -frame.y0) @ self.transform
        return replace(super().within(frame), transform=transform)


Work: TypeAlias = Vacancy | Placement


@dataclass(frozen=True, eq=False, kw_only=True)
class Window:
    """A crop of the original photo, and the work inside it in the crop's own coordinates."""

    pixels: Rgba
    profile: Profile = None
    vacancies: tuple[Vacancy, ...]  # Filled before anything is placed.
    placements: tuple[Placement, ...]  # Back to front.
    protected: Mask | None = None  # Not to be copied. What is drawn there is never pasted back.
    is_spare: bool = False  # Whether the engine may draw on `pixels`, which saves it a copy.


@dataclass(frozen=True, eq=False)
class Coat:
    """What placing an element hid, from which it becomes a layer of a layered file."""

    element: int
    box: Box  # It holds all that the placing changed.
    below: Pixels  # The box just before, as RGBA of any depth. It shows nothing that has left.
    matte: Plane
    shadow: Shadow | None = None  # Cast first.


@dataclass(frozen=True, eq=False)
class Drawing:
    """A window's new pixels. Only those that are `drawn` go into the photo."""

    pixels: Rgba
    drawn: Mask
    coats: Sequence[Coat] = ()  # Back to front. Without them, all is a part of the background.


class Engine(Protocol):
    """One that sets `takes_pieces` may get several vacancies or placements for one element."""

    def contexts(self, work: Sequence[Work], photo: Box) -> list[Box]:
        """For each piece of work, the part of the photo that the engine needs to see."""

    def render(self, window: Window, progress: Progress) -> Drawing: ...
