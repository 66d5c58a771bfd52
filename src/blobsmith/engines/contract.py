"""What an engine is asked to draw, and what it answers. Engines know nothing beyond this."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self, TypeAlias

from blobsmith.arrays import Mask, Rgba
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.geometry import Affine, Box, Region, translation
from blobsmith.photo import Photo
from blobsmith.photo.colour import Profile
from blobsmith.photo.cutout import Cutout
from blobsmith.progress import Progress
from blobsmith.shadows.shadow import Shadow
from blobsmith.validation import Request, one_line_errors


class EngineSettings(Request):
    """What users can set. Each engine adds its own fields."""

    device: str | None = None

    def __init__(self, **settings: Any) -> None:
        with one_line_errors():
            super().__init__(**settings)


@dataclass(frozen=True, eq=False, kw_only=True)
class Retouch:
    """A retoucher's say in how a vacancy is filled."""

    fill: str | None = None  # None leaves it to the engine.
    fill_model: str | None = None
    protected: Region | None = None
    sample: Region | None = None  # The only pixels to copy from.
    plate: Photo | None = None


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Vacancy(_OfAnElement):
    """The pixels that an element leaves behind, with a margin for its fringe."""

    region: Region
    retouch: Retouch = field(default_factory=Retouch)

    @property
    def box(self) -> Box:
        return self.region.box

    def within(self, frame: Box) -> Self:
        region = Region(self.box.within(frame), self.region.mask)
        return replace(super().within(frame), region=region)


@dataclass(frozen=True, eq=False, kw_only=True)
class Placement(_OfAnElement):
    """An element where it ends up."""

    cutout: Cutout
    transform: Affine  # From the cutout's pixels.
    harmony: float = 0  # How far to adapt it to its surroundings, from 0 to 1.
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


@dataclass(frozen=True, eq=False)
class Drawing:
    """A window's new pixels. Only those that are `drawn` go into the photo."""

    pixels: Rgba
    drawn: Mask


class Engine(Protocol):
    def contexts(self, work: Sequence[Work], photo: Box) -> list[Box]:
        """For each piece of work, the part of the photo that the engine needs to see."""

    def render(self, window: Window, progress: Progress) -> Drawing: ...
