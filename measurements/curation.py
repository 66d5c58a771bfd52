"""Curation's speed and peak memory on one core, beside only decoding the data with pycocotools."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

PHOTOS = 100
PEER = """
import sys
from PIL import Image
from pycocotools.coco import COCO
coco = COCO(sys.argv[1])
for number, image in coco.imgs.items():
    Image.open(f"{sys.argv[2]}/{image['file_name']}").convert("RGB")
    [coco.annToMask(entry) for entry in coco.imgToAnns[number]]
"""


def repeated(index: dict, times: int) -> dict:
    photos = index["images"][:PHOTOS]
    wanted = {photo["id"] for photo in photos}
    masks = [mask for mask in index["annotations"] if mask["image_id"] in wanted]
    return index | {
        "images": [one | {"id": f"{n}-{one['id']}"} for n in range(times) for one in photos],
        "annotations": [
            one | {"image_id": f"{n}-{one['image_id']}"} for n in range(times) for one in masks
        ],
    }


def measured(*arguments: object) -> tuple[float, float]:
    """CPU seconds, and peak megabytes as Linux counts them."""
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main(coco: Path, scratch: Path) -> None:
    index, images = json.loads((coco / "annotations/instances.json").read_bytes()), coco / "images"
    for times in (1, 10):
        path, output = scratch / f"{times}.json", scratch / str(times)
        path.write_text(json.dumps(repeated(index, times)))
        flags = "--images", images, "-o", output, "--shorter-side", 0, "--workers", 1
        ours = measured("-m", "blobsmith", "curate", path, *flags)
        kept = json.loads((output / "dataset.json").read_bytes())["counts"]["elements kept"]
        print(f"{times * PHOTOS} photos, {kept} elements kept")
        for name, (seconds, memory) in {
            "Blobsmith": ours,
            "pycocotools": measured("-c", PEER, path, images),
        }.items():
            print(f"  {name:12}{seconds:7.1f} s{memory:7.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path, help="holds images/ and annotations/instances.json")
    with TemporaryDirectory() as folder:
        main(parser.parse_args().coco, Path(folder))
