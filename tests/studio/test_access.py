"""The studio belongs to whoever started it."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import httpx2
import pytest
from browsing import as_file, keys, wait_for
from helpers import RELEASED
from playwright.sync_api import expect

from blobsmith import BlobsmithError
from blobsmith.studio.access import find_token
from blobsmith.studio.projects import Projects
from test_support.studio_driver import client_of

posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX permissions or signals")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@contextmanager
def command(*flags, prelude="", **variables):
    """Gives the process and the address that it printed."""
    script = f"{prelude}\nimport runpy; runpy.run_module('blobsmith', run_name='__main__')"
    line = [sys.executable, "-c", script, "studio", "--port", "0", "--projects", "kept", *flags]
    settings = {"stderr": subprocess.PIPE, "text": True, "env": os.environ | variables}
    with subprocess.Popen(line, **settings) as process:
        try:
            yield process, re.search(r"http\S+", process.stderr.readline())[0]
        finally:
            process.kill()


def open_to_others(folder):
    return [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]


def screen(tab):
    return tab.page.get_attribute("body", "data-screen")


def test_no_route_answers_without_the_token(studio, project):
    export = project.job("exports", {"document": {}})["result"]["url"].rpartition("/")[2]
    routes = studio.http.get("/openapi.json").json()["paths"]
    assert len(routes) > 15
    with httpx2.Client(base_url=studio.url, trust_env=False) as stranger:
        for given in (
            None,
            "Bearer",
            "Bearer wrong",
            f"Bearer {studio.token[:-1]}",
            b"Bearer \xe9",
        ):
            headers = {"Authorization": given} if given else {}
            for route, methods in routes.items():
                path = route.format(id=project.opened["id"], name=export)
                answers = [stranger.request(method, path, headers=headers) for method in methods]
                assert {answer.status_code for answer in answers} == {401}, path
        assert studio.token not in stranger.get("/").text
    assert [one["name"] for one in studio.projects()] == ["photo.png"]


@posix
def test_a_token_lasts_until_others_could_read_it(tmp_path):
    token = find_token(tmp_path)
    (other := tmp_path / "other").mkdir()
    assert find_token(tmp_path) == token != find_token(other)
    (tmp_path / ".blobsmith-token").chmod(0o644)
    assert find_token(tmp_path) != token


def test_a_token_that_cannot_work_is_refused(tmp_path, monkeypatch):
    (tmp_path / ".blobsmith-token").touch(0o600)
    monkeypatch.setenv("BLOBSMITH_STUDIO_TOKEN", "")
    with pytest.raises(BlobsmithError, match="damaged; delete that file"):
        find_token(tmp_path)
    monkeypatch.setenv("BLOBSMITH_STUDIO_TOKEN", "two words")
    with pytest.raises(BlobsmithError, match="only ASCII letters"):
        find_token(tmp_path)


@posix
def test_the_browser_is_let_in_without_the_token_in_its_arguments(workspace, browser):
    Path("browser").write_text('#!/bin/sh\necho "$@" > said; mv said arguments\n')
    Path("browser").chmod(0o700)
    variables = {"BROWSER": str(workspace / "browser"), "BLOBSMITH_STUDIO_TOKEN": "s3cret&#+"}
    with command(**variables) as (process, address):
        deadline = time.monotonic() + 60
        while not Path("arguments").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        arguments = Path("arguments").read_text().strip()
        assert "s3cret" not in arguments
        assert not open_to_others(Path("kept"))
        page = browser.new_page()
        page.goto(arguments, wait_until="commit")
        expect(page.get_by_role("button", name="Open a photo").last).to_be_visible()
        expect(page).not_to_have_url(re.compile("s3cret"))
        assert page.context.cookies() == []
        page.close()
        with client_of(address) as script:
            assert script.headers["Authorization"] == "Bearer s3cret&#+"
            assert script.get("api/projects").json() == []
        process.send_signal(signal.SIGINT)
        process.wait(60)
    assert not any(b"s3cret" in path.read_bytes() for path in Path("kept").iterdir())


def test_a_reload_another_tab_and_a_restart_need_no_token(tab, new_tab, moved, studio):
    assert "token" not in tab.page.url
    studio.stop()
    studio.start()
    keys(tab, "ArrowRight")
    assert moved.edits()[0]["by"] == [71, 10]
    tab.page.reload()
    tab.settle()
    for token in (None, "from-an-old-link"):
        home = new_tab(token=token)
        wait_for(home, lambda home=home: home.page.locator("#recent img").count())
        expect(home.page.locator("#recent img")).to_have_js_property("naturalWidth", 160)


def test_a_stranger_sees_nothing_until_the_address_is_pasted(new_tab, moved, studio):
    tab, other = new_tab(moved, token=None), new_tab(token="guess")
    assert (screen(tab), screen(other)) == ("locked", "locked")
    for text in ("wrong", f" {studio.url}/?token={studio.token} "):
        assert "photo.png" not in tab.page.content()
        tab.page.get_by_label("Address or token").fill(text)
        tab.press("Open the studio")
    wait_for(tab, lambda: (screen(tab), screen(other)) == ("editor", "home"))


@posix
def test_all_that_the_studio_writes_is_private(studio, project, move):
    project.save([move])
    for kind in ("photo", "layers", "recipe", "project"):
        project.export([move], kind=kind)
    project.post("copies", {})
    project.http.delete(project.path)
    assert len(list(studio.folder.rglob("original"))) == 2
    assert not open_to_others(studio.folder)


@posix
@pytest.mark.parametrize("is_shared", [False, True])
def test_an_earlier_releases_projects_become_private(tmp_path, is_shared):
    folder = Path(shutil.copytree(RELEASED / "studio", tmp_path / "studio"))
    [project] = folder.iterdir()
    shutil.copytree(project, folder / "deleted" / project.name)
    os.utime(folder / "deleted" / project.name)
    if is_shared:
        (folder / "beach.jpg").touch()
    assert len(open_to_others(folder)) > 15
    assert len(list(Projects(folder).recent())) == 1
    assert open_to_others(folder) == ([folder, folder / "beach.jpg"] if is_shared else [])


@posix
def test_the_next_run_clears_an_upload_that_was_killed(workspace, table):
    kill = "import os, blobsmith.studio.library as it; it.thumbnail = lambda *_: os.kill(os.getpid(), 9)"  # noqa: E501
    with command("--no-browser", prelude=kill) as (process, address), client_of(address) as script:
        with pytest.raises(httpx2.TransportError):
            script.post("api/projects", content=as_file(table))
        assert process.wait(60) == -9
    [remnant] = Path("kept").glob("*/original")
    (mine := Path("kept/0123456789abcdef/beach.jpg")).parent.mkdir()
    mine.touch()
    Projects(Path("kept"))
    assert (remnant.parent.exists(), mine.exists()) == (False, True)


def test_the_next_run_clears_a_half_written_picture(tmp_path):
    folder = Path(shutil.copytree(RELEASED / "studio", tmp_path / "studio"))
    [elements] = folder.glob("*/elements")
    before = list(elements.iterdir())
    (elements / ".0123456789abcdef.partial").write_bytes(b"\x89PNG")
    Projects(folder)
    assert list(elements.iterdir()) == before


def test_a_second_studio_leaves_an_upload_in_progress_alone(tmp_path):
    with Projects(tmp_path).new() as project:
        project.original.touch()
        (second := Thread(target=Projects, args=(tmp_path,))).start()
        second.join(0.3)
        (project.folder / "project.json").touch()
    second.join()
    assert project.original.exists()
