"""Draw a set of cases with whichever Blobsmith this Python imports, skipping those already drawn.

It uses only the public API, and nothing else of this repository, so that a release can run it.
"""

import argparse
import json
import logging
import time
from pathlib import Path

from PIL import Image

import blobsmith


def draw(case: Path, picture: Path) -> list[str]:
    """Returns the notes. An edit that is refused leaves the photo as it was."""
    scene = blobsmith.Scene.open(json.loads((case / "case.json").read_text())["photo"])
    refusals = []
    try:
        scene.apply(case / "recipe.json")
    except blobsmith.BlobsmithError as error:
        refusals.append(f"refused: {error}")
    result = scene.render()
    Image.fromarray(result.pixels).save(picture, compress_level=1)
    return [*refusals, *map(str, result.notes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("version", type=Path, help="a folder for the results")
    parser.add_argument("only", nargs="*", default=["*"], help="names of cases, or patterns")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    arguments.version.mkdir(parents=True, exist_ok=True)
    for case in sorted({one for name in arguments.only for one in arguments.cases.glob(name)}):
        if not (record := arguments.version / f"{case.name}.json").exists():
            start = time.process_time()
            notes = draw(case, record.with_suffix(".png"))
            seconds = round(time.process_time() - start, 1)
            record.write_text(json.dumps({"cpu_seconds": seconds, "notes": notes}))
            print(case.name, seconds, *notes, flush=True)


if __name__ == "__main__":
    main()
