"""One training run, from a dataset to a model that the engine loads."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from torch import Tensor, nn

from blobsmith.arrays import Srgb
from blobsmith.blobctrl.data.dataset import Dataset
from blobsmith.blobctrl.model.checkpoint import BRANCH, LORA
from blobsmith.blobctrl.model.description import DESCRIPTION, Description
from blobsmith.blobctrl.model.pixels.model import WEIGHTS
from blobsmith.blobctrl.model.unet import Network
from blobsmith.blobctrl.training.batches import Batches, Examples
from blobsmith.blobctrl.training.learners import learner_for
from blobsmith.blobctrl.training.objective import Losses
from blobsmith.blobctrl.training.settings import Training
from blobsmith.blobctrl.training.validation import Validation
from blobsmith.errors import BlobsmithError
from blobsmith.files import check_writable, make_folder
from blobsmith.models.devices import failures_explained
from blobsmith.progress import Progress
from blobsmith.training.loop import CHECKPOINT, Step, processes, seeded, train
from blobsmith.training.rehearsal import Estimate, rehearse
from blobsmith.training.settings import Optimisation
from blobsmith.training.state import config_of
from blobsmith.validation import one_line_errors

_VALIDATION_EXAMPLES = {"paper": 16, "photo": 64, "compact": 128}
_CHECKPOINT_SECONDS = {"paper": 1800, "photo": 300, "compact": 60}  # The largest takes 12 GB.
_DESIGN = {"stacked", "papers_beta"}
_OUT_OF_MEMORY = "lower --at-once, or try --precision bfloat16"


class _Run:
    def __init__(self, photos: Dataset, folder: Path, asked: Training, about: Description) -> None:
        self.asked, world = asked, processes()
        with seeded(asked.seed):
            self.learner = learner_for(about, asked, folder, world.device)
        covers = self.learner.painter(self.learner.module).covers
        self.examples = Examples(
            photos, asked.size, asked.elements, covers, asked.seed, asked.dropout
        )
        self.parts, size = asked.split(world.num_processes)
        share = world.process_index, world.num_processes
        self.batches = Batches(self.examples, size, *share, asked.workers)
        self.optimisation = _optimisation(asked, self.parts)

    def objective(self, network: Network, step: Step) -> Tensor:
        batch = self.batches.take(step.index * self.parts + step.part)
        errors = self.learner.errors(network, batch, step.rng, is_read=step.is_logged)
        done = step.index / self.asked.iterations
        return Losses.of(errors, batch).total(self.asked.identity_weight, done)


def train_blobctrl(
    dataset: Path, folder: Path, asked: Training, progress: Progress
) -> list[dict[str, float]]:
    """Start, or go on from the checkpoint in `folder`. Returns the losses along the way."""
    description, photos = _description(asked, folder), _photos(dataset)
    if asked.start_from and Path(asked.start_from).resolve() == folder.resolve():
        raise BlobsmithError("write to another folder than the one to start from")
    make_folder(folder)
    if not (folder / CHECKPOINT).exists():  # Otherwise the loop tells whether it is this run's.
        for name in (DESCRIPTION, WEIGHTS, BRANCH, LORA):
            if (folder / name).exists():
                check_writable(folder / name, overwrite=asked.overwrite)

    run = _Run(photos, folder, asked, description)
    held_out = run.examples.for_validation(_VALIDATION_EXAMPLES[asked.preset])
    validate = Validation(run.learner, held_out, run.batches.size, folder / "validation")

    def evaluate(module: nn.Module, iteration: int) -> dict[str, float | Srgb]:
        run.learner.save(module, folder)  # So that a long run is of use before it ends.
        return validate(module, iteration)

    config = asked.model_dump(exclude={"at_once", "workers", "overwrite"})
    config |= {"dataset": photos.digest} | description.model_dump(include=_DESIGN)
    with failures_explained(_OUT_OF_MEMORY):
        state = train(
            run.learner.module,
            run.objective,
            run.optimisation,
            folder,
            config=config,
            overwrite=asked.overwrite,
            evaluate=evaluate,
            evaluations=min(max(asked.iterations // 100, 1), 10),
            log_every=10,
            checkpoint_seconds=_CHECKPOINT_SECONDS[asked.preset],
            progress=progress,
        )
    if not processes().is_main_process:
        return []
    run.learner.save(state.average, folder)
    return state.history


def rehearse_blobctrl(dataset: Path, asked: Training) -> Estimate:
    """Of the whole run, without its validation. Nothing is written."""
    with TemporaryDirectory() as empty, failures_explained(_OUT_OF_MEMORY):
        run = _Run(_photos(dataset), Path(empty), asked, _description(asked, Path(empty)))
        return rehearse(run.learner.module, run.objective, run.optimisation, processes().device)


def _photos(dataset: Path) -> Dataset:
    if len(photos := Dataset(dataset)) < 2:
        raise BlobsmithError(f"{dataset} has too few photos; training needs two")
    return photos


def _description(asked: Training, folder: Path) -> Description:
    with one_line_errors():
        return Description(
            preset=asked.preset,
            process=asked.process,
            elements=asked.elements,
            side=asked.size,
            **_design(asked, folder),
        )


def _design(asked: Training, folder: Path) -> dict[str, Any]:
    """What began in an earlier format goes on in its design."""
    if asked.start_from:
        return Description.read(Path(asked.start_from).expanduser()).model_dump(include=_DESIGN)
    if (folder / CHECKPOINT).exists() and not asked.overwrite:
        return dict.fromkeys(_DESIGN & config_of(folder / CHECKPOINT).keys(), True)
    return {"stacked": asked.preset != "paper", "papers_beta": asked.process == "beta"}


def _optimisation(asked: Training, parts: int) -> Optimisation:
    paper = Optimisation(
        iterations=asked.iterations,
        learning_rate=asked.learning_rate,
        accumulation=parts,
        weight_decay=0.01,
        precision=asked.precision,
        seed=asked.seed,
    )
    brief = {"warm_up": asked.iterations // 50, "cosine_decay": True}
    changes: dict[str, dict[str, Any]] = {
        "paper": {},
        "photo": brief,
        "compact": brief | {"optimiser": "muon"},
    }
    return paper.model_copy(update=changes[asked.preset])
