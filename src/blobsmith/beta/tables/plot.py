"""Real and generated columns, side by side."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blobsmith.beta.figures import to_png
from blobsmith.beta.tables.cells import present

_MOST_PANELS, _MOST_BARS, _BINS, _LONGEST_LABEL = 64, 12, 30, 28
_REAL: dict[str, Any] = {"color": "0.75", "label": "real"}
_GENERATED: dict[str, Any] = {"color": "C0", "label": "generated"}


def plot_columns(real: pd.DataFrame, generated: pd.DataFrame) -> bytes:
    names = generated.columns[:_MOST_PANELS]
    across = math.ceil(math.sqrt(len(names)))
    down = math.ceil(len(names) / across)
    figure = Figure(figsize=(max(2.8 * across, 4), 2 * down + 0.4), layout="constrained")
    for place, name in enumerate(names, 1):
        panel = figure.add_subplot(down, across, place)
        theirs, ours = present(real[name]), generated[name].dropna()
        is_numeric = theirs.dtype.kind in "iufM" and ours.dtype.kind in "iufM"
        plot = _histograms if is_numeric and theirs.nunique() > _MOST_BARS else _bars
        plot(panel, theirs, ours)
        panel.set_title(_label(name), fontsize="medium")
        panel.tick_params(labelsize="x-small")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return to_png(figure)


def _histograms(panel: Axes, real: pd.Series, generated: pd.Series) -> None:
    both = pd.concat([real, generated])
    bins: int | list[float] = _BINS
    if both.dtype.kind in "iu":  # Otherwise some bins would hold one integer more than others.
        low, high = int(both.min()), int(both.max())
        step = math.ceil((high - low + 1) / _BINS)
        bins = [edge - 0.5 for edge in range(low, high + step + 1, step)]
    shares = [np.ones(len(cells)) / len(cells) for cells in (real, generated)]
    edges = panel.hist(both, bins, weights=np.zeros(len(both)), alpha=0)[1].tolist()
    panel.hist(real, edges, weights=shares[0], **_REAL)
    panel.hist(generated, edges, weights=shares[1], histtype="step", **_GENERATED)
    if both.dtype.kind == "M":
        panel.tick_params("x", labelrotation=30)


def _bars(panel: Axes, real: pd.Series, generated: pd.Series) -> None:
    theirs, ours = (
        cells.astype(object).value_counts(normalize=True) for cells in (real, generated)
    )
    shown = theirs.index[:_MOST_BARS]
    shown = shown.sort_values() if real.dtype.kind in "iufM" else shown
    places = np.arange(len(shown))
    panel.bar(places - 0.2, theirs.reindex(shown), 0.4, **_REAL)
    panel.bar(places + 0.2, ours.reindex(shown, fill_value=0), 0.4, **_GENERATED)
    labels = [f"{value:g}" if isinstance(value, float) else _label(value) for value in shown]
    panel.set_xticks(places, labels, rotation=45 * (len("".join(labels)) > 24))


def _label(value: object) -> str:
    """Between dollar signs, Matplotlib would typeset it as a formula."""
    return str(value)[:_LONGEST_LABEL].replace("$", r"\$")
