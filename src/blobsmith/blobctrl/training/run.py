"""One training run, from a dataset to a model that the engine loads."""

from pathlib import Path

import torch
from torch import Tensor, nn

from blobsmith.arrays import Srgb
from blobsmith.blobctrl.data.dataset import Dataset
from blobsmith.blobctrl.model.checkpoint import BASE, BRANCH, FEATURES, LORA, Checkpoint
from blobsmith.blobctrl.model.compact.model import WEIGHTS, CompactModel
from blobsmith.blobctrl.model.compact.network import CompactNetwork
from blobsmith.blobctrl.model.description import DESCRIPTION, Description
from blobsmith.blobctrl.model.unet import Network
from blobsmith.blobctrl.training.batches import Batches, Examples
from blobsmith.blobctrl.training.compact import CompactLearner
from blobsmith.blobctrl.training.objective import Learner, Losses
from blobsmith.blobctrl.training.settings import Training
from blobsmith.blobctrl.training.validation import Validation
from blobsmith.errors import BlobsmithError
from blobsmith.files import check_writable, make_folder
from blobsmith.models.devices import failures_explained
from blobsmith.progress import Progress
from blobsmith.training.loop import CHECKPOINT, Step, processes, seeded, train
from blobsmith.training.settings import Optimisation
from blobsmith.training.state import config_of
from blobsmith.validation import one_line_errors

_VALIDATION_EXAMPLES = {"paper": 16, "compact": 128}
_OUT_OF_MEMORY = "lower --at-once, or try --precision bfloat16"


def train_blobctrl(
    dataset: Path, folder: Path, asked: Training, progress: Progress
) -> list[dict[str, float]]:
    """Start, or go on from the checkpoint in `folder`. Returns the losses along the way."""
    with one_line_errors():
        description = Description(
            preset=asked.preset,
            process=asked.process,
            elements=asked.elements,
            side=asked.size,
            stacked=_is_stacked(asked, folder),
        )
    photos = Dataset(dataset)
    if len(photos) < 2:
        raise BlobsmithError(f"{dataset} has too few photos; training needs two")
    if asked.start_from and Path(asked.start_from).resolve() == folder.resolve():
        raise BlobsmithError("write to another folder than the one to start from")
    make_folder(folder)
    if not (folder / CHECKPOINT).exists():  # Otherwise the loop tells whether it is this run's.
        for name in (DESCRIPTION, WEIGHTS, BRANCH, LORA):
            if (folder / name).exists():
                check_writable(folder / name, overwrite=asked.overwrite)

    world = processes()
    with seeded(asked.seed):
        learner = _learner(description, asked, folder, world.device)
    covers = learner.painter(learner.module).covers
    examples = Examples(photos, asked.size, asked.elements, covers, asked.seed, asked.dropout)
    parts, size = asked.split(world.num_processes)
    batches = Batches(examples, size, world.process_index, world.num_processes, asked.workers)

    def objective(network: Network, step: Step) -> Tensor:
        batch = batches.take(step.index * parts + step.part)
        errors = learner.errors(network, batch, step.rng, is_read=step.is_logged)
        return Losses.of(errors, batch).total(asked.identity_weight, step.index / asked.iterations)

    held_out = examples.for_validation(_VALIDATION_EXAMPLES[asked.preset])
    validate = Validation(learner, held_out, size, folder / "validation")

    def evaluate(module: nn.Module, iteration: int) -> dict[str, float | Srgb]:
        learner.save(module, folder)  # So that a long run is of use before it ends.
        return validate(module, iteration)

    config = asked.model_dump(exclude={"at_once", "workers", "overwrite"})
    config |= {"dataset": photos.digest} | description.model_dump(include={"stacked"})
    with failures_explained(_OUT_OF_MEMORY):
        state = train(
            learner.module,
            objective,
            _optimisation(asked, parts),
            folder,
            config=config,
            overwrite=asked.overwrite,
            evaluate=evaluate,
            evaluations=min(max(asked.iterations // 100, 1), 10),
            log_every=10,
            checkpoint_seconds=60 if asked.preset == "compact" else 1800,  # That one is 12 GB.
            progress=progress,
        )
    if world.is_main_process:
        learner.save(state.average, folder)
    return state.history if world.is_main_process else []


def _is_stacked(asked: Training, folder: Path) -> bool:
    """What began in format 1 goes on in its design."""
    if asked.start_from:
        return Description.read(Path(asked.start_from).expanduser()).stacked
    if (folder / CHECKPOINT).exists() and not asked.overwrite:
        return "stacked" in config_of(folder / CHECKPOINT)
    return asked.preset == "compact"


def _learner(
    description: Description, asked: Training, folder: Path, device: torch.device
) -> Learner:
    if asked.preset == "compact":
        if not asked.start_from:
            return CompactLearner(description, CompactNetwork(description.stacked))
        earlier = CompactModel.load(Path(asked.start_from), device)
        if earlier.description.process != asked.process:
            raise BlobsmithError(
                f"{asked.start_from} needs --process {earlier.description.process}"
            )
        return CompactLearner(description, earlier.network)

    from blobsmith.blobctrl.training.paper import PaperLearner  # peft takes seconds.

    if asked.start_from:
        start = Checkpoint.find(asked.start_from, asked.base_model, asked.features_model)
    else:
        base, features = asked.base_model or BASE, asked.features_model or FEATURES
        start = Checkpoint.on_base(folder, base, features)
    names = {"base_model": start.base_name, "features_model": start.features_name}
    named = description.model_copy(update=names)
    return PaperLearner(named, start, device, is_fresh=not asked.start_from)


def _optimisation(asked: Training, parts: int) -> Optimisation:
    paper = Optimisation(
        iterations=asked.iterations,
        learning_rate=asked.learning_rate,
        accumulation=parts,
        weight_decay=0.01,
        precision=asked.precision,
        seed=asked.seed,
    )
    from_scratch = {"optimiser": "muon", "warm_up": asked.iterations // 50, "cosine_decay": True}
    return paper if asked.preset == "paper" else paper.model_copy(update=from_scratch)
