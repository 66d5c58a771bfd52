import json
from threading import Event, Thread
from urllib.parse import urlencode

import numpy as np
import pytest
from browsing import as_file
from helpers import lacking
from PIL import Image
from playwright.sync_api import expect

from blobsmith.engines.patch.engine import PatchEngine
from blobsmith.models.store import PREFERENCE
from blobsmith.selection.selector import Selector
from blobsmith.studio.access import find_token
from blobsmith.studio.library import Library
from blobsmith.studio.server import listen, make_server
from blobsmith.studio.workspace import Runtime, Workspace
from test_support.studio_driver import PATIENCE_MS, Driver, chromium, client_of, find_chromium

expect.set_options(timeout=PATIENCE_MS / 12)


class Studio:
    """A real server, and a client of it."""

    def __init__(self, folder, models):
        self.folder, self.models, self.port = folder, models, 0
        self.start()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = client_of(f"{self.url}/?token={self.token}")

    def start(self):
        listener = listen(self.port)
        self.host, self.port = listener.getsockname()
        self.library = Library(self.folder, self.models)
        self.token = find_token(self.folder)
        self.server = make_server(self.library, self.token)
        self.thread = Thread(target=self.server.run, args=([listener],))
        self.thread.start()

    def stop(self):
        self.server.should_exit = True
        self.thread.join()

    def upload(self, picture, name="photo.png"):
        return self.http.post("/api/projects", params={"name": name}, content=as_file(picture))

    def projects(self):
        return self.http.get("/api/projects").json()

    def open(self, picture, name="photo.png"):
        return Project(self, self.upload(picture, name).raise_for_status().json())


class Project:
    def __init__(self, studio, opened):
        self.http, self.opened, self.path = studio.http, opened, f"/api/projects/{opened['id']}"
        self.folder = studio.folder / opened["id"]

    def mask(self, name):
        return np.asarray(Image.open(self.folder / name))

    @staticmethod
    def document(edits, **recipe):
        return {"recipe": {"edits": edits, **recipe}}

    def post(self, route, body):
        return self.http.post(f"{self.path}/{route}", json=body)

    def send(self, route, picture):
        answer = self.http.post(f"{self.path}/{route}", content=as_file(picture))
        return answer.raise_for_status().json()["file"]

    def select(self, mask):
        return {"mask": self.send("masks", mask)}

    def job(self, route, body):
        return json.loads(self.post(route, body).raise_for_status().text.splitlines()[-1])

    def save(self, edits, revision=0, **recipe):
        body = {"revision": revision, "document": self.document(edits, **recipe)}
        return self.http.put(f"{self.path}/document", json=body)

    def edits(self):
        return self.http.get(self.path).json()["document"]["recipe"]["edits"]

    def export(self, edits, **choice):
        outcome = self.job("exports", {"document": self.document(edits), **choice})
        assert "error" not in outcome, outcome["error"]
        return self.http.get(outcome["result"]["url"]).content


@pytest.fixture
def plain_fill(monkeypatch):
    """For tests of the page, which render after every gesture and don't judge the fill."""
    monkeypatch.setenv(PREFERENCE, "patch")


@pytest.fixture
def models():
    return Runtime()


@pytest.fixture
def studio(tmp_path, models):
    studio = Studio(tmp_path / "projects", models)
    yield studio
    studio.http.close()
    studio.stop()


@pytest.fixture
def stall(studio, monkeypatch):
    """Makes the next render run until it is cancelled, which sets the event that this returns."""
    stopped, real = Event(), PatchEngine.render

    def endless(self, window, progress):
        monkeypatch.setattr(PatchEngine, "render", real)
        try:
            while not stopped.wait(0.01):
                progress("Filling", 0.5)
        finally:
            stopped.set()

    def stall():
        monkeypatch.setattr(PatchEngine, "render", endless)
        return stopped

    yield stall
    stopped.set()


@pytest.fixture
def project(studio, table):
    return studio.open(table)


@pytest.fixture
def move(project, ball):
    return {"op": "move", "id": "ball", "select": project.select(ball), "by": [70, 10]}


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        lacking("Chromium is not installed")
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_tab(browser, studio):
    """Any script error, or request to another place, fails the test."""
    context, faults = browser.new_context(viewport={"width": 1000, "height": 640}), []
    context.on("weberror", lambda error: faults.append(error.error.stack))
    own = (studio.url, f"blob:{studio.url}", "data:")
    context.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    # Chromium loses requests while it turns interception on or off, so it stays on throughout.
    context.route("**/never", lambda route: route.abort())

    def new_tab(project=None, token=studio.token):
        tab = Driver(context.new_page())
        tab.page.on("dialog", tab.answer)
        query = {"project": project and project.opened["id"], "token": token}
        tab.page.goto(f"{studio.url}/?{urlencode({k: v for k, v in query.items() if v})}")
        tab.page.wait_for_selector("body[data-screen]")  # Its scripts start after it has loaded.
        if tab.page.get_attribute("body", "data-screen") == "editor":
            tab.settle()
        return tab

    yield new_tab
    context.close()
    assert not faults


@pytest.fixture
def moved(project, move, monkeypatch):
    """The ball, now at (110, 70). These tests click nothing new, so they need no model."""
    monkeypatch.setattr(Selector, "prepare", lambda self, photo: None)
    monkeypatch.setattr(Workspace, "warm_up", lambda self: None)
    monkeypatch.setattr("blobsmith.rendering.stack.find_shadow", lambda *_: None)
    project.save([move])
    return project


@pytest.fixture
def tab(new_tab, moved):
    """With the ball chosen."""
    tab = new_tab(moved)
    tab.click((110, 70))
    return tab
