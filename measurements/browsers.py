"""The studio's main path in Firefox and WebKit: click, drag, reload, undo and export."""

import argparse
import base64
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.support.wait import WebDriverWait

from measurements.studio import serving

_BALL, _SHIFT = (80, 120), 150
_IS_SETTLED = """return document.querySelector("#stage").ariaBusy === "false"
    && document.querySelector("#saved").textContent === "Saved" """
_ON_SCREEN = """const [stage] = Konva.stages, corner = stage.container().getBoundingClientRect();
    const { x, y } = stage.getAbsoluteTransform().point({ x: arguments[0], y: arguments[1] });
    return [corner.x + x, corner.y + y].map(Math.round);"""
_REDNESS = """const [stage] = Konva.stages, canvas = document.querySelector("canvas");
    const { x, y } = stage.getAbsoluteTransform().point({ x: arguments[0], y: arguments[1] });
    return canvas.getContext("2d").getImageData(x, y, 1, 1).data[0];"""
_CATCH_DOWNLOAD = """HTMLAnchorElement.prototype.click = () => {};
    const make = URL.createObjectURL, reader = new FileReader();
    reader.onload = () => { window.file = reader.result; };
    URL.createObjectURL = (blob) => (reader.readAsDataURL(blob), make(blob));"""


def firefox() -> webdriver.Remote:
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def webkit() -> webdriver.Remote:
    return webdriver.WebKitGTK(service=webdriver.WebKitGTKService(shutil.which("WebKitWebDriver")))


def walk(browser: webdriver.Remote, address: str) -> None:
    def wait_for(script: str, *arguments: object) -> object:
        return WebDriverWait(browser, 120).until(
            lambda _: browser.execute_script(script, *arguments)
        )

    def shows_ball_at(x: int) -> None:
        wait_for(_IS_SETTLED)
        WebDriverWait(browser, 20).until(lambda _: wait_for(_REDNESS, x, _BALL[1]) > 200)

    browser.set_window_size(1100, 800)
    browser.get(address)
    shows_ball_at(_BALL[0])
    start, end = (wait_for(_ON_SCREEN, _BALL[0] + shift, _BALL[1]) for shift in (0, _SHIFT))
    actions = ActionBuilder(browser)
    actions.pointer_action.move_to_location(*start).click()
    actions.perform()
    wait_for("return document.querySelector('#things img')")
    actions.pointer_action.pointer_down().move_to_location(*end).pointer_up()
    actions.perform()
    shows_ball_at(_BALL[0] + _SHIFT)
    browser.refresh()
    for command, x in (("undo", _BALL[0]), ("redo", _BALL[0] + _SHIFT)):
        wait_for(_IS_SETTLED)
        browser.find_element("css selector", f"[data-command={command}]").click()
        shows_ball_at(x)
    browser.execute_script(_CATCH_DOWNLOAD)
    for button in ("[data-command=export]", "#export [type=submit]"):
        browser.find_element("css selector", button).click()
    file = base64.b64decode(str(wait_for("return window.file")).partition(",")[2])
    red = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB)[..., 0] > 200
    assert np.allclose(np.nonzero(red)[1].mean(), _BALL[0] + _SHIFT, atol=2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("browser", choices=["firefox", "webkit"])
    launch = {"firefox": firefox, "webkit": webkit}[parser.parse_args().browser]
    pixels = np.random.default_rng(0).integers(100, 130, (240, 320, 3), np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        photo = Path(folder, "ball.png")
        cv2.imwrite(photo, cv2.circle(pixels, _BALL, 30, (20, 20, 240), cv2.FILLED))
        with serving(photo) as (address, _), launch() as browser:
            walk(browser, address)
            print("Passed in", *map(browser.capabilities.get, ("browserName", "browserVersion")))
