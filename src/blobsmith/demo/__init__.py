"""Five edits that a person might want, on real photos, with everything selected by box or click."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from blobsmith.demo.sheet import Pair, make_sheet
from blobsmith.files import make_folder
from blobsmith.photo import Photo, check_output, write_photo
from blobsmith.progress import Progress
from blobsmith.scene.scene import Scene

_HERE = Path(__file__).parent
OTTERS, OSPREY, WREN = _HERE / "otters.jpg", _HERE / "osprey.jpg", _HERE / "wren.jpg"
ROCKET, COFFEE = _HERE / "rocket.jpg", _HERE / "coffee.png"  # For the studio and the tests.

# What each edit is for, and the part of its photo that the sheet shows.
_SHOWN = {
    "remove": ("Get the blue toy out of the water", (0, 0, 1280, 720)),
    "move": ("Bring the osprey clear of the pine", (280, 80, 880, 680)),
    "add": ("Give it a mate", (310, 80, 910, 680)),
    "resize": ("Make the little wren stand out", (270, 20, 770, 520)),
    "replace": ("Put the osprey there instead", (270, 20, 770, 520)),
}


def run_demo(open_scene: Callable[[Path], Scene], folder: Path, progress: Progress) -> Path:
    """Write each result and a sheet of them all into `folder`. Returns the sheet's path."""
    pool, tree, cliff = open_scene(OTTERS), open_scene(OSPREY), open_scene(WREN)
    sheet = folder / "sheet.jpg"
    make_folder(folder)
    check_output(sheet, pool.photo.box, overwrite=True)

    progress("Selecting", 0)
    toy = pool.select(box=(155, 58, 365, 145))
    glow = np.zeros(pool.photo.box.shape, bool)  # The toy lights the water around it.
    glow[20:185, 110:410] = True
    osprey = tree.select(box=(378, 148, 582, 610))
    branch = tree.select(box=(490, 455, 1000, 530), at=[(640, 483), (810, 514)])
    wren = cliff.select(box=(448, 165, 606, 322))
    rock = cliff.select(box=(175, 285, 1075, 720), not_at=(500, 285))  # The click is on the wren.
    bird = tree.cut_out(osprey)

    edits: dict[str, tuple[Scene, Callable[[Scene], object]]] = {
        "remove": (pool, lambda scene: scene.remove(toy, shadow_mask=glow)),
        "move": (
            tree,
            lambda scene: scene.move(osprey, by=(190, -12), behind=branch, shadow="keep"),
        ),
        "add": (
            tree,
            lambda scene: scene.add(
                bird, to=(770, 377), scale=0.9, flip="x", behind=branch, shadow="none"
            ),
        ),
        "resize": (cliff, lambda scene: scene.move(wren, by=(15, -36), scale=1.7, behind=rock)),
        # The rock is out of focus, and harmony would blur the osprey to match.
        "replace": (
            cliff,
            lambda scene: scene.replace(
                wren, bird, ellipse=(470, 320, 100, 270, 17), behind=rock, harmonize=0
            ),
        ),
    }
    pairs = []
    for index, (name, (original, edit)) in enumerate(edits.items()):
        progress(f"Editing: {name}", (index + 1) / (len(edits) + 1))
        scene = original.copy()
        edit(scene)
        result = scene.render()
        result.save(folder / f"{name}.png", overwrite=True)
        wish, crop = _SHOWN[name]
        pairs.append(Pair(name, wish, original.photo.srgb(), result.photo.srgb(), crop))
    write_photo(Photo(make_sheet([pairs[:1], pairs[1:3], pairs[3:]])), sheet, overwrite=True)
    return sheet
