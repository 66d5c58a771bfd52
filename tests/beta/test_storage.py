"""A model that format 1 stored, and files that are not models."""

import json
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from blobsmith import BlobsmithError, beta

STORED = Path(__file__).parent / "format-1"


def test_format_1_still_draws_what_it_learned():
    """It was fitted to y = x² for x from −1 to 1, and to the side that x is on."""
    drawn = beta.load(STORED).sample(500)
    assert drawn.x.std() == pytest.approx(3**-0.5, abs=0.05)
    assert (drawn.y - drawn.x**2).abs().mean() < 0.05
    assert ((drawn.side == "right") == (drawn.x > 0)).mean() > 0.95


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record, _: record.update(format=4), "has format 4"),
        (lambda record, _: record.clear(), "not a beta model"),
        (lambda record, _: record["model"]["architecture"].update(width=10**6), "damaged"),
        (lambda _, tensors: tensors.pop("statistics/mean"), "damaged"),
    ],
)
def test_a_changed_file_is_refused(change, message, tmp_path):
    with safe_open(STORED / "model.safetensors", "pt") as file:
        record = json.loads(file.metadata()["blobsmith"])
    tensors = load_file(STORED / "model.safetensors")
    change(record, tensors)
    save_file(tensors, tmp_path / "model.safetensors", {"blobsmith": json.dumps(record)})
    with pytest.raises(BlobsmithError, match=message):
        beta.load(tmp_path)
