"""Who is in a table: the keys that repeat, and the columns that each of them determines."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from blobsmith.beta.tables import identifiers as looks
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
from blobsmith.beta.tables.numbers import calendar_of

_DETERMINED, _PERSISTENT = 0.9, 0.3  # Of agreement between an entity's rows, beyond chance.
_MOST_PAIRS = 4000
_MANY, _HEAD = 60, 10  # Among many labels, as among towns, the first has ten times the mean share.


@dataclass(frozen=True)
class Census:
    identifiers: list[Name]
    unique: list[Name]  # Whole numbers that never repeat, but measure something.
    entities: list[Entity]  # The most numerous first.
    members: dict[Name, np.ndarray]  # For each key, the number of each row's entity.
    personal: set[Name]  # Columns in which a rare number would give an entity away.
    subject: Name | None  # The key of the entities that the table is about, if there are many.
    least: int

    def rare(self, name: Name, values: Values) -> np.ndarray:
        """Which rows have a value that belongs to too few entities of some kind."""
        holders = pd.DataFrame({None: np.arange(len(values))})
        for entity in self.entities:
            members = self.members[entity.key]
            if name in entity.columns or members.max() + 1 >= 2 * LEAST_ENTITIES:
                holders[entity.key] = members
        return holders.groupby(values).transform("nunique").min(axis=1).to_numpy() < self.least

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
    cells = filled_columns(table)
    codes = pd.DataFrame({name: _codes(one) for name, one in cells.items()}, table.index)
    free = [name for name in cells if name not in exempt]
    found = {name for name in cells if name in named}
    found |= {name for name in free if _identifies(cells[name], table)}
    personal = {name for name in cells if is_called(name, CODES)}

    # Of columns that determine each other, the first that can be an identifier is the key.
    entities, members, counts = list[Entity](), {}, codes.nunique()
    for key in sorted(cells, key=lambda name: (name not in found, cells[name].dtype.kind == "M")):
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
        if key in found or _is_key(one, codes, owned, cells):
            found |= {key} if one.dtype.kind != "M" else set()
            found |= {name for name in twins if name in free and _is_twin_key(name, key, cells)}
            personal |= {key, *agreement.index[agreement >= _PERSISTENT]}
            if rows.max() + 1 < len(rows):
                entities.append(Entity(key=key, columns=(key, *owned), sizes=()))
                members[key] = rows

    entities.sort(key=lambda entity: -members[entity.key].max())
    entities = [entity.counted(entities[:i], members) for i, entity in enumerate(entities)]
    subject = _subject(entities, members, found)
    census = Census([], [], entities, members, personal - {*exempt}, subject, least)
    for name in free:
        if looks.is_text(cells[name]) and counts[name] > FEW:
            rare = census.rare(name, codes[name].to_numpy()).sum()
            found |= {name} if rare > len(cells[name]) / 2 else set()
    people = table if subject is None else table.groupby(members[subject]).head(1)
    found |= _split_names(people, [name for name in free if name not in found])
    census.identifiers.extend(name for name in cells if name in found)
    census.unique.extend(name for name in free if name not in found and _is_unique(cells[name]))
    return census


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


def _is_unique(cells: pd.Series) -> bool:
    return looks.is_whole(cells) and cells.is_unique and looks.are_crowded(cells)


def _identifies(cells: pd.Series, table: pd.DataFrame) -> bool:
    """By the column alone."""
    different, counts = cells.drop_duplicates(), cells.value_counts()
    if looks.plainly_identifies(cells, table):
        return True
    if looks.is_text(cells):
        text = different.astype(str)
        many = FEW if text.str.contains(" ").mean() > 0.8 else _MANY  # As names in any script.
        is_flat = len(different) > many and counts.max() < _HEAD * len(cells) / len(different)
        is_token = text.str.fullmatch(r"\S{8,}") & text.str.contains(r"\d")
        are_coded = len(different) > FEW and (looks.are_codes(text) or is_token.mean() > 0.8)
        return bool(is_flat or are_coded or looks.are_full_names(different))
    if not looks.is_whole(cells) or len(different) <= FEW:
        return False
    if is_called(cells.name, "id|key" if cells.min() < 100 else looks.KEYS):
        return True
    if len(different) >= _DETERMINED * len(cells):
        is_key = _is_unique(cells) or looks.are_serial_numbers(different, 6)
        is_long = cells.min() >= 10**7 and not _are_days(cells)
        return is_key and (is_long or not (_are_days(cells) or looks.is_axis(cells, table)))
    is_sparse = cells.max() - cells.min() > 100 * len(different) and not _are_days(cells)
    return is_sparse and not is_called(cells.name, CODES) and looks.are_serial_numbers(different, 5)


def _are_days(cells: pd.Series) -> bool:
    return calendar_of(cells) is not None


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
    is_number = looks.is_whole(key) and not _are_days(key)
    if len(each) > FEW:
        return bool(details or (is_number and each.shape[1] and not is_called(key.name, CODES)))
    is_coded = is_called(key.name, looks.KEYS) or (is_text and looks.are_codes(key.astype(str)))
    is_dated = any(cells[name].dtype.kind == "M" for name in details)
    return (is_text or is_number) and bool(details) and (is_dated or each.shape[1] > 2 - is_coded)


def _is_twin_key(name: Name, key: Name, cells: dict[Name, pd.Series]) -> bool:
    """Of a column that tells the same entities apart. It may be a measure, such as their income."""
    different = cells[name].drop_duplicates()
    if not looks.is_whole(different) or _are_days(different):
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
