"""Which candidate a click means, by a small network. CARD.md says what it learnt from.

No feature depends on which SAM 2 model is used.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from jaxtyping import Float32
from safetensors.numpy import load_file

from blobsmith.arrays import border
from blobsmith.geometry import Point
from blobsmith.selection.candidates import Candidate
from blobsmith.selection.proposal import Detection, Proposal, area_of, box_overlap

WEIGHTS = Path(__file__).with_name("ranker.safetensors")
_load_once = cache(load_file)
_SAME, _INSIDE = 0.75, 0.85  # IoU, and the share of a part that lies in its whole.


def ranked(
    candidates: Sequence[Candidate], click: Point, detections: Sequence[Detection]
) -> list[tuple[float, Candidate]]:
    """Each with the chance that it is meant, the likeliest first."""
    merits = merits_of(features_of(candidates, click, detections), _load_once(WEIGHTS))
    chances = np.exp(merits - merits.max())
    pairs = zip((chances / chances.sum()).tolist(), candidates, strict=True)
    return sorted(pairs, key=lambda pair: -pair[0])


def merits_of(features: Any, weights: Mapping[str, Any]) -> Any:
    """One hidden layer, beside a direct path. It takes arrays, or tensors while it learns."""
    standard = (features - weights["mean"]) / weights["spread"]
    hidden = (standard @ weights["hidden"] + weights["bias"]).clip(min=0)
    return hidden @ weights["output"] + standard @ weights["direct"]


def features_of(
    candidates: Sequence[Candidate], click: Point, detections: Sequence[Detection]
) -> Float32[np.ndarray, "candidates features"]:
    rows = [
        [*_origin(one), *_shape(one.proposal), *_aim(one.proposal, click), *_fit(one, detections)]
        for one in candidates
    ]
    return np.hstack([rows, _company(candidates)], dtype=np.float32)


def _origin(candidate: Candidate) -> list[float]:
    is_click = candidate.prompt == "click"
    return [
        *(is_click and candidate.rank == rank for rank in range(4)),
        *(not is_click and candidate.rank == rank for rank in range(4)),
        candidate.prompt == "detected",
        candidate.proposal.score * is_click,
        candidate.proposal.score * (not is_click),
    ]


def _shape(proposal: Proposal) -> list[float]:
    mask = proposal.mask.view(np.uint8)
    area = np.count_nonzero(mask)
    rim = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).view(bool)
    return [
        proposal.firmness,
        np.log(area / mask.size),
        np.sqrt(area / mask.size),
        np.log(np.count_nonzero(rim) / np.sqrt(area) + 1),  # Raggedness.
        np.log(np.abs(proposal.logits[rim]).sum() / max(np.count_nonzero(rim), 1) + 0.1),
        np.log(proposal.logits[proposal.mask].mean() + 0.1),
        min(area / mask.size / area_of(proposal.extent), 1),
        np.sqrt(border(mask).mean()),  # Backgrounds run off the photo.
    ]


def _aim(proposal: Proposal, click: Point) -> list[float]:
    """People click well inside what they mean."""
    padded = np.pad(proposal.mask, 1).view(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 3)[1:-1, 1:-1]
    low, high = np.reshape(proposal.extent, (2, 2))
    off_centre = float(np.linalg.norm((click - (low + high) / 2) / (high - low)))
    cell = proposal.cell(click)
    return [np.tanh(proposal.logits[cell] / 2), depth[cell] / depth.max(), min(off_centre, 1)]


def _fit(candidate: Candidate, detections: Sequence[Detection]) -> list[float]:
    """How well the detector's boxes agree with it."""
    extent, own = candidate.proposal.extent, candidate.detection
    fits = np.array([0, *(box_overlap(extent, found.box) for found in detections)])
    confidences = np.array([0, *(found.confidence for found in detections)])
    return [
        bool(detections),
        fits.max() ** 2,
        (fits**2 * confidences).max(),
        (fits**4 * confidences**4).max(),
        own.confidence**2 if own else 0,
        box_overlap(extent, own.box) if own else 0,
    ]


def _company(candidates: Sequence[Candidate]) -> np.ndarray:
    """What the others say of it: those just like it, its wholes, and its parts."""
    masks = np.array([one.proposal.mask.ravel() for one in candidates])
    masks = masks[:, masks.any(axis=0)].astype(np.float32)
    shared = masks @ masks.T
    areas = shared.diagonal()
    overlaps, inside = shared / (areas + areas[:, None] - shared), shared / areas[:, None]
    is_same = overlaps > _SAME
    is_whole = (inside > _INSIDE) & ~is_same  # The column's, of the row's.

    quality = np.array([one.proposal.score * one.proposal.firmness for one in candidates])
    prompts = np.array([one.prompt for one in candidates])
    sureness = np.array([one.detection.confidence if one.detection else 0 for one in candidates])
    voices = quality * (prompts == "click"), quality * (prompts == "framed"), quality * sureness
    columns = [np.log(areas / areas[prompts == "click"].max(initial=1))]
    for voice in voices:
        columns += [(ties * voice).max(axis=1) for ties in (is_same, is_whole, is_whole.T)]
        columns.append(overlaps @ voice / (voice.sum() + 1e-6))
    return np.column_stack(columns)
