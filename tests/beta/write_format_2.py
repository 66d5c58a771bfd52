"""Write a model that holds real customers, and a half-finished run, as 00a5673 did.

They must never be written again with newer code:

    PYTHONPATH=../released/src:. python tests/beta/write_format_2.py tests/beta/format-2
"""

import shutil
import sys
from contextlib import suppress
from inspect import getmodule
from pathlib import Path
from unittest.mock import patch

from blobsmith import beta
from blobsmith.beta.tables.network import Architecture
from test_support.entity_tables import shop

CUSTOMERS = shop(rows=400, customers=40).table


def fit(folder, iterations, progress=None):
    narrow = Architecture(width=16, blocks=1, waves=1)
    with patch.object(getmodule(beta.api.fit_table), "Architecture", lambda **_: narrow):
        return beta.fit(CUSTOMERS, folder=folder, iterations=iterations, progress=progress)


def stop_halfway(stage, share):
    if stage == "Training" and share > 0.6:
        raise KeyboardInterrupt


if __name__ == "__main__":
    root = Path(sys.argv[1])
    fit(None, 400).save(root / "model")
    with suppress(KeyboardInterrupt):
        fit(root / "run", 20, stop_halfway)
    for logs in (root / "run").glob("*/"):
        shutil.rmtree(logs)
