"""A benchmark on disk: a folder for each case. docs/research/bench.md describes the format."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

import numpy as np
from pydantic import Field, model_validator

from blobsmith.arrays import Mask, Pixels, Srgb, digest, from_unit
from blobsmith.bench.sprite import Overlay, Sprite
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fit import fit_blob
from blobsmith.edits.recipe import FORMAT as RECIPE_FORMAT
from blobsmith.edits.recipe import Recipe
from blobsmith.edits.values import EllipseNumbers
from blobsmith.errors import BlobsmithError
from blobsmith.files import check_format, make_folder, read_json, write_atomically
from blobsmith.geometry import Box, Region
from blobsmith.parallel import lazy
from blobsmith.photo import Photo, read_photo, write_photo
from blobsmith.scene.element_pictures import read_element
from blobsmith.selection.masks import read_mask
from blobsmith.validation import Request, one_line_errors

Operation: TypeAlias = Literal["move", "resize", "remove", "replace", "add"]
Text: TypeAlias = Annotated[str, Field(max_length=2000)]

FORMAT = 2
OPERATIONS: tuple[Operation, ...] = get_args(Operation)
VACATING: tuple[Operation, ...] = ("move", "remove", "replace")  # Nothing of the old may stay.
SIDES = range(32, 2048 + 1)
BRIEF, RECIPE = "case.json", "recipe.json"
PHOTO, MASK, ELEMENT, TARGET = "photo.png", "mask.png", "element.png", "target.png"
TRUTH, SHADOW, IGNORE = "truth.png", "shadow.png", "ignore.png"
ANSWERS = TRUTH, SHADOW


class Brief(Request):
    """What a case asks for."""

    format: int = FORMAT
    op: Operation
    description: Text
    kind: Text = ""  # Of the element, such as "cup".
    origin: Text = ""  # Where the pictures came from.
    scene: Text | None = None  # Shared by cases that are alike.
    source: EllipseNumbers | None = None
    target: EllipseNumbers | None = None

    @model_validator(mode="after")
    def _has_its_ellipses(self) -> Self:
        needed = {"add": ["target"], "remove": ["source"]}.get(self.op, ["source", "target"])
        if self.given("source", "target") != needed:
            raise ValueError(f"{self.op} takes exactly these ellipses: {' and '.join(needed)}")
        return self


@dataclass(frozen=True, eq=False)
class Task:
    """A case's pixels. `element` belongs on `target`; in a removal it only has to go."""

    op: Operation
    photo: Srgb
    mask: Mask  # Empty when something is added.
    element: Sprite
    target: Ellipse | None
    truth: Srgb | None = None  # The same view without the element.
    shadow: Mask | None = None  # The element's own.
    ignored: Mask | None = None  # Where those two can't be trusted.

    @property
    def frame(self) -> Box:
        return Box.of(self.photo)

    @lazy
    def expected(self) -> Overlay | None:
        return self.element.laid(self.target, self.frame) if self.target else None


@dataclass(frozen=True)
class Case:
    folder: Path
    brief: Brief
    recipe: Recipe
    content: str  # A digest of its files.
    answers: frozenset[str] = frozenset()  # Which of `ANSWERS` it has.

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def scene(self) -> str:
        return self.brief.scene or self.name

    def open(self) -> Task:
        brief, picture = self.brief, read_photo(self.folder / PHOTO)
        if any(side not in SIDES for side in picture.box.shape):
            raise BlobsmithError(f"a photo's sides must be {SIDES[0]} to {SIDES[-1]} pixels")
        photo, mask = picture.srgb(), np.zeros(picture.box.shape, bool)
        if brief.source:
            mask = read_mask(self.folder / MASK, picture.box)
        if brief.source and brief.op != "replace":
            element = Sprite.cut(photo, mask, Ellipse(*brief.source))
        else:
            element = _read_sprite(self.folder / ELEMENT)
        task = Task(brief.op, photo, mask, element, brief.target and Ellipse(*brief.target))
        if task.expected and not task.expected.mask.any():
            raise BlobsmithError("on its target, nothing of the element shows in the photo")
        return self._with_answers(task) if self.answers else task

    def _with_answers(self, task: Task) -> Task:
        if TRUTH in self.answers:
            truth = read_photo(self.folder / TRUTH)
            check_size(self.folder / TRUTH, truth.box, task.frame)
            task = replace(task, truth=truth.srgb())
        if SHADOW in self.answers:
            task = replace(task, shadow=read_mask(self.folder / SHADOW, task.frame))
        if (self.folder / IGNORE).exists():
            ignored = read_mask(self.folder / IGNORE, task.frame)
            if ignored[task.mask].all():
                raise BlobsmithError(f"{IGNORE} covers the whole thing, so nothing can be scored")
            task = replace(task, ignored=ignored)
        return task


def read_bench(folder: Path) -> list[Case]:
    """Every case is opened once, so that a faulty one is found before hours of work."""
    if not (briefs := sorted(folder.glob(f"[!.]*/{BRIEF}"))):
        raise BlobsmithError(f"{folder} holds no cases; make some with blobsmith bench build")
    cases = []
    for path in briefs:
        try:
            cases.append(open_case(path.parent))
        except (BlobsmithError, OSError) as error:
            raise BlobsmithError(f"the case {path.parent.name}: {error}") from error
    return cases


def open_case(folder: Path) -> Case:
    fields = read_json(folder / BRIEF)
    check_format("it", fields.get("format"), FORMAT)
    with one_line_errors():
        brief = Brief.model_validate(fields)
    files = sorted(file for file in folder.glob("[!.]*") if file.is_file())
    content = digest(*(np.fromfile(file, np.uint8) for file in files))
    case = Case(folder, brief, Recipe.load(folder / RECIPE), content, _answers_in(folder, brief))
    case.open()
    return case


def check_size(path: Path, found: Box, photo: Box) -> None:
    if found != photo:
        raise BlobsmithError(
            f"{path.name} is {found.width}×{found.height} and the photo "
            f"{photo.width}×{photo.height}; they must have the same size"
        )


def write_case(
    folder: Path, brief: Brief, edit: dict[str, Any], pictures: dict[str, Pixels]
) -> None:
    make_folder(folder)
    for name, pixels in pictures.items():
        stored = pixels * np.uint8(255) if pixels.dtype == bool else pixels
        write_photo(Photo(stored), folder / name)
    recipe = {"format": RECIPE_FORMAT, "edits": [edit]}
    write_atomically(folder / RECIPE, json.dumps(recipe).encode())
    write_atomically(folder / BRIEF, brief.model_dump_json(indent=1, exclude_none=True).encode())


def _answers_in(folder: Path, brief: Brief) -> frozenset[str]:
    if brief.format == 1:  # It had none, whatever its folder holds.
        return frozenset()
    answers = frozenset(name for name in ANSWERS if (folder / name).exists())
    if (answers or brief.scene) and not (answers and brief.op == "remove"):
        raise BlobsmithError(f"a case with a known answer is a removal with {TRUTH} or {SHADOW}")
    return answers


def _read_sprite(path: Path) -> Sprite:
    picture = read_element(path)
    if picture.alpha is None:
        raise BlobsmithError(f"{path} needs transparency around the element")
    if max(picture.box.shape) > SIDES[-1]:
        raise BlobsmithError(f"{path} is above the limit of {SIDES[-1]} pixels a side")
    rgba = from_unit(picture.rgba(picture.box), np.uint8)
    return Sprite(rgba, fit_blob(Region.of(rgba[..., 3] > 127)))
