"""Any image-to-text model that transformers can load."""

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from blobsmith.arrays import Srgb
from blobsmith.errors import blaming
from blobsmith.models.devices import pick_device
from blobsmith.models.hub import load_pretrained, locate

_FILES = ("*.json", "*.safetensors", "*.txt", "*.model", "*.jinja")
_REQUEST = [{"type": "image"}, {"type": "text", "text": "Describe this photo in one sentence."}]
_MOST_TOKENS = 60  # Stable Diffusion reads no more than 77.


class Captioner:
    def __init__(self, model: str, device: str | None) -> None:
        folder = locate(model, ["config.json"], also=_FILES)
        self.device = pick_device(device)
        self.model = load_pretrained(AutoModelForImageTextToText, folder).to(self.device)
        with blaming(f"cannot load {folder}"):
            self.processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)

    @torch.inference_mode()
    def caption(self, picture: Srgb) -> str:
        """A chat model is asked for one. Other models need no asking."""
        prompt = None
        if self.processor.chat_template:
            chat = [{"role": "user", "content": _REQUEST}]
            prompt = self.processor.apply_chat_template(chat, add_generation_prompt=True)
        inputs = self.processor(images=Image.fromarray(picture), text=prompt, return_tensors="pt")
        (tokens,) = self.model.generate(
            **inputs.to(self.device), max_new_tokens=_MOST_TOKENS, do_sample=False
        )
        if prompt and not self.model.config.is_encoder_decoder:
            tokens = tokens[inputs["input_ids"].shape[1] :]
        return self.processor.decode(tokens, skip_special_tokens=True)
