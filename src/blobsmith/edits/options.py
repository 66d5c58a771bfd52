"""Every option of an edit, a selection or an engine, and the kinds of edit that they make up.

Flags, recipe keys, Python keywords, the studio's controls and `docs/options.md` come from here.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Protocol, TypeAlias, TypedDict

from blobsmith.edits.declaration import Form, Kind, Option, group

if TYPE_CHECKING:
    import numpy as np

    from blobsmith.blobs.ellipse import Ellipse


class Named(Protocol):
    """An element that a scene has selected or added."""

    @property
    def id(self) -> str: ...


_Pair: TypeAlias = tuple[float, float]
_Shapes: TypeAlias = Sequence[Sequence[float]] | Sequence[float]
Point: TypeAlias = Annotated[_Pair, Form("pair", "X,Y")]
Scale: TypeAlias = Annotated[float | _Pair, Form("scale", "S[,SY]")]
Target: TypeAlias = Annotated["Ellipse | Sequence[float]", Form("ellipse", "CX,CY,A,B,DEG")]
Clicks: TypeAlias = Annotated[Sequence[_Pair] | _Pair, Form("clicks", "X,Y", repeats=True)]
Rects: TypeAlias = Annotated[_Shapes, Form("rects", "X0,Y0,X1,Y1", repeats=True)]
Picture: TypeAlias = Annotated["str | Path | np.ndarray", Form("picture", "PICTURE")]
Masks: TypeAlias = Annotated["Picture | Sequence[Picture]", Form("masks", "MASK", repeats=True)]
Model: TypeAlias = Annotated[str | Path, Form("model", "DIR_OR_ID")]
ShadowMode: TypeAlias = Literal["auto", "keep", "none", "contact", "cast"]

LOWEST_LIGHT = 5  # Degrees. Below this, a shadow is over eleven times as long as its thing is tall.


@group("What to select")
class Masked(TypedDict, total=False):
    mask: Annotated[
        Masks, Option("Mask", "An image, white or opaque on it, or a folder of one for each photo.")
    ]


@group("What to select")
class Thing(Masked, total=False):
    at: Annotated[Clicks, Option("On it", "A point on it.", default=())]
    box: Annotated[
        _Shapes, Form("boxes", "X0,Y0,X1,Y1", repeats=True), Option("Box", "A box around it.")
    ]
    find: Annotated[
        str | Sequence[str],
        Form("words", "WORD", repeats=True),
        Option("Name", "Its name, such as cup or cars."),
    ]


@group("Shapes, which need no model")
class Shapes(TypedDict, total=False):
    rect: Annotated[Rects, Option("Rectangle", "A rectangle.", default=())]
    spot: Annotated[
        _Shapes, Form("spots", "X,Y,R", repeats=True), Option("Spot", "A disc.", default=())
    ]
    stroke: Annotated[
        _Shapes,
        Form("strokes", "WIDTH,X,Y…", repeats=True),
        Option("Stroke", "A line.", default=()),
    ]
    polygon: Annotated[
        _Shapes | Sequence[Sequence[_Pair]],
        Form("polygons", "X,Y,X,Y,X,Y…", repeats=True),
        Option("Polygon", "An area.", default=()),
    ]


@group("Changing the selection")
class Painted(Masked, Shapes, total=False):
    """Pixels, whatever they show."""

    invert: Annotated[bool, Option("Invert", "Take all the rest.", default=False)]
    grow: Annotated[
        float,
        Option(
            "Grow", "Widen it; below 0, narrow it.", default=0, range=(-1000, 1000), unit="pixels"
        ),
    ]
    not_rect: Annotated[Rects, Option("Not here", "Leave this rectangle out.", default=())]
    not_mask: Annotated[Masks, Option("Not here", "Leave this mask out.")]


@group("Changing the selection")
class What(Thing, Painted, total=False):
    not_at: Annotated[Clicks, Option("Off it", "A point off it.", default=())]
    all: Annotated[bool, Option("All", "Take every match of the name.", default=False)]
    attached: Annotated[
        Literal["auto", "none"],
        Option(
            "Attached", "Whether what it carries, rides or would strand goes along.", default="auto"
        ),
    ]


OF_THINGS = What.__annotations__.keys() - Painted.__annotations__.keys()


@group("If the selection is in doubt")
class Doubts(TypedDict, total=False):
    optional: Annotated[
        bool, Option("Optional", "If it isn't there, skip the edit and say so.", default=False)
    ]
    insist: Annotated[
        bool,
        Option(
            "Insist",
            "Accept a mask that looks inverted, or a click that selects nearly everything.",
            default=False,
        ),
    ]


@group("Where it goes", why_not="brings in no picture")
class NewThing(TypedDict, total=False):
    element: Annotated[
        Picture, Option("Picture", "A picture of the new thing, with or without transparency.")
    ]


@group("Where it goes", why_not="scales nothing")
class Size(TypedDict, total=False):
    scale: Annotated[Scale, Option("Scale", "Scale about the blob's centre.", range=(0.001, 1000))]


@group("Where it goes", why_not="turns nothing")
class Turn(TypedDict, total=False):
    rotate: Annotated[float, Option("Rotation", "Turn clockwise.", range=(-1e6, 1e6), unit="deg")]


@group("Where it goes", why_not="neither mirrors nor reshapes")
class Shape(Size, Turn, total=False):
    flip: Annotated[
        Literal["x", "y"], Option("Flip", "Mirror it: x swaps left and right, y top and bottom.")
    ]
    ellipse: Annotated[Target, Option("Ellipse", "The target: centre, semi-axes and A's angle.")]


@group("Where it goes", why_not="takes nothing elsewhere")
class Place(Shape, total=False):
    to: Annotated[Point, Option("Centre", "Put the blob's centre here.")]
    foot: Annotated[Point, Option("Foot", "Stand it here, at the size that perspective gives it.")]
    behind_nearer: Annotated[
        bool,
        Option("Behind nearer things", "Go behind what stands nearer. By default, only with foot."),
    ]


@group("Where it goes", why_not="shifts nothing that is in the photo")
class Pose(Place, total=False):
    by: Annotated[_Pair, Form("pair", "DX,DY"), Option("Shift", "Shift right and down, in pixels.")]


@group("What it goes behind", why_not="leaves no element to hide")
class Depth(TypedDict, total=False):
    behind: Annotated[
        Named | None,
        Form("element", "ID_OR_SELECTION"),
        Option("Behind", "The element or thing that it goes behind.", has_flag=False),
    ]


@group("How it looks", why_not="leaves no element to light")
class Tone(TypedDict, total=False):
    """Changes to an element's own pixels. At their defaults, they change nothing."""

    exposure: Annotated[
        float,
        Option("Exposure", "Brighten it; below 0, darken.", default=0, range=(-5, 5), unit="stops"),
    ]
    warmth: Annotated[
        float,
        Option("Warmth", "Warm it; below 0, cool it.", default=0, range=(-5, 5), unit="stops"),
    ]
    tint: Annotated[
        float,
        Option("Tint", "Towards magenta; below 0, green.", default=0, range=(-5, 5), unit="stops"),
    ]
    contrast: Annotated[
        float,
        Option("Contrast", "Raise it; below 0, lower it.", default=0, range=(-2, 2), unit="stops"),
    ]
    sharpen: Annotated[
        float,
        Option(
            "Sharpen", "Sharpen it; below 0, blur it by that many pixels.", default=0, range=(-5, 5)
        ),
    ]


@group("How it looks", why_not="leaves no element to cast a shadow")
class ShadowLook(TypedDict, total=False):
    """Changes to whichever shadow an element gets. At their defaults, they change nothing."""

    shadow_opacity: Annotated[
        float, Option("Shadow opacity", "Below 1, lighten its shadow.", default=1, range=(0, 1))
    ]
    shadow_softness: Annotated[
        float,
        Option("Shadow softness", "Blur its shadow.", default=0, range=(0, 100), unit="pixels"),
    ]


@group("How it looks", why_not="leaves no element to light")
class Look(Tone, ShadowLook, total=False):
    harmonize: Annotated[
        float,
        Option("Harmonize", "How far it takes on the light of its place.", default=1, range=(0, 1)),
    ]
    light: Annotated[
        _Pair,
        Form("light", "DEG,ELEVATION"),
        Option(
            "Light",
            "Where a cast shadow points, clockwise from the right, and how high the light is.",
            range=(LOWEST_LIGHT, 90),
        ),
    ]


@group("Its shadow in the photo", why_not="takes nothing out of the photo")
class OwnShadow(TypedDict, total=False):
    shadow_at: Annotated[Clicks, Option("Shadow at", "A point on its own shadow.")]
    shadow_mask: Annotated[Masks, Option("Shadow mask", "Its shadow's mask, or a reflection's.")]


@group("What is around it", why_not="takes nothing out of the photo")
class Around(TypedDict, total=False):
    """They overrule what Blobsmith makes of the things that touch it."""

    front_at: Annotated[Clicks, Option("In front", "A point on what stays, in front of it.")]
    back_at: Annotated[Clicks, Option("Background", "A point on what is only its background.")]
    along_at: Annotated[Clicks, Option("Goes along", "A point on what goes with it.")]


@group("The fill", why_not="leaves no hole to fill")
class FillMethod(TypedDict, total=False):
    fill: Annotated[
        Literal["auto", "patch", "mae", "lama"],
        Option("Fill", "What guides the patches that fill its place.", default="auto"),
    ]
    fill_model: Annotated[Model, Option("Fill model", "Other weights for that guide.")]


@group("The fill", why_not="leaves no hole to fill")
class Fill(FillMethod, total=False):
    sample: Annotated[Masks, Option("Sample", "Copy only from here.")]
    plate: Annotated[
        Picture, Option("Plate", "Another shot of the scene, with the true background.")
    ]


@group("Retouching", why_not="is no retouch")
class Feather(TypedDict, total=False):
    feather: Annotated[
        float,
        Option("Feather", "Fade it in, from its edge inwards.", range=(0, 1000), unit="pixels"),
    ]


@group("Retouching", why_not="copies from no offset")
class Source(TypedDict, total=False):
    source: Annotated[
        _Pair, Form("pair", "DX,DY"), Option("Source", "Copy from this far right and down.")
    ]
    blend: Annotated[
        bool, Option("Blend", "Match the copy's tone to its new place, as by default.")
    ]


@group("Rendering", why_not="only brings the original back")
class Drawn(TypedDict, total=False):
    protect: Annotated[Masks, Option("Protect", "What must never change, nor be copied from.")]
    seed: Annotated[
        int, Option("Seed", "This edit's own seed.", range=(0, 2**63 - 1), has_flag=False)
    ]


@group("Rendering", why_not="has no element")
class Common(Drawn, total=False):
    shadow: Annotated[
        ShadowMode,
        Option("Shadow", "What becomes of its shadow, and which it gets.", default="auto"),
    ]
    prompt: Annotated[
        str, Option("Prompt", "This element's own, for an engine that reads one.", has_flag=False)
    ]


class RemoveOptions(OwnShadow, Around, Fill, Common): ...


class InPlaceOptions(Depth, Look, RemoveOptions): ...


class MoveOptions(Pose, InPlaceOptions): ...


class ReplaceOptions(Shape, InPlaceOptions): ...


class DuplicateOptions(Pose, Depth, Look, OwnShadow, Common): ...


class AddOptions(Place, Depth, Look, Common): ...


class HealOptions(Feather, Source, FillMethod, Drawn): ...


class RefillOptions(Feather, Drawn): ...


class Healing(Painted, Doubts, HealOptions): ...


class Restoring(Painted, Doubts, Feather): ...


class Refilling(Painted, Doubts, RefillOptions): ...


ELEMENT_KINDS = {
    "move": Kind(
        "Move something; it can be scaled, turned, mirrored and relit on the way.", MoveOptions
    ),
    "duplicate": Kind("Put a copy of something elsewhere in the photo.", DuplicateOptions),
    "resize": Kind("Make something larger or smaller where it is.", InPlaceOptions, needs=(Size,)),
    "rotate": Kind("Turn something where it is.", InPlaceOptions, needs=(Turn,)),
    "remove": Kind("Remove something, and fill its place.", RemoveOptions),
    "replace": Kind(
        "Put something new in the place of something in the photo.",
        ReplaceOptions,
        needs=(NewThing,),
    ),
    "add": Kind(
        "Add something from another picture.", AddOptions, needs=(NewThing,), selects=False
    ),
}
RETOUCH_KINDS = {
    "heal": Kind("Redraw just these pixels, or copy others over them.", HealOptions),
    "restore": Kind("Bring the original back.", Feather, is_command=False),
    "refill": Kind("Paint in the fill that another seed gives.", RefillOptions, is_command=False),
}
KINDS = ELEMENT_KINDS | RETOUCH_KINDS
EDIT_OPTIONS = {name: option for kind in KINDS.values() for name, option in kind.options.items()}


@group("The blobctrl engine")
class Weights(TypedDict, total=False):
    """Chosen once, when the model is loaded."""

    model: Annotated[Model, Option("Model", "The BlobCtrl weights.")]
    base_model: Annotated[Model, Option("Base model", "Another SD 1.5.")]
    precision: Annotated[
        Literal["auto", "float16", "bfloat16", "float32"],
        Option("Precision", "The type of the weights.", default="auto"),
    ]
    offload: Annotated[bool, Option("Offload", "Keep idle models off the GPU.", default=False)]


@group("The blobctrl engine")
class Sampling(TypedDict, total=False):
    """The defaults are the paper's."""

    prompt: Annotated[
        str, Option("Prompt", "Describes the result. Otherwise one is written.", default="")
    ]
    write_prompt: Annotated[
        bool, Option("Write a prompt", "Write one if there is none.", default=True, has_flag=False)
    ]
    negative_prompt: Annotated[str, Option("Negative prompt", "What to avoid.", default="")]
    steps: Annotated[
        int,
        Option("Steps", "Sampling steps. Otherwise 50, or 6 for a photo model.", range=(1, 999)),
    ]
    guidance: Annotated[
        float, Option("Guidance", "The prompt's weight.", default=7.5, range=(0, 100))
    ]
    control_strength: Annotated[
        float, Option("Control strength", "The element's weight.", default=1.0, range=(0, 10))
    ]
    control_interval: Annotated[
        _Pair,
        Form("interval", "START,END"),
        Option(
            "Control interval",
            "When that applies. Otherwise 0,0.9, or 0,1 for a model on pixels.",
            range=(0, 1),
        ),
    ]
    head_start: Annotated[
        float,
        Option(
            "Head start",
            "Skip this share of the steps by starting from the patch engine's result."
            " Not checked on the released weights.",
            default=0.0,
            range=(0, 1),
            unit="share",
        ),
    ]
    reach: Annotated[
        float,
        Option(
            "Reach",
            "How far beyond a target it may draw.",
            default=1.0,
            range=(0, 100),
            unit="radii",
        ),
    ]


@group("The blobctrl engine")
class Diffusion(Weights, Sampling, total=False):
    preset: Annotated[
        Literal["paper", "examples"],
        Option("Preset", "The paper's settings, or those of its authors' demos.", default="paper"),
    ]
    caption_model: Annotated[
        Model, Option("Caption model", "Writes the prompt. Otherwise it lists the things seen.")
    ]
    plain_output: Annotated[
        bool,
        Option(
            "Plain output", "Add none of the photo's finer detail, as in the paper.", default=False
        ),
    ]
    drop_features: Annotated[
        bool, Option("Drop features", "Hide the element's DINOv2 features.", default=False)
    ]
    drop_latent: Annotated[bool, Option("Drop latent", "Hide the element's pixels.", default=False)]
    ignore_keys: Annotated[
        bool, Option("Ignore keys", "Load weights whose keys don't all fit.", default=False)
    ]
    compile: Annotated[bool, Option("Compile", "Use torch.compile.", default=False)]
