"""Two training runs, with narrow networks so that their checkpoints are small.

The release began them and today's code finishes them, so the import paths are the release's.
"""

from functools import partial
from importlib import import_module
from unittest.mock import patch

import numpy as np
import pandas as pd
from blobsmith.blobdata.learning import run
from blobsmith.blobdata.learning.settings import Training
from blobsmith.bounded.tables.fitting import Architecture, TableFitting

from blobsmith import beta


def fit_table(folder, progress=lambda *_: None):
    """y is x², and `side` is the side that x is on."""
    x = np.linspace(-1, 1, 400).round(3)
    table = pd.DataFrame({"x": x, "y": (x**2).round(3), "side": np.where(x > 0, "right", "left")})
    table["count"] = pd.array(np.arange(400) % 3, "Int64")
    table.loc[::10, "count"] = None
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(400), "D")
    narrow = partial(Architecture, width=32, blocks=2)
    with patch.object(import_module(TableFitting.__module__), "Architecture", narrow):
        return beta.fit(table, folder=folder, iterations=600, batch_size=64, progress=progress)


def train_blobctrl(dataset, folder, progress):
    home = import_module(run.train_blobctrl.__module__)
    narrow = {"block_out_channels": (8, 8, 8), "time_embedding_dim": 16}
    train = home.train
    with (
        patch.dict("blobsmith.engines.blobctrl.compact.network._UNET", narrow),
        patch.dict(home._VALIDATION_EXAMPLES, compact=2),
        patch.object(home, "train", lambda *a, **k: train(*a, **k | {"evaluations": 2})),
    ):
        asked = Training(preset="compact", iterations=6, batch_size=2)
        return run.train_blobctrl(dataset, folder, asked, progress)
