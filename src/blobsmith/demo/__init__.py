"""The five operations on a real photo, with everything selected by click."""

from collections.abc import Callable
from pathlib import Path

from blobsmith.demo.sheet import make_sheet
from blobsmith.files import make_folder
from blobsmith.photo import Photo, check_output, write_photo
from blobsmith.progress import Progress
from blobsmith.scene.scene import Scene

ROCKET, COFFEE = Path(__file__).with_name("rocket.jpg"), Path(__file__).with_name("coffee.png")

_ON_THE_ROCKET, _ON_A_MAST = (322, 260), (452, 270)
_ON_THE_CUP_AND_SAUCER = [(290, 140), (290, 240), (150, 260), (360, 285)]
_ON_THE_TABLE = (70, 310)


def run_demo(open_scene: Callable[[Path], Scene], folder: Path, progress: Progress) -> Path:
    """Write each result and a sheet of them all into `folder`. Returns the sheet's path."""
    scene, sheet = open_scene(ROCKET), folder / "sheet.jpg"
    make_folder(folder)
    check_output(sheet, scene.photo.box, overwrite=True)

    progress("Selecting by click", 0)
    rocket, mast = scene.select(at=_ON_THE_ROCKET), scene.select(at=_ON_A_MAST)
    table = open_scene(COFFEE)
    cup = table.cut_out(table.select(at=_ON_THE_CUP_AND_SAUCER, not_at=_ON_THE_TABLE))
    second_rocket = scene.cut_out(rocket)

    edits: dict[str, Callable[[Scene], object]] = {
        "move": lambda copy: copy.move(rocket, by=(35, -105), rotate=10),
        "resize": lambda copy: copy.move(rocket, by=(0, -49), scale=1.38),
        "remove": lambda copy: copy.remove(mast),
        "replace": lambda copy: copy.replace(mast, second_rocket),
        "add": lambda copy: copy.add(cup, ellipse=(215, 62, 54, 54, 0), rotate=-12),
    }
    panels = {"original": scene.photo.srgb()}
    for index, (name, edit) in enumerate(edits.items()):
        progress(f"Editing: {name}", (index + 1) / (len(edits) + 1))
        copy = scene.copy()
        edit(copy)
        result = copy.render()
        result.save(folder / f"{name}.png", overwrite=True)
        panels[name] = result.photo.srgb()
    write_photo(Photo(make_sheet(panels)), sheet, overwrite=True)
    return sheet
