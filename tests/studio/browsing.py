"""Looking at the page, and giving it files."""

import base64
import io
import time

import numpy as np
import pytest
from helpers import centroid, looks
from PIL import Image


def seen(tab, colour, layer=0):
    """Where on the photo the picture shows a colour, if it does. Layer 1 is drawn over that."""
    tab.page.evaluate("new Promise(requestAnimationFrame)")
    url = tab.page.evaluate(f"document.querySelectorAll('#stage canvas')[{layer}].toDataURL()")
    mask = looks(np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))), colour)
    if not mask.any():
        return None
    corner, origin = tab.page.locator("#stage").bounding_box(), np.array(tab.on_screen((0, 0)))
    zoom = tab.on_screen((1, 0))[0] - origin[0]
    return tuple((centroid(mask) + 0.5 + (corner["x"], corner["y"]) - origin) / zoom)


def near(point):
    return pytest.approx(point, abs=2)


def listed(tab):
    return [row.split("\n") for row in tab.page.locator("#things li").all_inner_texts()]


def give_files(tab, kind, files, at=(0, 0)):
    """Playwright can't drag from the desktop, so the event is made in the page."""
    script = """([kind, files, [clientX, clientY]]) => {
        const data = new DataTransfer();
        for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name));
        dispatchEvent(kind === "drop"
            ? new DragEvent(kind, {dataTransfer: data, clientX, clientY})
            : new ClipboardEvent(kind, {clipboardData: data}));
    }"""
    tab.page.evaluate(script, [kind, [[name, [*as_file(one)]] for name, one in files.items()], at])


def give_file(tab, kind, name, picture, at=(0, 0)):
    give_files(tab, kind, {name: picture}, at)


def as_file(picture):
    if isinstance(picture, bytes):
        return picture
    Image.fromarray(picture).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def keys(tab, *names):
    for name in names:
        tab.page.keyboard.press(name)
    tab.settle()


def hold_back(tab, route):
    """The requests to a route, which wait until the test lets them go on."""
    held = []
    tab.page.route(f"**/{route}", lambda one: held.append(one))
    return held


def wait_for(tab, condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, f"the page shows: {tab.page.inner_text('body')}"
        tab.page.wait_for_timeout(20)


def exported(project):
    return np.asarray(Image.open(io.BytesIO(project.export(project.edits()))))
