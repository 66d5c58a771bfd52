"""How long the studio takes from a click to its mask, and from a release to its preview.

With --strokes, the releases are also those of the healing brush. All are timed in the page,
from the mouse event to the first frame after the answer is in.
"""

import argparse
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from test_support.studio_driver import PATIENCE_MS, Driver, Point, chromium, client_of

_COLD = "Release to preview, with the fill not yet begun"
_STROKE = 40, 150  # Its width and its length, in the photo's pixels.
_STOPWATCH = """() => {
    const stage = document.querySelector("#stage");
    const frame = () => new Promise(requestAnimationFrame);
    window.lap = new Promise((done) => addEventListener("pointerup", ({ timeStamp }) => {
        // The stage is painted in the first frame, and that is on the screen by the second.
        window.drafted = frame().then(frame).then(() => (performance.now() - timeStamp) / 1000);
        new MutationObserver((_, observer) => {
            if (stage.ariaBusy === "true") return;
            observer.disconnect();
            requestAnimationFrame(() => done((performance.now() - timeStamp) / 1000));
        }).observe(stage, { attributeFilter: ["aria-busy"] });
    }, { once: true }));
}"""


@contextmanager
def serving(*photo: Path) -> Iterator[tuple[str, psutil.Process]]:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--port", "0", "--no-browser", "--projects", folder]
        command = [sys.executable, "-m", "blobsmith", "studio", *map(str, photo), *flags]
        with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                line = server.stderr.readline()
                yield (re.search(r"http\S+", line) or sys.exit(line))[0], server
            finally:
                server.terminate()


def wait_until_idle(server: psutil.Process) -> None:
    while server.cpu_percent(interval=0.7) > 5:
        pass


def time_release(tab: Driver, server: psutil.Process) -> tuple[float, float]:
    tab.page.evaluate(_STOPWATCH)
    before = sum(server.cpu_times()[:2])
    tab.page.mouse.up()
    return tab.page.evaluate("lap"), sum(server.cpu_times()[:2]) - before


def time_strokes(
    tab: Driver, server: psutil.Process, thing: Point, count: int
) -> dict[str, list[tuple[float, float]]]:
    """One after another, at random places of a photo from which a thing has been removed."""
    tab.click(thing)
    tab.page.keyboard.press("Delete")
    tab.settle()
    tab.press("Heal")
    tab.set_brush(_STROKE[0])
    wait_until_idle(server)
    size = tab.page.evaluate("import('./js/store.js').then(({state}) => state.project)")
    rng, laps = random.Random(0), []
    for _ in range(count):
        x, y = (rng.uniform(0.1, 0.9) * size[side] for side in ("width", "height"))
        tab.hold(tab.on_screen((x, y)), tab.on_screen((x + _STROKE[1], y + _STROKE[0])))
        laps.append(time_release(tab, server))
        tab.settle()
    name = "Healing stroke to its result"
    return {name: laps, f"{name}, the first 10": laps[:10], f"{name}, the last 10": laps[-10:]}


def time_gestures(
    tab: Driver, server: psutil.Process, things: list[Point], rounds: int
) -> dict[str, list[tuple[float, float]]]:
    """Seconds on the clock, and of the server's CPU, for each kind of wait."""
    laps = defaultdict(list)

    def release(name: str) -> None:
        laps[name].append(time_release(tab, server))
        if name == _COLD:
            laps["Release to a draft, with the fill not yet begun"].append(
                (tab.page.evaluate("drafted"), 0)
            )
        tab.settle()

    for turn in range(rounds):
        for point in things:
            x, y = start = tab.on_screen((point[0] + 4 * turn, point[1]))  # Or it is remembered.
            tab.hold(start, start)
            release("Click to mask")
            if turn:
                wait_until_idle(server)
            tab.hold(start, (x + 40 + 7 * turn, y - 20))
            release("Release to preview" if turn else _COLD)
            wait_until_idle(server)
            tab.press("Undo")
            tab.page.keyboard.press("Escape")
            tab.settle()
    return laps


def measure_waits(
    address: str, server: psutil.Process, things: list[Point], rounds: int, strokes: int
) -> None:
    with chromium() as browser:
        tab = Driver(browser.new_page(viewport={"width": 1440, "height": 900}))
        tab.page.goto(address)
        tab.settle()
        tab.page.wait_for_selector("#activity[hidden]", state="attached", timeout=PATIENCE_MS)
        laps = time_gestures(tab, server, things, rounds)
        laps |= time_strokes(tab, server, things[0], strokes) if strokes else {}
    print("| Seconds | Times | Median | Longest | Server's CPU, median |\n|---|---|---|---|---|")
    for name, values in sorted(laps.items()):
        clock, cpu = zip(*values, strict=True)
        figures = statistics.median(clock), max(clock), statistics.median(cpu)
        print(f"| {name} | {len(clock)} | {' | '.join(f'{one:.2f}' for one in figures)} |")


def measure_memory(
    address: str, server: psutil.Process, photo: Path, at: Point, count: int
) -> None:
    """Open the photo again and again. Each time, click a thing, and move or remove it by turns."""
    print("\n| Photos opened | Server's resident GB | Its peak so far |\n|---|---|---|")
    with client_of(address) as http:
        for number in range(1, count + 1):
            path = (
                "api/projects/" + http.post("api/projects", content=photo.read_bytes()).json()["id"]
            )
            mask = http.post(f"{path}/selections", json={"select": {"at": [at]}}).json()["file"]
            edit = {"op": "move", "by": [50, 0]} if number % 2 else {"op": "remove"}
            edits = [edit | {"select": {"mask": mask}}]
            answer = http.post(f"{path}/previews", json={"document": {"recipe": {"edits": edits}}})
            assert '"result"' in answer.text, answer.text
            if number % 5 == 0 or number == count:
                now = server.memory_info().rss / 1e9
                print(f"| {number} | {now:.2f} | {peak_gigabytes(server):.2f} |", flush=True)


def peak_gigabytes(process: psutil.Process) -> float:
    """The kernel's own record, which misses no short peak. Only Linux has it."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def main() -> None:
    def point(text: str) -> Point:
        x, y = map(float, text.split(","))
        return x, y

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("things", type=point, nargs="+", metavar="X,Y", help="Where to click.")
    parser.add_argument("--rounds", type=int, default=6, help="0 times nothing.")
    parser.add_argument("--strokes", type=int, default=0, help="Then heal so many times.")
    parser.add_argument("--photos", type=int, default=0, help="Also measure memory over so many.")
    arguments = parser.parse_args()

    with serving(arguments.photo) as (address, server):
        if arguments.rounds or arguments.strokes:
            measure_waits(address, server, arguments.things, arguments.rounds, arguments.strokes)
        if arguments.photos:
            measure_memory(address, server, arguments.photo, arguments.things[0], arguments.photos)


if __name__ == "__main__":
    main()
