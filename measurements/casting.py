"""Real things are removed with their shadows and added back. Is the new shadow the real one?"""

import argparse
import json
import logging
import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from blobsmith import Scene
from blobsmith.arrays import logarithm, to_unit
from blobsmith.edits.options import LOWEST_LIGHT
from blobsmith.models.store import Models
from blobsmith.photo import Photo, read_photo
from blobsmith.selection.masks import read_mask
from blobsmith.shadows.figure import Light
from blobsmith.shadows.survey import survey_of

TUNING = {"ober-umbrella", "sbupair-054", "sbupair-174", "sbupair-363", "sbupair-627"}
# Model-labelled: in these, another thing casts a shadow that shows the light's direction.
SECOND_SHADOW = "cdnet-highway"


def true_light(thing: np.ndarray, shadow: np.ndarray) -> Light:
    """From the thing's foot to the tip of its shadow, as a user would read it."""
    rows, columns = np.nonzero(thing)
    base = columns[rows >= rows.max() - 0.2 * np.ptp(rows)]
    offsets = np.argwhere(shadow) - (rows.max(), (base.min() + base.max()) / 2)
    distances = np.hypot(*offsets.T)
    down, across = offsets[distances >= np.percentile(distances, 90)].mean(axis=0)
    elevation = math.degrees(math.atan2(np.ptp(rows), np.percentile(distances, 99)))
    return Light(math.degrees(math.atan2(down, across)) % 360, max(elevation, LOWEST_LIGHT))


def sheared(thing: np.ndarray, light: Light) -> np.ndarray:
    """The peer: the outline laid flat, as in a paint program."""
    foot, (across, down) = np.nonzero(thing)[0].max(), light.fall
    shear = np.array([[1, -across, across * foot], [0, -down, (1 + down) * foot]])
    return cv2.warpAffine(thing * np.uint8(255), shear, thing.shape[::-1]) > 127


def drawn_shadow(empty: Photo, thing: np.ndarray, **placing: Any) -> np.ndarray:
    """Where the photo is darkened at least half as much as in the depth of the new shadow."""
    scene = Scene(empty)
    scene.add(**placing, harmonize=0)
    darkening = logarithm(to_unit(empty.pixels)) - logarithm(to_unit(scene.render().pixels))
    darkening = darkening.mean(axis=2) * ~_with_its_rim(thing)
    visible = darkening[darkening > 0.05]
    return darkening > (np.percentile(visible, 80) / 2 if visible.size else np.inf)


def measure(folder: Path) -> dict[str, float]:
    photo = read_photo(folder / "photo.jpg")
    thing, shadow = (read_mask(folder / f"{name}.png", photo.box) for name in ("thing", "shadow"))
    scene, light = Scene(photo), true_light(thing, shadow)
    element = scene.select(mask=thing)
    scene.remove(element, shadow_mask=shadow)
    empty, own = scene.render().photo, np.dstack([photo.pixels, thing * np.uint8(255)])
    back = {"element": own, "to": element.blob.centre}
    shadows = {
        "cast": drawn_shadow(empty, thing, **back, shadow="cast", light=light),
        "contact": drawn_shadow(empty, thing, **back, shadow="contact"),
        "sheared": sheared(thing, light),
    }
    seen = ~_with_its_rim(thing)
    row = {
        name: (one & shadow)[seen].sum() / (one | shadow)[seen].sum()
        for name, one in shadows.items()
    }
    row["degrees off"] = _error(photo, light)
    if folder.name.startswith(SECOND_SHADOW):
        row["off once it has gone"] = _error(empty, light)
    return row


def _with_its_rim(thing: np.ndarray) -> np.ndarray:
    return cv2.dilate(thing.view(np.uint8), np.ones((3, 3), np.uint8)) > 0


def _error(photo: Photo, true: Light) -> float:
    """Finding no light counts as the worst error."""
    found = survey_of(photo, Models()).light
    return abs((found.direction - true.direction + 180) % 360 - 180) if found else 180


def main(pairs: Path, tuning: bool) -> None:
    logging.disable(logging.WARNING)
    names = [case["id"] for case in json.loads((pairs / "cases.json").read_text())]
    rows = {name: measure(pairs / name) for name in names if (name in TUNING) == tuning}
    table = pd.DataFrame(rows).T
    print(pd.concat([table, table.agg(["mean", "median", "count"])]).round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, help="holds cases.json, and a folder for each case")
    parser.add_argument("--tuning", action="store_true")
    main(**vars(parser.parse_args()))
