"""Write one small file of each kind that release 00a5673 stores differently from the one before.

    git worktree add ../released 00a5673
    PYTHONPATH=../released/src python tests/released/write_files.py tests/released/00a5673

`answers.json` holds what that release computed from the files. Never write them again with newer
code. `format-1` came from release 8b5b5f4, by this script as 00a5673 has it.
"""

import json
import shutil
import sys
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import questions
import torch
from blobsmith.engines.blobctrl.compact.model import CompactModel
from blobsmith.engines.blobctrl.compact.network import CompactNetwork
from blobsmith.engines.blobctrl.description import Description
from diffusers import DDPMScheduler, UNet2DModel
from fastapi.testclient import TestClient
from PIL import Image
from questions import read_json, run
from small_runs import narrow_blobctrl, narrow_tables

from blobsmith import Recipe, beta
from blobsmith.beta.images.network import Architecture
from blobsmith.beta.images.presets import PRESETS
from blobsmith.studio.app import make_app
from blobsmith.studio.library import Library
from blobsmith.studio.workspace import Models

ROWS, COLUMNS = np.indices((96, 128))
RED, GREEN, BLUE = (230, 20, 20), (20, 200, 40), (20, 40, 220)
UPLOADS = dict.fromkeys(("ball", "shade", "corner", "ground"), "masks")
UPLOADS |= {"tile": "elements", "plate": "plates"}

# Between them, these use every key that is new in the release.
EDITS = [
    {"op": "move", "id": "ball", "select": {"mask": "ball.png", "grow": 1}, "by": [60, 0]}
    | {"flip": "x", "shadow_mask": "shade.png", "fill": "patch", "sample": "ground.png"}
    | {"exposure": -0.1, "warmth": 0.1, "protect": "corner.png"},
    {"op": "duplicate", "id": "twin", "select": {"mask": "ball.png"}, "from_photo": True}
    | {"foot": [64, 88], "scale": [1, 1], "behind_nearer": False}
    | {"shadow": "cast", "light": [40, 50], "harmonize": 0},
    {"op": "remove", "select": {"spot": [[25, 72, 10]], "not_rect": [[0, 0, 5, 5]]}}
    | {"plate": "plate.png", "shadow": "keep"},
    {"op": "add", "element": "tile.png", "to": [105, 70], "flip": "y", "harmonize": 0},
]
SHAPES = {"rect": [[1, 1, 9, 9]], "stroke": [[3, 20, 20, 40, 40]], "polygon": [[1, 1, 9, 1, 5, 9]]}
BY_MODEL = [
    {"op": "remove", "select": {"find": "cups", "all": True, "optional": True, "attached": "none"}}
    | {"shadow_at": [[30, 45]], "fill": "lama", "fill_model": "Carve/LaMa-ONNX"},
    {"op": "remove", "select": SHAPES | {"invert": True, "not_mask": "corner.png"}},
]
CONTROLS = {"prompt": "A table.", "negative_prompt": "Blur.", "steps": 20, "guidance": 5}
CONTROLS |= {"control_strength": 1.1, "control_interval": [0.1, 1], "head_start": 0.2}
CONTROLS |= {"reach": 2, "write_prompt": True}
SETTINGS = CONTROLS | {"model": "../compact", "base_model": "some/base", "preset": "examples"}
SETTINGS |= {"caption_model": "some/captioner", "precision": "float32", "ignore_keys": True}
SETTINGS |= {"drop_features": True, "drop_latent": True}


def disc(x, y, radius):
    return np.hypot(COLUMNS - x, ROWS - y) <= radius


def write_json(path, content):
    Path(path).write_text(json.dumps(content, indent=1) + "\n")


def write_recipes():
    Path("recipe").mkdir()
    plate = np.dstack([110 + ROWS // 8 + COLUMNS % 4 * 2] * 3).astype(np.uint8)
    ball, photo = disc(30, 30, 11), plate.copy()
    shade = disc(36, 40, 8) & ~ball
    photo[shade], photo[ball], photo[disc(25, 72, 8)] = plate[shade] // 2, RED, GREEN
    pictures = {"photo": photo, "plate": plate, "ball": ball, "shade": shade}
    pictures |= {"corner": disc(127, 0, 9), "ground": COLUMNS > 50}
    pictures["tile"] = np.pad(np.full((12, 12, 4), (*BLUE, 255), np.uint8), [(2,), (2,), (0,)])
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(f"recipe/{name}.png")
    with chdir("recipe"):
        Recipe(seed=7, edits=EDITS).save("recipe.json")
        Recipe(edits=BY_MODEL).save("by-model.json")
        edits = [{"op": "remove", "select": {"mask": "ball.png"}}]
        Recipe(engine="blobctrl", settings=SETTINGS, edits=edits).save("settings.json")
    run("apply recipe/recipe.json recipe/photo.png -o recipe/result.png")
    Path("batch").mkdir()
    run("apply recipe/recipe.json recipe/photo.png -o batch")


def write_projects():
    http = TestClient(make_app(Library(Path("studio"), Models())), base_url="http://127.0.0.1")

    def upload(route, name):
        return http.post(route, content=Path("recipe", name).read_bytes()).raise_for_status().json()

    project = f"/api/projects/{upload('/api/projects?name=Table.png', 'photo.png')['id']}"
    text = json.dumps(EDITS)
    for name, kind in UPLOADS.items():
        text = text.replace(f"{name}.png", upload(f"{project}/{kind}", f"{name}.png")["file"])
    recipe = {"seed": 7, "edits": json.loads(text)}
    document = {"recipe": recipe, "controls": CONTROLS, "fill": "patch"}
    save = {"revision": 0, "stamp": "0123456789abcdef", "document": document}
    http.put(f"{project}/document", json=save).raise_for_status()
    job = http.post(f"{project}/exports", json={"document": document, "kind": "project"})
    url = json.loads(job.text.splitlines()[-1])["result"]["url"]
    Path("project.ora").write_bytes(http.get(url).content)
    shutil.rmtree(next(Path("studio").glob("*/exports")))
    return http.get(project).json()


def write_bench_and_study():
    (pair := Path("pairs/ball")).mkdir(parents=True)
    names = {"photo": "photo", "ball": "mask", "plate": "clean", "shade": "shadow"}
    for ours, theirs in (names | {"corner": "ignore"}).items():
        shutil.copy(f"recipe/{ours}.png", pair / f"{theirs}.png")
    write_json("pairs/cases.json", [{"id": "ball", "scene": "table", "credit": "Ann"}])
    run("bench build pairs -o bench")
    for method, picture in {"ours": "plate", "theirs": "photo"}.items():
        Path("pairs", method).mkdir()
        shutil.copy(f"recipe/{picture}.png", f"pairs/{method}/ball.png")
    run("bench study study --cases bench --results pairs/ours --results pairs/theirs")
    shutil.rmtree("pairs")
    Path("study/study.html").unlink()  # Only raters read it.
    Path("study/returned").mkdir()
    key = read_json("study/key.json")
    for rater, liked in enumerate(["ours", "ours", "theirs"]):
        choices = {"ball": {"fidelity": key["cases"]["ball"].index(liked), "layout": "tie"}}
        answers = {"format": 1, "study": key["study"], "rater": str(rater), "choices": choices}
        write_json(f"study/returned/{rater}.json", answers)
    questions.preferences()


def write_table_model():
    """It has a rule of each kind, an identifier, gaps and dates in digits."""
    rng = np.random.default_rng(0)
    count, price = rng.integers(1, 9, 400), rng.uniform(1, 9, 400).round(2)
    start = pd.bdate_range("2024-01-01", periods=400)
    table = pd.DataFrame({"count": count, "price": price, "total": (count * price).round(2)})
    table["sand"] = rng.uniform(0, 1, 400).round(2)
    table["clay"] = (1 - table.sand).round(2)
    table["start"], table["end"] = start, start + pd.to_timedelta(rng.integers(0, 90, 400), "D")
    table["month"] = 202400 + rng.integers(1, 13, 400)
    table["city"] = rng.choice(["Lyon", "Nice", "Bonn", "Kiel"], 400)
    table["state"] = np.where(table.city.isin(["Lyon", "Nice"]), "France", "Germany")
    table["email"] = [f"person{number}@example.com" for number in range(400)]
    table["mark"] = np.where(rng.random(400) < 0.2, np.nan, rng.normal(50, 9, 400).round(1))
    with narrow_tables():
        model = beta.fit(table, iterations=300, batch_size=64, omega=0.8)
    model.save("table-model")
    rows = json.loads(questions.table_rows().to_json(orient="records", date_format="iso"))
    return {"rules": [*map(str, model.rules)], "rows": rows}


def write_image_models_and_experiment():
    labels = np.arange(64) % 2
    images = np.where((np.arange(8) < 4) == labels[:, None, None], 220, 30).repeat(8, axis=1)
    images = images.astype(np.uint8)[..., None].repeat(3, axis=3)
    narrow = Architecture(widths=(8, 8), blocks=1, patch=2, groups=4, embedding=16, label_gain=5)
    choices = {"eta": 1e5, "omega": 0.8, "pi": 0.9, "schedule": lambda time: 0.9 * 1e-4**time}
    with patch.dict(PRESETS, small=replace(PRESETS["small"], architecture=narrow)):
        beta.fit(images, labels=labels, iterations=100, **choices).save("image-model")

    blocks = {"down_block_types": ["DownBlock2D"], "up_block_types": ["UpBlock2D"]}
    unet = UNet2DModel(8, block_out_channels=[8], norm_num_groups=4, layers_per_block=1, **blocks)
    unet.save_pretrained("lender")
    DDPMScheduler().save_pretrained("lender")
    tuning = {"start_from": "lender", "iterations": 100, "learning_rate": 1e-2}
    beta.fit(images, labels=labels, **tuning).save("borrowed-model")
    np.savez_compressed("real.npz", images=images)
    questions.experiment()
    shutil.rmtree("lender")
    return {name: questions.images_of(name).tolist() for name in ("image-model", "borrowed-model")}


def write_compact_model():
    """Its weights are random, so that each of them counts."""
    with narrow_blobctrl():
        network = CompactNetwork(stacked=True)
    for weights in network.parameters():
        weights.data += 0.05 * torch.randn_like(weights)
    Path("compact").mkdir()
    about = Description(preset="compact", process="beta", elements=2, side=32, stacked=True)
    CompactModel(about, network).save(Path("compact"))
    return questions.compact_painting().tolist()


def write_all():
    torch.manual_seed(0)
    answers = {"compact": write_compact_model()}
    write_recipes()
    write_bench_and_study()
    answers |= {"project": write_projects(), "table": write_table_model()}
    answers |= write_image_models_and_experiment()
    Path("answers.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    with chdir(sys.argv[1]):
        write_all()
