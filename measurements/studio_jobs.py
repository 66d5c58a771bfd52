"""Retouching jobs, finished in the studio by mouse and keyboard, and exported for a judge.

Each click, drag, key, button, dropped file and typed value is one gesture. Opening the photo and
exporting the result are not counted.
"""

import argparse
import base64
import json
import re
import tempfile
from pathlib import Path
from typing import Any

from measurements.studio import serving
from test_support.studio_driver import Driver, chromium

GESTURES = Path(__file__).with_suffix(".json")
WINDOW = {"width": 1440, "height": 900}  # A brush's size is on the screen, so this matters.
_DROP = """([name, text, [clientX, clientY]]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt())], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer, clientX, clientY }));
}"""


def play(tab: Driver, gesture: list[Any], photos: Path) -> None:
    page = tab.page
    match gesture:
        case ["click" | "drag", *points]:
            tab.trace(*points)
        case ["Shift" | "Alt" as key, *points]:
            page.keyboard.down(key)
            tab.trace(*points)
            page.keyboard.up(key)
        case ["key", key]:
            page.keyboard.press(key)
        case ["press", text]:
            page.get_by_text(text, exact=True).or_(
                page.get_by_label(text, exact=True)
            ).first.click()
        case ["type", label, value]:
            page.get_by_label(re.compile(rf"^\s*{label}")).fill(str(value))
            page.keyboard.press("Enter")
            page.focus("#stage")
        case ["drop", name, point]:
            text = base64.b64encode((photos / name).read_bytes()).decode()
            page.evaluate(_DROP, [name, text, tab.on_screen(point)])
        case _:
            raise ValueError(f"unknown gesture {gesture}")
    tab.settle()


def export(tab: Driver, path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        tab.export("photo", Path(folder), suffix=".png").replace(path)


def main() -> None:
    jobs = json.loads(GESTURES.read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="The folder that holds JOB.jpg.")
    parser.add_argument("output", type=Path, help="The folder for JOB.png.")
    parser.add_argument("--only", nargs="+", choices=jobs, default=[*jobs], metavar="JOB")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)

    print("| Job | Gestures |\n|---|---|")
    with serving() as (address, _), chromium() as browser:
        tab = Driver(browser.new_page(viewport=WINDOW))
        for name in arguments.only:
            tab.page.goto(address)
            tab.open(arguments.photos / f"{name}.jpg")
            for gesture in jobs[name]:
                play(tab, gesture, arguments.photos)
            export(tab, arguments.output / f"{name}.png")
            print(f"| {name} | {len(jobs[name])} |", flush=True)


if __name__ == "__main__":
    main()
