"""Working the studio in Chromium as a person does, for its benchmark and its tests."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from playwright.sync_api import Browser, Dialog, Page, sync_playwright

Point = tuple[float, float]

PATIENCE_MS = 180_000  # The first click may wait for a download.
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
# Checked at every frame, where Playwright's own waits slow down to once a second.
_SETTLE = """async (patience) => {
    const frame = () => new Promise(requestAnimationFrame), end = performance.now() + patience;
    const [stage, saved] = ["stage", "saved"].map((id) => document.getElementById(id));
    do {
        if (performance.now() > end) throw new Error("the studio did not settle");
        await frame();
    } while (stage.ariaBusy !== "false" || saved.textContent !== "Saved");
    await frame();
}"""


def client_of(address: str) -> httpx2.Client:
    """For the studio that printed this address."""
    url = httpx2.URL(address)
    headers = {"Authorization": f"Bearer {url.params['token']}"}
    base = url.copy_with(query=None)
    return httpx2.Client(base_url=base, headers=headers, timeout=None, trust_env=False)


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(),
            args=_OFFLINE,
            ignore_default_args=["--disable-back-forward-cache"],
        )
        yield browser
        browser.close()


class Driver:
    """Points are in the photo's pixels."""

    def __init__(self, page: Page) -> None:
        self.page, self.questions, self.agrees = page, list[str](), True

    def answer(self, question: Dialog) -> None:
        self.questions.append(question.type)
        (question.accept if self.agrees else question.dismiss)()

    def settle(self) -> None:
        """Wait until the picture shows the present edits, and they are saved."""
        self.page.evaluate(_SETTLE, PATIENCE_MS)

    def open(self, photo: Path) -> None:
        self.page.wait_for_selector("body[data-screen]")  # By then it has tidied its address.
        with self.page.expect_navigation(timeout=PATIENCE_MS):
            self.choose_file("Open a photo", photo)
        self.settle()

    def choose_file(self, button: str, file: Path) -> None:
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(file)

    def press(self, button: str) -> None:
        self.page.get_by_role("button", name=button).first.click()

    def on_screen(self, point: Point) -> Point:
        return self._in_window("stage.getAbsoluteTransform().point({x, y})", point)

    def handle(self, name: str) -> Point:
        """Where on the screen one of the chosen element's handles is."""
        return self._in_window(f"stage.findOne('.{name}').absolutePosition()")

    def click(self, point: Point) -> None:
        self.page.mouse.click(*self.on_screen(point))
        self.settle()

    def drag(self, start: Point, end: Point) -> None:
        self.pull(self.on_screen(start), self.on_screen(end))

    def paint(self, *points: Point) -> None:
        """A drag through these points. One alone is a dab."""
        self.trace(*points)
        self.settle()

    def trace(self, *points: Point) -> None:
        """The same, without waiting for its result."""
        first, *others = map(self.on_screen, points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in others:
            self.page.mouse.move(*point)
        self.page.mouse.up()

    def set_brush(self, width: float) -> None:
        """As near to that many of the photo's pixels as its slider goes."""
        zoom = self.on_screen((1, 0))[0] - self.on_screen((0, 0))[0]
        self.page.get_by_label("Brush size").fill(str(min(max(round(width * zoom), 4), 200)))

    def pull(self, start: Point, end: Point) -> None:
        """A drag between points of the screen."""
        self.hold(start, end)
        self.page.mouse.up()
        self.settle()

    def hold(self, start: Point, end: Point) -> None:
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)

    def export(self, kind: str, folder: Path, **choices: str) -> Path:
        self.press("Export")
        self.page.check(f"[name=kind][value={kind}]")
        for name, value in choices.items():
            self.page.select_option(f"#export [name={name}]", value)
        with self.page.expect_download(timeout=PATIENCE_MS) as download:
            self.press("Download")
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def _in_window(self, expression: str, point: Point = (0, 0)) -> Point:
        script = f"""([x, y]) => {{
            const [stage] = Konva.stages, corner = stage.container().getBoundingClientRect();
            const found = {expression};
            return [corner.x + found.x, corner.y + found.y];
        }}"""
        return tuple(self.page.evaluate(script, point))
