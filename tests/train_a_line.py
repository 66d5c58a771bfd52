"""A small run for the training tests, also as a script: FOLDER [STEP_TO_DIE_AT]."""

import atexit
import os
import signal
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file


def run(folder, die_at=None, batches=None, **changes):
    # Here, so that `note_threads` is registered first and so runs last.
    from blobsmith.training.loop import train
    from blobsmith.training.settings import Optimisation

    def objective(network, step):
        if step.index == die_at:
            os.kill(os.getpid(), signal.SIGKILL)
        x = torch.rand(32, 1, generator=step.rng, device=step.rng.device)
        if batches is not None:
            batches.append(x)
        return (network(x) - (2 * x - 1)).square().mean()

    torch.manual_seed(0)
    model = torch.nn.Sequential(
        torch.nn.Linear(1, 32), torch.nn.Tanh(), torch.nn.Dropout(0.05), torch.nn.Linear(32, 1)
    )
    settings = {"iterations": 300, "learning_rate": 0.02, "warm_up": 10, "cosine_decay": True}
    settings = Optimisation(**settings | {"average_half_life": 10} | changes)
    return train(model, objective, settings, Path(folder), config={"task": "line"})


def note_threads(path):
    path.write_text("".join(name.read_text() for name in Path("/proc/self/task").glob("*/comm")))


if __name__ == "__main__":
    batches, result = [], Path(sys.argv[1], f"rank-{os.environ.get('RANK', 0)}.safetensors")
    atexit.register(note_threads, result.with_suffix(".threads"))
    state = run(sys.argv[1], *map(int, sys.argv[2:]), batches=batches)
    save_file(state.model.state_dict() | {"batch": batches[0]}, result)
