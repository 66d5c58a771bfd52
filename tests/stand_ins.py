"""Stand-ins for the models, which see flat colours on the grey-green `ground`."""

import json
from dataclasses import astuple

import cv2
import numpy as np
import pytest
from helpers import ground

from blobsmith import Scene
from blobsmith.geometry import Box
from blobsmith.selection.models import SelectionModels
from blobsmith.selection.proposal import Detection, Proposal, box_overlap, corners_in

CLASSES = [
    "person",
    "bicycle",
    "car",
    "bench",
    "backpack",
    "handbag",
    "cup",
    "dog",
    "frisbee",
    "horse",
    "fork",
]


class ColourSegmenter:
    """A thing is all the pixels of one vivid colour. The rest is one backdrop."""

    side = 1024

    def embed(self, picture):
        return self.glance(picture, self.side, self.side)

    def glance(self, picture, width, height):
        small = cv2.resize(
            picture, (width // 4, height // 4), interpolation=cv2.INTER_NEAREST_EXACT
        )
        return np.where(np.ptp(small, axis=2) > 80, small @ (65536, 256, 1), 0)

    def read(self, colours, *, at=(), not_at=(), box=None, within=None):
        def proposal(colour):
            return Proposal(np.where(colours == colour, 8, -8).astype(np.float32), 0.95)

        if box is None:
            x, y = (np.array(at[0]) * colours.shape[::-1]).astype(int)
            return [proposal(colours[y, x])] * 4
        things = [proposal(colour) for colour in np.unique(colours)]
        return [max(things, key=lambda one: box_overlap(one.extent, box))] * 4


def detected(name, mask, confidence=0.99):
    return Detection(name, corners_in(Box.of(mask), astuple(Box.around(mask))), confidence)


@pytest.fixture
def stage(monkeypatch, tmp_path):
    """Paints (name, mask) pairs, each in its own colour. The detector finds those with names."""
    (tmp_path / "config.json").write_text(json.dumps({"id2label": dict(enumerate(CLASSES))}))
    monkeypatch.setattr("blobsmith.selection.models.locate", lambda *_: tmp_path)
    monkeypatch.setattr(SelectionModels, "segmenter", ColourSegmenter())
    seen, named = {}, []

    class Detector:
        def detect(self, picture, skims=False):
            return seen.get(picture.tobytes(), [])

        def glance(self, picture, width, height):
            """In a part of a photo, it knows the things of the last stage by their colours."""
            masks = ((name, (picture == colour).all(axis=2)) for name, colour in named)
            return [detected(name, mask) for name, mask in masks if name and mask.any()]

    monkeypatch.setattr("blobsmith.selection.models._detector", lambda *_: Detector())

    def stage(*things, shape=(256, 256)):
        pixels, found = ground(*shape), []
        named.clear()
        for index, (name, mask) in enumerate(things):
            pixels[mask] = colour = 250, 20, 20 + 25 * index
            named.append((name, colour))
            found += [detected(name, mask)] * bool(name)
        seen[pixels.tobytes()] = found
        return Scene(pixels)

    return stage
