"""Relations that hold in new rows even when the network has learned nothing."""

from datetime import time

import numpy as np
import pandas as pd
import pytest

from blobsmith import beta
from blobsmith.beta.tables.rules.discovery import find_rules
from blobsmith.beta.tables.rules.kinds import Draft
from blobsmith.beta.tables.schema import Schema


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def drawn(table, count=300):
    return beta.fit(table, iterations=1).sample(count)


def rules_of(table):
    schema = Schema.of(table, {}, (), (), {})
    return [*map(str, find_rules(Draft(schema, schema.to_rows(table))))]


def test_cells_are_empty_together(rng):
    table = pd.DataFrame(rng.random((200, 9)))
    gaps = (rng.random((200, 3)) < [0.5, 0.2, 0.04]).repeat(3, axis=1)
    empty = drawn(table.mask(gaps)).isna().to_numpy().reshape(-1, 3, 3)
    assert (empty == empty[..., :1]).all()
    assert empty[:, 0].mean() == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("spelt", [int, "ABCDEFGHIJKL".__getitem__])
def test_pairs_that_never_occur_are_not_drawn(rng, spelt):
    firm = rng.integers(0, 8, 600)
    department = (5 * firm + rng.integers(0, 4, 600)) % 12
    table = pd.DataFrame({"firm": [*map(spelt, firm)], "department": [*map(spelt, department)]})
    assert {*drawn(table).itertuples(index=False)} <= {*table.itertuples(index=False)}


@pytest.mark.parametrize("rows", [60, 200])
def test_150_shares_sum_to_one(rng, rows):
    table = pd.DataFrame(rng.multinomial(2000, rng.dirichlet(np.ones(150), rows)) / 2000)
    assert np.allclose(drawn(table, 50).sum(axis=1), 1)


def test_no_rule_is_found_that_chance_explains(rng):
    logits = rng.normal(size=300) + rng.normal(0, 0.5, (2000, 300))
    shared = rng.normal(0, 0.5, (2000, 3)) @ rng.normal(size=(3, 300))
    for table in (logits, logits + shared):
        assert rules_of(pd.DataFrame(1 / (1 + np.exp(-table[:, :120])))) == []
    labels = pd.DataFrame(rng.choice([*"abcdef"], (150, 30), p=[0.5, 0.2, 0.1, 0.1, 0.05, 0.05]))
    assert rules_of(labels.mask(rng.random(labels.shape) < 0.1)) == []


def test_shares_that_are_zero_together_get_no_web_of_rules(rng):
    """Rare things are found only in the rows that were searched deeply."""
    is_deep = rng.random((500, 1)) < 0.3
    is_found = rng.random((500, 30)) < np.where(is_deep, np.linspace(1.1, 0.5, 30), 0)
    shares = pd.DataFrame(is_found * np.exp(rng.normal(-np.arange(30) / 3, 0.5, (500, 30))) / 9)
    shares = shares.add_prefix("share ")
    assert rules_of(shares) == []
    part = shares["share 0"] * rng.random(500)
    assert "part <= share 0" in rules_of(shares.assign(part=part))


def test_what_needs_a_visit_never_comes_without_one(rng):
    visits = rng.geometric(0.05, 2000) * (rng.random(2000) < 0.6)
    bought, left = (np.minimum(visits, rng.random(2000) < share) for share in (0.4, 0.2))
    table = pd.DataFrame({"visits": visits, "bought": bought, "left": left})
    assert {"bought <= visits", "left <= visits"} <= {*rules_of(table)}


def test_unique_numbers_stay_unique(rng):
    step = rng.permutation(300)
    table = pd.DataFrame({"y": step + rng.random(300), "step": step})
    new = drawn(table.assign(order=rng.choice(900, 300, replace=False)), 280)
    assert new.order.is_unique
    assert new.step.is_unique
    assert new.step.between(0, 299).all()
    assert new.step.corr(new.y) > 0.9


def test_business_days_keep_their_gaps(rng):
    start = np.busday_offset("2023-01-02", rng.integers(0, 400, 300))
    table = pd.DataFrame({"start": start, "end": np.busday_offset(start, rng.integers(1, 9, 300))})
    new = drawn(table, 600)
    assert (new.end.dt.day_of_week < 5).all()
    assert (new.end - new.start).mean() / (table.end - table.start).mean() == pytest.approx(1, 0.15)


def test_times_of_day_and_dates_in_text_come_back_as_such(rng, tmp_path):
    times = [time(*divmod(minute, 60)) for minute in rng.integers(8 * 60, 18 * 60, 40)]
    table = pd.DataFrame(
        {
            "text": [f"{one.hour}:{one.minute:02}" for one in times],
            "clock": [one.strftime("%I:%M %p") for one in times[::-1]],
            "objects": times,
            "day": pd.date_range("2024-01-20", periods=40).strftime("%d.%m.%Y"),
        }
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    for new in (drawn(tmp_path / "t.csv"), last := drawn(table)):
        assert new.text.str.fullmatch(r"([89]|1[0-7]):[0-5]\d").all()
        assert new.text.nunique() > 60
        assert pd.to_datetime(new.clock, format="%I:%M %p").dt.hour.between(8, 17).all()
        days = pd.to_datetime(new.day, format="%d.%m.%Y")
        assert days.between("2024-01-20", "2024-02-28").all()
    assert last.objects.between(min(times), max(times)).all()
