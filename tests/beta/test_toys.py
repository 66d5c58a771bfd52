import json

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import spatial, stats

from blobsmith.beta.toys.data import distances, five_atoms, frequencies, mixture
from blobsmith.diffusion import schedules


def drawn(toy):
    return toy(20_000, torch.Generator().manual_seed(0)).numpy()


def test_the_toys_are_the_papers():
    values, counts = np.unique(drawn(five_atoms), return_counts=True)
    assert values == pytest.approx(np.arange(1, 6) / 7)
    assert counts == pytest.approx([4000] * 5, rel=0.06)

    values = drawn(mixture)
    assert [(values == np.float32(atom)).mean() for atom in (0.5, 0.8)] == pytest.approx(
        [0.2] * 2, abs=0.01
    )
    for start, shape in [(0.1, (1, 1)), (0.3, (1, 5)), (0.6, (0.5, 0.5))]:
        part = values[np.abs(values - start - 0.05) < 0.06]
        assert len(part) == pytest.approx(4000, rel=0.05)
        assert stats.kstest(part, stats.beta(*shape, start, 0.1).cdf).pvalue > 0.01


def test_the_distances_agree_with_scipy():
    first, second = drawn(five_atoms), drawn(mixture)
    p, q = (
        np.histogram(one.astype(float), np.arange(101) / 100)[0] / 20_000 for one in (first, second)
    )
    ours = distances(first, second)
    assert frequencies(second) == pytest.approx(q)
    assert ours["W1"] == pytest.approx(stats.wasserstein_distance(first, second), rel=1e-4)
    assert ours["JSD"] == pytest.approx(spatial.distance.jensenshannon(p, q) ** 2)
    assert ours["Hellinger"] == pytest.approx(np.sqrt(1 - np.sqrt(p * q).sum()))


def test_the_network_is_told_the_true_time():
    times = torch.tensor([1e-5, 0.3, 1], dtype=torch.float64)
    assert torch.allclose(schedules.linear_time(schedules.linear(times)), times, atol=0)


def test_reproduce_writes_figures_and_plots_and_a_rerun_gives_the_same(run, tmp_path):
    line = (
        "beta reproduce toy2 --iterations 2 --samples 20 --method gauss --method klub-marginal -o"
    )
    assert run(line, tmp_path)[0] == 0
    results = json.loads((tmp_path / "results.json").read_text())
    assert [*results["methods"]] == ["gauss", "klub-marginal"]
    assert [entry["iteration"] for entry in results["methods"]["gauss"]] == [1, 2]
    for plot in ("training.png", "distributions.png"):
        assert np.asarray(Image.open(tmp_path / plot)).std() > 10
    assert run(line, tmp_path)[0] == 0
    assert json.loads((tmp_path / "results.json").read_text()) == results


@pytest.mark.parametrize("line", ["toy3", "toy1 --method ddim"])
def test_an_unknown_name_lists_the_known_ones(line, run, tmp_path):
    status, [message] = run(f"beta reproduce {line} -o", tmp_path / "out")
    assert (status, "choose from" in message, (tmp_path / "out").exists()) == (1, True, False)
