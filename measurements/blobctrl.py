"""The BlobCtrl engine at full size, beside a baseline: both branches twice at every step."""

import argparse
import copy
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode

from blobsmith import BlobCtrl, Scene
from blobsmith.blobctrl.model.branches import BackgroundBranch, ForegroundBranch, right_half
from blobsmith.blobctrl.model.conditioning import canvas
from blobsmith.blobctrl.model.fusion import Branches, Cues
from blobsmith.blobctrl.model.latent import Model
from blobsmith.blobctrl.model.loader import load_model
from blobsmith.blobctrl.model.sampler import FusedPredictor, Predictor, denoise, make_scheduler
from blobsmith.engines.blobctrl.engine import BlobCtrlEngine
from blobsmith.models.devices import pick_device
from measurements import random_blobctrl

BASELINE_TFLOP = 373


def baseline(ours: FusedPredictor) -> Predictor:
    """The same prediction with no saving but the merged LoRA."""
    foreground, background, cues = ours.branches.foreground, ours.branches.background, ours.cues
    dtype = foreground.conv_in.weight.dtype
    extra = torch.cat([cues.shares, cues.shares * cues.features[0, 0, :, None, None]], dim=1)

    def twice(grid: Tensor) -> Tensor:
        return torch.cat([grid, grid]).to(dtype)

    def predict(latent: Tensor, timestep: Tensor, index: int) -> Tensor:
        control = foreground(twice(canvas(cues.foreground, latent, extra)), timestep)
        residuals = [residual * ours.weights[index] for residual in control.residuals]
        back = twice(canvas(cues.background, latent, 1 - cues.shares))
        return right_half(background(back, timestep, cues.text.to(dtype), residuals))

    return predict


@torch.no_grad()
def count_operations() -> None:
    """One 512 × 512 window's denoising loop on the meta device. A multiply-add counts as two."""
    settings = BlobCtrl().completed()
    with torch.device("meta"):
        latent = torch.zeros(1, 4, 64, 64)
        branches = Branches(
            ForegroundBranch(random_blobctrl.BRANCH_CONFIG),
            BackgroundBranch(random_blobctrl.base_unet()),
        ).requires_grad_(False)
        cues = Cues(latent, latent, latent[:, :1], torch.zeros(1, 1, 1024), torch.zeros(2, 77, 768))
        move = FusedPredictor(branches, cues, settings.control_weights())

    def teraflops(predict: Predictor) -> float:
        with FlopCounterMode(display=False) as counter:
            list(denoise(predict, make_scheduler({}, settings.steps), latent, settings.guidance))
        return counter.get_total_flops() / 1e12

    print(f"| TFLOP, {settings.steps} steps | Baseline | Blobsmith |\n|---|---|---|")
    removal = replace(move, weights=[0] * settings.steps)
    for name, ours in {"Move": move, "Removal": removal}.items():
        plain = teraflops(baseline(ours))
        print(f"| {name} | {plain:.1f} | {teraflops(ours):.1f} |", flush=True)
        if abs(plain / BASELINE_TFLOP - 1) > 0.02:
            raise SystemExit(f"the baseline should count {BASELINE_TFLOP} TFLOP")


def time_edit(model: Model, settings: BlobCtrl, operation: str) -> tuple[float, float]:
    """Seconds for a whole edit of a 512 × 512 photo, and for its median step."""
    scene = Scene(np.random.default_rng(0).integers(0, 256, (512, 512, 3), np.uint8))
    element = scene.select(mask=np.hypot(*(np.indices((512, 512)) - 200)) < 80)
    if operation == "Move":
        scene.move(element, by=(120, 100))
    else:
        scene.remove(element)
    ticks: list[float] = []

    def tick(stage: str, _: float) -> None:  # Each step's check for NaN has waited for the GPU.
        if stage == "Denoising":
            ticks.append(time.perf_counter())

    start = time.perf_counter()
    scene.render(BlobCtrlEngine(settings, model), progress=tick)
    return time.perf_counter() - start, float(np.median(np.diff(ticks)))


def time_edits(folder: Path, device: torch.device) -> None:
    is_cpu = device.type == "cpu"
    short = {"steps": 2, "control_interval": (0, 1)} if is_cpu else {}
    settings = BlobCtrl(model=folder, device=str(device), prompt="a photo", **short).completed()
    ours = load_model(settings)
    plain = copy.copy(ours)
    plain.predictor = lambda *arguments: baseline(ours.predictor(*arguments))

    print(f"\n{settings.steps} steps on {device}, in {ours.dtype}\n")
    print("| Edit | Engine | Seconds | A step | Warm-up | GPU GB |\n|---|---|---|---|---|---|")
    contenders = {"Baseline": plain, "Blobsmith": ours} | ({} if is_cpu else {"Compiled": ours})
    for name, model in contenders.items():
        if name == "Compiled":
            model.compile()
        for operation in ("Move", "Removal"):
            first = None if is_cpu else time_edit(model, settings, operation)[0]
            if device.type == "cuda":
                torch.cuda.reset_peak_memory_stats(device)
            whole, step = time_edit(model, settings, operation)
            warm_up = "" if first is None else f"{first - whole:.1f}"  # Compilation is in here.
            peak = (
                f"{torch.cuda.max_memory_allocated(device) / 1e9:.1f}"
                if device.type == "cuda"
                else ""
            )
            print(
                f"| {operation} | {name} | {whole:.1f} | {step:.3f} | {warm_up} | {peak} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["count", "time"])
    parser.add_argument("--device")
    arguments = parser.parse_args()
    if arguments.only != "time":
        count_operations()
    if arguments.only != "count":
        with tempfile.TemporaryDirectory() as folder:
            random_blobctrl.write_checkpoint(Path(folder))
            time_edits(Path(folder), pick_device(arguments.device))


if __name__ == "__main__":
    main()
