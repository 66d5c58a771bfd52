import math

import numpy as np
import pytest
import torch
import torchvision
from helpers import RED, disc, ground, painted
from scipy.linalg import sqrtm

from blobsmith.bench.cases import Task
from blobsmith.bench.ellipses import overlap, squared_error
from blobsmith.bench.metrics import quality
from blobsmith.bench.metrics.identity import Identity, clip_describer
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


def test_lpips_on_a_random_network(monkeypatch, removal, table):
    monkeypatch.setattr("torchvision.models.alexnet", lambda **_: torchvision.models.AlexNet(1))
    lpips = quality.Lpips(CPU)
    far, near, none = (lpips(removal, one)["lpips"] for one in (ground(seed=1), table + 2, table))
    assert far > near > none == 0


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


def test_clip_on_a_random_network(tmp_path, removal, table, ball):
    from transformers import CLIPConfig, CLIPModel

    tower = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    tower["num_attention_heads"] = 1
    torch.manual_seed(0)
    model = CLIPModel(CLIPConfig(text_config=tower, vision_config=tower, projection_dim=6)).eval()
    model.config.save_pretrained(tmp_path)
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    describe = clip_describer(tmp_path, CPU)

    square = ground(224, 224)
    mean, deviation = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
    batch = torch.tensor((square / 255 - mean) / deviation).float().permute(2, 0, 1)[None]
    expected = model.get_image_features(batch).pooler_output[0]
    torch.testing.assert_close(describe(square), expected, atol=1e-4, rtol=0)

    identity, alone = Identity("clip", describe), painted(table, (~ball, 128))
    assert identity(removal, alone) == {"clip_leftover": pytest.approx(100)}
    assert identity(removal, ground())["clip_leftover"] < 99
