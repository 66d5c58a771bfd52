"""A loaded BlobCtrl: from conditioning pictures to a picture."""

import logging
import time
from functools import lru_cache

import torch

from blobsmith.arrays import Planes, Srgb
from blobsmith.engines.blobctrl.checkpoint import Checkpoint
from blobsmith.engines.blobctrl.conditioning import Conditioning, target_opacity
from blobsmith.engines.blobctrl.encoders import Autoencoder, TextEncoder
from blobsmith.engines.blobctrl.sampling import FusedPredictor, Predictor, denoise, make_scheduler
from blobsmith.engines.blobctrl.settings import BlobCtrl
from blobsmith.engines.blobctrl.unet import Grid
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.models.devices import Residence, check_finite, pick_device, pick_dtype
from blobsmith.models.dinov2 import Dinov2
from blobsmith.plan import Progress

log = logging.getLogger(__name__)


def load_model(settings: BlobCtrl) -> "Model":
    """The last model loaded is kept, so that new photos and new controls don't load it again."""
    device = pick_device(settings.device)
    checkpoint = Checkpoint.find(settings.model, settings.base_model)
    residence = Residence(device, offload=settings.offload)
    return _load(checkpoint, residence, pick_dtype(settings.precision, device), settings.compile)


class Model:
    def __init__(
        self, checkpoint: Checkpoint, residence: Residence, dtype: torch.dtype, compile: bool
    ) -> None:
        log.info("Loading BlobCtrl")
        self.checkpoint, self.residence, self.dtype = checkpoint, residence, dtype
        self.foreground = checkpoint.load_foreground().to(dtype)
        self.background = checkpoint.load_background().to(dtype)
        self.autoencoder = Autoencoder(checkpoint.base / "vae", residence)
        self.text_encoder = TextEncoder(checkpoint.base, residence)
        self.dinov2 = Dinov2(checkpoint.features, residence)
        if self.dinov2.width != self.foreground.feature_channels:
            raise BlobsmithError(f"{checkpoint.features} is not the DINOv2 that this model takes")
        if compile:
            self.compile()
        self.side: int = checkpoint.latent_side * self.autoencoder.cell

    def compile(self) -> None:
        self.foreground.compile()
        self.background.compile()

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
        with self.residence.using(self.foreground, self.background):
            frame = Box.of(conditioning.background)
            latent = self._sample(predictor, frame, settings, seed, progress, start)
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
        latent = features = None
        if conditioning.foreground is not None:
            latent = self.autoencoder.encode(conditioning.foreground) * (not settings.drop_latent)
            features = self.dinov2.describe(conditioning.foreground) * (not settings.drop_features)
        frame = Box.of(conditioning.background)
        opacity = target_opacity(conditioning.target, frame, self.autoencoder.cell)
        return FusedPredictor(
            foreground=self.foreground,
            background=self.background,
            text=self._text(settings),
            opacity=opacity[None, None].to(self.residence.device),
            background_latent=self.autoencoder.encode(conditioning.background),
            foreground_latent=latent,
            features=features,
            weights=settings.control_weights,
        )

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
        skipped = 0 if draft is None else settings.skipped_steps
        count, started = settings.steps - skipped, time.perf_counter()
        scheduler = make_scheduler(self.checkpoint.noise_schedule, settings.steps)
        latent = self._noise(frame, seed)
        steps = denoise(predict, scheduler, latent, settings.guidance, draft, skipped)
        progress("Denoising", 0)
        for done, latent in enumerate(steps, 1):
            check_finite("BlobCtrl", latent, remedy="try --precision float32, or check its weights")
            if done == 1 + settings.compile:  # A first step that compiles says nothing of the rest.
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
            log.warning("on this CPU, this pass of the model will take %s", duration)


_load = lru_cache(maxsize=1)(Model)
