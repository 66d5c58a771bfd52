"""The released weights on a real photo. Opt in with BLOBSMITH_RELEASED_WEIGHTS=1."""

import os

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

from blobsmith import BlobCtrl, Scene
from blobsmith.demo import COFFEE
from blobsmith.geometry import Box
from blobsmith.models.devices import Residence
from blobsmith.models.dinov2 import Dinov2
from blobsmith.models.hub import locate

CUP_WALL, TARGET, SCALE = (290, 240), (500, 250), 0.6


def judge(engine, save_as):
    """Move the cup. Returns how like the cup the thing at the target is, and how well placed."""
    scene = Scene.open(COFFEE)
    cup = scene.select(at=CUP_WALL)
    moved = scene.copy()
    moved.move(cup, to=TARGET, scale=SCALE)
    result = (moved if engine else scene).render(engine or "patch")
    result.save(save_as)

    found, dinov2 = (
        Scene(result.pixels).select(at=TARGET),
        Dinov2(locate("facebook/dinov2-small"), Residence(torch.device("cpu"))),
    )

    def described(pixels, mask):
        cut = np.where(mask[..., None], pixels, np.uint8(255))[Box.around(mask).slices]
        return dinov2.describe(
            np.asarray(ImageOps.pad(Image.fromarray(cut), (256, 256), color="white"))
        )

    likeness = torch.cosine_similarity(
        described(scene.photo.pixels, cup.mask), described(result.pixels, found.mask), dim=0
    )
    grid = np.moveaxis(np.indices(found.mask.shape)[::-1], 0, -1)
    wanted, got = (blob.distance(grid) <= 1 for blob in (moved.blobs[0], found.blob))
    return float(likeness) > 0.6, (wanted & got).sum() / (wanted | got).sum() > 0.6


@pytest.mark.parametrize(("engine", "verdict"), [("patch", True), (None, False)])
def test_the_judge_passes_a_true_move_and_fails_no_move(
    engine, verdict, selection_models, tmp_path
):
    assert judge(engine, tmp_path / "moved.png") == (verdict, verdict)


@pytest.mark.skipif(
    os.environ.get("BLOBSMITH_RELEASED_WEIGHTS") != "1",
    reason="set BLOBSMITH_RELEASED_WEIGHTS=1 to download and run the released weights",
)
def test_the_released_weights_keep_identity_and_placement(tmp_path):
    engine = BlobCtrl(prompt="An espresso cup stands on a wooden table, beside a red saucer.")
    assert judge(engine, tmp_path / "moved.png") == (True, True), f"see {tmp_path / 'moved.png'}"
