"""Pictures with known answers, and the optional folder of public data."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from blobsmith import BlobsmithError, Scene
from blobsmith.models.hub import locate

DATA = Path(__file__).parent / "data"
TINY = DATA / "blobctrl-tiny"
RELEASED = Path(__file__).parent / "released/format-1"
COMPACT = RELEASED / "compact"
VECTORS = DATA / "blobctrl-vectors"
SHARED = Path(os.environ.get("BLOBSMITH_TEST_DATA", Path(__file__).parents[2] / "shared"))
AWKWARD = SHARED / "data/awkward"
RED, GREEN, BLUE = (230, 20, 20), (20, 200, 40), (20, 40, 220)
AS_IT_IS = {"shadow": "none", "harmonize": 0}

needs_public_data = pytest.mark.skipif(
    not AWKWARD.is_dir(), reason=f"other people's photos are not committed, and {SHARED} is absent"
)


def lacking(what):
    """CI has every program and model, and there a missing one must not pass for success."""
    (pytest.fail if os.environ.get("BLOBSMITH_NO_SKIPS") else pytest.skip)(what)


def needed_model(name):
    try:
        return locate(name)
    except BlobsmithError as error:
        lacking(str(error))


def ground(height=120, width=160, seed=0):
    """A grey-green texture with no red or blue in it."""
    noise = np.random.default_rng(seed).normal(0, 30, (height, width)).astype(np.float32)
    grain = cv2.GaussianBlur(noise, (0, 0), 1.0)[..., None]
    return (grain + np.array((110, 130, 115))).clip(0, 255).astype(np.uint8)


def disc(shape, x, y, radius):
    ys, xs = np.indices(shape[:2])
    return (xs - x) ** 2 + (ys - y) ** 2 <= radius**2


def rectangle(shape, x0, y0, x1, y1):
    mask = np.zeros(shape[:2], bool)
    mask[y0:y1, x0:x1] = True
    return mask


def painted(pixels, *masks_and_colours):
    pixels = pixels.copy()
    for mask, colour in masks_and_colours:
        pixels[mask] = colour
    return pixels


def sticker(colour, height=21, width=21):
    """An opaque rectangle on transparency whose hidden colour is white."""
    rgba = np.full((height + 8, width + 8, 4), (255, 255, 255, 0), np.uint8)
    rgba[4:-4, 4:-4] = (*colour, 255)
    return rgba


def looks(pixels, colour, tolerance=40):
    return np.abs(pixels[..., :3].astype(int) - colour).max(axis=-1) <= tolerance


def centroid(mask):
    return np.argwhere(mask).mean(axis=0)[::-1]


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def differs(first, second):
    return np.atleast_3d(first != second).any(axis=2)


def in_two_processes(*program):
    """Without MPI, --multi_gpu is what makes the launcher start several processes."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    launch = f"accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port}"
    on_cpus = os.environ | {"ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", *launch.split(), *map(str, program)]
    subprocess.run(command, check=True, timeout=300, env=on_cpus)


def run_offline(line):
    """A command line in a process of its own, with no network and no models."""
    bare = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(Path("no-models").resolve())}
    command = [sys.executable, "-m", "blobsmith", *line.split()]
    return subprocess.run(command, env=bare, capture_output=True, text=True)


def without(pixels, mask, seed=0, **choices):
    """The result of a removal that needs no model."""
    scene = Scene(pixels)
    scene.remove(scene.select(mask=mask), **({"fill": "patch", "shadow": "keep"} | choices))
    return scene.render(seed=seed)
