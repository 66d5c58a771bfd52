"""Tables of many shapes, and what a model may store of each. Nothing here needs training."""

import uuid

import numpy as np
import pandas as pd
import pytest

from blobsmith import BlobsmithError, beta
from blobsmith.beta.tables import plot
from blobsmith.beta.tables.census import take_census
from blobsmith.beta.tables.files import read_sheet
from blobsmith.beta.tables.survey import Roles, survey


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def words(rng, count):
    letters = rng.choice([*"bdgklmnprstaeiou"], (count, 6))
    return np.array(["".join(one).title() for one in letters], object)


def people(rng, count):
    return pd.DataFrame(
        {
            "nimi": words(rng, count) + " " + words(rng, count),
            "syntynyt": pd.Timestamp("1950") + pd.to_timedelta(rng.choice(18_000, count), "D"),
            "tauti": ["lepra", *rng.choice(["flunssa", "yskä"], count - 1)],
        }
    )


def visits(rng, table, rows=500):
    table = table.iloc[rng.integers(len(table), size=rows)].reset_index(drop=True)
    return table.assign(summa=rng.lognormal(4, 1, rows).round(2))


def share_stored(table, name, **roles):
    found = survey(table, Roles(**roles))
    real, stored = (one.numbers[name].scale.values for one in (found.real.schema, found.schema))
    return np.isin(real, stored).mean()


def stored_text(table, **roles):
    return survey(table, Roles(**roles)).schema.model_dump_json()


KEYS = {
    "short numbers": lambda rng: rng.choice(9000, 40, replace=False) + 1000,
    "one-word names": lambda rng: words(rng, 36),
    "names beside a placeholder": lambda rng: [*words(rng, 70), *["Vieras"] * 40],
    "numbers and text": lambda rng: [*range(701, 731), *(f"K{n}" for n in range(10))],
    "UUIDs": lambda rng: [uuid.UUID(bytes=rng.bytes(16)) for _ in range(30)],
    "lists": lambda rng: [[word, "x"] for word in words(rng, 30)],
    "a few phones": lambda rng: [f"040 {n}" for n in rng.integers(10**6, 10**7, 8)],
    "a few long numbers": lambda rng: rng.integers(10**9, 10**10, 8),
    "a few addresses": lambda rng: [f"{one}tie {rng.integers(1, 99)}" for one in words(rng, 12)],
}
OTHERS = {
    "ages": lambda rng: range(18, 90),
    "prices": lambda rng: rng.choice(900, 40, replace=False) * 5,
    "months": lambda rng: pd.date_range("2010", periods=60, freq="ME"),
    "weeks": lambda rng: pd.date_range("2010", periods=30, freq="5W"),
    "common nouns": lambda rng: [*map(str.lower, words(rng, 36))],
    "brackets": lambda rng: [f"{n}0 000 - {n}9 999" for n in range(1, 9)],
    "seasons": lambda rng: [f"{year}-{year + 1}" for year in range(2010, 2020)],
    "grades": lambda rng: [f"{n} {word.lower()}" for n, word in enumerate(words(rng, 12))],
}


@pytest.mark.parametrize("kind", KEYS)
def test_a_key_that_determines_nothing_is_made_up(rng, kind):
    table = visits(rng, pd.DataFrame({"k": KEYS[kind](rng)}))
    assert survey(table, Roles()).schema.identifiers == ["k"]


@pytest.mark.parametrize("kind", OTHERS)
def test_measures_and_labels_are_learned(rng, kind):
    table = visits(rng, pd.DataFrame({"k": OTHERS[kind](rng)}))
    census = take_census(table.assign(gappy=table.summa.where(rng.random(500) < 0.3)))
    assert census.identifiers == census.entities == []


def test_a_familiar_heading_keeps_a_few_dozen_proper_names(rng):
    assert take_census(visits(rng, pd.DataFrame({"Country": words(rng, 36)}))).identifiers == []


@pytest.mark.parametrize("is_key", [True, False])
def test_close_numbers_are_keys_if_neighbours_have_unlike_rows(rng, is_key):
    weights = rng.normal(80, 15, 40)
    each = pd.DataFrame({"k": range(101, 141), "paino": weights if is_key else np.sort(weights)})
    table = visits(rng, each)
    table["paino"] += rng.normal(0, 3, len(table))
    assert take_census(table).identifiers == ["k"] * is_key


def test_people_with_one_row_each_are_entities_too(rng):
    table = people(rng, 80).assign(nro=range(1001, 1081), vuodet=np.linspace(30, 1, 80))
    assert share_stored(table, "syntynyt") < 0.1
    assert take_census(table).identifiers == ["nimi", "nro"]


@pytest.mark.parametrize("fault", ["gaps", "typos", "dropped", "index"])
def test_one_person_does_not_count_as_five(rng, fault):
    table, roles = visits(rng, people(rng, 25 if fault == "gaps" else 20)), {}
    is_faulty = rng.random(len(table)) < 0.3
    if fault == "gaps":
        table.insert(
            0, "id", (pd.factorize(table.nimi)[0] + 5001.0) + np.where(is_faulty, np.nan, 0)
        )
    elif fault == "typos":
        table.loc[is_faulty, "nimi"] += words(rng, is_faulty.sum())
    elif fault == "dropped":
        roles = {"drop": ["nimi"]}
    else:
        table = table.set_index("nimi")
    assert "lepra" not in stored_text(table, **roles)
    assert "flunssa" in stored_text(table, **roles)
    assert share_stored(table, "syntynyt", **roles) < 0.1


def test_among_eight_patients_the_category_of_one_is_rare(rng):
    table = visits(rng, people(rng, 8)[["nimi", "syntynyt"]]).assign(tauti="yskä")
    table.loc[(table.nimi == table.nimi[0]) & (table.index % 2 == 0), "tauti"] = "lepra"
    table.loc[table.index % 3 == 0, "tauti"] = "flunssa"
    assert "lepra" not in stored_text(table)


def test_birthdays_lead_to_names_in_two_columns(rng):
    names = {name: rng.choice(words(rng, 15), 60) for name in ("etu", "suku")}
    table = visits(rng, people(rng, 60)[["syntynyt"]].assign(**names))
    assert take_census(table).identifiers == ["etu", "suku"]


def test_a_pattern_keeps_no_street_of_a_few(rng):
    streets = pd.DataFrame({"address": [f"{n} Quimby Lane" for n in (1, 2, 3)]})
    assert "Quimby" not in stored_text(visits(rng, streets))


def test_a_file_without_a_header_does_not_name_columns_after_a_person(rng, tmp_path):
    table = people(rng, 30)[::-1].assign(age=rng.integers(20, 80, 30))
    table.to_csv(tmp_path / "rows.csv", header=False, index=False)
    with pytest.raises(BlobsmithError, match="add a row of names"):
        read_sheet(tmp_path / "rows.csv")
    (tmp_path / "ticks.csv").write_text("tea,milk\ntea,\n,milk\ntea,milk\n")
    assert [*read_sheet(tmp_path / "ticks.csv").table] == ["tea", "milk"]


def test_the_plot_beside_a_model_spells_out_no_birthday(rng, tmp_path, monkeypatch):
    labels = []
    monkeypatch.setattr(plot, "_label", lambda value: labels.append(value) or "")
    monkeypatch.setattr("blobsmith.beta.api._PLOTTED_ROWS", 200)
    table = visits(rng, people(rng, 10), 100)
    beta.fit(table, folder=tmp_path, iterations=1)
    assert "syntynyt" in labels
    assert not {*labels} & {*table.syntynyt}


def test_whole_people_are_held_out_though_their_number_has_gaps(rng):
    table = visits(rng, people(rng, 40).reset_index(names="id"))
    assert take_census(table.assign(id=table.id.where(table.index % 3 > 0))).subject == "nimi"


def test_the_thin_tails_of_a_measure_do_not_make_it_a_key(rng):
    for _ in range(12):
        table = pd.DataFrame(rng.random((600, 4)) < 0.05).assign(x=rng.random(600))
        assert not take_census(table.assign(h=rng.normal(170, 9, 600).astype(int))).identifiers
