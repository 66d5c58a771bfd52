"""Finding the rules that every row keeps, and that so many rows wouldn't keep by chance."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from blobsmith.beta.tables.categories import MAX_CATEGORIES
from blobsmith.beta.tables.cells import Name
from blobsmith.beta.tables.identifiers import Identifiers
from blobsmith.beta.tables.numbers import Numbers
from blobsmith.beta.tables.rules.kinds import Draft, Fixed, Order, Product, Rule, Sum, Weekdays

MOST_COLUMNS = 100
_SURPRISE = 12  # By chance, the rows would keep a rule once in e¹² tables.
_FIRST_ROWS, _FITTED_ROWS = 16, 5000
_MOST_SLACK = 0.1  # Of a column's deviation. Coarse rounding would excuse anything.


def find_rules(real: Draft) -> list[Rule]:
    """In the order in which they are mended."""
    table = pd.DataFrame(real.rows)
    kept = [name for name, codec in real.codecs.items() if not isinstance(codec, Identifiers)]
    varied = [name for name in kept if table[name].nunique() > 1][:MOST_COLUMNS]
    codecs = {name: one for name in varied if isinstance(one := real.codecs[name], Numbers)}
    dates = [name for name, codec in codecs.items() if codec.is_date]
    smooth = [name for name, codec in codecs.items() if codec.continuous]
    numbers = table[[*codecs]]
    amounts = numbers.drop(columns=dates)
    return [
        *_fixed(table[varied].drop(columns=smooth)),
        *_weekdays(real, dates),
        *_sums(real, numbers),
        *_products(real, amounts),
        *_orders(amounts),
        *_orders(numbers[[name for name in dates if codecs[name].calendar != "M"]]),
        *_orders(numbers[[name for name in dates if codecs[name].calendar == "M"]]),
    ]


def fixed_by_majority(table: pd.DataFrame, source: Name, target: Name) -> Fixed:
    pairs = table[[source, target]].value_counts().reset_index().iloc[:, :2]
    return Fixed(columns=(source, target), pairs=pairs.drop_duplicates(source).to_numpy().tolist())


def _fixed(table: pd.DataFrame) -> list[Fixed]:
    counts = table.nunique().sort_values(ascending=False, kind="stable")
    names = counts.index[counts <= np.minimum(MAX_CATEGORIES, table.count()[counts.index] / 3)]
    codes = {name: pd.factorize(table[name])[0] for name in names}
    pairs = [pair for pair in combinations(names, 2) if _fixes(*(codes[name] for name in pair))]
    return [fixed_by_majority(table, *pair) for pair in _unimplied(pairs, table)]


def _fixes(source: np.ndarray, target: np.ndarray) -> bool:
    """Of two columns' codes, with −1 for an empty cell."""
    filled = (source >= 0) & (target >= 0)
    source, target = source[filled], target[filled]
    (last := np.zeros(MAX_CATEGORIES, int))[source] = target
    if not len(source) or (last[source] != target).any():
        return False
    shares, sizes = np.bincount(target) / len(target), np.bincount(source)
    chances = np.logaddexp.reduce(np.outer(sizes[sizes > 0], np.log(shares[shares > 0])), axis=1)
    return bool(chances.sum() < -_SURPRISE)


def _weekdays(real: Draft, dates: list[Name]) -> Iterator[Weekdays]:
    for name in dates:
        codec, values = real.numbers(name), real.rows[name]
        if codec.calendar != "M":
            values = values[~np.isnan(values)]
            days, different = np.unique(codec.weekdays(values)), len(np.unique(values // 1))
            if different * np.log(7 / len(days)) > _SURPRISE / 2:  # Few such rules are tried.
                yield Weekdays(columns=(name,), days=days.tolist())


def _sums(real: Draft, numbers: pd.DataFrame) -> Iterator[Sum]:
    """Each column is regressed on those before it. A sum shows as weights of 0 and ±1."""
    while len(whole := numbers.dropna()) < numbers.shape[1] + _SURPRISE and numbers.size:
        numbers = numbers.drop(columns=numbers.count().idxmin())
    centred, earlier = (whole - whole.mean())[:_FITTED_ROWS], list[Name]()
    for name in numbers.columns:
        weights = np.linalg.lstsq(centred[earlier], centred[name])[0].round()
        signs = pd.Series([*weights, -1], [*earlier, name])
        is_sum = signs.abs().max() == 1 and weights.any()
        if rule := is_sum and _sum_of(real, signs[signs != 0]):
            yield rule
        else:
            earlier.append(name)


def _sum_of(real: Draft, signs: pd.Series) -> Sum | None:
    signs = signs if signs.sum() >= 0 else -signs
    columns = (*signs.index[signs > 0], *signs.index[signs < 0])
    rule = Sum(columns=columns, parts=int((signs > 0).sum()))
    excess = rule.excess(real)
    excess = excess[~np.isnan(excess)]
    constant = float(np.round(np.sort(excess)[len(excess) // 2], 6)) + 0
    slack = float(np.abs(excess - constant).max())
    rounding = sum(real.numbers(name).unit for name in columns) / 2
    least_deviation = min(np.nanstd(values) for values in rule.values(real))
    if slack > min(rounding + 1e-5 * least_deviation, _MOST_SLACK * least_deviation):
        return None
    return rule.model_copy(update={"constant": constant, "slack": slack})


def _products(real: Draft, amounts: pd.DataFrame) -> Iterator[Product]:
    names = amounts.columns.tolist()
    first = amounts.sample(min(_FIRST_ROWS, len(amounts)), random_state=0).to_numpy()
    products = first[:, :, None] * first[:, None, :]
    for index, name in enumerate(names):
        if amounts[name].nunique() < _SURPRISE:
            continue
        most = _MOST_SLACK * amounts[name].std()
        is_far = (np.abs(products - first[:, index, None, None]) > most).any(axis=0)
        for one, other in np.argwhere(np.triu(~is_far, 1)):
            rule = Product(columns=(names[one], names[other], name))
            slack = pd.Series(rule.slack(real)).dropna()
            tells = index not in (one, other) and len(slack) >= _SURPRISE and slack.mean() < most
            if tells and not rule.broken(real).any():
                yield rule
                break


def _orders(numbers: pd.DataFrame) -> list[Order]:
    values = {name: numbers[name].to_numpy() for name in numbers.columns}
    rules: dict[tuple[Name, Name], Order] = {}
    for pair in permutations(values, 2):
        lesser, greater = (values[name] for name in pair)
        if (lesser[:_FIRST_ROWS] > greater[:_FIRST_ROWS]).any() or (lesser > greater).any():
            continue
        filled = ~np.isnan(lesser + greater)
        by_chance = np.searchsorted(np.sort(greater[filled]), lesser[filled]).sum()
        if by_chance > _SURPRISE * filled.sum() and (lesser < greater).any():
            rules[pair] = Order(columns=pair, strict=not (lesser == greater).any())
    pairs = sorted(_unimplied([*rules], numbers), key=lambda pair: numbers[pair[0]].mean())
    return [rules[pair] for pair in pairs]


def _unimplied(pairs: Sequence[tuple[Name, Name]], table: pd.DataFrame) -> list[tuple[Name, Name]]:
    """Without those that follow from two others, through a column that is never empty."""
    known, whole = set(pairs), table.columns[table.notna().all()]
    return [(a, c) for a, c in pairs if not any({(a, b), (b, c)} <= known for b in whole)]
