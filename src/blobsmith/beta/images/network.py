"""A diffusers UNet that is also told each image's class and augmentation."""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

from blobsmith.beta.images.augmentation import LABELS
from blobsmith.validation import Request


class Architecture(Request):
    widths: tuple[int, ...]
    blocks: int  # At each width.
    attention: tuple[int, ...] = ()  # Indices of widths. The middle block always attends.
    patch: int = 1  # Folds patch × patch pixels into channels, which divides the cost by patch².
    groups: int = 32
    embedding: int = 512
    dropout: float = 0
    label_gain: float = 1  # Spreads the noise label over the embedding's wavelengths.


class ImageNetwork(nn.Module):
    def __init__(self, shape: Architecture, channels: int, views: int, classes: int) -> None:
        from diffusers import UNet2DModel  # It takes seconds, which tables need not wait.

        super().__init__()
        self.shape = shape
        kinds = ["Attn" if index in shape.attention else "" for index in range(len(shape.widths))]
        self.unet = UNet2DModel(
            in_channels=views * channels * shape.patch**2,
            out_channels=channels * shape.patch**2,
            block_out_channels=shape.widths,
            layers_per_block=shape.blocks,
            down_block_types=tuple(f"{kind}DownBlock2D" for kind in kinds),
            up_block_types=tuple(f"{kind}UpBlock2D" for kind in reversed(kinds)),
            downsample_type="resnet",
            upsample_type="resnet",
            attention_head_dim=None,
            norm_num_groups=shape.groups,
            time_embedding_dim=shape.embedding,
            class_embed_type="identity",
            dropout=shape.dropout,
        )
        self.conditions = nn.Linear(LABELS + classes, shape.embedding, bias=False)
        for parameter in self.unet.conv_out.parameters():
            nn.init.zeros_(parameter)

    def forward(
        self,
        images: Float[Tensor, "n views*channels height width"],
        noise_label: Tensor,
        conditions: Float[Tensor, "n labels+classes"],
    ) -> Float[Tensor, "n channels height width"]:
        height, width = images.shape[2:]
        multiple = self.shape.patch * 2 ** (len(self.shape.widths) - 1)
        padded = functional.pad(images, (0, -width % multiple, 0, -height % multiple))
        folded = functional.pixel_unshuffle(padded, self.shape.patch)
        output = self.unet(
            folded.contiguous(memory_format=torch.channels_last),
            self.shape.label_gain * noise_label.flatten(),
            self.conditions(conditions),
        ).sample
        return functional.pixel_shuffle(output, self.shape.patch)[..., :height, :width]
