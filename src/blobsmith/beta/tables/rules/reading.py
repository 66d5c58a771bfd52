"""Rules as users write them, which is how they are listed."""

import re
from collections.abc import Sequence

import pandas as pd

from blobsmith.beta.tables.cells import Name
from blobsmith.beta.tables.identifiers import Identifiers
from blobsmith.beta.tables.numbers import Numbers
from blobsmith.beta.tables.rules.finding import find_rules, fixed_by_majority
from blobsmith.beta.tables.rules.kinds import (
    WEEKDAYS,
    Draft,
    Fixed,
    Order,
    Product,
    Rule,
    Sum,
    Weekdays,
)
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note

_FORMS = "a <= b, a < b, a + b = c, a + b = 100, a * b = c, a -> b, or a on Mon Tue"
_NUMBER, _DAY = r"-?\d*\.?\d+(?:e[-+]?\d+)?", "|".join(WEEKDAYS)


def chosen_rules(real: Draft, added: Sequence[str], dropped: Sequence[str]) -> tuple[Rule, ...]:
    """Those that are found and not `dropped`, and those that are `added`."""
    rules = {} if "all" in dropped else {_identity(rule): rule for rule in find_rules(real)}
    for text in () if "all" in dropped else dropped:
        if not rules.pop(_identity(read_rule(text, real)), None):
            found = "; ".join(map(str, rules.values())) or "none"
            raise BlobsmithError(f"{text!r} is not among the rules that were found: {found}")
    for text in added:
        rule = read_rule(text, real)
        rules[_identity(rule)] = rule
        if broken := rule.broken(real).sum():
            note(f"{broken:,} training rows break the rule {rule}; new rows will keep it")
    order: list[type] = [Fixed, Weekdays, Sum, Product, Order]
    return tuple(sorted(rules.values(), key=lambda rule: order.index(type(rule))))


def read_rule(text: str, real: Draft) -> Rule:
    known = {str(name): name for name, one in real.codecs.items() if type(one) is not Identifiers}
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    words = re.findall(rf"(?:{names})(?![\w.])|->|[<>]=?|{_NUMBER}|\w+|[^\s,]", text)
    columns = tuple(known[word] for word in words if word in known)
    form = " ".join("@" if word in known else word for word in words)
    rule = _rule_of(form, columns, real) if len(set(columns)) == len(columns) else None
    if rule is None:
        raise BlobsmithError(
            f"cannot read the rule {text!r}; with the table's columns, write {_FORMS}"
        )
    for name in () if isinstance(rule, Fixed) else columns:
        codec = real.codecs[name]
        if not isinstance(codec, Numbers):
            raise BlobsmithError(f"the rule {text!r} needs numbers or dates in {name!r}")
        if isinstance(rule, Weekdays) and (not codec.is_date or codec.calendar == "M"):
            raise BlobsmithError(f"the rule {text!r} needs dates in {name!r}")
    return rule


def _rule_of(form: str, columns: tuple[Name, ...], real: Draft) -> Rule | None:
    """In the `form`, an @ stands for each column."""
    if form == "@ -> @":
        return fixed_by_majority(pd.DataFrame(real.rows), *columns)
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
