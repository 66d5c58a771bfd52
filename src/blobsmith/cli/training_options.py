"""The flags of `curate` and `train`. The settings in `blobctrl` hold their defaults."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from blobsmith.cli.groups import numbers
from blobsmith.cli.options import flag

_FILTERS, _DATASET, _WORK = "Filters", "The dataset", "Where it runs"
_MODEL, _TRAINING = "The model", "Training"


@dataclass(frozen=True, kw_only=True)
class RuleFlags:
    shorter_side: Annotated[int | None, flag(_FILTERS, "N", "It must exceed this (480).")] = None
    area: Annotated[
        Any, numbers("--area", "LOW,HIGH", "A mask's share (0.01,0.9).", panel=_FILTERS)
    ] = None
    keep_border: Annotated[
        bool, Option("--keep-border", help="Keep masks that touch it.", rich_help_panel=_FILTERS)
    ] = False
    least_variance: Annotated[float | None, flag(_FILTERS, "V", "Of a blob (1e-5).")] = None
    longest_side: Annotated[int | None, flag(_DATASET, "N", "Shrink photos to it (1024).")] = None
    shard_size: Annotated[int | None, flag(_DATASET, "N", "Photos read for each shard.")] = None
    caption_model: Annotated[
        str | None, flag(_DATASET, "DIR_OR_ID", "Describes photos that have no caption.")
    ] = None
    selector_model: Annotated[str | None, flag(_DATASET, "DIR_OR_ID", "A SAM 2.")] = None
    detector_model: Annotated[str | None, flag(_DATASET, "DIR_OR_ID", "A DETR.")] = None


@dataclass(frozen=True, kw_only=True)
class ExecutionFlags:
    workers: Annotated[int | None, flag(_WORK, "N", "Shards to work on at once.")] = None
    ray: Annotated[str | None, flag(_WORK, "ADDRESS", "A running Ray cluster.")] = None
    device: Annotated[str | None, flag(_WORK, "NAME", "For the models: cpu, cuda or mps.")] = None


@dataclass(frozen=True, kw_only=True)
class TrainingFlags:
    preset: Annotated[str | None, flag(_MODEL, "NAME", "paper (default), photo or compact.")] = None
    process: Annotated[str | None, flag(_MODEL, "NAME", "gaussian (default) or beta.")] = None
    elements: Annotated[int | None, flag(_MODEL, "N", "The most in one pass (1).")] = None
    size: Annotated[int | None, flag(_MODEL, "N", "The canvas's side (512; on pixels: 32).")] = None
    start_from: Annotated[str | None, flag(_MODEL, "DIR_OR_ID", "A BlobCtrl model.")] = None
    base_model: Annotated[str | None, flag(_MODEL, "DIR_OR_ID", "Like SD 1.5, or a DDPM.")] = None
    features_model: Annotated[str | None, flag(_MODEL, "DIR_OR_ID", "A DINOv2.")] = None
    iterations: Annotated[int | None, flag(_TRAINING, "N", "Training steps.")] = None
    batch_size: Annotated[int | None, flag(_TRAINING, "N", "Over all processes.")] = None
    at_once: Annotated[int | None, flag(_TRAINING, "N", "Examples that a device holds.")] = None
    learning_rate: Annotated[float | None, flag(_TRAINING, "RATE", "At its peak.")] = None
    identity_weight: Annotated[float | None, flag(_TRAINING, "W", "At the start (1).")] = None
    dropout: Annotated[float | None, flag(_TRAINING, "SHARE", "Of each cue (0.1).")] = None
    precision: Annotated[str | None, flag(_TRAINING, "NAME", "bfloat16 or float16.")] = None
    seed: Annotated[int | None, flag(_TRAINING, "N", "Another seed gives another model.")] = None
    workers: Annotated[int | None, flag(_TRAINING, "N", "Processes to make examples (0).")] = None
