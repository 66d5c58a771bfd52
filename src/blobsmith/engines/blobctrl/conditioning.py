"""The model's inputs, exactly as the released weights expect them."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from blobsmith.arrays import Mask, Srgb
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fields import opacity
from blobsmith.engines.blobctrl.unet import Grid
from blobsmith.geometry import Box

REMOVAL_MARGIN = 1.2


@dataclass(frozen=True, eq=False)
class Conditioning:
    """A removal has neither a foreground nor a target."""

    background: Srgb
    foreground: Srgb | None = None
    target: Ellipse | None = None


def source_hole(source: Ellipse, *, is_removal: bool) -> Ellipse:
    return source.scaled(REMOVAL_MARGIN) if is_removal else source


def paint_background(picture: Srgb, hole: Ellipse | None, target: Ellipse | None) -> Srgb:
    """White where the element was, and black on top where it goes."""
    background = picture.copy()
    for ellipse, shade in ((hole, 255), (target, 0)):
        if ellipse:
            background[ellipse_mask(ellipse, Box.of(picture))] = shade
    return background


def ellipse_mask(ellipse: Ellipse, frame: Box) -> Mask:
    """OpenCV's unrounded polygon. An exact ellipse differs enough to change the result."""
    mask = np.zeros(frame.shape, np.uint8)
    cv2.ellipse(mask, (ellipse.centre, (2 * ellipse.a, 2 * ellipse.b), ellipse.angle), 1, -1)
    return mask.view(bool)


def centre_on_white(element: Srgb, frame: Box) -> Srgb:
    """The foreground picture, from an element that is on white and cropped to its bounds."""
    height, width = element.shape[:2]
    canvas = np.full((*frame.shape, 3), 255, np.uint8)
    place = Box.of(element).shifted((frame.width - width) // 2, (frame.height - height) // 2)
    canvas[place.slices] = element
    return canvas


def target_opacity(target: Ellipse | None, frame: Box, cell: int) -> Float[Tensor, "rows columns"]:
    """O at the top left pixel of each latent cell.

    Offsets are divided by the sides but the covariance by the squared diagonal, so on a square
    this blob is √2 narrower than the ellipse. The weights were trained that way.
    """
    width, height = frame.width, frame.height
    xs, ys = (torch.arange(0, side, cell, dtype=torch.float64) / side for side in (width, height))
    if target is None:
        return torch.zeros(len(ys), len(xs))
    mean = torch.tensor([target.cx / width, target.cy / height], dtype=torch.float64)
    covariance = torch.from_numpy(target.covariance) / (width**2 + height**2)
    return opacity(mean, covariance, xs, ys).float()


def canvas(reference: Grid, noisy: Grid, extra: Grid) -> Grid:
    """The reference on the left and the noisy latent on the right, each with the extra channels."""
    return torch.cat([torch.cat([half, extra], dim=1) for half in (reference, noisy)], dim=-1)
