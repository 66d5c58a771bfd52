import json
import shutil
import sys

import pytest
import torch
from helpers import TINY
from safetensors.torch import load_file, save_file

from blobsmith import BlobCtrl, BlobsmithError
from blobsmith.blobctrl.model.checkpoint import Checkpoint
from blobsmith.blobctrl.model.loader import load_model
from blobsmith.blobctrl.model.sampler import make_scheduler

LORA = "unet_lora/pytorch_lora_weights.safetensors"
BRANCH = "blobnet/diffusion_pytorch_model.safetensors"
UNET = "stable-diffusion-v1-5/unet/diffusion_pytorch_model.safetensors"
QUERY = "mid_block.attentions.0.transformer_blocks.0.attn1.to_q"


def rewrite(path, change):
    save_file({key: tensor.clone() for key, tensor in change(load_file(path)).items()}, path)


def without(key):
    return lambda tensors: {name: tensor for name, tensor in tensors.items() if name != key}


def having(key):
    return lambda tensors: tensors | {key: torch.zeros(4, 3)}


@pytest.mark.parametrize(
    "spellings",
    [
        {"lora.down": "lora_A", "lora.up": "lora_B"},
        {"lora_A": "lora.down", "lora_B": "lora.up"},
        {"unet.": ""},
    ],
)
def test_every_spelling_merges_alike(spellings, folder, model):
    for old, new in spellings.items():
        rewrite(folder / LORA, lambda t, old=old, new=new: {k.replace(old, new): t[k] for k in t})
    merged = Checkpoint.find(str(folder), None).load_background().state_dict()
    assert all(merged[key].equal(value) for key, value in model.background.state_dict().items())


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        (LORA, having("unet.nowhere.lora_A.weight"), "nowhere.* has no use"),
        (LORA, having(f"unet.{QUERY}.lora_magnitude_vector"), "has no use"),
        (LORA, having(f"unet.{QUERY}.lora_A.weight"), "two spellings"),
        (LORA, having(f"unet.{QUERY}.lora.down.weight"), "don't fit"),
        (LORA, without("unet.conv_in.lora_B.weight"), "conv_in is missing one"),
        (LORA, lambda _: {}, "empty"),
        (BRANCH, without("blobnet_mid_block.bias"), "blobnet_mid_block.bias is missing"),
        (BRANCH, having("surplus.weight"), "surplus.weight has no use"),
        (BRANCH, having("conv_in.bias"), "wrong shape"),
        (UNET, without("conv_out.bias"), "conv_out.bias is missing"),
        (UNET, having("surplus.weight"), "surplus.weight has no use"),
    ],
)
def test_no_key_may_be_unused_or_missing(file, change, cause, folder):
    rewrite(folder / file, change)
    with pytest.raises(BlobsmithError, match=cause):
        load_model(BlobCtrl(model=folder))


def test_a_lora_with_another_scale_is_refused(folder):
    metadata = {"lora_adapter_metadata": json.dumps({"unet.r": 4, "unet.lora_alpha": 8})}
    save_file({k: v.clone() for k, v in load_file(folder / LORA).items()}, folder / LORA, metadata)
    with pytest.raises(BlobsmithError, match="scale"):
        load_model(BlobCtrl(model=folder))


def test_a_leftover_training_head_is_tolerated(folder):
    rewrite(folder / BRANCH, having("conv_out.weight"))
    assert not load_model(BlobCtrl(model=folder)).foreground.has_head


@pytest.mark.parametrize("file", [LORA, BRANCH, UNET])
def test_a_pickle_is_never_read_and_a_truncated_file_is_named(file, folder):
    path = folder / file
    torch.save(load_file(path), path.with_suffix(".bin"))
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(BlobsmithError, match=r"cannot (read|load)"):
        load_model(BlobCtrl(model=folder))
    path.unlink()
    with pytest.raises(BlobsmithError, match=r"has no .*safetensors"):
        load_model(BlobCtrl(model=folder))


def test_another_base_can_be_named_but_must_be_sd_1_5(folder, tmp_path):
    base = shutil.move(folder / "stable-diffusion-v1-5", tmp_path / "mine")
    assert load_model(BlobCtrl(model=folder, base_model=base)).checkpoint.base == base
    config = json.loads((base / "unet/config.json").read_text())
    (base / "unet/config.json").write_text(json.dumps(config | {"use_linear_projection": True}))
    with pytest.raises(BlobsmithError, match=r"not an SD 1\.5 base"):
        load_model(BlobCtrl(model=TINY, base_model=base))


def test_another_bases_sample_size_does_not_change_the_window(folder):
    path = folder / "stable-diffusion-v1-5/unet/config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"sample_size": 12}))
    assert load_model(BlobCtrl(model=TINY, base_model=path.parents[1])).side == 128
    with pytest.raises(BlobsmithError, match="multiple of 8"):
        load_model(BlobCtrl(model=folder))


def test_a_resaved_bases_spacing_is_ignored():
    scheduler = make_scheduler({"timestep_spacing": "leading", "steps_offset": 1}, 3)
    assert scheduler.timesteps.tolist() == [999, 666, 333]


def test_the_default_fetches_only_what_it_needs_once_its_licence_is_accepted(
    folder, hub, monkeypatch
):
    base = folder / "stable-diffusion-v1-5"
    for decoy in ("v1-5-pruned.safetensors", "unet/diffusion_pytorch_model.non_ema.safetensors"):
        (base / decoy).touch()
    for name, place in {
        "Yw22/BlobCtrl": folder,
        "stable-diffusion-v1-5/stable-diffusion-v1-5": base,
        "facebook/dinov2-large": folder / "dinov2-large",
    }.items():
        files = {one.relative_to(place).as_posix(): one.read_bytes() for one in place.rglob("*.*")}
        hub.publish(name, files)

    monkeypatch.delenv("BLOBSMITH_ACCEPT_LICENCE", raising=False)
    with pytest.raises(BlobsmithError, match=r"European Union.*BLOBSMITH_ACCEPT_LICENCE"):
        load_model(BlobCtrl())
    assert not hub.fetched
    with monkeypatch.context() as accepting:
        accepting.setenv("BLOBSMITH_ACCEPT_LICENCE", "Yw22/BlobCtrl")
        model = load_model(BlobCtrl())
    assert model is load_model(BlobCtrl(steps=3))
    assert sum(name.endswith(".safetensors") for name in hub.fetched) == 6


def test_a_missing_extra_is_named(run, workspace, monkeypatch):
    monkeypatch.setitem(sys.modules, "diffusers", None)
    status, [line] = run("remove photo.png --mask mask.png --engine blobctrl -o out.png")
    assert status == 1
    assert 'pip install ".[blobctrl]"' in line


def test_all_faulty_keys_are_reported_and_can_be_ignored(folder, model, caplog):
    rewrite(folder / BRANCH, lambda t: having("surplus")(without("blobnet_mid_block.bias")(t)))
    rewrite(folder / LORA, having("unet.nowhere.lora_A.weight"))
    with pytest.raises(BlobsmithError, match=r"bias is missing; surplus has no use.*--ignore-keys"):
        load_model(BlobCtrl(model=folder))
    loaded = load_model(BlobCtrl(model=folder, ignore_keys=True))
    assert "surplus" in caplog.text
    assert "nowhere" in caplog.text
    ours, whole = loaded.branches.state_dict(), model.branches.state_dict()
    changed = [key for key in whole if not whole[key].equal(ours[key])]
    assert changed == ["foreground.blobnet_mid_block.bias"]
