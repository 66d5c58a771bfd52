"""Writes docs/options.md from the declarations: `python tests/options_page.py`."""

from itertools import groupby
from pathlib import Path

from blobsmith.edits.declaration import options_of
from blobsmith.edits.options import EDIT_OPTIONS, ELEMENT_KINDS, KINDS, Diffusion, Doubts, What

PAGE = Path(__file__).parents[1] / "docs/options.md"
_INTRODUCTION = """\
# Options

<!-- Written by tests/options_page.py from src/blobsmith/edits/options.py. -->

An option has one name everywhere. `shadow_mask` is a key in [a recipe](recipes.md) and a keyword in
[Python](python.md), and `--shadow-mask` is its flag. On the command line, numbers are joined by
commas. In a recipe they are a list, and a repeatable option takes one value or a list of them.

An option that can't act is an error that says why.
`--help` also lists each command's flags for files and models.
"""
_EDITS = """\
An element's shifts, scales and turns add up. Its other options stay as its last edit set them.
On the command line, `behind` is `--behind-at`, `--behind-box`, `--behind-find` or `--behind-mask`,
while `--seed` and `--prompt` are for the whole picture.
"""


def _table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(f"| {' | '.join(one.replace('|', ', ') for one in line)} |\n" for line in lines)


def _row(option):
    value = f"`{option.spelling}`" if option.spelling else "A switch"
    if option.range and option.range[1] < 1e6:
        value += ", with the last" * (option.name == "light") + " from {:g} to {:g}".format(
            *option.range
        )
    value += ", repeatable" * bool(option.form and option.form.repeats)
    default = "on" if option.default is True else option.shown_default
    return [
        f"`{option.name}`",
        value,
        default,
        option.help + " It has no flag." * (not option.has_flag),
    ]


def _takers(name):
    takers = [op for op, kind in KINDS.items() if name in kind.options]
    if len(others := [op for op in ELEMENT_KINDS if op not in takers]) > 2:
        return ", ".join(takers)
    own = "Those of elements" + (f", but for {' and '.join(others)}" if others else "")
    return "; ".join([own, *(op for op in takers if op not in ELEMENT_KINDS)])


def _tables(options, *, with_edits=False):
    titles = list(dict.fromkeys(option.title for option in options.values()))
    ordered = sorted(options.values(), key=lambda option: titles.index(option.title))
    for title, own in groupby(ordered, lambda option: option.title):
        rows = [_row(one) + ([_takers(one.name)] if with_edits else []) for one in own]
        heads = ["Option", "Value", "Default", "Meaning"] + ["Edits"] * with_edits
        yield f"### {title}\n" if len(titles) > 1 else ""
        yield _table(heads, rows)


def page():
    kinds = [
        [f"`{op}`", kind.help, ", ".join(f"`{name}`" for name in options_of(*kind.needs))]
        for op, kind in KINDS.items()
    ]
    parts = [
        _INTRODUCTION,
        "## Selecting\n",
        *_tables(options_of(What, Doubts)),
        "## Editing\n",
        _table(["Edit", "What it does", "It needs"], kinds),
        _EDITS,
        *_tables(EDIT_OPTIONS, with_edits=True),
        "## The blobctrl engine\n",
        *_tables(options_of(Diffusion)),
    ]
    return "\n".join(filter(None, parts))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
