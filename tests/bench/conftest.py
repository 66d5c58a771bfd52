"""Photos of striped shapes, with models that stand in for SAM and DINOv2 by colour alone."""

import json

import cv2
import numpy as np
import pytest
import torch
from helpers import BLUE, GREEN, RED, disc, ground, looks, painted, rectangle
from PIL import Image
from pycocotools import mask as run_lengths

from blobsmith.bench.builders import surfaces
from blobsmith.bench.metrics import panel
from blobsmith.cli import main
from blobsmith.errors import BlobsmithError
from blobsmith.selection.proposal import Proposal

SHAPE = 120, 160
COLOURS = RED, GREEN, BLUE


def parts_of(picture):
    return [looks(picture, colour, 70) for colour in COLOURS]


class ColourSegmenter:
    """Takes all that has the clicked colour. It has no way to be told a box."""

    embedded = 0

    def __init__(self, *_):
        pass

    def embed(self, picture):
        ColourSegmenter.embedded += 1
        return parts_of(picture)

    def propose(self, parts, *, at):
        [(x, y)] = at
        cell = int(y * SHAPE[0]), int(x * SHAPE[1])
        mask = next((part for part in parts if part[cell]), ~np.any(parts, axis=0))
        return [Proposal(np.where(mask, 10, -10).astype(np.float32), 1.0)]


class ColourDescriber:
    def __init__(self, *_):
        pass

    def describe(self, square):
        return torch.tensor([*(part.mean() for part in parts_of(square)), 0.01])

    def tokens(self, picture):
        """Each of 8 × 8 patches as its mean colour's departure from a dark grey."""
        return cv2.resize(picture.astype(np.float32), (8, 8), interpolation=cv2.INTER_AREA) - 90.5


@pytest.fixture
def segmenter(monkeypatch, tmp_path):
    """Puts the stand-ins behind the command line. No other weights can be had."""

    def locate(model, *_):
        if not model.startswith("facebook/"):
            raise BlobsmithError(f"no {model} here")
        return tmp_path / "snapshots" / "abc123"

    def unreachable(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr(panel, "locate", locate)
    monkeypatch.setattr(panel, "Segmenter", ColourSegmenter)
    monkeypatch.setattr(panel, "Dinov2", ColourDescriber)
    monkeypatch.setattr(ColourSegmenter, "embedded", 0)
    monkeypatch.setattr("torch.hub.download_url_to_file", unreachable)
    monkeypatch.setattr("torchvision.models.alexnet", unreachable)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    return ColourSegmenter


@pytest.fixture(scope="session", autouse=True)
def surfaces_without_a_model():
    def locate(model):
        raise BlobsmithError(f"no {model} here")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(surfaces, "locate", locate)
        yield


@pytest.fixture(scope="session")
def write_coco(tmp_path_factory):
    """Takes photos, each with its labels as kind, mask and whether it is a crowd."""

    def write(labelled_photos):
        folder, images, annotations = tmp_path_factory.mktemp("coco"), [], []
        for number, (photo, labels) in enumerate(labelled_photos):
            Image.fromarray(photo).save(folder / f"{number}.png")
            images.append({"id": number, "file_name": f"{number}.png", "height": 120, "width": 160})
            for kind, mask, is_crowd in labels:
                code = run_lengths.encode(np.asfortranarray(mask, np.uint8))
                code["counts"] = code["counts"].decode()
                about = {"image_id": number, "category_id": kind, "iscrowd": is_crowd}
                annotations.append(about | {"segmentation": code})
        kinds = sorted({one["category_id"] for one in annotations})
        categories = [{"id": kind, "name": kind} for kind in kinds]
        index = {"images": images, "annotations": annotations, "categories": categories}
        (folder / "instances.json").write_text(json.dumps(index))
        return folder

    return write


@pytest.fixture(scope="session")
def crowd():
    """Labelled in every photo, and so never free."""
    return rectangle(SHAPE, 72, 0, 80, 120)


@pytest.fixture(scope="session")
def coco(write_coco, crowd):
    def labelled(number):
        kind, colour = ("red", "green", "blue")[number % 3], COLOURS[number % 3]
        shape = [disc(SHAPE, 35, 60, 17), rectangle(SHAPE, 28, 40, 42, 80)][number % 2]
        stripes = shape & (np.arange(SHAPE[0]) % 4 < 2)[:, None]
        pale = np.clip(np.add(colour, 50), 0, 255)
        photo = painted(ground(seed=number), (shape, colour), (stripes, pale))
        return photo, [(kind, shape, False), (kind, crowd, True)]

    return write_coco(map(labelled, range(18)))


@pytest.fixture(scope="session")
def bench(tmp_path_factory, coco):
    folder = tmp_path_factory.mktemp("bench")
    assert main(["bench", "build", str(coco), "-o", str(folder), "--cases", "5"]) == 0
    return folder
