"""Write one small file of every stored kind, with the release that introduced its format.

The files in `format-1` came from commit 8b5b5f4, and must never be written again:

    git worktree add ../released 8b5b5f4
    PYTHONPATH=../released/src python tests/released/write_files.py tests/released/format-1

The import paths are that commit's own. `answers.json` holds what it computed from the files.
"""

import json
import shutil
import sys
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch
from blobsmith.blobdata.dataset import Dataset
from blobsmith.bounded.images.network import Architecture
from blobsmith.bounded.images.presets import PRESETS
from fastapi.testclient import TestClient
from PIL import Image
from small_runs import fit_table, train_blobctrl

import blobsmith
from blobsmith import beta
from blobsmith.cli import main
from blobsmith.engines.blobctrl.compact.model import CompactModel
from blobsmith.studio.app import make_app
from blobsmith.studio.library import Library
from blobsmith.studio.workspace import Models

RELEASE = Path(blobsmith.__file__).parents[2]
ROWS, COLUMNS = np.indices((96, 128))
RED, GREEN, BLUE = (230, 20, 20), (20, 200, 40), (20, 40, 220)

# Between them, these use every key of every operation, but for those that need a model.
EDITS = [
    {"op": "move", "id": "ball", "select": {"mask": "ball.png"}, "by": [60, 0], "seed": 3},
    {"op": "resize", "target": "ball", "scale": [1.2, 1.1], "shadow": "none"},
    {"op": "rotate", "target": "ball", "rotate": 30, "prompt": "A red ball."},
    {"op": "move", "target": "ball", "to": [95, 30], "scale": [1.1, 1.1], "rotate": 5},
    {"op": "remove", "select": {"mask": "spot.png"}, "shadow": "keep"},
    {"op": "add", "id": "tile", "element": "tile.png", "to": [85, 42], "scale": [1.5, 1.5]}
    | {"rotate": 10, "behind": "ball", "harmonize": 0.1, "shadow": "contact"},
    {"op": "add", "id": "other", "element": "tile.png", "ellipse": [60, 75, 9, 9, 0]},
    {"op": "replace", "target": "other", "element": "tile.png", "ellipse": [64, 78, 12, 12, 0]}
    | {"rotate": 0, "harmonize": 0.2, "shadow": "auto"},
    {"op": "move", "target": "other", "ellipse": [100, 78, 12, 12, 0]},
]
BY_MODEL = [
    {"op": "remove", "select": {"at": [[30, 30]], "not_at": [[5, 5]], "box": [15, 15, 45, 45]}},
    {"op": "move", "select": {"find": "cup"}, "by": [5, 5], "behind": {"find": "vase"}},
]


def run(line):
    assert main(line.split()) == 0, line


def disc(x, y, radius):
    return np.hypot(COLUMNS - x, ROWS - y) <= radius


def photo_of(*masks_and_colours):
    pixels = np.dstack([110 + ROWS // 8 + COLUMNS % 4 * 2] * 3).astype(np.uint8)
    for mask, colour in masks_and_colours:
        pixels[mask] = colour
    return pixels


def write_json(path, content):
    Path(path).write_text(json.dumps(content, indent=1) + "\n")


def write_recipes():
    Path("recipe").mkdir()
    ball, spot = disc(30, 30, 11), disc(25, 72, 8)
    tile = np.pad(np.full((12, 12, 4), (*BLUE, 255), np.uint8), [(2, 2), (2, 2), (0, 0)])
    photo = photo_of((ball, RED), (spot, GREEN))
    for name, pixels in {"photo": photo, "ball": ball, "spot": spot, "tile": tile}.items():
        Image.fromarray(pixels).save(f"recipe/{name}.png")
    write_json("recipe/recipe.json", {"format": 1, "engine": "patch", "seed": 7, "edits": EDITS})
    write_json("recipe/by-model.json", {"format": 1, "engine": "blobctrl", "edits": BY_MODEL})
    run("apply recipe/recipe.json recipe/photo.png -o recipe/result.png")


def write_batch():
    Path("batch").mkdir()
    run("apply recipe/recipe.json recipe/photo.png -o batch")


def write_projects():
    app = make_app(Library(Path("studio"), Models()))
    http = TestClient(app, base_url="http://127.0.0.1")

    def upload(route, name):
        return http.post(route, content=Path("recipe", name).read_bytes()).raise_for_status().json()

    project = f"/api/projects/{upload('/api/projects?name=Table.png', 'photo.png')['id']}"
    text = json.dumps(EDITS)
    for name, kind in {"ball.png": "masks", "spot.png": "masks", "tile.png": "elements"}.items():
        text = text.replace(name, upload(f"{project}/{kind}", name)["file"])
    document = {
        "recipe": {"seed": 7, "edits": json.loads(text)},
        "controls": {"prompt": "A table.", "steps": 20, "control_interval": [0.1, 1]},
    }
    http.put(f"{project}/document", json={"revision": 0, "document": document}).raise_for_status()
    job = http.post(f"{project}/exports", json={"document": document, "kind": "project"})
    url = json.loads(job.text.splitlines()[-1])["result"]["url"]
    Path("project.ora").write_bytes(http.get(url).content)
    shutil.rmtree(next(Path("studio").glob("*/exports")))
    return http.get(project).json()


def write_coco(folder):
    images, annotations = [], []
    for number in range(12):
        x, y, kind = 20 + number, 36, number % 3
        right, bottom = (x + 22, y + 22) if number % 2 else (x + 11, y + 32)
        inside = np.isin(COLUMNS, range(x, right)) & np.isin(ROWS, range(y, bottom))
        photo = photo_of((inside, (RED, GREEN, BLUE)[kind]), (inside & (ROWS % 6 < 2), 250))
        Image.fromarray(photo).save(folder / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "height": 96, "width": 128})
        corners = [x, y, right, y, right, bottom, x, bottom]
        annotations.append({"image_id": number, "category_id": kind, "segmentation": [corners]})
    categories = [{"id": n, "name": name} for n, name in enumerate(["red", "green", "blue"])]
    index = {"images": images, "annotations": annotations, "categories": categories}
    write_json(folder / "instances.json", index)


def write_bench(coco):
    run(f"bench build {coco} -o bench --cases 5")
    skipped = "--skip clip --skip lpips --skip fid"
    run(f"bench run bench -o report --engine patch --engine cut-and-paste {skipped}")
    Path("report/report.html").unlink()  # Every run writes it anew, and nothing reads it.


def write_dataset(coco):
    run(f"curate {coco} -o dataset --shorter-side 0 --shard-size 8 --workers 1")
    return [
        {"source": one.source, "caption": one.caption, "pixels": int(one.image.sum())}
        | {"elements": [[e.name, int(e.mask.sum()), e.ellipse.cx] for e in one.instances]}
        for one in map(Dataset(Path("dataset")).__getitem__, range(12))
    ]


def write_table_model():
    model = fit_table(None)
    model.save("table-model")
    return json.loads(model.sample(5, seed=1).to_json(orient="records", date_format="iso"))


def write_image_model():
    labels = np.arange(64) % 2
    images = np.where((np.arange(8) < 4) == labels[:, None, None], 220, 30).repeat(8, axis=1)
    narrow = Architecture(widths=(8, 8), blocks=1, patch=2, groups=4, embedding=16, label_gain=5)
    with patch.dict(PRESETS, small=replace(PRESETS["small"], architecture=narrow)):
        model = beta.fit(images.astype(np.uint8), labels=labels, iterations=200)
    model.save("image-model")
    return model.sample(2, label=[0, 1], seed=1)[..., 0].tolist()


def write_checkpoint():
    """The release's own trained model, as that release saves it."""
    Path("compact").mkdir()
    CompactModel.load(RELEASE / "tests/data/compact", torch.device("cpu")).save(Path("compact"))


def write_runs(scratch):
    def stop_halfway(stage, done):
        if done >= 0.5:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        fit_table(Path("table-run"), stop_halfway)
    with suppress(KeyboardInterrupt):
        train_blobctrl(Path("dataset"), Path("blobctrl-run"), stop_halfway)
    for log in Path().glob("*-run/tensorboard"):  # Its name holds the machine's.
        shutil.rmtree(log)
    return train_blobctrl(Path("dataset"), scratch / "whole", lambda *_: None)


def write_all(scratch):
    write_coco(scratch)
    write_recipes()
    write_batch()
    write_bench(scratch)
    write_checkpoint()
    answers = {
        "project": write_projects(),
        "dataset": write_dataset(scratch),
        "table": write_table_model(),
        "images": write_image_model(),
        "history": write_runs(scratch),
    }
    Path("answers.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    with TemporaryDirectory() as scratch, chdir(sys.argv[1]):
        write_all(Path(scratch))
