"""Pictures of what each method learnt, and how fast."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from blobsmith.beta.figures import to_png
from blobsmith.beta.toys.data import BINS, frequencies

_CURVES = ("W1", "JSD", "Hellinger")


def plot_distributions(samples: Mapping[str, np.ndarray], truth: np.ndarray) -> bytes:
    figure = Figure(figsize=(4 * len(samples), 3), layout="constrained")
    edges = np.linspace(0, 1, BINS + 1)
    panels = figure.subplots(1, len(samples), sharey=True, squeeze=False)[0]
    for index, (panel, (method, values)) in enumerate(zip(panels, samples.items(), strict=True)):
        panel.stairs(frequencies(values), edges, fill=True, color=f"C{index}", label="generated")
        panel.stairs(frequencies(truth), edges, color="black", linewidth=0.7, label="true")
        panel.set(title=method, xlabel="value", xlim=(0, 1), ymargin=0.25)
    panels[0].set_ylabel("share of samples")
    panels[0].legend(frameon=False, loc="upper right", fontsize="small")
    return to_png(figure)


def plot_curves(histories: Mapping[str, Sequence[Mapping[str, float]]]) -> bytes:
    figure = Figure(figsize=(4 * len(_CURVES), 3), layout="constrained")
    for panel, name in zip(figure.subplots(1, len(_CURVES)), _CURVES, strict=True):
        for method, history in histories.items():
            points = [(entry["iteration"], entry[name]) for entry in history]
            panel.plot(*zip(*points, strict=True), marker=".", label=method)
        panel.set(title=name, xlabel="iteration", ylim=(0, None))
    figure.axes[0].legend(frameon=False)
    return to_png(figure)
