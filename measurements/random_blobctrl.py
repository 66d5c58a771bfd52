"""A full-size BlobCtrl with random weights, which costs exactly what the released one does."""

import json
import shutil
from pathlib import Path
from typing import Any

import torch
from diffusers import AutoencoderKL, UNet2DConditionModel
from safetensors.torch import save_file
from transformers import CLIPTextConfig, CLIPTextModel, Dinov2Config, Dinov2Model

from blobsmith.blobctrl.model.branches import ForegroundBranch

TEST_DATA = Path(__file__).parents[1] / "tests/data"
_TINY = TEST_DATA / "blobctrl-tiny/stable-diffusion-v1-5"
BRANCH_CONFIG = json.loads((TEST_DATA / "released-keys.json").read_text())["config"]


def base_unet() -> Any:
    """The class's other defaults are SD 1.5's."""
    return UNet2DConditionModel(sample_size=64, cross_attention_dim=768)


def encoders(**text_changes: int) -> tuple[Any, Any, Any]:
    """Of pictures, of text and of features."""
    vae = AutoencoderKL(
        block_out_channels=(128, 256, 512, 512),
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        layers_per_block=2,
    )
    sizes = {"hidden_size": 768, "intermediate_size": 3072, "num_hidden_layers": 12} | text_changes
    text = CLIPTextConfig.from_pretrained(_TINY / "text_encoder", **sizes, num_attention_heads=12)
    large = Dinov2Config(hidden_size=1024, num_hidden_layers=24, num_attention_heads=16)
    return vae, CLIPTextModel(text), Dinov2Model(large)


def write_checkpoint(folder: Path) -> None:
    """About 4.5 GB. The tokenizer, and so the size of the vocabulary, is the tiny model's."""
    base = folder / "stable-diffusion-v1-5"
    for part in ("scheduler", "tokenizer"):
        shutil.copytree(_TINY / part, base / part)
    base_unet().half().save_pretrained(base / "unet")
    vae, text_encoder, dinov2 = encoders()
    vae.save_pretrained(base / "vae")
    text_encoder.half().save_pretrained(base / "text_encoder")
    dinov2.half().save_pretrained(folder / "dinov2-large")

    for part in ("blobnet", "unet_lora"):
        (folder / part).mkdir()
    (folder / "blobnet/config.json").write_text(json.dumps(BRANCH_CONFIG))
    branch = ForegroundBranch(BRANCH_CONFIG).half()
    save_file(branch.state_dict(), folder / "blobnet/diffusion_pytorch_model.safetensors")
    lora = {
        "unet.conv_in.lora_A.weight": torch.randn(64, 5, 3, 3) / 100,
        "unet.conv_in.lora_B.weight": torch.randn(320, 64, 1, 1) / 100,
    }
    save_file(lora, folder / "unet_lora/pytorch_lora_weights.safetensors")
