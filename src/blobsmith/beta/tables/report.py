"""One page on a model's rows. It holds its own pictures, and runs no script."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader

from blobsmith.beta.tables import disclosure, metrics, plot
from blobsmith.beta.tables.cells import Name
from blobsmith.beta.tables.census import take_census
from blobsmith.beta.tables.description import HeldOut
from blobsmith.beta.tables.model import TableModel
from blobsmith.beta.tables.schema import check_among
from blobsmith.errors import BlobsmithError
from blobsmith.files import write_atomically
from blobsmith.progress import Progress, no_progress

_ROWS, _MOST_REAL, _LEAST_REAL = 5000, 20_000, 10
_SAME = 1e-9  # A distance.


def write_report(
    output: Path,
    model: TableModel,
    real: pd.DataFrame,
    held_out: pd.DataFrame | None = None,
    *,
    target: Name | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> None:
    """Without `held_out` rows, it takes those of the `real` ones that `fit` kept back."""
    schema, kept = model.description.table, model.description.held_out
    names = [name for name in schema.codecs if name not in schema.identifiers]
    target = names[-1] if target is None else {str(n): n for n in names}.get(str(target), target)
    check_among([target], names)
    for table in (real, real if held_out is None else held_out):
        check_among(names, table.columns.tolist())
    rows, is_kept = schema.to_rows(real), np.zeros(len(real), bool)
    key = kept.key if kept else None
    if kept and kept == HeldOut.of(rows, kept.share, key):
        is_kept = kept.among(rows)
    if stands_in := held_out is None and is_kept.sum() < _LEAST_REAL:
        is_kept = np.random.default_rng(0).permutation(len(real)) < len(real) // 5
    learned, others = _shuffled(real[~is_kept]), real[is_kept] if held_out is None else held_out
    if len(others := _shuffled(others)[:_ROWS]) < _LEAST_REAL:
        raise BlobsmithError(
            f"a report needs {_LEAST_REAL} held-out rows, or else {5 * _LEAST_REAL} real ones"
        )
    new = model.sample(
        min(_ROWS, len(real)) if schema.unique else _ROWS, seed=seed, progress=progress
    )
    progress("Measuring", 0)
    suspects = {*take_census(real).identifiers}  # Whatever the model was told.
    identifiers = {
        name: [disclosure.real_identifiers(one, learned, name) for one in (new, others)]
        for name in learned.columns.intersection(others.columns).intersection(new.columns)
        if name in {*schema.identifiers} | suspects
    }
    members = [HeldOut.members(schema.to_rows(one), key) for one in (new, others, learned)]
    new, others, learned = map(schema.shown, (new, others, learned))
    columns = plot.plot_columns(learned, new)
    new, others, learned = metrics.comparable([new, others, learned])
    entities = [one.columns for one in schema.entities]
    singled = disclosure.worst_combinations(new, others, learned, members[2], entities)
    is_grouped = key is not None and members[1].max() >= _LEAST_REAL // 2
    near = [metrics.distances(rows, learned) for rows in (new, others)]
    pictures = {
        "columns": columns,
        "pairs": plot.plot_pairs(learned, new) if len(names) > 1 else b"",
        "nearness": plot.plot_nearness(*near),
    }
    templates = Environment(loader=PackageLoader(__package__), autoescape=True)
    page = templates.get_template("report.html.jinja").render(
        rows={"new": len(new), "others": len(others), "learned": len(learned)},
        stands_in=stands_in,
        rules=model.rules,
        made_up=schema.identifiers,
        identifiers=identifiers,
        singled=singled,
        detection=metrics.detection(new, others, members[:2] if is_grouped else ()),
        usefulness=_usefulness(new[: len(learned)], others, learned, target),
        nearness=[{"copies": np.mean(one < _SAME), "median": np.median(one)} for one in near],
        pictures={name: b64encode(png).decode() for name, png in pictures.items()},
    )
    write_atomically(output, page.encode(errors="replace"))


def _shuffled(table: pd.DataFrame) -> pd.DataFrame:
    return table.sample(min(len(table), _MOST_REAL), random_state=0)


def _usefulness(
    new: pd.DataFrame, others: pd.DataFrame, learned: pd.DataFrame, target: Name
) -> dict[str, Any] | None:
    if new.shape[1] < 2 or min(rows[target].nunique() for rows in (new, others, learned)) < 2:
        return None
    return {
        "target": target,
        "measure": "balanced accuracy" if new[target].dtype == "category" else "R²",
        "new": metrics.prediction(new, others, target),
        "real": metrics.prediction(learned[: len(new)], others, target),
    }
