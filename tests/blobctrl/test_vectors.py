"""Agreement with the authors' code, through the product's own path with every saving on."""

import json

import numpy as np
import pytest
import torch
from helpers import DATA, TINY, VECTORS
from PIL import Image
from safetensors.torch import load_file

from blobsmith import BlobCtrl, Ellipse, Scene
from blobsmith.blobctrl.model import latent as model_module
from blobsmith.blobctrl.model.branches import ForegroundBranch
from blobsmith.blobctrl.model.conditioning import Conditioning, Reference, target_opacity
from blobsmith.blobctrl.model.latent import Model
from blobsmith.blobctrl.model.loader import load_model
from blobsmith.engines.blobctrl.engine import BlobCtrlEngine
from blobsmith.geometry import Box

CASES = json.loads((VECTORS / "cases.json").read_text())
SITES = [*(f"down.{i:02}" for i in range(12)), "mid", *(f"up.{i:02}" for i in range(15))]
SEEDS = {"move": 100, "window": 101, "remove": 102}  # They draw the vectors' initial latents.


def tensors(name):
    return load_file(VECTORS / f"{name}.safetensors")


def picture(name):
    return np.array(Image.open(VECTORS / name).convert("RGB"))


def numbers(ellipse):
    return (*ellipse["center"], *np.divide(ellipse["diameters"], 2).tolist(), ellipse["angle_deg"])


def error(ours, reference):
    assert ours.shape == reference.shape
    return ((ours - reference).abs().max() / reference.abs().max()).item()


def test_the_full_size_branch_has_the_released_keys_and_shapes():
    released = json.loads((DATA / "released-keys.json").read_text())
    with torch.device("meta"):
        branch = ForegroundBranch(released["config"])
    assert {key: [*t.shape] for key, t in branch.state_dict().items()} == released["tensors"]
    assert sum(p.numel() for p in branch.parameters()) == released["parameter_count"]


@pytest.mark.parametrize("name", CASES["opacity"]["cases"])
def test_opacity(name):
    case = CASES["opacity"]["cases"][name]
    frame = Box(0, 0, case["width"], case["height"])
    ours = target_opacity(Ellipse(*numbers(case["ellipse"])), frame, 8)
    assert (torch.stack([1 - ours, ours]) - tensors("opacity")[name]).abs().max() < 1e-6


@pytest.mark.parametrize("name", CASES["preparation"]["cases"])
def test_preparation(name):
    class Recorder:
        side, elements, covers = 512, 1, False

        def paint(self, conditioning, *_):
            seen.append(conditioning)
            return np.zeros((512, 512, 3), np.float32)

        def round_trip(self, picture):
            return np.zeros((512, 512, 3), np.float32)

    seen, files = [], CASES["preparation"]
    case, new = files["cases"][name], picture(files["new_object"])
    scene = Scene.open(VECTORS / files["image"])
    element = scene.select(mask=VECTORS / files["mask"])
    match name:
        case "move" | "resize":
            scene.move(element, ellipse=numbers(case["target"]))
        case "replace":
            scene.replace(element, new, ellipse=element.blob)
        case "compose":
            scene.add(new, ellipse=numbers(case["target"]))
        case "remove":
            scene.remove(element)
    scene.render(BlobCtrlEngine(BlobCtrl(), Recorder()))

    [conditioning] = seen
    wrong = np.argwhere((conditioning.background != picture(case["background"])).any(axis=2))
    assert wrong.tolist() == ([[256, 256]] if name == "compose" else [])  # The reference's stray.
    if name == "remove":
        assert not conditioning.references
    elif name in ("move", "resize"):
        assert (conditioning.foreground == picture(files["foreground"])).all()
    else:
        ours, theirs = (
            Box.around((one < 200).any(axis=2)) for one in (conditioning.foreground, new)
        )
        assert (ours.x0 + ours.x1, ours.y0 + ours.y1) == pytest.approx((512, 512), abs=2)
        assert ours.width / ours.height == pytest.approx(theirs.width / theirs.height, rel=0.02)


def test_dino(model):
    ours = model.dinov2.describe(picture(CASES["dino"]["image"]))
    assert error(ours, tensors("dino")["embedding"][0]) < 1e-4


@pytest.mark.parametrize("is_folded", [True, False])
def test_foreground_forward(is_folded, model):
    given = tensors("foreground_forward")
    kernel = model.foreground.fold(tensors("edit_move")["dino_embedding"][0]) if is_folded else None
    canvas = given["sample"][:, :5] if is_folded else given["sample"]
    residuals = model.foreground(canvas, given["timestep"], kernel).residuals
    assert max(error(ours, given[site]) for ours, site in zip(residuals, SITES, strict=True)) < 1e-4


@pytest.mark.parametrize("pictures", [1, 2], ids=["shared", "separate"])
def test_background_forward(pictures, model):
    given, front = tensors("background_forward"), tensors("foreground_forward")
    inputs = given["sample"][:pictures], given["timestep"], given["prompt_embeds"]
    assert error(model.background(*inputs, [front[s] for s in SITES]), given["output"]) < 1e-4
    assert error(model.background(*inputs), given["output_without_residuals"]) < 1e-4


@pytest.mark.parametrize("name", SEEDS)
def test_whole_edits_from_the_command_line(name, run, tmp_path, monkeypatch, model):
    case, expected, seen = CASES["pipeline"]["cases"][name], tensors(f"edit_{name}"), {}
    denoise, paint = model_module.denoise, Model.paint

    def watched_denoise(predictor, scheduler, noise, *rest):
        steps = list(denoise(predictor, scheduler, noise, *rest))
        seen.update(predictor=predictor, timesteps=scheduler.timesteps, noise=noise, steps=steps)
        return steps

    def watched_paint(self, conditioning, *rest):
        seen.update(conditioning=conditioning, painted=paint(self, conditioning, *rest))
        return seen["painted"]

    monkeypatch.setattr(model_module, "denoise", watched_denoise)
    monkeypatch.setattr(Model, "paint", watched_paint)
    edit = "remove"
    if case["target"]:
        edit = f"move --ellipse {','.join(map(str, numbers(case['target'])))}"
        edit += f" --control-strength {case['strength']}"
    start, end = case["window"]
    status, _ = run(
        f"{edit} --engine blobctrl --device cpu --seed {SEEDS[name]} --steps {case['steps']}"
        f" --guidance {case['guidance_scale']} --control-interval {start},{end}",
        *(VECTORS / CASES["pipeline"]["image"], "--mask", VECTORS / CASES["pipeline"]["mask"]),
        *("--prompt", case["prompt"], "--model", TINY, "-o", tmp_path / "out.png"),
    )
    assert status == 0

    conditioning, predictor = seen["conditioning"], seen["predictor"]
    cues = predictor.cues
    assert (conditioning.background == picture(case["background"])).all()
    ours = {
        "input_ids": model.text_encoder.tokenise(["", case["prompt"]]),
        "timesteps": seen["timesteps"],
        "initial_latents": seen["noise"],
        "prompt_embeds": cues.text,
        "opacity": torch.cat([1 - cues.shares[0], cues.shares[0]]),
        "background_latents": cues.background,
        "step_latents": torch.cat(seen["steps"]),
        "final_latents": seen["steps"][-1],
        "decoded": torch.from_numpy(seen["painted"]).permute(2, 0, 1)[None] * 2 - 1,
    }
    if case["foreground"]:
        assert (conditioning.foreground == picture(case["foreground"])).all()
        assert predictor.weights == case["weight_per_step"]
        ours["foreground_latents"] = cues.foreground
        ours["dino_embedding"] = cues.features[0]
    errors = {key: error(ours[key], reference) for key, reference in expected.items()}
    assert max(errors.values()) < 1e-4, errors
    assert errors["input_ids"] == errors["timesteps"] == 0
    levels = np.rint(seen["painted"].clip(0, 1) * 255)
    assert np.abs(levels - picture(case["result"])).max() <= 1


DEVICES = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.mps.is_available()}


@pytest.mark.parametrize("offload", [False, True])
@pytest.mark.parametrize("device", DEVICES)
def test_half_precision_stays_close_on_every_device(device, offload):
    if not DEVICES[device]:
        pytest.skip(f"this machine has no {device} device")
    case = CASES["pipeline"]["cases"]["move"]
    settings = BlobCtrl(
        model=TINY,
        device=device,
        precision="float16",
        offload=offload,
        steps=10,
        prompt=case["prompt"],
    )
    reference = Reference(picture(case["foreground"]), Ellipse(*numbers(case["target"])))
    conditioning = Conditioning(picture(case["background"]), (), [reference])
    model = load_model(settings)
    painted = model.paint(conditioning, settings, SEEDS["move"], lambda *_: None)
    assert np.abs(painted.clip(0, 1) * 255 - picture(case["result"])).mean() < 1
    weight = model.foreground.conv_in.weight
    assert (weight.dtype, weight.device.type) == (torch.float16, "cpu" if offload else device)
