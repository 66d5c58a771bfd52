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
_MOST_PAIRED, _LAST_YEAR = 40, 2500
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
        if theirs.dtype.kind == ours.dtype.kind == "M" and _is_far(pd.concat([theirs, ours])):
            theirs, ours = theirs.dt.year, ours.dt.year
        is_numeric = theirs.dtype.kind in "iufM" and ours.dtype.kind in "iufM"
        # A bar's label would spell out a real value, which the model may have blurred.
        is_varied = max(theirs.nunique(), ours.nunique()) > _MOST_BARS
        plot = _histograms if is_numeric and is_varied else _bars
        plot(panel, theirs, ours)
        panel.set_title(_label(name), fontsize="medium")
        panel.tick_params(labelsize="x-small")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return to_png(figure)


def plot_pairs(real: pd.DataFrame, generated: pd.DataFrame) -> bytes:
    """Of tables that `comparable` made."""

    def correlations(table: pd.DataFrame) -> pd.DataFrame:
        numbers = table.iloc[:, :_MOST_PAIRED].apply(
            lambda cells: cells.cat.codes if cells.dtype == "category" else cells
        )
        return numbers.corr("spearman")

    theirs, ours = correlations(real), correlations(generated)
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    panels, labels = figure.subplots(1, 3, sharey=True), [*map(_label, ours)]
    panels[0].set_yticks(range(len(ours)), labels)
    shown = {"Real": theirs, "Generated": ours, "Generated less real": ours - theirs}
    for panel, (title, values) in zip(panels, shown.items(), strict=True):
        image = panel.imshow(values, cmap="RdBu_r", vmin=-1, vmax=1)
        panel.set_title(title)
        panel.set_xticks(range(len(ours)), labels, rotation=90)
        panel.tick_params(labelsize="x-small")
    figure.colorbar(image, shrink=0.6)
    return to_png(figure)


def plot_nearness(generated: np.ndarray, held_out: np.ndarray) -> bytes:
    figure = Figure(figsize=(6, 3), layout="constrained")
    panel = figure.add_subplot(xlabel="Distance to the nearest training row", ylabel="Share within")
    panel.ecdf(held_out, color=_REAL["color"], label="held out", linewidth=3)
    panel.ecdf(generated, **_GENERATED)
    panel.legend()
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


def _is_far(dates: pd.Series) -> bool:
    """Matplotlib's margins around such dates would leave the years 1 to 9999 that it can show."""
    return not dates.dt.year.between(1000, _LAST_YEAR).all()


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
