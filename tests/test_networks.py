"""The shipped graphs: their agreement with PyTorch, and the weights that they are given."""

import json
import sys
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
import torch
from helpers import iou, lacking
from PIL import Image
from safetensors.torch import load_file, save_file

from blobsmith import BlobsmithError, errors
from blobsmith.demo import COFFEE
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.files import cache_folder
from blobsmith.filling import sketch
from blobsmith.graphs import shipped_plans
from blobsmith.models import plans
from blobsmith.models.export import agree, exported
from blobsmith.models.hub import locate
from blobsmith.models.inputs import imagenet_batch
from blobsmith.models.networks import Network
from blobsmith.models.pins import MERGES, OPEN_DETECTOR, VOCABULARY
from blobsmith.models.plans import SHIPPED, Graph, Plan
from blobsmith.models.weights import mapped_weights
from blobsmith.selection.clip_tokens import LENGTH, clip_tokens
from blobsmith.selection.segmenter import Segmenter

SCALER = """
import torch
from safetensors.torch import load_file
from blobsmith.models.layers import Layers

class Detr(Layers):
    varying = {0: (0,)}

    def __init__(self, folder):
        super().__init__()
        self.factor = torch.nn.Parameter(load_file(folder / "model.safetensors")["scale"])

    def examples(self):
        return (torch.zeros(3),)

    def forward(self, values):
        return (values * self.factor,)
"""
VALUES = np.arange(5, dtype=np.float32)
# Other sizes than those of the export. One of SAM's is under a window at its last stage.
SIZES = {"SamEncoder": [(320, 320), (96, 448)], "Detr": [(250, 170)], "PatchTokens": [(70, 224)]}

pytestmark = pytest.mark.fresh_networks


@pytest.fixture(scope="module")
def shipped():
    try:
        return shipped_plans()
    except BlobsmithError as error:
        lacking(str(error))


@pytest.mark.parametrize("name", sorted(file.stem for file in SHIPPED.iterdir()))
def test_a_shipped_graph_computes_what_pytorch_does_on_the_real_weights(shipped, name, monkeypatch):
    monkeypatch.delattr(plans, "_export")
    network, layers = Network(shipped[name], None), shipped[name].build()
    picture = np.array(Image.open(COFFEE))
    pictures = [[imagenet_batch(picture, *size)] for size in SIZES.get(name, ())]
    for inputs in pictures or [layers.probes()]:
        for ours, theirs in zip(network(*inputs), layers.run(*inputs), strict=True):
            assert agree(ours, theirs)


def test_every_plan_has_a_graph_that_holds_no_weights_and_no_path(shipped):
    assert {file.stem for file in SHIPPED.iterdir()} == shipped.keys()
    for file in SHIPPED.iterdir():
        onnx = ZipFile(file).read("graph.onnx")
        assert len(onnx) < 2**20
        assert b"site-packages" not in onnx


def test_sams_encoder_is_the_librarys(shipped):
    layers = shipped["SamEncoder"].build()
    batch = imagenet_batch(np.array(Image.open(COFFEE)), 288, 160)
    with torch.no_grad():
        *finer, coarse = layers.sam.get_image_features(torch.tensor(batch)).fpn_hidden_states
        levels = [*finer, coarse + layers.sam.no_memory_embedding]
    for ours, theirs in zip(layers.run(batch), levels, strict=True):
        assert agree(ours.reshape(len(ours[0]), -1).T, theirs[:, 0].numpy())


@pytest.mark.parametrize(
    "phrase", ["a Dog's  BOWL", "crème brûlée, 24 of", "自転車", "a-b_c (x)", "very " * 30]
)
def test_a_phrase_has_the_librarys_tokens(shipped, phrase):
    from transformers import CLIPTokenizer

    folder = locate(OPEN_DETECTOR, [VOCABULARY, MERGES])
    tokenizer = CLIPTokenizer(str(folder / VOCABULARY), str(folder / MERGES))
    theirs = tokenizer(phrase, truncation=True, max_length=LENGTH)["input_ids"]
    assert clip_tokens(phrase, folder).tolist() == theirs + [0] * (LENGTH - len(theirs))


@pytest.mark.parametrize("precision", [torch.float32, torch.float16, torch.bfloat16, torch.float64])
def test_weights_of_any_precision_are_read_as_the_library_wrote_them(tmp_path, precision):
    tensors = {"odd": torch.randn(3), "wide": torch.randn(2, 5), "one": torch.tensor(0.5)}
    tensors = {name: one.to(precision) for name, one in tensors.items()}
    save_file(tensors | {"count": torch.tensor(1)}, tmp_path / "w", {"about": "them"})
    read = mapped_weights(tmp_path / "w")
    assert {name: one.tolist() for name, one in read.items()} == {
        name: one.float().tolist() for name, one in tensors.items()
    }
    (tmp_path / "short").write_bytes((tmp_path / "w").read_bytes()[:-8])
    with pytest.raises(BlobsmithError, match="is damaged"):
        mapped_weights(tmp_path / "short")


def test_fine_tuned_weights_need_no_export(shipped, tmp_path, monkeypatch):
    monkeypatch.delattr(plans, "_export")
    [folder] = (plan := shipped["PatchTokens"]).weights
    config = json.loads((folder / "config.json").read_text()) | {"_name_or_path": "mine"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    weights = load_file(folder / "model.safetensors")
    weights["layernorm.bias"] += 1
    save_file(weights, tmp_path / "model.safetensors")
    batch = np.ones((1, 3, 28, 28), np.float32)
    [before], [after] = (
        Network(one, None)(batch) for one in (plan, replace(plan, weights=(tmp_path,)))
    )
    assert np.allclose(after, before + 1, atol=1e-4)


@pytest.fixture
def scaler(tmp_path, monkeypatch):
    """A detector of another architecture."""
    (tmp_path / "scaler.py").write_text(SCALER)
    (tmp_path / "config.json").write_text("{}")
    save_file({"scale": torch.tensor([2.0])}, tmp_path / "model.safetensors")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "scaler", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":" if sys.platform != "win32" else ";")
    monkeypatch.setenv("BLOBSMITH_CACHE", str(tmp_path / "cache"))
    return Plan("the scaler", "scaler:Detr", (tmp_path,))


def test_a_remembered_run_loads_nothing_until_its_input_or_weights_change(shipped, monkeypatch):
    batch, plan = imagenet_batch(np.array(Image.open(COFFEE)), 64, 64), shipped["Detr"]
    first = Network(plan, None).remembered(batch, kept_as=np.float16)
    monkeypatch.delattr(Network, "load")
    np.testing.assert_equal(Network(plan, None).remembered(batch, kept_as=np.float16), first)
    for other, given in (
        (plan, batch + 1),
        (replace(plan, weights=shipped["OwlVit"].weights), batch),
    ):
        with pytest.raises(AttributeError, match="load"):
            Network(other, None).remembered(given)


def test_another_architecture_is_exported_once_and_again_after_damage(scaler, monkeypatch):
    assert (Network(scaler, None)(VALUES)[0] == 2 * VALUES).all()
    [file] = (cache_folder() / "graphs").iterdir()
    graph, exports = Graph.read(file), []
    monkeypatch.setattr(plans, "_export", lambda *_: exports.append(graph.write(file)))
    with pytest.raises(BlobsmithError, match="the scaler returned NaN"):
        Network(scaler, None)(VALUES * np.nan)
    assert not exports

    content = bytearray(file.read_bytes())
    content[60] ^= 1
    file.write_bytes(content)
    assert (Network(scaler, None)(VALUES)[0] == 2 * VALUES).all()
    assert len(exports) == 1


def test_without_the_extra_another_architecture_names_it(scaler, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda module: None)
    with pytest.raises(BlobsmithError, match=r'architecture.*pip install "\.\[export\]"'):
        Network(scaler, None).load()


def test_a_wrong_export_is_refused(scaler, tmp_path):
    wrong = "values * (self.factor + 0.01 * torch.compiler.is_exporting())"
    (tmp_path / "scaler.py").write_text(SCALER.replace("values * self.factor", wrong))
    with pytest.raises(BlobsmithError, match="disagrees with PyTorch"):
        exported(scaler)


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


def test_the_fills_step_is_the_beta_processes():
    process = BetaProcess(eta=sketch.ETA, shift=sketch.SHIFT, scale=sketch.SCALE)
    colours, alpha = np.linspace(0, 1, 7), torch.tensor(sketch.ALPHA, dtype=torch.float64)
    theirs = process.natural_parameters(torch.tensor(colours), alpha)
    assert np.allclose(sketch.natural_parameters(colours), np.array(theirs), rtol=1e-12)

    many = np.full(100_000, 0.3)
    ours = sketch.corrupt(many, np.random.default_rng(0))
    drawn = process.corrupt(torch.tensor(many), alpha, torch.Generator().manual_seed(0)).numpy()
    assert (ours.mean(), ours.std()) == pytest.approx((drawn.mean(), drawn.std()), abs=0.005)
