"""Networks in ONNX Runtime: their agreement with PyTorch, and the cache of their conversions."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import iou
from PIL import Image
from safetensors.torch import save_file

from blobsmith import BlobsmithError
from blobsmith.demo import COFFEE
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.filling import sketch
from blobsmith.models import conversion
from blobsmith.models.inputs import imagenet_batch
from blobsmith.models.networks import Network, Plan
from blobsmith.selection.detector import Detector
from blobsmith.selection.segmenter import Segmenter

DOUBLER = """
import torch
from safetensors.torch import load_file
from blobsmith.models.graph import Graph

class Times(Graph):
    varying = {0: (0,)}

    def __init__(self, weights):
        super().__init__()
        self.factor = torch.nn.Parameter(load_file(weights)["factor"])

    def examples(self):
        return (torch.zeros(3),)

    def forward(self, values):
        return (values * self.factor,)
"""
VALUES = np.arange(5, dtype=np.float32)

pytestmark = pytest.mark.fresh_networks


@pytest.fixture
def doubler(tmp_path, monkeypatch):
    (tmp_path / "doubler.py").write_text(DOUBLER)
    save_file({"factor": torch.tensor(2.0)}, tmp_path / "w.safetensors")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":" if sys.platform != "win32" else ";")
    monkeypatch.setenv("BLOBSMITH_CACHE", str(tmp_path / "cache"))
    return Plan("the doubler", "doubler:Times", (tmp_path / "w.safetensors",))


def test_a_conversion_follows_its_weights_and_survives_interruption_and_damage(doubler, caplog):
    stale = doubler.folder
    stale.with_suffix(".partial").mkdir(parents=True)
    save_file({"factor": torch.tensor(3.0)}, doubler.weights[0])
    assert (Network(doubler, None)(VALUES)[0] == 3 * VALUES).all()
    assert [*stale.parent.iterdir()] == [doubler.folder] != [stale]
    assert "PyTorch" not in caplog.text

    conversion.converted(doubler).write_bytes(b"torn")
    assert (Network(doubler, None)(VALUES)[0] == 3 * VALUES).all()
    assert "damaged" in caplog.text
    assert not doubler.folder.exists()


@pytest.mark.parametrize("trouble", ["too little room", "Not a directory"])
def test_without_a_cache_a_network_runs_in_pytorch(trouble, doubler, tmp_path, monkeypatch, caplog):
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=9))
    if trouble == "Not a directory":
        (tmp_path / "cache").touch()
    assert (Network(doubler, None)(VALUES)[0] == 2 * VALUES).all()
    assert trouble in caplog.text


@pytest.mark.parametrize("error", ["0.01", "torch.nan"])
def test_a_wrong_conversion_is_never_used(doubler, tmp_path, caplog, error):
    wrong = f"values * (self.factor + ({error} if torch.compiler.is_exporting() else 0))"
    (tmp_path / "doubler.py").write_text(DOUBLER.replace("values * self.factor", wrong))
    assert (Network(doubler, None)(VALUES)[0] == 2 * VALUES).all()
    assert "disagrees with PyTorch" in caplog.text
    assert not [*doubler.folder.parent.iterdir()]


def test_a_network_that_returns_nan_is_an_error(doubler, unconverted):
    with pytest.raises(BlobsmithError, match="the doubler returned NaN"):
        Network(doubler, None)(VALUES * np.nan)


def test_masks_are_those_of_the_librarys_own_forward_pass(selection_models):
    from transformers import Sam2Model

    picture, segmenter = np.array(Image.open(COFFEE)), Segmenter(selection_models[0], None)
    embedding, sam = segmenter.embed(picture), Sam2Model.from_pretrained(selection_models[0])
    click, box = (0.48, 0.6), (0.28, 0.04, 0.69, 0.76)
    with torch.inference_mode():
        theirs = sam(
            image_embeddings=[torch.tensor(level) for level in embedding],
            input_points=torch.tensor([[[click]]]) * 1024 - 0.5,
            input_labels=torch.tensor([[[1]]]),
            input_boxes=torch.tensor([[box]]) * 1024 - 0.5,
        )
    ours = segmenter.propose(embedding, at=[click], box=box)
    for one, logits in zip(ours, theirs.pred_masks[0, 0].numpy(), strict=True):
        assert iou(one.mask, logits > 0) > 0.999


def test_the_detector_agrees_with_pytorch_at_a_size_that_it_was_not_converted_at(selection_models):
    network = Detector(selection_models[1], None).network
    batch = imagenet_batch(np.array(Image.open(COFFEE)), 250, 170)
    for ours, theirs in zip(network(batch), network.plan.build().run("cpu", batch), strict=True):
        assert np.allclose(ours, theirs, atol=1e-3)


def test_an_ordinary_edit_imports_neither_torch_nor_transformers(selection_models, tmp_path):
    program = (
        "import sys; from blobsmith.cli import main; status = main();"
        "sys.exit(status or ', '.join({'torch', 'transformers'} & set(sys.modules)) or 0)"
    )
    edit = ["move", COFFEE, "--find", "spoon", "--by", "9,0", "--fill", "auto", "-o", "out.png"]
    done = subprocess.run([sys.executable, "-c", program, *edit], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_the_fills_step_is_the_beta_processes():
    process = BetaProcess(eta=sketch.ETA, shift=sketch.SHIFT, scale=sketch.SCALE)
    colours, alpha = np.linspace(0, 1, 7), torch.tensor(sketch.ALPHA, dtype=torch.float64)
    theirs = process.natural_parameters(torch.tensor(colours), alpha)
    assert np.allclose(sketch.natural_parameters(colours), np.array(theirs), rtol=1e-12)

    many = np.full(100_000, 0.3)
    ours = sketch.corrupt(many, np.random.default_rng(0))
    drawn = process.corrupt(torch.tensor(many), alpha, torch.Generator().manual_seed(0)).numpy()
    assert (ours.mean(), ours.std()) == pytest.approx((drawn.mean(), drawn.std()), abs=0.005)
