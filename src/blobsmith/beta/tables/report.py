"""One page on a model's rows. It holds its own pictures, and runs no script."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader

from blobsmith.beta.tables import measures, plot
from blobsmith.beta.tables.cells import Name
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
    """Without `held_out` rows, a fifth of the `real` ones stand in, and the page says so."""
    schema = model.description.table
    names = [name for name in schema.codecs if name not in schema.identifiers]
    target = names[-1] if target is None else {str(n): n for n in names}.get(str(target), target)
    check_among([target], names)
    for table in (real, real if held_out is None else held_out):
        check_among(names, table.columns.tolist())
    learned = _shuffled(real[names])
    others = learned[: len(learned) // 5] if held_out is None else _shuffled(held_out[names])
    if len(others) < _LEAST_REAL:
        raise BlobsmithError(
            f"a report needs {_LEAST_REAL} held-out rows, or else {5 * _LEAST_REAL} real ones"
        )
    learned = learned[len(others) :] if held_out is None else learned
    new = model.sample(_ROWS, seed=seed, progress=progress)[names]
    progress("Measuring", 0)
    columns = plot.plot_columns(learned, new)
    new, others, learned = measures.comparable([new, others[:_ROWS], learned])
    near = [measures.distances(rows, learned) for rows in (new, others)]
    pictures = {
        "columns": columns,
        "pairs": plot.plot_pairs(learned, new) if len(names) > 1 else b"",
        "nearness": plot.plot_nearness(*near),
    }
    templates = Environment(loader=PackageLoader(__package__), autoescape=True)
    page = templates.get_template("report.html.jinja").render(
        rows={"new": len(new), "others": len(others), "learned": len(learned)},
        is_held_out=held_out is not None,
        rules=model.rules,
        identifiers=schema.identifiers,
        detection=measures.detection(new, others),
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
        "new": measures.prediction(new, others, target),
        "real": measures.prediction(learned[: len(new)], others, target),
    }
