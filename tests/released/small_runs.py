"""Training runs with narrow networks, so that their files are small.

A release began them and today's code finishes them.
"""

from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd

from blobsmith import beta
from blobsmith.beta.tables import training
from blobsmith.blobctrl.training import run
from blobsmith.blobctrl.training.settings import Training


def fit_table(folder, progress=lambda *_: None):
    """y is x², and `side` is the side that x is on."""
    x = np.linspace(-1, 1, 400).round(3)
    table = pd.DataFrame({"x": x, "y": (x**2).round(3), "side": np.where(x > 0, "right", "left")})
    table["count"] = pd.array(np.arange(400) % 3, "Int64")
    table.loc[::10, "count"] = None
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(400), "D")
    with narrow_tables():
        return beta.fit(table, folder=folder, iterations=600, batch_size=64, progress=progress)


def narrow_tables():
    return patch.object(
        training, "Architecture", partial(training.Architecture, width=32, blocks=2)
    )


def narrow_blobctrl():
    narrow = {"block_out_channels": (8, 8, 8), "time_embedding_dim": 16}
    return patch.dict("blobsmith.blobctrl.model.pixels.compact._UNET", narrow)


def train_blobctrl(dataset, folder, progress):
    train = run.train
    with (
        narrow_blobctrl(),
        patch.dict(run._VALIDATION_EXAMPLES, compact=2),
        patch.object(run, "train", lambda *a, **k: train(*a, **k | {"evaluations": 2})),
    ):
        asked = Training(preset="compact", iterations=6, batch_size=2)
        return run.train_blobctrl(dataset, folder, asked, progress)
