import subprocess
import sys

import pytest
import torch
import train_a_line
from helpers import in_two_processes
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from train_a_line import run

from blobsmith import BlobsmithError
from blobsmith.training.loop import CHECKPOINT
from blobsmith.training.rehearsal import rehearse
from blobsmith.training.settings import Optimisation


def error_of(model):
    x = torch.linspace(0, 1, 50, device=next(model.parameters()).device)[:, None]
    return (model(x) - (2 * x - 1)).abs().mean()


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_it_learns_and_logs(precision, tmp_path):
    state = run(tmp_path, precision=precision)
    assert error_of(state.average) < 0.03
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("loss")
    assert (logged[-1].step, logged[-1].value) == (300, state.history[-1]["loss"])


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    killed = subprocess.run([sys.executable, train_a_line.__file__, tmp_path / "killed", "170"])
    assert killed.returncode != 0
    batches = []
    resumed, whole = run(tmp_path / "killed", batches=batches), run(tmp_path / "whole")
    assert len(batches) == 150
    assert resumed.history == whole.history
    ours, theirs = (load_file(tmp_path / name / CHECKPOINT) for name in ("killed", "whole"))
    assert ours.keys() == theirs.keys()
    assert all(ours[key].equal(theirs[key]) for key in ours)


def test_two_processes_take_different_batches_and_keep_the_same_weights(tmp_path):
    in_two_processes(train_a_line.__file__, tmp_path)
    first, second = (load_file(tmp_path / f"rank-{rank}.safetensors") for rank in (0, 1))
    assert not first.pop("batch").equal(second.pop("batch"))
    assert all(first[key].equal(second[key]) for key in first)
    # One that outlives Python aborts its process now and then.
    assert "gloo" not in (tmp_path / "rank-1.threads").read_text()
    with pytest.raises(BlobsmithError, match="processes was 2, not 1"):
        run(tmp_path)


def test_another_runs_folder_is_refused_and_left_alone(tmp_path):
    run(tmp_path, iterations=20)
    before = (tmp_path / CHECKPOINT).read_bytes()
    with pytest.raises(BlobsmithError, match="seed was 0, not 1"):
        run(tmp_path, iterations=20, seed=1)
    assert (tmp_path / CHECKPOINT).read_bytes() == before
    (tmp_path / CHECKPOINT).write_bytes(before[:200])
    with pytest.raises(BlobsmithError, match="not a training checkpoint"):
        run(tmp_path, iterations=20)


def test_divergence_is_an_error_and_is_not_saved(tmp_path):
    with pytest.raises(BlobsmithError, match="NaN"):
        run(tmp_path, learning_rate=1e30)
    assert not (tmp_path / CHECKPOINT).exists()


def test_schedules_by_hand():
    settings = Optimisation(
        iterations=100, learning_rate=2, warm_up=3, cosine_decay=True, average_half_life=4
    )
    assert [settings.learning_rate_at(index) for index in (0, 50)] == pytest.approx([0.5, 1])
    assert [settings.average_weight_at(index) for index in (0, 20)] == pytest.approx([1, 0.5])
    assert (1 - settings.average_weight_at(99)) ** 4 == pytest.approx(0.5)


def test_a_rehearsal_counts_weights_moments_gradients_and_activations():
    weights, row = 4 * 500 * 500, 4 * 500

    def peak(batch):
        def objective(network, step):
            return network(torch.ones(batch, 500)).sum()

        settings = Optimisation(iterations=10, learning_rate=1e-3)
        layer = torch.nn.Linear(500, 500, bias=False)
        return rehearse(layer, objective, settings, torch.device("cpu")).peak_bytes

    assert peak(1) == pytest.approx(4 * weights, rel=0.01)
    assert peak(10_000) == pytest.approx(3 * weights + 2 * 10_000 * row, rel=0.01)
