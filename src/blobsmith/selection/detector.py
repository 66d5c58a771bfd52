"""DETR, which finds and names everyday objects."""

from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from blobsmith.arrays import Srgb, digest
from blobsmith.models.devices import check_finite, is_quick_in_bfloat16, pick_device
from blobsmith.models.hub import fingerprint, load_pretrained
from blobsmith.models.inputs import imagenet_batch
from blobsmith.progress import announce
from blobsmith.selection.cache import cached
from blobsmith.selection.proposal import Detection
from blobsmith.selection.words import class_names

_SHORT_SIDE, _LONG_SIDE = 800, 1333  # The sizes it was trained at.
_LEAST_CONFIDENCE = 0.02


class Detector:
    def __init__(self, folder: Path, device: str | None) -> None:
        self.folder, self.device = folder, pick_device(device)

    def detect(self, picture: Srgb) -> list[Detection]:
        """Smallest first. The weights load only for a picture that isn't cached."""
        found = cached(digest(picture, fingerprint(self.folder)), lambda: self._run(picture))
        scores, classes = found["logits"].softmax(dim=-1)[:, :-1].max(dim=-1)
        centres, sizes = found["boxes"].split(2, dim=-1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=-1).clamp(0, 1)
        names = class_names(self.folder)
        return [
            Detection(
                names.get(int(classes[index]), ""),
                tuple(corners[index].tolist()),
                float(scores[index]),
            )
            for index in sizes.prod(dim=-1).argsort(stable=True)
            if scores[index] > _LEAST_CONFIDENCE
        ]

    @cached_property
    def model(self) -> Any:
        from transformers import DetrForObjectDetection

        model = load_pretrained(DetrForObjectDetection, self.folder).to(self.device)
        if is_quick_in_bfloat16(self.device):
            model.model.backbone.to(torch.bfloat16, memory_format=torch.channels_last)
        return model

    @torch.inference_mode()
    def _run(self, picture: Srgb) -> dict[str, Tensor]:
        announce("Looking for objects")
        height, width = picture.shape[:2]
        scale = min(_SHORT_SIDE / min(height, width), _LONG_SIDE / max(height, width))
        batch = imagenet_batch(
            picture, max(round(width * scale), 32), max(round(height * scale), 32)
        )
        with torch.autocast("cpu", torch.bfloat16, enabled=is_quick_in_bfloat16(self.device)):
            output = self.model.model(
                batch.to(self.device).contiguous(memory_format=torch.channels_last)
            )
        queries = output.last_hidden_state[0].float()  # bfloat16 is too coarse for a box's sides.
        logits, boxes = (
            self.model.class_labels_classifier(queries),
            self.model.bbox_predictor(queries),
        )
        check_finite("the detector model", logits, boxes)
        return {"logits": logits, "boxes": boxes.sigmoid()}
