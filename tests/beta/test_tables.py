"""Models of tables, against distributions that are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from blobsmith import BlobsmithError, beta


def known_table(rows, seed):
    rng = np.random.default_rng(seed)
    uniform = rng.uniform(-1, 1, rows)
    return pd.DataFrame(
        {
            "uniform": uniform,
            "square": (uniform**2 + rng.normal(0, 0.03, rows)),
            "sparse": rng.beta(2, 2, rows) * (rng.random(rows) > 0.3),
            "side": np.where(uniform > 0, "right", "left"),
            "constant": 7.5,
        }
    )


@pytest.fixture(scope="module")
def real():
    return known_table(4000, seed=0)


@pytest.fixture(scope="module")
def model(real):
    return beta.fit(real, iterations=300)


@pytest.fixture(scope="module")
def generated(model):
    return model.sample(3000)


def test_rows_stay_in_range(real, generated):
    numbers = real.select_dtypes("number")
    assert (generated[numbers.columns] >= numbers.min()).all(axis=None)
    assert (generated[numbers.columns] <= numbers.max()).all(axis=None)


def test_a_uniform_column_is_uniform_with_no_spike(generated):
    assert stats.kstest(generated.uniform, stats.uniform(-1, 2).cdf).statistic < 0.05
    assert generated.uniform.value_counts().max() < 10


def test_zeros_come_back_exactly_and_as_often(generated):
    assert (generated["sparse"] == 0).mean() == pytest.approx(0.3, abs=0.04)
    rest = generated["sparse"][generated["sparse"] > 0]
    assert stats.kstest(rest, stats.beta(2, 2).cdf).statistic < 0.06


def test_it_learns_what_no_correlation_shows(generated):
    assert (generated.square - generated.uniform**2).abs().mean() < 0.07  # Independent: 0.33.
    assert ((generated.side == "right") == (generated.uniform > 0)).mean() > 0.95


def test_the_seed_decides_the_rows(model):
    first, again, other = (model.sample(5, steps=5, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_imputed_cells_follow_from_their_row(model):
    whole = known_table(300, seed=1).set_axis(range(900, 600, -1))
    filled = model.impute(whole.assign(square=np.nan, note="mine").drop(columns="side"))
    assert filled.uniform.equals(whole.uniform)
    assert (filled.note == "mine").all()
    assert (filled.square - whole.square).abs().mean() < 0.1
    assert (filled.side == whole.side).mean() > 0.8


def test_a_saved_model_draws_the_same_rows(model, tmp_path):
    model.save(tmp_path)
    loaded = beta.load(tmp_path, device="cpu")
    assert loaded.sample(20, steps=5).equals(model.sample(20, steps=5, seed=0))
    with pytest.raises(BlobsmithError, match="overwrite"):
        model.save(tmp_path)


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    whole = rng.integers(0, 1000, 400)
    return pd.DataFrame(
        {
            "count": whole.astype("int16"),
            "gappy": pd.Series(whole, dtype="Int64").where(rng.random(400) > 0.25),
            "price": rng.uniform(1, 9, 400).round(2),
            "single": rng.random(400, "float32"),
            "flag": whole > 500,
            "size": pd.Categorical.from_codes(
                rng.integers(0, 2, 400), ["S", "M", "L"], ordered=True
            ),
            "colour": rng.choice(["red", "green", "blue"], 400),
            "same": "x",
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(whole, "D"),
            "void": np.nan,
            3: 0,
        }
    )


@pytest.mark.parametrize("method", ["klub", "elbo", "gauss"])
def test_columns_come_back_as_they_went_in(mixed, method, tmp_path):
    beta.fit(mixed, method=method, iterations=20).save(tmp_path)
    drawn = beta.load(tmp_path).sample(1000, steps=10)
    assert drawn.dtypes.equals(mixed.dtypes)
    assert drawn["size"].dtype == mixed["size"].dtype
    for name in ("flag", "size", "colour", "same", 3):
        assert set(drawn[name]) == set(mixed[name])
    assert drawn.price.equals(drawn.price.round(2))
    assert drawn.day.equals(drawn.day.dt.normalize())
    assert drawn.void.isna().all()
    assert 0.15 < drawn.gappy.isna().mean() < 0.4


def test_the_users_bounds_are_kept_and_reach_past_the_data():
    table = pd.DataFrame({"x": np.random.default_rng(0).uniform(0.4, 0.6, 50)})
    drawn = beta.fit(table, bounds={"x": (0, 0.6)}, iterations=1).sample(2000, steps=10).x
    assert 0 <= drawn.min() < 0.39
    assert drawn.max() <= 0.6


def test_a_continuous_column_is_not_snapped():
    table = pd.DataFrame({"kept": [1 / 3, 2 / 3] * 50, "free": [1 / 3] * 50 + [2 / 3] * 50})
    drawn = beta.fit(table, continuous=["free"], iterations=1).sample(100, steps=5)
    assert drawn.kept.nunique() == 2
    assert drawn.free.nunique() > 50


TWELVE = pd.DataFrame({"age": range(12), "name": [*"abcdefghijkl"]})


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (TWELVE[:5], {}, "has 5 rows"),
        (TWELVE, {"drop": ["agee"]}, "did you mean 'age'"),
        (TWELVE, {"bounds": {"age": (0, 10)}}, "11 is outside its bounds"),
        (TWELVE, {"bounds": {"age": (20, 0)}}, "must rise"),
        (TWELVE, {"bounds": {"name": (0, 1)}}, "only numbers"),
        (TWELVE, {"iteratons": 3}, "iteratons"),
        (TWELVE, {"labels": range(12)}, "labels are for images"),
        (TWELVE.assign(age=np.inf), {}, "infinite"),
        (TWELVE.set_axis(["a", "a"], axis=1), {}, "two columns"),
        (pd.DataFrame({"kind": [f"n{n}" for n in range(300)] * 3}), {}, "nothing is left"),
        ([[1, 2]], {}, "must be a DataFrame"),
    ],
)
def test_what_cannot_be_fitted_is_refused(table, settings, message):
    with pytest.raises(BlobsmithError, match=message):
        beta.fit(table, **settings)


def test_what_cannot_be_drawn_is_refused(model):
    with pytest.raises(BlobsmithError, match="at most"):
        model.sample(10**9)
    with pytest.raises(BlobsmithError, match="steps"):
        model.sample(1, steps=0)
    with pytest.raises(BlobsmithError, match="never seen 'up'"):
        model.impute(pd.DataFrame({"side": ["up"]}))


def test_scores_tell_real_rows_from_shuffled_and_far_ones(model):
    new, rng = known_table(400, seed=1), np.random.default_rng(0)
    shuffled = new.apply(lambda column: rng.permutation(column.to_numpy())).astype(new.dtypes)
    real, other = (model.score_samples(one, steps=24) for one in (new, shuffled))
    auc = stats.mannwhitneyu(real, other).statistic / 400**2
    assert auc > 0.9
    far = new[:20].assign(square=3.0)
    assert model.score_samples(far, steps=24).max() < np.quantile(real, 0.01)


def test_rows_of_a_file_are_scored_in_their_order_even_with_gaps(model, tmp_path, run):
    rows = known_table(30, seed=2)
    rows.loc[3, "sparse"], rows.loc[7, "square"] = np.nan, 9
    rows.to_csv(tmp_path / "rows.csv", index=False)
    model.save(tmp_path / "model")
    line = (
        "beta score-rows --steps 8 -o",
        *(tmp_path / one for one in ("out.csv", "model", "rows.csv")),
    )
    assert run(*line)[0] == 0
    scored = pd.read_csv(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(scored[rows.columns], rows)
    assert scored.log_likelihood.notna().all()
    assert scored.log_likelihood.idxmin() == 7
    with pytest.raises(BlobsmithError, match="no column 'side'"):
        model.score_samples(rows.drop(columns="side"))
