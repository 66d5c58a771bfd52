"""Models of images, on bars whose direction is their class."""

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import linalg

from blobsmith import BlobsmithError, beta
from blobsmith.beta.images import augmentation, frechet
from blobsmith.beta.images.files import read_images
from blobsmith.beta.images.network import ImageNetwork
from blobsmith.beta.images.presets import PRESETS
from blobsmith.progress import no_progress


def bars(count):
    """Black or white stripes, along the rows in the first half and the columns in the second."""
    rows = np.random.default_rng(0).integers(0, 2, (count, 8, 1, 1), np.uint8).repeat(8, 2) * 255
    images = np.concatenate([rows[: count // 2], rows[count // 2 :].swapaxes(1, 2)])
    return images, np.repeat(["rows", "columns"], count // 2)


def unevenness(images, axis):
    return images.std(axis=axis).mean() / 255


@pytest.fixture(scope="module")
def model():
    images, labels = bars(400)
    return beta.fit(images, labels=labels, iterations=200)


def test_it_draws_the_class_asked_for(model):
    drawn = model.sample(32, label=["rows"] * 16 + ["columns"] * 16, steps=20)
    assert (drawn.shape, drawn.dtype) == ((32, 8, 8, 1), np.uint8)
    for images, along, across in [(drawn[:16], 2, 1), (drawn[16:], 1, 2)]:
        assert unevenness(images, along) < 0.1 < 0.3 < unevenness(images, across)


def test_guidance_runs_from_any_class_to_the_one_named(model):
    anything, unguided, guided = (
        model.sample(32, steps=10, seed=0, **how)
        for how in ({}, {"label": "rows", "guidance": 0}, {"label": "rows", "guidance": 2})
    )
    assert np.array_equal(anything, unguided)
    assert unevenness(guided, 2) < unevenness(unguided, 2) / 2


def test_inpainting_continues_the_bars_and_keeps_the_rest(model):
    images, hole = bars(32)[0][:16], np.broadcast_to(np.arange(8) >= 5, (8, 8))
    filled = model.inpaint(np.where(hole[..., None], 128, images), hole, label="rows", steps=20)
    assert np.array_equal(filled[:, ~hole], images[:, ~hole])
    assert ((filled[:, hole] > 127) == (images[:, hole] > 127)).mean() > 0.9


def test_a_saved_model_draws_the_same_images(model, tmp_path):
    model.save(tmp_path)
    loaded = beta.load(tmp_path, device="cpu")
    assert np.array_equal(
        *(one.sample(4, label="rows", steps=4, seed=0) for one in (model, loaded))
    )


def test_bad_requests_are_refused(model):
    for how, message in [
        ({"label": "cat"}, "choose from columns, rows"),
        ({"label": ["rows"] * 3}, "one for each"),
        ({"guidance": 2}, "needs a label"),
    ]:
        with pytest.raises(BlobsmithError, match=message):
            model.sample(2, **how)
    with pytest.raises(BlobsmithError, match="the hole is"):
        model.inpaint(bars(2)[0], np.ones((3, 3)))
    with pytest.raises(BlobsmithError, match="from 0 to 1"):
        beta.fit(np.full((4, 8, 8), 2.0))
    with pytest.raises(BlobsmithError, match="expected 4 labels"):
        beta.fit(bars(4)[0], labels=[1, 2])


def test_the_paper_preset_has_the_papers_size():
    with torch.device("meta"):
        network = ImageNetwork(PRESETS["paper"].architecture, channels=3, views=1, classes=0)
    assert sum(map(torch.numel, network.parameters())) == pytest.approx(55_733_891, rel=1e-3)


@pytest.mark.parametrize("method", ["klub", "gauss"])
def test_the_paper_preset_trains_and_samples(method, monkeypatch):
    narrow = PRESETS["paper"].architecture.model_copy(update={"widths": (32, 32), "blocks": 1})
    preset = type(PRESETS["paper"])(
        narrow, PRESETS["paper"].hyperparameters, PRESETS["paper"].augment
    )
    monkeypatch.setitem(PRESETS, "paper", preset)
    model = beta.fit(bars(8)[0], preset="paper", method=method, iterations=2, batch_size=4)
    assert model.backbone.unet.conv_out.weight.any()
    assert model.sample(2, steps=3).std() > 0


def test_augmentation_does_what_its_labels_say():
    image, labels = torch.rand(1, 1, 8, 8).expand(4, -1, -1, -1), torch.zeros(4, 9)
    labels[1, 0], labels[2, 3:5], labels[3, 7] = 1, torch.tensor([-1, 1]), 1
    same, mirrored, turned, shifted = augmentation.transform(image, labels)[:, 0]
    torch.testing.assert_close(same, image[0, 0])
    torch.testing.assert_close(mirrored, same.flip(1))
    torch.testing.assert_close(turned, same.rot90(-1))
    torch.testing.assert_close(shifted[:, 1:], same[:, :-1])


def test_a_folder_of_classes_through_the_commands(run, workspace):
    for index, (image, label) in enumerate(zip(*bars(6), strict=True)):
        (workspace / "set" / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[..., 0]).save(f"set/{label}/{index}.PNG")
    (workspace / "set" / ".DS_Store").write_bytes(b"junk")
    images, labels = read_images([workspace / "set"], None, no_progress)
    assert np.array_equal(images[labels == "rows"], bars(6)[0][:3])

    assert run("beta fit set -o m --iterations 2 --size 7 --augment 0.5")[0] == 0
    assert all(Image.open(f"m/{name}.png").width for name in ("samples", "forward", "reverse"))
    for name in ("new.npz", "new", "sheet.png"):
        assert run("beta sample m -n 4 --steps 3 --label rows -o", name)[0] == 0
    in_one, apart = (read_images([workspace / n], None, no_progress) for n in ("new.npz", "new"))
    assert in_one.images.shape == (4, 7, 7, 1)
    assert np.array_equal(in_one.images, apart.images)
    assert Image.open("sheet.png").size == (18, 18)
    (workspace / "new/000001.png").unlink()
    assert "--overwrite" in run("beta sample m -n 4 -o new")[1][0]
    assert "among the pictures" in run("beta fit set -o set/m")[1][0]


def test_a_pickle_in_an_npz_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", images=np.array([{}], object))
    with pytest.raises(BlobsmithError, match="cannot read"):
        beta.fit(tmp_path / "a.npz")


@pytest.mark.parametrize("count", [5, 200])
def test_the_frechet_distance_matches_its_formula(count):
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(count, 8)), rng.normal(1, size=(99, 8)) @ rng.random((8, 8))
    one, other = np.cov(first.T), np.cov(second.T)
    overlap = np.sqrt(linalg.eigvals(one @ other).real.clip(0)).sum()
    expected = np.square(first.mean(0) - second.mean(0)).sum() + np.trace(one + other) - 2 * overlap
    assert frechet.frechet_distance(first, second) == pytest.approx(expected, rel=1e-6)


def test_fid_uses_inception_or_says_why_not(run, workspace, monkeypatch):
    from torch_fidelity import feature_extractor_inceptionv3 as inception

    def offline(*_, **__):
        raise OSError("no route to host")

    np.savez("a.npz", images=bars(2)[0])
    monkeypatch.setattr(inception, "load_state_dict_from_url", offline)
    status, errors = run("beta score a.npz a.npz --fid")
    assert status != 0
    assert "Inception's weights: no route to host" in errors[-1]

    monkeypatch.setattr(inception, "load_state_dict_from_url", lambda *_, **__: {})
    monkeypatch.setattr(inception.FeatureExtractorInceptionV3, "load_state_dict", lambda *_: None)
    features = frechet.features_of(bars(2)[0], frechet.inception(torch.device("cpu")), no_progress)
    assert features.shape == (2, 2048)


def test_bars_score_higher_under_their_own_class_and_far_above_noise(model):
    images = bars(16)[0][:8]
    noise = np.random.default_rng(1).integers(0, 2, images.shape, np.uint8) * 255
    own, other = (model.score_samples(images, label=one, steps=8) for one in ("rows", "columns"))
    assert model.score_samples(noise, steps=8).max() < own.min()
    assert other.mean() < own.mean() < 0
