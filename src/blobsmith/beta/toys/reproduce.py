"""One toy under several methods, side by side."""

import json
from collections.abc import Sequence
from pathlib import Path

from blobsmith.beta.toys.data import TOYS
from blobsmith.beta.toys.experiment import METHODS, Experiment
from blobsmith.beta.toys.plots import plot_curves, plot_distributions
from blobsmith.errors import BlobsmithError
from blobsmith.files import write_atomically
from blobsmith.progress import Progress, part_of
from blobsmith.validation import check_seed

FORMAT = 1


def reproduce(
    toy: str,
    methods: Sequence[str],
    folder: Path,
    *,
    iterations: int,
    samples: int,
    seed: int,
    progress: Progress,
) -> dict[str, dict[str, float]]:
    """Train or resume each method, write the figures and plots, and return the final figures."""
    for name, known in [(toy, [*TOYS]), *((method, [*METHODS]) for method in methods)]:
        if name not in known:
            raise BlobsmithError(f"there is no {name!r}; choose from {', '.join(known)}")

    histories, generated = {}, {}
    for index, method in enumerate(methods):
        experiment = Experiment(toy, method, iterations, check_seed(seed), samples)
        report = part_of(progress, index, len(methods))
        histories[method], generated[method] = experiment.run(folder / method, report)

    results = {"format": FORMAT, "toy": toy, "seed": seed, "samples": samples, "methods": histories}
    write_atomically(folder / "results.json", json.dumps(results, indent=1).encode())
    write_atomically(folder / "training.png", plot_curves(histories))
    distributions = plot_distributions(generated, experiment.truth(samples))
    write_atomically(folder / "distributions.png", distributions)
    return {method: history[-1] for method, history in histories.items()}
