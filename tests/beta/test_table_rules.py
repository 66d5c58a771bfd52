"""Rules, identifiers, given values and the report, on orders whose rules are known."""

import re

import numpy as np
import pandas as pd
import pytest

from blobsmith import BlobsmithError, beta
from blobsmith.beta.tables import metrics
from blobsmith.beta.tables.report import write_report

TOWNS = {"Köln": "DE", "Bonn": "DE", "Oslo": "NO", "Bergen": "NO", "Lyon": "FR"}


def orders(rows, seed):
    rng = np.random.default_rng(seed)
    start = rng.choice(pd.bdate_range("2024-01-01", "2024-12-31"), rows)
    sand, silt = rng.dirichlet([2, 2, 2], rows).round(3).T[:2]
    town, count = rng.choice([*TOWNS], rows), rng.integers(1, 9, rows)
    price = (rng.uniform(1, 9, rows) + 20 * (town == "Oslo")).round(2)
    return pd.DataFrame(
        {
            "order_id": rng.permutation(rows) + 1000,
            "email": [f"u{seed}.{n}@mail.test" for n in range(rows)],
            "town": town,
            "land": pd.Series(town).map(TOWNS),
            "start": start,
            "end": start + pd.to_timedelta(rng.integers(0, 20, rows), "D"),
            "sand": sand,
            "silt": silt,
            "clay": (1 - sand - silt).round(3),
            "count": count,
            "total": (count * price).round(2),
            "price": price,
        }
    )


@pytest.fixture(scope="module")
def real():
    return orders(600, 0)


@pytest.fixture(scope="module")
def model(real):
    return beta.fit(real, iterations=150)


@pytest.fixture(scope="module")
def new(model):
    return model.sample(1000, seed=0)


def test_the_rules_are_listed(model):
    assert set(model.rules) >= {
        "town -> land",
        "start on Mon Tue Wed Thu Fri",
        "sand + silt + clay = 1",
        "count * price = total",
        "start <= end",
    }


def test_every_new_row_keeps_them(new):
    assert (new.town.map(TOWNS) == new.land).all()
    assert (new.start.dt.day_of_week < 5).all()
    assert (new.start <= new.end).all()
    assert np.allclose(new.sand + new.silt + new.clay, 1)
    assert np.allclose(new["count"] * new.price, new.total, atol=0.05)


def test_independent_columns_have_no_rule():
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (60, 12)))
    assert beta.fit(table, iterations=1).rules == []


def test_a_rule_can_be_added_or_dropped(real, caplog):
    table = real[["start", "end", "sand", "silt"]]
    model = beta.fit(table, rule=["silt > sand"], no_rule=["start <= end"], iterations=1)
    assert model.rules == ["start on Mon Tue Wed Thu Fri", "sand < silt"]
    assert "training rows break" in caplog.text
    drawn = model.sample(300, steps=4)
    assert (drawn.sand < drawn.silt).all()
    for wrong, cause in [
        ({"rule": ["sand ~ silt"]}, "write a <= b"),
        ({"no_rule": ["sand < silt"]}, "not among"),
    ]:
        with pytest.raises(BlobsmithError, match=cause):
            beta.fit(table, iterations=1, **wrong)


def test_identifiers_are_made_up_and_stored_nowhere(real, model, new, tmp_path):
    for name in ("order_id", "email"):
        assert new[name].is_unique
        assert not new[name].isin(real[name]).any()
    model.save(tmp_path)
    assert b"mail.test" not in (tmp_path / "model.safetensors").read_bytes()


def test_a_few_names_and_addresses_are_identifiers_too_and_a_measure_is_not():
    few = pd.DataFrame(
        {
            "Name": ["Ada", "Bo", "Cy", "Di"] * 10,
            "contact": ["none given"] * 37 + [f"u{n}@mail.test" for n in range(3)],
            "air quality index": np.arange(40) * 7,
        }
    )
    drawn = beta.fit(few, iterations=1).sample(50, steps=2)
    assert not drawn.Name.isin(few.Name).any()
    assert not drawn.contact.isin(few.contact).any()
    assert drawn["air quality index"].between(0, 39 * 7).all()


def test_they_are_copied_only_if_asked_for(real):
    few = real[["email", "price"]][:30]
    drawn = beta.fit(few, categorical=["email"], iterations=1).sample(20, steps=4)
    assert drawn.email.isin(few.email).all()


def test_given_values_steer_the_other_columns(model):
    oslo, lyon = (model.sample(100, given={"town": town}) for town in ("Oslo", "Lyon"))
    assert set(oslo.town + oslo.land) == {"OsloNO"}
    assert oslo.price.median() > 15 > lyon.price.median()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"twon": "Oslo"}, "did you mean 'town'"),
        ({"price": 500}, "outside its range"),
        ({"price": "cheap"}, "can't be read"),
        ({"town": "Oslo", "land": "DE"}, "break the rule town -> land"),
        ({"email": "a@b.test"}, "none can be given"),
    ],
)
def test_what_cannot_be_given_is_refused(model, given, cause):
    with pytest.raises(BlobsmithError, match=cause):
        model.sample(1, given=given)


def test_a_second_call_goes_on_to_new_rows(model):
    assert not model.sample(9, steps=4).sand.equals(model.sample(9, steps=4).sand)


def test_a_mean_predicts_better_than_a_draw(model):
    whole = orders(80, 1)
    gappy = whole.assign(sand=np.nan, silt=np.nan, town=None)
    draw, mean, mode = (
        model.impute(gappy, by=by, draws=16, steps=8) for by in ("draw", "mean", "mode")
    )
    # For a draw from the true distribution, the squared error is twice the mean's.
    assert ((mean.sand - whole.sand) ** 2).mean() < 0.8 * ((draw.sand - whole.sand) ** 2).mean()
    assert (mode.town.map(TOWNS) == whole.land).mean() > 0.9


def test_the_measures_tell_real_rows_from_shuffled_and_copied_ones(real):
    names, rng = ["town", "count", "total", "price"], np.random.default_rng(0)
    shuffled = real[names].apply(lambda cells: rng.permutation(cells.tolist()))
    train, fresh, shuffled = metrics.comparable([real[names], orders(600, 1)[names], shuffled])
    assert metrics.detection(fresh, train) < 0.56 < 0.85 < metrics.detection(shuffled, train)
    assert metrics.prediction(shuffled, fresh, "total") < 0.1
    assert metrics.prediction(train, fresh, "total") > 0.9
    assert (
        metrics.distances(train[:9], train).max() == 0 < np.median(metrics.distances(fresh, train))
    )


def test_a_column_that_is_all_but_empty_can_be_measured():
    x = np.linspace(0, 1, 90)
    table = pd.DataFrame({"x": x, "y": 2 * x, "discount": np.where(x == 0, 5, np.nan)})
    assert metrics.detection(table + 9, table) > 0.95
    assert metrics.prediction(table[1:], table, "y") > 0.8


def test_the_report_keeps_names_as_text(real, tmp_path):
    name = "<script>$total$"
    table = real[["town", "price", "total"]][:300].rename(columns={"total": name})
    write_report(tmp_path / "r.html", beta.fit(table, iterations=100), table, target="price")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "No held-out table" not in page
    assert page.count("<img") == 3
    assert float(re.search('id="from-new">(.*?)<', page)[1]) > 0.2
