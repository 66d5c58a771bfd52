"""Rules as users write them, which is how they are listed."""

import re
from collections.abc import Sequence

import numpy as np

from blobsmith.beta.tables.cells import Name
from blobsmith.beta.tables.census import Census
from blobsmith.beta.tables.rules.discovery import find_rules, fixed_by_majority, seen_pairs
from blobsmith.beta.tables.rules.kinds import (
    WEEKDAYS,
    Draft,
    Fixed,
    Order,
    Pairs,
    Product,
    Rule,
    Sum,
    Weekdays,
)
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note

_FORMS = "a <= b, a < b, a + b = c, a + b = 100, a * b = c, a -> b, a pairs with b, or a on Mon Tue"
_NUMBER, _DAY = r"-?\d*\.?\d+(?:e[-+]?\d+)?", "|".join(WEEKDAYS)


def chosen_rules(
    real: Draft, census: Census, added: Sequence[str], dropped: Sequence[str]
) -> tuple[Rule, ...]:
    """Those that are found and not `dropped`, and those that are `added`, in order of mending."""
    rules = {} if "all" in dropped else _found(real, census)
    for text in () if "all" in dropped else dropped:
        if not rules.pop(_identity(read_rule(text, real)), None):
            found = "; ".join(map(str, rules.values())) or "none"
            raise BlobsmithError(f"{text!r} is not among the rules that were found: {found}")
    for text in added:
        rule = read_rule(text, real)
        rules[_identity(rule)] = rule
        if broken := rule.broken(real).sum():
            note(f"{broken:,} training rows break the rule {rule}; new rows will keep it")
    order: list[type] = [Pairs, Fixed, Weekdays, Sum, Product, Order]
    return tuple(sorted(rules.values(), key=lambda rule: order.index(type(rule))))


def _found(real: Draft, census: Census) -> dict[tuple[str, frozenset[Name]], Rule]:
    """An entity's rows are one piece of evidence about its own columns, however many it has."""
    rules = find_rules(real, census.personal)
    for entity in census.entities:
        once = np.unique(census.members[entity.key], return_index=True)[1]
        own = Draft(
            real.schema,
            {name: real.rows[name][once] for name in real.rows if name in entity.columns},
        )
        rules = [rule for rule in rules if not {*rule.columns} <= {*entity.columns}]
        rules += find_rules(own, census.personal)
    return {_identity(rule): rule for rule in rules}


def read_rule(text: str, real: Draft) -> Rule:
    known = {str(name): name for name in real.rows}
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    words = re.findall(rf"(?:{names})(?![\w.])|->|[<>]=?|{_NUMBER}|\w+|[^\s,]", text)
    columns = tuple(known[word] for word in words if word in known)
    form = " ".join("@" if word in known else word for word in words)
    rule = _rule_of(form, columns, real) if len(set(columns)) == len(columns) else None
    if rule is None:
        raise BlobsmithError(
            f"cannot read the rule {text!r}; with the table's columns, write {_FORMS}"
        )
    for name in () if isinstance(rule, Fixed | Pairs) else columns:
        if not (codec := real.numbers.get(name)):
            raise BlobsmithError(f"the rule {text!r} needs numbers or dates in {name!r}")
        if isinstance(rule, Weekdays) and (not codec.is_date or codec.calendar == "M"):
            raise BlobsmithError(f"the rule {text!r} needs dates in {name!r}")
    return rule


def _rule_of(form: str, columns: tuple[Name, ...], real: Draft) -> Rule | None:
    """In the `form`, an @ stands for each column."""
    if form == "@ -> @" and not {*columns} & {*real.schema.identifiers}:
        return fixed_by_majority(real, *columns)
    if form == "@ pairs with @":
        return seen_pairs(real, *columns)
    if re.fullmatch("@ [<>]=? @", form):
        return Order(columns=columns if "<" in form else columns[::-1], strict="=" not in form)
    if re.fullmatch(f"@ on( ({_DAY}))+", form):
        days = [number for number, day in enumerate(WEEKDAYS) if day in form]
        return Weekdays(columns=columns, days=tuple(days))
    if form in ("@ * @ = @", "@ = @ * @"):
        return Product(columns=columns if form[2] == "*" else (*columns[1:], columns[0]))
    if match := re.fullmatch(rf"(@(?: \+ @)*) = (?:@(?: \+ @)*(?: \+ |$))?({_NUMBER})?", form):
        return Sum(columns=columns, parts=match[1].count("@"), constant=float(match[2] or 0))
    return None


def _identity(rule: Rule) -> tuple[str, frozenset[Name]]:
    return rule.kind, frozenset(rule.columns)
