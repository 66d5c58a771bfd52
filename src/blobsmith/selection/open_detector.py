"""OWL-ViT, which looks for whatever a phrase describes. It is slower than DETR, and less sure."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from blobsmith.arrays import Srgb, digest
from blobsmith.models.devices import check_finite, is_quick_in_bfloat16, pick_device
from blobsmith.models.hub import fingerprint, load_pretrained
from blobsmith.progress import announce
from blobsmith.selection.cache import cached
from blobsmith.selection.proposal import Detection, corners_of

_CLIP_MEAN, _CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_LONGEST_PHRASE = 16  # Tokens.
_LEAST_SCORE, _SHARE_OF_BEST, _MOST_MATCHES = 0.06, 0.4, 50


class OpenDetector:
    def __init__(self, folder: Path, device: str | None) -> None:
        self.folder, self.device = folder, pick_device(device)

    def detect(self, picture: Srgb, phrase: str) -> list[Detection]:
        """Surest first. Scores are low, and vary by phrase, so the best one sets the bar."""
        key = digest(picture, phrase, fingerprint(self.folder))
        found = cached(key, lambda: self._run(picture, phrase))
        scores = 1 / (1 + np.exp(-found["logits"].astype(float)))
        bar = max(_LEAST_SCORE, _SHARE_OF_BEST * float(scores.max()))
        return [
            Detection(phrase, corners_of(found["boxes"][index]), float(scores[index]))
            for index in (-scores).argsort(stable=True)[:_MOST_MATCHES]
            if scores[index] > bar
        ]

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        from transformers import CLIPTokenizer, OwlViTForObjectDetection

        model = load_pretrained(OwlViTForObjectDetection, self.folder).to(self.device)
        return model, CLIPTokenizer.from_pretrained(self.folder)

    @torch.inference_mode()
    def _run(self, picture: Srgb, phrase: str) -> dict[str, np.ndarray]:
        announce(f"Looking for {phrase}")
        model, tokenizer = self._parts
        side = model.config.vision_config.image_size
        square = Image.fromarray(picture).resize((side, side), Image.Resampling.BICUBIC)
        mean, spread = torch.tensor([_CLIP_MEAN, _CLIP_STD])
        pixels = (torch.tensor(np.asarray(square)) / 255 - mean) / spread
        text = tokenizer(
            [f"a photo of a {phrase}"],
            truncation=True,
            max_length=_LONGEST_PHRASE,
            return_tensors="pt",
        ).to(self.device)
        with torch.autocast("cpu", torch.bfloat16, enabled=is_quick_in_bfloat16(self.device)):
            output = model(pixel_values=pixels.permute(2, 0, 1)[None].to(self.device), **text)
        logits, boxes = output.logits[0, :, 0].float(), output.pred_boxes[0].float()
        check_finite("the open-vocabulary detector", logits, boxes)
        return {"logits": logits.cpu().numpy(), "boxes": boxes.cpu().numpy()}
