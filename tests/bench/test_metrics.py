import inspect
import math
from functools import partial

import numpy as np
import pytest
import timm
import torch
import torch_fidelity
import torchvision
from helpers import RED, disc, ground, painted
from safetensors.torch import save_file
from scipy.linalg import sqrtm
from torchmetrics.functional.image import learned_perceptual_image_patch_similarity

from blobsmith.bench.cases import Task
from blobsmith.bench.ellipses import overlap, squared_error
from blobsmith.bench.metrics import quality
from blobsmith.bench.metrics.identity import CLIP_WEIGHTS, Identity, clip_describer
from blobsmith.bench.metrics.locality import far_changes
from blobsmith.bench.sprite import Sprite
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.geometry import Box

CPU = torch.device("cpu")


@pytest.fixture
def removal(table, ball):
    return Task("remove", table, ball, Sprite.cut(table, ball), None)


def test_overlap_matches_closed_forms():
    circle, lens = Ellipse(0, 0, 10, 10), 2 * math.pi / 3 - math.sqrt(3) / 2
    assert overlap(circle, circle) == pytest.approx(1)
    assert overlap(circle, circle.scaled(2)) == pytest.approx(1 / 4, abs=1e-3)
    assert overlap(circle, circle.shifted(10, 0)) == pytest.approx(
        lens / (2 * math.pi - lens), abs=1e-3
    )
    assert overlap(circle, circle.shifted(30, 0)) == 0


def test_squared_error_sees_the_shape_and_not_how_it_is_written():
    photo, ellipse = Box(0, 0, 200, 50), Ellipse(20, 20, 16, 6, 0)
    assert squared_error(ellipse, Ellipse(20, 20, 6, 16, 90), photo) == pytest.approx(0)
    assert squared_error(ellipse, ellipse.shifted(6, 8), photo) == pytest.approx(25 / 5)
    assert squared_error(ellipse, Ellipse(20, 20, 16, 6, 90), photo) == pytest.approx(50 / 5)


def test_only_far_changes_count(removal, table, ball):
    result = painted(table, (disc(table.shape, 40, 60, 28), RED))
    result[:10, -10:] += 1
    result[-10:, -20:] += 30
    pixels = np.argwhere(np.ones_like(ball))
    far = (np.linalg.norm(pixels[:, None] - np.argwhere(ball), axis=2).min(axis=1) > 16).sum()
    assert far_changes(removal, result) == pytest.approx(
        {"far_changed": 100 * 300 / far, "far_visible": 100 * 200 / far}
    )


def test_psnr_and_ssim(removal, table):
    assert quality.psnr_and_ssim(removal, table) == pytest.approx({"psnr": 100, "ssim": 1})
    assert quality.psnr_and_ssim(removal, table + 5)["psnr"] == pytest.approx(
        20 * math.log10(255 / 5), abs=1e-3
    )
    assert quality.psnr_and_ssim(removal, ground(seed=1))["ssim"] < 0.6


def test_lpips_is_the_librarys_on_a_random_network(monkeypatch, removal, table):
    network = torchvision.models.AlexNet(1)
    monkeypatch.setattr("torchvision.models.alexnet", lambda **_: network)
    lpips, other = quality.Lpips(CPU), ground(seed=1)
    signed = (torch.tensor(one).permute(2, 0, 1)[None] / 127.5 - 1 for one in (other, table))
    expected = learned_perceptual_image_patch_similarity(*signed).item()
    assert lpips(removal, other)["lpips"] == pytest.approx(expected, rel=1e-4)
    assert expected > lpips(removal, table)["lpips"] == 0


def test_fid_uses_the_librarys_inception_features(monkeypatch, table):
    """The weights are random. Each set's mean feature must be the network's own."""
    kind = torch_fidelity.FeatureExtractorInceptionV3
    monkeypatch.setattr(
        inspect.getmodule(kind).__name__ + ".load_state_dict_from_url", lambda *_, **__: None
    )
    monkeypatch.setattr(kind, "load_state_dict", lambda *_: None)
    networks = []
    for make in (lambda: quality.Fid(64), lambda: kind("inception", ["64"]).eval()):
        torch.manual_seed(0)
        networks.append(make())
    fid, inception = networks
    other = ground(seed=1)
    old, new = inception(torch.tensor(np.stack([table, other])).permute(0, 3, 1, 2))[0].double()
    # Between sets without any spread, it is the squared distance of their features.
    assert fid([(table, other)] * 2) == pytest.approx((old - new).square().sum().item(), rel=1e-2)


def test_fid_matches_its_formula():
    class FirstPixel(torch.nn.Module):
        num_features = 3

        def forward(self, batch):
            return batch[:, :, 0, 0].double()

    random = np.random.default_rng(0)
    old, new = (random.integers(top, size=(20, 3), dtype=np.uint8) for top in (100, 250))
    first, second = np.cov(old.T), np.cov(new.T)
    expected = np.square(old.mean(0) - new.mean(0)).sum()
    expected += np.trace(first + second - 2 * sqrtm(first @ second).real)
    fid, pairs = (
        quality.Fid(FirstPixel()),
        [*zip(old[:, None, None], new[:, None, None], strict=True)],
    )
    fid(pairs[:5])  # Another method's pictures must leave no trace.
    assert fid(pairs) == pytest.approx(expected)


def test_clip_on_a_random_network(tmp_path, removal, table, ball, monkeypatch):
    tiny = {"embed_dim": 8, "depth": 1, "num_heads": 1}
    torch.manual_seed(0)
    model = timm.create_model("vit_base_patch32_clip_quickgelu_224.openai", **tiny).eval()
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    save_file(model.state_dict(), tmp_path / CLIP_WEIGHTS)
    monkeypatch.setattr(timm, "create_model", partial(timm.create_model, **tiny))
    describe = clip_describer(tmp_path, CPU)

    square = ground(224, 224)
    mean, deviation = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
    batch = torch.tensor((square / 255 - mean) / deviation).float().permute(2, 0, 1)[None]
    torch.testing.assert_close(describe(square), model(batch)[0], atol=1e-4, rtol=0)

    identity, alone = Identity("clip", describe), painted(table, (~ball, 128))
    assert identity(removal, alone) == {"clip_leftover": pytest.approx(100)}
    assert identity(removal, ground())["clip_leftover"] < 99.99
