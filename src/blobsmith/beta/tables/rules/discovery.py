"""Finding the rules that every row keeps, and that so many rows wouldn't keep by chance."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, combinations, permutations

import numpy as np
import pandas as pd
from scipy.special import gammaln, ndtr, ndtri
from scipy.stats import rankdata

from blobsmith.beta.tables.categories import MAX_CATEGORIES, Categories
from blobsmith.beta.tables.cells import LEAST_ENTITIES, Name, surprise
from blobsmith.beta.tables.rules.kinds import (
    MANY_PARTS,
    Draft,
    Fixed,
    Order,
    Pairs,
    Product,
    Rule,
    Sum,
    Weekdays,
    states,
)

MOST_COLUMNS = 100  # For all but sums.
_FIRST_ROWS, _FITTED_ROWS, _LEAST_ROWS = 16, 5000, 12
_MOST_SLACK = 0.1  # Of a column's deviation. Coarse rounding would excuse anything.
_LEVEL_SHARE = 0.02  # Of the rows, from which a number counts as a category in pairs.
_MOST_UNSEEN = 0.002  # The share of rows that may be expected to have a pair that is new.


def find_rules(real: Draft, personal: Collection[Name] = ()) -> list[Rule]:
    """No rule lists values of the numbers that are `personal`."""
    table, numbers = pd.DataFrame(real.rows), real.numbers
    identifiers, counts = real.schema.identifiers, table.nunique(dropna=False)
    varied = [name for name in real.rows if counts[name] > 1]
    first = varied[:MOST_COLUMNS]
    hidden = [name for name in numbers if numbers[name].continuous or name in personal]
    listed = [name for name in first if name not in [*hidden, *identifiers]]
    dates = [name for name in first if name in numbers and numbers[name].is_date]
    amounts = table[[name for name in first if name in numbers and name not in dates]]
    fixed = _fixed(_labels(real, listed))
    return [
        *_pairs(real, first, listed, fixed),
        *(fixed_by_majority(real, *pair) for pair in _unimplied(fixed, _labels(real, listed))),
        *_weekdays(real, dates),
        *_sums(real, table[[name for name in varied if name in numbers]]),
        *_products(real, amounts),
        *_orders(amounts),
        *_orders(table[[name for name in dates if numbers[name].calendar != "M"]]),
        *_orders(table[[name for name in dates if numbers[name].calendar == "M"]]),
    ]


def fixed_by_majority(real: Draft, source: Name, target: Name) -> Fixed:
    pairs = _labels(real, [source, target]).value_counts().index.to_frame()
    return Fixed(columns=(source, target), pairs=pairs.drop_duplicates(source).to_numpy().tolist())


def seen_pairs(real: Draft, first: Name, second: Name) -> Pairs:
    levels = _levels(real, first), _levels(real, second)
    never = _cells(_counts(real, (first, second), levels) == 0)
    return Pairs(columns=(first, second), levels=levels, never=never)


def _labels(real: Draft, names: list[Name]) -> pd.DataFrame:
    """Rare categories count as empty, since their pool has no one meaning."""
    table, codecs = pd.DataFrame({name: real.rows[name] for name in names}), real.schema.codecs
    return table.apply(lambda one: one.mask(one == getattr(codecs[one.name], "rest", None)))


def _fixed(table: pd.DataFrame) -> list[tuple[Name, Name]]:
    counts = table.nunique().sort_values(ascending=False, kind="stable")
    names = counts.index[counts <= np.minimum(MAX_CATEGORIES, table.count()[counts.index] / 3)]
    codes, pairs = {name: pd.factorize(table[name])[0] for name in names}, [*combinations(names, 2)]
    return [(a, b) for a, b in pairs if _fixing(codes[a], codes[b]) > surprise(len(pairs))]


def _fixing(source: np.ndarray, target: np.ndarray) -> float:
    """The evidence that one column's codes fix another's. An empty cell has −1.

    The commonest code is left out: sparse measurements that are zero together fix nothing else.
    """
    filled = (source >= 0) & (target >= 0)
    source, target = source[filled], target[filled]
    (last := np.zeros(MAX_CATEGORIES, int))[source] = target
    if not len(source) or (last[source] != target).any():
        return 0
    shares, sizes = np.bincount(target) / len(target), np.bincount(source)
    chances = np.logaddexp.reduce(
        np.outer(np.sort(sizes[sizes > 0])[:-1], np.log(shares[shares > 0])), axis=1
    )
    return float(-chances.sum())


def _levels(real: Draft, name: Name) -> tuple[float, ...]:
    counts = pd.Series(real.rows[name]).value_counts().sort_index()
    if name not in real.numbers:
        return () if name in real.schema.identifiers else tuple(counts.index[counts.index >= 0])
    return tuple(counts.index[counts >= max(LEAST_ENTITIES, _LEVEL_SHARE * counts.sum())])


def _counts(real: Draft, pair: Sequence[Name], levels: Sequence[Sequence[float]]) -> np.ndarray:
    counts = np.zeros([len(one) + 2 for one in levels])
    np.add.at(counts, tuple(map(states, map(real.rows.__getitem__, pair), levels)), 1)
    return counts


def _pairs(
    real: Draft, names: list[Name], listed: list[Name], fixed: list[tuple[Name, Name]]
) -> Iterator[Pairs]:
    """All that never occur, if the others are so well attested that no more are to be expected.

    Otherwise only those whose absence is itself surprising.
    """
    every = {name: _levels(real, name) if name in listed else () for name in names}
    labels = {name for name, codec in real.schema.codecs.items() if isinstance(codec, Categories)}
    coded = {name for name in names if (states(real.rows[name], every[name]) != 1).all()}
    gaps = {name: np.isnan(real.rows[name]) for name in names}
    gappy = {name: gaps[name].tobytes() for name in names if gaps[name].any()}
    leaders = {name: next(one for one in gappy if gappy[one] == gappy[name]) for name in gappy}
    pairs = [*combinations([name for name in names if every[name] or name in gappy], 2)]
    for a, b in pairs:
        follows = [name for name in (a, b) if leaders.get(name, name) not in (a, b)]
        if {*follows} - labels:  # Its gaps are those of an earlier column, which speaks for both.
            continue
        is_fixed = (a, b) in fixed or (b, a) in fixed
        is_labelled = not is_fixed and bool({a, b} & labels or {a, b} <= coded)
        # The last try asks only whether cells are filled.
        for levels in dict.fromkeys([(every[a], every[b])] * is_labelled + [((), ())]):
            counts = _counts(real, (a, b), levels)
            rows, downs, acrosses = counts.sum(), counts.sum(1, keepdims=True), counts.sum(0)
            expected = downs * acrosses / rows
            absent, cells = (counts == 0) & (expected > 0), (expected > 0).sum()
            evidence = _log_choices(rows, acrosses) - _log_choices(rows - downs, acrosses)
            never = absent & (evidence > surprise(len(pairs) * cells))
            needed = surprise(len(pairs)) + _log_choices(cells, absent.sum())
            is_complete = (counts == 1).sum() <= _MOST_UNSEEN * rows  # Good and Turing's estimate.
            if is_complete and (never.any() or expected[absent].sum() > needed):
                never = absent
            if never.any():
                yield Pairs(columns=(a, b), levels=levels, never=_cells(never))
                break


def _cells(where: np.ndarray) -> tuple[tuple[int, int], ...]:
    return tuple((int(down), int(across)) for down, across in np.argwhere(where))


def _log_choices(count: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return gammaln(count + 1) - gammaln(chosen + 1) - gammaln(np.maximum(count - chosen, 0) + 1)


def _weekdays(real: Draft, dates: list[Name]) -> Iterator[Weekdays]:
    for name in dates:
        codec, values = real.numbers[name], real.rows[name]
        if codec.calendar != "M":
            values = values[~np.isnan(values)]
            days, different = np.unique(codec.weekdays(values)), len(np.unique(values // 1))
            if different * np.log(7 / len(days)) > surprise(len(dates)):
                yield Weekdays(columns=(name,), days=days.tolist())


def _sums(real: Draft, numbers: pd.DataFrame) -> Iterator[Sum]:
    """Each column is regressed on those before it. A sum shows as weights of 0 and ±1."""
    if len(numbers) < numbers.shape[1] + _LEAST_ROWS:
        yield from _runs(real, numbers)
    while numbers.size and len(numbers.dropna()) < numbers.shape[1] + _LEAST_ROWS:
        numbers = numbers.drop(columns=numbers.count()[::-1].idxmin())
    whole = numbers.dropna()[:_FITTED_ROWS]
    centred, earlier = whole - whole.mean(), list[Name]()
    unexplained = np.abs(np.linalg.qr(centred.to_numpy(float)).R.diagonal())
    for name, left in zip(numbers.columns, unexplained, strict=True):
        if left < np.linalg.norm(centred[name]) / 2:
            weights = np.linalg.lstsq(centred[earlier], centred[name])[0].round()
            signs = pd.Series([*weights, -1], [*earlier, name])
            is_sum = signs.abs().max() == 1 and weights.any()
            if rule := is_sum and _sum_of(real, signs[signs != 0]):
                yield rule
                continue
        earlier.append(name)


def _runs(real: Draft, numbers: pd.DataFrame) -> Iterator[Sum]:
    """With too few rows to regress, neighbouring columns may still show a constant total."""
    totals = np.pad(numbers.dropna()[:_FIRST_ROWS].cumsum(axis=1), ((0, 0), (1, 0)))
    for start in range(numbers.shape[1] if len(totals) >= _LEAST_ROWS else 0):
        spreads = (totals[:, start + 1 :] - totals[:, [start]]).std(axis=0)
        is_still = spreads[1:] < _MOST_SLACK * np.maximum.accumulate(spreads)[:-1]
        run = numbers.columns[start:][: is_still.argmax() + 2 if is_still.any() else 0]
        if len(run) and (rule := _sum_of(real, pd.Series(1, run))):
            yield rule


def _sum_of(real: Draft, signs: pd.Series) -> Sum | None:
    signs = signs if signs.sum() >= 0 else -signs
    columns = (*signs.index[signs > 0], *signs.index[signs < 0])
    rule = Sum(columns=columns, parts=int((signs > 0).sum()))
    excess = rule.excess(real)
    excess = excess[~np.isnan(excess)]
    middle = np.sort(excess)[len(excess) // 2]
    roundest = (one for one in map(middle.round, range(6)) if abs(one - middle) < excess.std())
    constant = float(next(roundest, middle.round(6))) + 0
    slack = float(np.abs(excess - constant).max())
    rounding = sum(real.numbers[name].unit for name in columns) / 2
    deviations = [np.nanstd(values) for values in rule.values(real)]
    deviation = np.linalg.norm(deviations) if len(columns) > MANY_PARTS else min(deviations)
    if slack > min(rounding + 1e-5 * min(deviations), _MOST_SLACK * deviation):
        return None
    return rule.model_copy(update={"constant": constant, "slack": slack})


def _products(real: Draft, amounts: pd.DataFrame) -> Iterator[Product]:
    names = amounts.columns.tolist()
    first = amounts.sample(min(_FIRST_ROWS, len(amounts)), random_state=0).to_numpy()
    products = first[:, :, None] * first[:, None, :]
    for index, name in enumerate(names):
        if amounts[name].nunique() < _LEAST_ROWS:
            continue
        most = _MOST_SLACK * amounts[name].std()
        is_far = (np.abs(products - first[:, index, None, None]) > most).any(axis=0)
        for one, other in np.argwhere(np.triu(~is_far, 1)):
            rule = Product(columns=(names[one], names[other], name))
            slack = pd.Series(rule.slack(real)).dropna()
            tells = index not in (one, other) and len(slack) >= _LEAST_ROWS and slack.mean() < most
            if tells and not rule.broken(real).any():
                yield rule
                break


def _orders(numbers: pd.DataFrame) -> list[Order]:
    values = {name: numbers[name].to_numpy() for name in numbers.columns}
    rules: dict[tuple[Name, Name], Order] = {}
    tried, by_zeros = len(values) * (len(values) - 1), list[tuple[Name, Name]]()
    for pair in permutations(values, 2):
        lesser, greater = (values[name] for name in pair)
        if (lesser[:_FIRST_ROWS] > greater[:_FIRST_ROWS]).any() or (lesser > greater).any():
            continue
        both = np.array([lesser, greater])[:, ~np.isnan(lesser + greater)]
        if (lesser < greater).any() and _is_ordered(both, tried):
            rules[pair] = Order(columns=pair, strict=not (lesser == greater).any())
            by_zeros += [pair] * (not _is_ordered(both[:, both[0] != 0], tried))
    # Without visits there are no sales: such rules branch like a tree. A web of them shows only
    # that sparse measurements are zero together, and keeping it would skew the rows drawn.
    direct = _unimplied(by_zeros, numbers)
    if len(direct) >= len({*chain(*direct)}):
        rules = {pair: rule for pair, rule in rules.items() if pair not in by_zeros}
    pairs = sorted(_unimplied([*rules], numbers), key=lambda pair: numbers[pair[0]].mean())
    return [rules[pair] for pair in pairs]


def _is_ordered(both: np.ndarray, tried: int) -> bool:
    """Beyond chance, given that the first of the two never exceeds the second."""
    if_independent = np.searchsorted(np.sort(both[1]), both[0]).sum() / max(both.shape[1], 1)
    return bool(if_independent > surprise(tried) and _crossings(both) > np.log(tried))


def _crossings(both: np.ndarray) -> float:
    """How many rows would be out of order if the columns were merely correlated, as in a copula."""
    count = both.shape[1]
    correlations = np.corrcoef(ndtri(rankdata(both, axis=1) / (count + 1)))
    scores = np.random.default_rng(0).multivariate_normal([0, 0], correlations, 10 * count).T
    lesser, greater = np.take_along_axis(np.sort(both), (ndtr(scores) * count).astype(int), 1)
    return (lesser > greater).sum() / 10


def _unimplied(pairs: Sequence[tuple[Name, Name]], table: pd.DataFrame) -> list[tuple[Name, Name]]:
    """Without those that follow from two others, through a column that is never empty."""
    known, whole = set(pairs), table.columns[table.notna().all()]
    return [(a, c) for a, c in pairs if not any({(a, b), (b, c)} <= known for b in whole)]
