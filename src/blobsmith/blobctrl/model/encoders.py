"""The frozen parts of the base model. They stay in float32, where a VAE can't overflow."""

from pathlib import Path

import torch
from diffusers import AutoencoderKL
from torch import Tensor
from transformers import CLIPTextModel, CLIPTokenizer

from blobsmith.arrays import Planes, Srgb
from blobsmith.blobctrl.model.unet import Grid, Text
from blobsmith.errors import BlobsmithError, blaming
from blobsmith.models.devices import Residence, check_finite
from blobsmith.models.hub import load_pretrained
from blobsmith.notes import note


class Autoencoder:
    def __init__(self, folder: Path, residence: Residence) -> None:
        self.vae, self.residence = load_pretrained(AutoencoderKL, folder), residence
        self.cell: int = 2 ** (len(self.vae.config.block_out_channels) - 1)  # Pixels a latent side.

    def encode(self, picture: Srgb) -> Grid:
        """The posterior's mean."""
        # Contiguous, because channels-last group normalisation is less accurate on a CPU.
        batch = torch.tensor(picture).permute(2, 0, 1)[None].contiguous() / 127.5 - 1
        with self.residence.using(self.vae) as device:
            mean = self.vae.encode(batch.to(device)).latent_dist.mean
        return mean * self.vae.config.scaling_factor

    def decode(self, latent: Grid) -> Planes:
        """About [0, 1], but not clipped."""
        with self.residence.using(self.vae):
            decoded = self.vae.decode(latent / self.vae.config.scaling_factor).sample
        check_finite("the VAE", decoded)
        return (decoded[0].permute(1, 2, 0) / 2 + 0.5).contiguous().cpu().numpy()


class TextEncoder:
    def __init__(self, base: Path, residence: Residence) -> None:
        self.model = load_pretrained(CLIPTextModel, base / "text_encoder")
        self.residence = residence
        with blaming(f"cannot load {base / 'tokenizer'}"):
            self.tokenizer = CLIPTokenizer.from_pretrained(base / "tokenizer")
        if len(self.tokenizer) < self.model.config.vocab_size:
            raise BlobsmithError(f"{base / 'tokenizer'} lacks the text encoder's vocabulary")

    def tokenise(self, prompts: list[str]) -> Tensor:
        length = self.model.config.max_position_embeddings
        if any(len(ids) > length for ids in self.tokenizer(prompts, verbose=False).input_ids):
            note(f"the model reads only the first {length - 2} tokens of a prompt", "model")
        return self.tokenizer(
            prompts, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
        ).input_ids

    def encode(self, prompt: str, negative: str, guidance: float) -> Text:
        """The negative prompt first, unless guidance would change nothing."""
        prompts = [prompt] if guidance == 1 or prompt == negative else [negative, prompt]
        return self.embed(prompts)

    def embed(self, prompts: list[str]) -> Text:
        with self.residence.using(self.model) as device:
            return self.model(self.tokenise(prompts).to(device)).last_hidden_state
