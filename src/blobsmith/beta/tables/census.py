"""Who is in a table: the keys that repeat, and the columns that each of them determines."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.special import rel_entr

from blobsmith.beta.tables import appearance as looks
from blobsmith.beta.tables.cells import (
    CODES,
    FEW,
    LEAST_ENTITIES,
    Name,
    Values,
    filled_columns,
    is_called,
    surprise,
)
from blobsmith.beta.tables.entities import Entity

_DETERMINED, _PERSISTENT = 0.9, 0.3  # Of agreement between an entity's rows, beyond chance.
_MOST_PAIRS = 4000
_OBJECTS = "mixed", "mixed-integer", "bytes"  # Such as UUIDs, and keys of several types.
_JUMP = 3  # Between the means of neighbouring values, squared, against its error's variance.
_DAYS_APART = 30  # On average, as the birthdays of a few hundred people are.


class Holders(NamedTuple):
    """One way to tell whose each row is."""

    members: np.ndarray
    attributes: Collection[Name]

    def are_few(self, name: Name, values: Values, least: int) -> np.ndarray:
        """Which rows have a value that fewer than `least` of them hold."""
        members = pd.Series(self.members)
        if name in self.attributes:
            # Beside one who has many of a value's rows, a lone row may be theirs, under a typo.
            rows = members.groupby([values, members]).transform("size")
            most, total = (rows.groupby(values).transform(how) for how in ("max", "size"))
            members = members.mask((rows == 1) & (most >= LEAST_ENTITIES) & (most > total / 3))
        else:  # Among very few, it is enough that half of them do.
            least = min(least, (members.nunique() + 1) // 2)
        return members.groupby(values).transform("nunique").to_numpy() < least


@dataclass(frozen=True)
class Census:
    identifiers: list[Name]
    unique: list[Name]  # Whole numbers that never repeat, but measure something.
    entities: list[Entity]  # The most numerous first.
    members: dict[Name, np.ndarray]  # For each key, the number of each row's entity.
    holders: dict[Name, Holders]  # By each key, and by each detail that tells as many apart.
    personal: set[Name]  # Columns in which a rare number would give an entity away.
    subject: Name | None  # The key of the entities that the table is about, if there are many.
    least: int

    def rare(self, name: Name, values: Values) -> np.ndarray:
        """Which rows have a value that belongs to too few entities of some kind."""
        by = [one for key, one in self.holders.items() if key != name or name in one.attributes]
        in_few_rows = pd.Series(values).groupby(values).transform("size").to_numpy() < self.least
        return np.any([in_few_rows, *(one.are_few(name, values, self.least) for one in by)], axis=0)

    def informed_by(self, wider: Self, names: Collection[Name]) -> Self:
        """To drop a key hides nobody, if the rest of their rows can be told from others'."""
        found = [name for name in names if name in {*self.identifiers, *wider.identifiers}]
        return replace(
            self,
            identifiers=found,
            unique=[name for name in self.unique if name not in found],
            holders=self.holders | wider.holders,
            personal=self.personal | wider.personal,
        )

    def blurred(self, name: Name, values: Values) -> Values:
        return blurred(values, self.rare(name, values)) if name in self.personal else values


def blurred(values: Values, rare: np.ndarray) -> Values:
    """Each rare value moves to a random place among its five nearest, anew in every row."""
    different, ranks = np.unique(values[rare], return_inverse=True)
    values = values.copy()
    if len(different):
        ends = ranks + LEAST_ENTITIES * np.array([[-0.5], [0.5]])
        low, high = np.interp(ends, np.arange(len(different)), different)
        values[rare] = np.random.default_rng(0).uniform(low, high)
    return values


def take_census(
    table: pd.DataFrame,
    named: Collection[Name] = (),
    exempt: Collection[Name] = (),
    least: int = LEAST_ENTITIES,
) -> Census:
    """The user has `named` some columns as identifiers, and said that the `exempt` are none."""
    table = table.reset_index(drop=True)
    cells = {
        name: one.map(str).astype(str) if infer_dtype(one) in _OBJECTS else one
        for name, one in filled_columns(table).items()
    }
    codes = pd.DataFrame({name: _codes(one) for name, one in cells.items()}, table.index)
    free = [name for name in cells if name not in exempt]
    found = {name for name in cells if name in named}
    found |= {name for name in free if looks.identifies(cells[name], table)}
    personal = {name for name in cells if is_called(name, CODES)}

    # Of columns that determine each other, the first and fullest identifier is the key.
    entities, members, holders, counts = list[Entity](), {}, {}, codes.nunique()
    ranks = {n: (n not in found, one.dtype.kind == "M", -len(one)) for n, one in cells.items()}
    for key in sorted(cells, key=ranks.__getitem__):
        one = cells[key]
        can_be = looks.is_text(one) or looks.is_whole(one) or one.dtype.kind == "M"
        is_open = key in free and can_be and counts[key] >= LEAST_ENTITIES
        if one.is_unique or not (key in found or is_open):
            continue
        rows = members_of(codes[key])
        agreement = _agreement(rows, codes)
        owned = [name for name in cells if agreement[name] >= _DETERMINED and name != key]
        twins = [name for name in owned if counts[name] >= _DETERMINED * counts[key]]
        if any(name in members for name in twins):
            continue
        may_be_bare = key not in personal and len(owned) < len(cells) - 1
        if (
            key in found
            or _is_key(one, codes, owned, cells)
            or (may_be_bare and _is_bare_key(one, codes))
        ):
            found |= {key} if one.dtype.kind != "M" else set()
            found |= {name for name in twins if name in free and _is_twin_key(name, key, cells)}
            personal |= {key, *agreement.index[agreement >= _PERSISTENT]}
            if rows.max() + 1 < len(rows):
                entities.append(Entity(key=key, columns=(key, *owned), sizes=()))
                members[key], holders[key] = rows, Holders(rows, (key, *owned))
                holders |= {name: Holders(members_of(codes[name]), ()) for name in twins}

    # A family name is one of its bearer's details, and no entity of its own.
    details = {name for one in entities for name in one.columns[1:]}
    words = {name for name in found if looks.are_common_words(cells[name])}
    entities = [one for one in entities if one.columns[1:] or one.key not in details & words]
    entities.sort(key=lambda entity: -members[entity.key].max())
    entities = [entity.counted(entities[:i], members) for i, entity in enumerate(entities)]
    subject = _subject(entities, members, found)
    census = Census([], [], entities, members, holders, personal - {*exempt}, subject, least)

    def is_mostly_rare(name: Name) -> bool:
        return bool(census.rare(name, codes[name].to_numpy()).sum() > len(cells[name]) / 2)

    labels = [name for name in free if looks.is_text(cells[name]) and counts[name] > FEW]
    found.update(filter(is_mostly_rare, labels))
    people = table if subject is None else table.groupby(members[subject]).head(1)
    found |= _split_names(people, [name for name in free if name not in found - words])
    unique = [name for name in free if name not in found and looks.is_unique_by_design(cells[name])]

    # A row with a name of its own, or with a key and no owner, is itself an entity.
    own = [cells[name] for name in found if counts[name] >= looks.ALL_BUT_UNIQUE * len(table)]
    if is_named := any(not looks.are_codes(one.astype(str)) for one in own):
        found |= {n for n in unique if not (looks.are_years(cells[n]) or looks.are_days(cells[n]))}
    if is_named or (own and not entities):
        census.personal.update(filter(is_mostly_rare, {*free} - {*unique}))
    return replace(
        census,
        identifiers=[name for name in cells if name in found],
        unique=[name for name in unique if name not in found],
    )


def _codes(cells: pd.Series) -> pd.Series:
    cells = cells if cells.dtype.kind in "iufmM" else cells.astype(str)
    return pd.Series(pd.factorize(cells, sort=True)[0], cells.index, float)


def members_of(keys: pd.Series) -> np.ndarray:
    """A row stands alone if it has no key, or one such as "guest" that most rows have."""
    is_shared = keys.map(keys.value_counts()) <= len(keys) / 2
    return pd.factorize(keys.where(is_shared, -1 - np.arange(len(keys))))[0]


def _agreement(members: np.ndarray, codes: pd.DataFrame) -> pd.Series:
    """Cohen's κ between two rows of one entity, for each column. It is 0 if chance explains it."""
    rng = np.random.default_rng(0)
    order = np.lexsort([rng.random(len(members)), members])
    places = rng.permutation(np.flatnonzero(np.diff(members[order]) == 0))[:_MOST_PAIRS]
    one, other = (codes.iloc[order[places + step]].to_numpy() for step in (0, 1))
    with np.errstate(all="ignore"):
        pairs = (one + other >= 0).sum(axis=0)
        same = (one == other).sum(axis=0) / pairs
        strangers = codes.iloc[rng.integers(len(codes), size=(2, _MOST_PAIRS)).ravel()].to_numpy()
        steps = np.diff(strangers, axis=0)
        chance = ((steps == 0).sum(axis=0) + 1) / ((steps == steps).sum(axis=0) + 2)
        evidence = pairs * (rel_entr(same, chance) + rel_entr(1 - same, 1 - chance))
    is_clear = evidence > surprise(codes.shape[1])
    return pd.Series(np.where(is_clear, (same - chance) / (1 - chance), 0), codes.columns)


def _is_key(
    key: pd.Series, codes: pd.DataFrame, owned: list[Name], cells: dict[Name, pd.Series]
) -> bool:
    """Whether it determines details, as a customer does and a town's region is not."""
    each = codes[owned].groupby(codes[key.name]).first()
    is_text = looks.is_text(key)
    if not is_text:  # An age determines an age group, and a repeated row determines everything.
        each = each.loc[:, (looks.roughness(each) > 0.5) & (len(owned) < codes.shape[1] - 1)]
    details = [
        name
        for name in owned
        if name in each and each[name].nunique() >= max(len(each) / 2, LEAST_ENTITIES)
    ]
    is_number = looks.is_whole(key) and not looks.are_days(key)
    if len(each) > FEW:
        return bool(details or (is_number and each.shape[1] and not is_called(key.name, CODES)))
    is_coded = is_called(key.name, looks.KEYS) or (is_text and looks.are_codes(key.astype(str)))
    is_dated = any(cells[name].dtype.kind == "M" for name in details)
    return (is_text or is_number) and bool(details) and (is_dated or each.shape[1] > 2 - is_coded)


def _is_bare_key(key: pd.Series, codes: pd.DataFrame) -> bool:
    """Whether numbers or days that determine no detail behave as labels, and not as a measure.

    A measure's values repeat no more than they have neighbours, and neighbours have like rows.
    """
    sizes = key.value_counts().sort_index()
    if looks.is_text(key) or len(sizes) <= FEW or (sizes > 1).mean() <= 0.5:
        return False
    if key.dtype.kind == "M":
        days = pd.DatetimeIndex(sizes.index)
        is_irregular = days.day.nunique() > FEW / 2 and days.day_of_week.nunique() > 5
        return is_irregular and days[-1].year - days[0].year > _DAYS_APART * len(days) / 365
    numbers = sizes.index.to_numpy(np.int64)
    if looks.are_days(key) or looks.are_years(key) or (numbers % 5 == 0).mean() > 0.5:
        return False
    groups, steps = codes.drop(columns=key.name).groupby(codes[key.name]), np.diff(numbers)
    means, noise = groups.mean(), groups.var().mean() / groups.count()
    jumps = means.diff().pow(2) / (noise + noise.shift())  # By chance, their median is 0.45.
    is_rough = looks.roughness(means) > 0.5
    if (is_rough & (jumps.count() >= FEW) & (jumps.median() > _JUMP)).any():
        return True
    is_scattered = (steps == np.gcd.reduce(steps)).mean() < 0.25
    return bool(is_scattered and is_rough[means.nunique() > 1].all())


def _is_twin_key(name: Name, key: Name, cells: dict[Name, pd.Series]) -> bool:
    """Of a column that tells the same entities apart. It may be a measure, such as their income."""
    different = cells[name].drop_duplicates()
    if not looks.is_whole(different) or looks.are_days(different):
        return looks.is_text(different)
    leads = [*cells].index(name) < [*cells].index(key)
    return leads or looks.are_crowded(different) or looks.are_serial_numbers(different, 6)


def _subject(
    entities: list[Entity], members: dict[Name, np.ndarray], identifiers: set[Name]
) -> Name | None:
    """The most numerous entities that have an identifier, and are no part of others."""
    parts = {entity.parts for entity in entities}
    keys = [entity.key for entity in entities if entity.key not in parts]
    keys = sorted(keys, key=lambda key: key not in identifiers)
    return next((key for key in keys if members[key].max() >= FEW), None)


def _split_names(people: pd.DataFrame, free: list[Name]) -> set[Name]:
    """A given name beside a family name: each is common, but together they single someone out."""
    names = set[Name]()
    for pair in pairwise(people.columns.tolist()):
        if all(name in free and looks.is_text(people[name].dropna()) for name in pair):
            both = people[[*pair]].dropna().astype(str)
            is_varied = both.nunique().min() >= 2 * LEAST_ENTITIES
            are_proper = not both.map(str.islower).any(axis=None)
            if is_varied and are_proper and both.duplicated().mean() < 0.25:
                names |= {*pair}
    return names
