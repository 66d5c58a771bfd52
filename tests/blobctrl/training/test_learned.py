"""The checkpoint of the release has learned to edit procedural scenes that it never saw."""

import numpy as np
import pandas as pd
import pytest
from helpers import COMPACT

from test_support.known_edits import (
    double_edits,
    follows_reference,
    learned,
    random_case,
    remove,
    scores,
    single_edits,
    swapped_pair,
)

FEW_STEPS = 8


def mean_scores(edit, cases):
    rows = [row for seed, case in enumerate(cases) for row in scores(case, edit(case, seed))]
    return pd.DataFrame(rows).mean()


def test_it_draws_the_element_where_it_is_asked_and_only_with_the_control_on():
    cases = single_edits(10, np.random.default_rng(7))
    ours = mean_scores(learned(COMPACT, FEW_STEPS), cases)
    assert ours["Within 2 px"] > 0.85
    assert ours["IoU"] > 0.7
    blind = mean_scores(learned(COMPACT, FEW_STEPS, control_strength=0), cases)
    assert blind["IoU"] < 0.55
    assert blind["Colour error"] > 2 * ours["Colour error"]


def test_a_removal_leaves_the_plates_colour():
    cases = [random_case([remove], np.random.default_rng([7, seed])) for seed in range(4)]
    assert mean_scores(learned(COMPACT, FEW_STEPS), cases)["Vacated error"] < 16


def test_it_draws_two_elements_in_one_pass():
    cases = double_edits(4, np.random.default_rng(7))
    assert mean_scores(learned(COMPACT, FEW_STEPS), cases)["IoU"] > 0.65


@pytest.mark.parametrize("seed", range(3))
def test_swapping_the_reference_swaps_the_result(seed):
    pair = swapped_pair(np.random.default_rng([7, seed]))
    assert follows_reference(learned(COMPACT, FEW_STEPS), pair, seed)
