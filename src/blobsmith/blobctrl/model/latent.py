"""A loaded BlobCtrl on Stable Diffusion: from conditioning pictures to a picture."""

import time
from collections.abc import Sequence

import torch

from blobsmith.arrays import Planes, Srgb
from blobsmith.blobctrl.model.checkpoint import Checkpoint
from blobsmith.blobctrl.model.conditioning import Conditioning, stacked_features, stacked_shares
from blobsmith.blobctrl.model.encoders import Autoencoder, TextEncoder
from blobsmith.blobctrl.model.fusion import Branches, Cues
from blobsmith.blobctrl.model.sampler import FusedPredictor, Predictor, denoise, make_scheduler
from blobsmith.blobctrl.model.unet import Grid, Text
from blobsmith.edits.blobctrl import PAPERS_HABITS, BlobCtrl
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.models.devices import Residence, check_finite
from blobsmith.models.dinov2 import Dinov2
from blobsmith.notes import note
from blobsmith.progress import Progress


class Model:
    covers = False  # It draws beyond the blobs too.
    habits = PAPERS_HABITS

    def __init__(self, checkpoint: Checkpoint, branches: Branches, residence: Residence) -> None:
        self.checkpoint, self.branches, self.residence = checkpoint, branches, residence
        self.foreground, self.background = branches.foreground, branches.background
        self.dtype, self.is_compiled = self.foreground.conv_in.weight.dtype, False
        self.autoencoder = Autoencoder(checkpoint.base / "vae", residence)
        self.text_encoder = TextEncoder(checkpoint.base, residence)
        self.dinov2 = Dinov2(checkpoint.features, residence)
        if self.dinov2.width != self.foreground.feature_channels:
            raise BlobsmithError(f"{checkpoint.features} is not the DINOv2 that this model takes")
        described = checkpoint.description
        self.side: int = described.side or checkpoint.latent_side * self.autoencoder.cell
        self.elements = described.elements  # The most in one pass.

    def compile(self) -> None:
        self.foreground.compile()
        self.background.compile()
        self.is_compiled = True

    @torch.inference_mode()
    def round_trip(self, picture: Srgb) -> Planes:
        """What the model would return if it changed nothing."""
        return self.autoencoder.decode(self.autoencoder.encode(picture))

    @torch.inference_mode()
    def paint(
        self,
        conditioning: Conditioning,
        settings: BlobCtrl,
        seed: int,
        progress: Progress,
        draft: Srgb | None = None,
    ) -> Planes:
        predictor = self.predictor(conditioning, settings)
        start = None if draft is None else self.autoencoder.encode(draft)
        with self.residence.using(self.branches):
            latent = self._sample(predictor, conditioning.frame, settings, seed, progress, start)
        return self.autoencoder.decode(latent)

    @torch.inference_mode()
    def imagine(self, frame: Box, settings: BlobCtrl, seed: int, progress: Progress) -> Planes:
        """A picture from the prompt alone. The base is read afresh, as ours has the LoRA in it."""
        unet = self.checkpoint.load_unet().type(self.dtype)
        text = self._text(settings).to(self.dtype)

        def predict(latent: Grid, timestep: torch.Tensor, _: int) -> Grid:
            return unet(torch.cat([latent] * len(text)).to(self.dtype), timestep, text).sample

        with self.residence.using(unet):
            latent = self._sample(predict, frame, settings, seed, progress)
        return self.autoencoder.decode(latent)

    def predictor(self, conditioning: Conditioning, settings: BlobCtrl) -> FusedPredictor:
        cues = self.cues([conditioning], self._text(settings)).keeping(
            latent=not settings.drop_latent, features=not settings.drop_features
        )
        settings = settings.completed(self.habits)
        weights = settings.control_weights() if conditioning.references else [0] * settings.steps
        return FusedPredictor(self.branches, cues, weights)

    def cues(self, batch: Sequence[Conditioning], text: Text) -> Cues:
        shares = stacked_shares(batch, self.autoencoder.cell).to(self.residence.device)
        background = torch.cat([self.autoencoder.encode(one.background) for one in batch])
        foreground = torch.zeros_like(background)
        for index, one in enumerate(batch):
            if one.references:
                foreground[index] = self.autoencoder.encode(one.foreground)
        features = stacked_features(batch, self.dinov2, shares)
        return Cues(background, foreground, shares, features, text)

    def _text(self, settings: BlobCtrl) -> torch.Tensor:
        return self.text_encoder.encode(
            settings.prompt, settings.negative_prompt, settings.guidance
        )

    def _sample(
        self,
        predict: Predictor,
        frame: Box,
        settings: BlobCtrl,
        seed: int,
        progress: Progress,
        draft: Grid | None = None,
    ) -> Grid:
        settings = settings.completed(self.habits)
        skipped = 0 if draft is None else settings.skipped_steps
        count, started = settings.steps - skipped, time.perf_counter()
        scheduler = make_scheduler(self.checkpoint.noise_schedule, settings.steps)
        latent = self._noise(frame, seed)
        steps = denoise(predict, scheduler, latent, settings.guidance, draft, skipped)
        progress("Denoising", 0)
        for done, latent in enumerate(steps, 1):
            check_finite("BlobCtrl", latent, remedy="try --precision float32, or check its weights")
            if done == 1 + self.is_compiled:  # A step that compiles says nothing of the rest.
                self._estimate(count * (time.perf_counter() - started))
            started = time.perf_counter()
            progress("Denoising", done / count)
        return latent

    def _noise(self, frame: Box, seed: int) -> Grid:
        """Drawn on the CPU, so that a seed means the same on every device."""
        rows, columns = (side // self.autoencoder.cell for side in frame.shape)
        shape = 1, self.foreground.latent_channels, rows, columns
        noise = torch.randn(shape, generator=torch.Generator().manual_seed(seed))
        return noise.to(self.residence.device)

    def _estimate(self, seconds: float) -> None:
        if self.residence.device.type == "cpu":
            duration = f"about {seconds / 60:.0f} minutes" if seconds > 90 else "a minute or less"
            note(f"on this CPU, this pass of the model will take {duration}", "model")
