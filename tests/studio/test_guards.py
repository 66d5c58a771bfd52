import http.client
import json
import re
import signal
import subprocess
import sys

import psutil
import pytest
from PIL import Image

from blobsmith.studio import limits
from test_support.studio_driver import client_of


def test_the_command_serves_its_photo_on_loopback_only(workspace):
    line = "-m blobsmith studio photo.png --port 0 --no-browser --projects kept"
    command = [sys.executable, *line.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http\S+/\?project=(\w+)&token=\w+", process.stderr.readline())
            with client_of(address[0]) as client:
                assert client.get(f"api/projects/{address[1]}").json()["name"] == "photo.png"
            sockets = psutil.Process(process.pid).net_connections()
            assert [one.laddr.ip for one in sockets if one.status == "LISTEN"] == ["127.0.0.1"]
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_the_command_fails_in_one_line(studio, workspace, run):
    status, lines = run(f"studio --projects kept --port {studio.port}")
    assert (status, len(lines), "choose one with --port" in lines[0]) == (1, 1, True)
    status, lines = run("studio absent.png --projects kept --port 0")
    assert (status, lines) == (1, ["error: cannot open absent.png: No such file or directory"])


def test_only_its_own_host_and_origin_are_answered(studio):
    def status(**headers):
        return studio.http.post("/api/projects/example", headers=headers).status_code

    assert status(Host="rebound.example") == 400
    for origin in ("http://site.example", "null", f"http://127.0.0.1:{studio.port + 1}"):
        assert status(Origin=origin) == 403
    assert studio.http.get("/api/projects").json() == []
    assert status(Origin=studio.url) == 200
    assert status(Host="localhost:9000", Origin="http://localhost:9000") == 200  # By a tunnel.


def test_requests_cannot_name_a_path(studio, project, move, tmp_path, table, ball):
    Image.fromarray(ball).save(tmp_path / "private.png")
    sibling = studio.open(table)
    theirs = f"../{sibling.opened['id']}/{sibling.select(ball)['mask']}"
    for path in (str(tmp_path / "private.png"), "../../private.png", "original", theirs):
        for edit in (
            move | {"select": {"mask": path}},
            {"op": "add", "element": path, "to": [9, 9]},
        ):
            document = project.document([edit])
            answers = [
                project.save([edit]),
                project.post("sprites", document),
                project.post("previews", {"document": document}),
                project.post("exports", {"document": document, "kind": "recipe"}),
                project.post("selections", {"select": {"mask": path}}),
            ]
            assert all("not a name that the studio gave" in answer.text for answer in answers)

    assert project.post("exports", {"document": {}, "suffix": "/../a.png"}).status_code == 422
    for path in ("exports/..%2Foriginal", "exports/%2E%2E"):
        assert studio.http.get(f"{project.path}/{path}").status_code == 404
    assert studio.http.delete("/api/projects/%2E%2E").status_code == 404
    studio.open(table, "../../named.png").export([])
    assert not list(tmp_path.rglob("named*"))


@pytest.mark.parametrize("key", ["model", "base_model", "device"])
def test_requests_cannot_name_a_model(project, key):
    answer = project.post("previews", {"document": {"controls": {key: "theirs"}}})
    assert (answer.status_code, f"unknown key {key!r}" in answer.text) == (422, True)


def test_a_body_past_its_limit_is_refused_before_it_is_sent(studio, project):
    for path, limit in {
        "/api/projects": limits.UPLOAD_BYTES,
        f"{project.path}/elements": limits.UPLOAD_BYTES,
        f"{project.path}/previews": limits.REQUEST_BYTES,
    }.items():
        connection = http.client.HTTPConnection(studio.host, studio.port, timeout=30)
        connection.request(
            "POST", path, headers={**studio.http.headers, "Content-Length": str(limit + 1)}
        )
        answer = connection.getresponse()
        assert (answer.status, "1 MB" in json.load(answer)["detail"]) == (413, True)
        connection.close()
    past_the_smaller_limit = studio.upload(bytes(2 * limits.REQUEST_BYTES))
    assert "none of JPEG" in past_the_smaller_limit.text
