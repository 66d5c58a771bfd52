"""A sheet of some samples, with their masks and blobs."""

import cv2
import numpy as np
from PIL import Image, ImageOps

from blobsmith.arrays import Srgb, sheet
from blobsmith.blobctrl.data.dataset import Dataset, Sample
from blobsmith.blobs.picture import distinct_colours

_SHOWN, _ACROSS, _SIDE = 24, 6, 256


def preview(dataset: Dataset) -> Srgb:
    chosen = np.unique(np.linspace(0, len(dataset) - 1, _SHOWN).astype(int))
    return sheet(np.array([_tile(dataset[index]) for index in chosen]), min(len(chosen), _ACROSS))


def _tile(sample: Sample) -> Srgb:
    colours = 255 * distinct_colours(len(sample.instances))
    tinted = sample.image.copy()
    for instance, colour in zip(sample.instances, colours, strict=True):
        tinted[instance.mask] = 0.6 * tinted[instance.mask] + 0.4 * colour
    small = np.array(ImageOps.contain(Image.fromarray(tinted), (_SIDE, _SIDE)))
    zoom = max(small.shape[:2]) / max(tinted.shape[:2])
    for instance, colour in zip(sample.instances, colours, strict=True):
        blob = instance.ellipse.scaled(zoom)
        centre = (np.add(blob.centre, 0.5) * zoom - 0.5).tolist()
        outline = centre, (2 * blob.a, 2 * blob.b), blob.angle
        cv2.ellipse(small, outline, colour.tolist(), 2, cv2.LINE_AA)
    return np.asarray(ImageOps.pad(Image.fromarray(small), (_SIDE, _SIDE), color="white"))
