"""The model's inputs, exactly as the released weights expect them. Training shares this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from blobsmith.arrays import Mask, Planes, Srgb
from blobsmith.blobctrl.model.unet import Grid
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fields import composite, opacity
from blobsmith.geometry import Box

if TYPE_CHECKING:  # Workers that make examples need not load transformers.
    from blobsmith.models.dinov2 import Dinov2

REMOVAL_MARGIN = 1.2


class Reference(NamedTuple):
    """An element centred on white, and where it goes."""

    picture: Srgb
    target: Ellipse
    laid: Planes | None = None  # In its new place on the canvas, premultiplied by its matte.


@dataclass(frozen=True, eq=False)
class Conditioning:
    picture: Srgb  # Only what lies outside the ellipses reaches the model.
    holes: Sequence[Ellipse] = ()
    references: Sequence[Reference] = ()  # Back to front. A removal has none.
    vacated: Mask | None = None  # If given, it is painted in place of the holes.

    @property
    def frame(self) -> Box:
        return Box.of(self.picture)

    @property
    def targets(self) -> list[Ellipse]:
        return [reference.target for reference in self.references]

    @cached_property
    def painted(self) -> Mask:
        holes = self._inside(self.holes) if self.vacated is None else self.vacated
        return self._inside(self.targets) | holes

    @cached_property
    def background(self) -> Srgb:
        """White where elements were, and black on top where they go."""
        background = self.picture.copy()
        background[self.painted] = 255
        background[self._inside(self.targets)] = 0
        return background

    @cached_property
    def foreground(self) -> Srgb:
        """The element's picture. Several share a grid, and their features tell them apart."""
        across = max(math.ceil(math.sqrt(len(self.references))), 1)
        cells = self.element_pictures(across**2)
        grid = np.vstack([np.hstack(cells[row::across]) for row in range(across)])
        return np.asarray(cv2.resize(grid, self.frame.shape[::-1], interpolation=cv2.INTER_AREA))

    def element_pictures(self, count: int) -> list[Srgb]:
        """Made up to `count` with blank ones."""
        blanks = [np.full_like(self.picture, 255)] * (count - len(self.references))
        return [reference.picture for reference in self.references] + blanks

    def _inside(self, ellipses: Sequence[Ellipse]) -> Mask:
        nothing = np.zeros(self.frame.shape, bool)
        return np.any([nothing, *(ellipse_mask(one, self.frame) for one in ellipses)], axis=0)


def source_hole(source: Ellipse, *, is_removal: bool) -> Ellipse:
    return source.scaled(REMOVAL_MARGIN) if is_removal else source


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


def stacked_shares(
    batch: Sequence[Conditioning], cell: int
) -> Float[Tensor, "batch elements rows columns"]:
    """How much of each target shows. Where an example has fewer than others, the rest are 0."""
    most = max(1, *(len(one.references) for one in batch))

    def opacities(one: Conditioning) -> Tensor:
        targets = [*one.targets, *[None] * most][:most]
        return torch.stack([target_opacity(target, one.frame, cell) for target in targets])

    return composite(torch.stack([*map(opacities, batch)]))[:, 1:]


def stacked_features(
    batch: Sequence[Conditioning], dinov2: "Dinov2", shares: Tensor
) -> Float[Tensor, "batch elements features"]:
    """One row for each of the `shares`, which is 0 where an example has no such element."""
    features = shares.new_zeros(*shares.shape[:2], dinov2.width)
    for index, one in enumerate(batch):
        for depth, reference in enumerate(one.references):
            features[index, depth] = dinov2.describe(reference.picture)
    return features


def canvas(reference: Grid, noisy: Grid, extra: Grid) -> Grid:
    """The reference on the left and the noisy latent on the right, each with the extra channels."""
    return torch.cat([torch.cat([half, extra], dim=1) for half in (reference, noisy)], dim=-1)
