"""New rows, the model's file and its report give nobody away."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from blobsmith import BlobsmithError, beta
from blobsmith.beta.tables.census import take_census
from blobsmith.beta.tables.disclosure import singling_out
from blobsmith.beta.tables.report import write_report
from test_support.entity_tables import shop
from tests.beta import write_format_2

SHOP = shop(rows=700, customers=100)
REAL = SHOP.table
FORMAT_2 = Path(__file__).parent / "format-2"


def stored_text(model, folder):
    model.save(folder, overwrite=True)
    data = (folder / "model.safetensors").read_bytes()
    return data[8 : 8 + int.from_bytes(data[:8], "little")].decode()


def leaked(rows, real, names):
    return rows[names].merge(real[names].drop_duplicates()).shape[0] / len(rows)


@pytest.fixture(scope="module")
def model():
    return beta.fit(REAL, iterations=250)


@pytest.fixture(scope="module")
def new(model):
    return model.sample(1000, steps=12, seed=0)


def test_no_real_customer_is_in_the_rows_or_the_file(model, new, tmp_path):
    for name in SHOP.identifiers:
        assert not new[name].isin(REAL[name]).any()
    assert leaked(new, REAL, ["birth_date", "zip"]) == 0
    text = stored_text(model, tmp_path)
    assert not any(name in text for name in REAL.account_holder)
    numbers = {*map(int, re.findall(r"(?<![\d.])\d+", text))}
    assert not numbers & {*REAL.customer_id}
    assert len(numbers & {*REAL.zip}) < 5  # Chance gives one or two of the hundred.


def test_new_customers_repeat_and_keep_their_attributes(new):
    customers = new.groupby("customer_id")
    assert (customers[["account_holder", *SHOP.attributes]].nunique() == 1).all(axis=None)
    assert new.account_holder.nunique() == len(customers)
    real_sizes = REAL.customer_id.value_counts()
    assert customers.size().mean() == pytest.approx(real_sizes.mean(), rel=0.2)
    assert customers.size().std() == pytest.approx(real_sizes.std(), rel=0.3)
    assert new.order_id.is_unique


def test_relations_hold(new):
    assert (new.ship_date - new.order_date).dt.days.mean() == pytest.approx(3, rel=0.15)
    assert new.ship_date.isna().equals(new.status == "cancelled")
    ours, theirs = (rows.groupby("segment").amount.median() for rows in (new, REAL))
    assert np.allclose(ours, theirs, rtol=0.2)


def test_given_values_and_gaps_respect_the_relations(model):
    rows = model.sample(60, steps=8, given={"ship_date": "2024-02-10", "segment": "smb"})
    assert (rows.ship_date - rows.order_date).dt.days.between(1, 5).all()
    assert {*rows.segment} == {"smb"}
    filled = model.impute(REAL[:60].assign(ship_date=pd.NaT), by="mean", draws=2, steps=8)
    assert filled.ship_date.isna().equals(REAL.status[:60] == "cancelled")
    assert (filled.ship_date - filled.order_date).dt.days.dropna().between(1, 5).all()


@pytest.mark.parametrize(
    "without", [[], ["customer_id"], ["account_holder"], ["account_holder", "birth_date", "zip"]]
)
def test_entities_are_found_under_any_headings_in_any_order(without):
    table = REAL.drop(columns=without).iloc[:, ::-1]
    table = table.assign(
        **{
            name: table[name].str[:3] + table[name].str[-4:]
            for name in {"account_holder"} - {*without}
        }
    )
    aliases = {name: f"столбец {chr(0x430 + n)}" for n, name in enumerate(table)}
    census = take_census(table.rename(columns=aliases))
    found = {*census.identifiers} - {aliases.get("zip")}  # Before the key, it may be one too.
    assert found == {aliases[name] for name in SHOP.identifiers if name in table}
    own = {"customer_id", "account_holder", *SHOP.attributes} - {*without}
    assert [{*entity.columns} for entity in census.entities] == [{*map(aliases.get, own)}]


@pytest.mark.parametrize(
    ("spelt", "count"), [("dr {}".format, 12), (str.upper, 12), (str.lower, 30)]
)
def test_names_that_determine_nothing_are_known_by_their_form(spelt, count):
    names = [*map(spelt, REAL.account_holder.unique()[:count])]
    table = pd.DataFrame({"a": names * 20, "b": ["Home Office", "Consumer"] * (10 * count)})
    assert take_census(
        table.assign(b=table.b.sample(frac=1, random_state=0).to_numpy())
    ).identifiers == ["a"]


def test_measures_that_determine_others_are_no_keys():
    age = np.random.default_rng(0).integers(18, 90, 800)
    table = pd.DataFrame({"age": age, "band": age // 10, "born": 2024 - age, "x": range(800)})
    census = take_census(table.assign(x=table.x / 7))
    assert census.identifiers == census.entities == []


def test_orders_stay_within_their_customers():
    lines = REAL[["order_id", "customer_id", "segment", "order_date"]][:300]
    lines = lines.loc[lines.index.repeat(3)].assign(price=np.linspace(1, 9, 900))
    new = beta.fit(lines, iterations=1).sample(600, steps=2)
    assert (new.groupby("order_id")[["customer_id", "order_date"]].nunique() == 1).all(axis=None)
    assert {*new.order_id.value_counts()} == {3}
    ours, theirs = (one.groupby("customer_id").order_id.nunique().mean() for one in (new, lines))
    assert ours == pytest.approx(theirs, rel=0.3)


@pytest.mark.parametrize(
    "spelt", [int, lambda n: f"{n // 10**6}-{n // 10**4 % 100:02}-{n % 10**4:04}"]
)
def test_made_up_numbers_do_not_depend_on_the_real_ones(spelt):
    drawn = []
    for seed in (0, 1):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(
            {"x": rng.random(50), "svnr": [*map(spelt, rng.integers(10**8, 8 * 10**8, 50))]}
        )
        drawn.append(beta.fit(table, iterations=1).sample(50, steps=2).svnr)
        assert not drawn[-1].isin(table.svnr).any()
    assert drawn[0].equals(drawn[1])


def test_a_category_of_few_entities_is_not_stored_however_many_rows_it_has(tmp_path):
    busiest = REAL.customer_id.value_counts().index[:4]
    table = REAL.assign(status=REAL.status.mask(REAL.customer_id.isin(busiest), "bankrupt"))
    table["status"] = table.status.astype("category")
    model = beta.fit(table, iterations=1)
    assert "bankrupt" not in stored_text(model, tmp_path)
    with pytest.raises(BlobsmithError, match="never seen"):
        model.sample(1, given={"status": "bankrupt"})
    assert "bankrupt" in stored_text(beta.fit(table, pool_below=4, iterations=1), tmp_path)


def test_common_towns_keep_their_shares_and_rare_ones_are_pooled(tmp_path):
    rng, weights = np.random.default_rng(0), 1 / np.arange(1, 401) ** 1.1
    names = ["".join(rng.choice([*"abcdefghijklmnop"], 8)).title() for _ in weights]
    towns = pd.Series(rng.choice(names, 1500, p=weights / weights.sum()))
    model = beta.fit(pd.DataFrame({"ort": towns, "x": rng.random(1500)}), iterations=20)
    shares = model.sample(2000, steps=model.usual_steps).ort.value_counts(normalize=True)
    counts, text = towns.value_counts(), stored_text(model, tmp_path)
    assert len(counts) > 200
    assert np.allclose(shares[counts.index[:5]], counts[:5] / 1500, atol=0.025)
    assert shares["other"] == pytest.approx(counts[counts < 5].sum() / 1500, abs=0.04)
    assert not any(town in text for town in counts.index[counts < 5])


def audit(model, table, folder, monkeypatch):
    monkeypatch.setattr("blobsmith.beta.tables.report._ROWS", 200)
    write_report(folder / "report.html", model, table)
    page = (folder / "report.html").read_text(encoding="utf-8")
    rows = re.findall(r"<th>([^<]+)</th><td>(.*?)%</td><td>(.*?)%", page)
    return {label: (float(new), float(others)) for label, new, others in rows}, page


def test_the_report_audits_against_customers_that_were_kept_back(model, tmp_path, monkeypatch):
    shares, page = audit(model, REAL, tmp_path, monkeypatch)
    assert shares["A real customer_id"] == shares["A real account_holder"] == (0, 0)
    assert shares["Singled out by birth_date, zip, segment"] == (0, 0)
    assert "No held-out table" not in page


def test_the_report_shows_a_leak_that_the_user_asked_for(tmp_path, monkeypatch):
    table = REAL[["account_holder", "amount"]][:200]
    model = beta.fit(table, categorical=["account_holder"], hold_out=0, iterations=1)
    shares, page = audit(model, table, tmp_path, monkeypatch)
    assert shares["A real account_holder"][0] > 80
    assert "No held-out table" in page


def test_only_a_combination_of_one_entity_singles_it_out():
    training = pd.DataFrame({"a": [1, 1, 2, 2, np.nan], "b": [5, 5, 6, 6, 7]})
    rows = pd.DataFrame({"a": [1, 2, 1, np.nan], "b": [5, 6, 6, 7]})
    assert singling_out(rows, training, np.array([0, 0, 1, 2, 3]), ["a", "b"]) == 1 / 4


@pytest.mark.parametrize("stored", ["model", "run"])
def test_what_format_2_stored_opens_without_its_real_customers(stored, tmp_path):
    real, done = write_format_2.CUSTOMERS, []
    folder = shutil.copytree(FORMAT_2 / stored, tmp_path / stored)
    if stored == "model":
        assert real.account_holder[0].encode() in (folder / "model.safetensors").read_bytes()
    else:
        write_format_2.fit(folder, 20, lambda stage, share: done.append((stage, share)))
        assert min(share for stage, share in done if stage == "Training") > 0.5
    model = beta.load(folder)
    new = model.sample(400, steps=8)
    assert new.dtypes.equals(real.dtypes)
    for name in SHOP.identifiers:
        assert not new[name].isin(real[name]).any()
    assert new.birth_date.isin(real.birth_date).mean() < 0.1
    assert leaked(new, real, ["birth_date", "zip"]) == 0
    assert (new.groupby("customer_id").account_holder.nunique() == 1).all()
    assert new.amount.median() == pytest.approx(real.amount.median(), rel=0.25)
    text = stored_text(model, tmp_path)
    assert not any(str(cell) in text for cell in real.account_holder)
    assert not any(f"{cell}.0" in text for cell in real.customer_id)
