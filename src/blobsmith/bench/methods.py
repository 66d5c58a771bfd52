"""Whatever turns a case into a picture: an engine, the baseline, or another tool's files."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from blobsmith.arrays import Srgb, digest
from blobsmith.bench.cases import PHOTO, Case
from blobsmith.bench.cut_and_paste import cut_and_paste, pasting_digest
from blobsmith.edits.blobctrl import PAPERS_HABITS
from blobsmith.edits.engine_kinds import ENGINES, check_engine, check_filling, configure
from blobsmith.edits.engines import EngineSettings
from blobsmith.edits.recipe import check_honoured
from blobsmith.engines import make_engine
from blobsmith.engines.contract import Engine
from blobsmith.errors import BlobsmithError
from blobsmith.files import read_json
from blobsmith.filling import DEFAULT_FILL
from blobsmith.geometry import Box
from blobsmith.models.hub import fingerprint_of_folders
from blobsmith.models.store import Models
from blobsmith.photo import read_photo
from blobsmith.photo.folders import pictures_in
from blobsmith.provenance import code_digest
from blobsmith.scene.fill_inputs import check_fill
from blobsmith.scene.scene import Scene

BASELINE = "cut-and-paste"
_SAME_SHAPE = 0.02  # Tools round their sides to multiples of 8.


@dataclass(frozen=True, eq=False)
class Attempt:
    picture: Srgb
    times: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Method:
    name: str
    settings: dict[str, Any]
    attempt: Callable[[Case], Attempt]
    inputs: Callable[[Case], object] = lambda _: None  # What it reads besides the case.
    covers: Callable[[Case], bool] = lambda _: True
    is_control: bool = False
    code: str | None = None  # A control's. If it changes, only changed pictures are scored again.
    is_engine: bool = False
    skips: tuple[str, ...] = ()  # Metrics that would say nothing about it.


def choose_engines(
    names: list[str], flags: dict[str, Any], filling: dict[str, str]
) -> list[EngineSettings | None]:
    """Each one's settings. The baseline, which is no engine, has None."""
    if unknown := [name for name in names if name not in (*ENGINES, BASELINE)]:
        known = ", ".join([*ENGINES, BASELINE])
        raise BlobsmithError(f"there is no engine {unknown[0]!r}; use {known}")
    engines = [name for name in names if name != BASELINE]
    check_filling([ENGINES[name] for name in engines], list(filling))
    check_fill(filling.get("fill", DEFAULT_FILL), filling.get("fill_model"))
    settings = iter(configure(engines, flags))
    return [None if name == BASELINE else next(settings) for name in names]


def engine_method(
    choice: EngineSettings,
    seed: int,
    device: str | None,
    filling: dict[str, str] | None = None,
    engine: Engine | None = None,
) -> Method:
    """`filling` holds the keys that every edit takes, if the engine heeds them."""
    models = Models(device=device)
    kind, engine = check_engine(choice), engine or make_engine(choice, models)
    own = choice.model_dump(mode="json", exclude={"device", "offload"})
    # What is left to the model is no choice that could differ.
    own = {key: one for key, one in own.items() if one or key not in PAPERS_HABITS}
    filling = filling if filling and kind.fills else {}
    own |= filling
    settings = {"blobsmith": version("blobsmith"), "code": code_digest(), "seed": seed} | own
    if kind.weights or "fill_model" in own:
        settings["weights"] = fingerprint_of_folders(*own.values())

    def render(case: Case) -> Srgb:
        scene = Scene(read_photo(case.folder / PHOTO), models=models)
        check_honoured(case.recipe.edits, choice)
        scene.apply(case.recipe.with_options(**filling))
        return scene.render(engine, seed=seed).photo.srgb()

    return Method(name=kind.name, settings=settings, attempt=_timed(render), is_engine=True)


def baseline_method() -> Method:
    settings = {"inpainting": "Telea", "opencv": cv2.__version__, "code": pasting_digest()}
    attempt = _timed(lambda case: cut_and_paste(case.open()))
    return Method(name=BASELINE, settings=settings, attempt=attempt)


def folder_method(folder: Path, cases: list[Case]) -> Method:
    """A picture named after each case, and perhaps a .json with its seconds."""
    files = defaultdict[str, list[Path]](list)
    for path in pictures_in(folder, skips=lambda below: below != folder):
        files[path.stem].append(folder / path)
    if not any(case.name in files for case in cases):
        raise BlobsmithError(f"{folder} holds no result; name them like {cases[0].name}.png")

    def stamps(case: Case) -> str:
        paths = [*files[case.name], folder / f"{case.name}.json"]
        found = [(path.name, path.stat()) for path in paths if path.exists()]
        return digest([(name, status.st_size, status.st_mtime_ns) for name, status in found])

    def read(case: Case) -> Attempt:
        if (count := len(files[case.name])) != 1:
            raise BlobsmithError(f"found {count} pictures named {case.name}, not one")
        picture = _at_size(read_photo(files[case.name][0]).srgb(), case.open().frame)
        return Attempt(picture, _stated_time(folder / f"{case.name}.json"))

    name = folder.resolve().name
    return Method(name=name, settings={"folder": name}, attempt=read, inputs=stamps)


def _timed(draw: Callable[[Case], Srgb]) -> Callable[[Case], Attempt]:
    def attempt(case: Case) -> Attempt:
        wall, cpu = time.perf_counter(), time.process_time()
        picture = draw(case)
        times = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
        return Attempt(picture, times)

    return attempt


def _at_size(picture: Srgb, frame: Box) -> Srgb:
    height, width = picture.shape[:2]
    if not math.isclose(width / height, frame.width / frame.height, rel_tol=_SAME_SHAPE):
        raise BlobsmithError(
            f"the result is {width}×{height} and the photo {frame.width}×{frame.height}; "
            "they must have the same shape"
        )
    return np.array(Image.fromarray(picture).resize(frame.shape[::-1], Image.Resampling.LANCZOS))


def _stated_time(path: Path) -> dict[str, float]:
    if not path.exists() or (seconds := read_json(path).get("seconds")) is None:
        return {}
    if not (isinstance(seconds, int | float) and 0 <= seconds < math.inf):
        raise BlobsmithError(f"{path.name}: seconds should be a number, got {seconds!r}")
    return {"seconds": seconds}
