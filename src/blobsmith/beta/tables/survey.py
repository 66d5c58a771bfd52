"""From a table to what a model may learn and store of it."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated, NamedTuple, Self, cast

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from blobsmith.beta.tables import dates
from blobsmith.beta.tables.categories import Categories
from blobsmith.beta.tables.cells import LEAST_ENTITIES, Name, Rows, filled_columns, present
from blobsmith.beta.tables.census import Census, take_census
from blobsmith.beta.tables.identifiers import Identifiers
from blobsmith.beta.tables.notation import DateOrder, Spelling
from blobsmith.beta.tables.numbers import Numbers
from blobsmith.beta.tables.rules.kinds import Draft
from blobsmith.beta.tables.schema import Interval, Schema
from blobsmith.notes import detail, note
from blobsmith.validation import Request

_CLOSE = 0.5  # An interval's deviation, against its end's.

_Finite = Annotated[float, Field(allow_inf_nan=False)]


class Roles(Request):
    """What the user says of the columns."""

    bounds: dict[Name, tuple[_Finite, _Finite]] = Field(default_factory=dict)
    categorical: tuple[Name, ...] = ()
    continuous: tuple[Name, ...] = ()
    drop: tuple[Name, ...] = ()
    identifier: tuple[Name, ...] = ()
    pool_below: int = Field(default=LEAST_ENTITIES, ge=1)
    dates: DateOrder | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, (low, high) in self.bounds.items():
            if low >= high:
                raise ValueError(f"the bounds of {name!r} must rise, got {low:g} to {high:g}")
        return self

    @property
    def exempt(self) -> set[Name]:
        """From being identifiers."""
        return {*self.bounds, *self.categorical, *self.continuous}


class Survey(NamedTuple):
    schema: Schema
    census: Census
    real: Draft  # Under a schema with the real ranges, which is not to be stored.
    learned: Rows  # The same, with what would give an entity away blurred.


def survey(table: pd.DataFrame, roles: Roles) -> Survey:
    """The columns to drop and a named index are left out, but still tell whose the rows are."""
    index = [name for name in table.index.names if name and name not in table]
    whole = table.reset_index(index) if index else table
    table, spellings = (
        table.drop(columns=[*roles.drop]).reset_index(drop=True),
        dict[Name, Spelling](),
    )
    for name, cells in filled_columns(table).items():
        is_text = name in roles.categorical or name in roles.identifier
        if not is_text and (spelling := dates.spelling_of(cells, roles.dates)):
            table[name], spellings[name] = dates.from_text(cells, spelling), spelling
    census = take_census(table, roles.identifier, roles.exempt, roles.pool_below)
    if unseen := [*roles.drop, *index]:
        whole = table.join(whole[[*dict.fromkeys(unseen)]].reset_index(drop=True))[whole.columns]
        wider = take_census(whole, roles.identifier, roles.exempt, roles.pool_below)
        census = census.informed_by(wider, table.columns.tolist())
    identifiers = {}
    for name in census.identifiers:
        different = present(table[name][~table[name].map(str).duplicated()])
        identifiers[name] = Identifiers.after(different, roles.pool_below).detached()
    schema = Schema.of(table, roles.bounds, roles.categorical, roles.continuous, identifiers)
    schema = _pooled(schema.changed("spelling", spellings), table, census, roles)
    real = schema.to_rows(table)

    learned, numbers, intervals = dict(real), schema.numbers, []
    personal = [name for name in numbers if name in census.personal]
    learned |= {name: numbers[name].rounded(census.blurred(name, real[name])) for name in personal}
    respaced = {name: numbers[name].respaced(learned[name]) for name in personal}
    for start, end in _close_dates(schema, real):
        lengths = (real[end] - real[start]).round(8)
        length = Numbers.of(pd.Series(lengths).dropna(), None, continuous=False)
        lengths = length.rounded(census.blurred(end, lengths))
        learned[end] = np.where(np.isnan(lengths), learned[end], learned[start] + lengths)
        intervals.append(Interval(start=start, end=end, length=length.respaced(lengths)))
    found = {
        "intervals": (*intervals,),
        "entities": (*census.entities,),
        "unique": (*census.unique,),
    }
    stored = schema.changed("codec", respaced).model_copy(update=found)

    for entity in census.entities:
        own = f", each with its own {_listed(entity.columns[1:])}" if entity.columns[1:] else ""
        detail(f"new rows belong to made-up entities by {entity.key!r}{own}")
    if identifiers:
        note(
            f"new rows get made-up {_listed(identifiers)}",
            remedy="{categorical=COLUMN} would copy a column's values, "
            "and {continuous=COLUMN} would learn its numbers",
        )
    return Survey(stored, census, Draft(schema, real), learned)


def _pooled(schema: Schema, table: pd.DataFrame, census: Census, roles: Roles) -> Schema:
    """To name an identifier as categorical is to ask for its values, which are all rare."""
    copied = take_census(table).identifiers if roles.categorical else []
    rows, codecs = schema.to_rows(table), {}
    for name, codec in schema.codecs.items():
        if isinstance(codec, Categories):
            is_copied = name in copied and name in roles.categorical
            rare = np.isnan if is_copied else partial(census.rare, name)
            codecs[name] = codec.pooled(rows[name], rare)
            if lost := len({*map(str, codec.values)} - {*map(str, codecs[name].values)}):
                fate = "left out" if codecs[name].rest == -1 else "pooled as 'other'"
                note(
                    f"in {name!r}, {lost:,} of the categories are rare, and {fate}",
                    remedy="{pool_below=1} keeps them",
                )
    return schema.changed("codec", codecs)


def _close_dates(schema: Schema, rows: Rows) -> Iterator[tuple[Name, Name]]:
    """Each date with the earlier one that tells most of it, if that tells enough."""
    families: dict[tuple[bool, bool], list[Name]] = {}
    for name, codec in schema.numbers.items():
        if codec.is_date and not codec.continuous and name not in schema.unique:
            is_clock = name in schema.spellings and dates.is_clock(schema.spellings[name])
            families.setdefault((is_clock, codec.calendar == "M"), []).append(name)
    for names in families.values():
        table = pd.DataFrame({name: rows[name] for name in names})
        table = table[table.sub(table.mean(axis=1), axis=0).mean().sort_values().index]
        for place, end in enumerate(table.columns):
            lengths = table.iloc[:, :place].sub(table[end], axis=0)
            deviations = lengths.std()[lengths.count() > table[end].count() / 2]
            if deviations.min() < _CLOSE * table[end].std():
                yield cast(Name, deviations.idxmin()), end


def _listed(names: Iterable[Name]) -> str:
    return ", ".join(map(repr, names))
