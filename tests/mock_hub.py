"""A Hugging Face hub in memory, behind the real client and an empty cache."""

import hashlib
import re

import httpx2
import huggingface_hub
import pytest
from huggingface_hub.utils._http import default_client_factory

from blobsmith.models.pins import PINS, Pin

_INFO = re.compile(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree)/(\w+))?")
_FILE = re.compile(r"/([^/]+/[^/]+)/resolve/(\w+)/(.+)")


class Hub:
    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch
        self.commits, self.mains = {}, {}
        self.requests, self.fetched = [], []
        self.is_offline, self.interrupts_at, self.lists_sizes = False, None, True

    def publish(self, model, files):
        """A model's first commit is the one that we pin, with its hashes, if we pin one."""
        if pinned := model not in self.mains and model in PINS and PINS[model].revision:
            hashes = {name: hashlib.sha256(files[name]).hexdigest() for name in files}
            self._monkeypatch.setitem(PINS, model, Pin(pinned, hashes))
        self.mains[model] = commit = pinned or _hash(repr(files).encode())
        self.commits[model, commit] = files

    def answer(self, request):
        self.requests.append(request)
        if self.is_offline:
            raise httpx2.ConnectError("there is no network")
        if asked := _INFO.fullmatch(request.url.path):
            commit, files = self._commit(asked[1], asked[3])
            if asked[2] == "tree":
                return httpx2.Response(200, json=[*map(_entry, files.items())])
            siblings = [
                {"rfilename": name, "size": len(files[name]) if self.lists_sizes else None}
                for name in files
            ]
            return httpx2.Response(200, json={"id": asked[1], "sha": commit, "siblings": siblings})
        model, revision, name = _FILE.fullmatch(request.url.path).groups()
        commit, files = self._commit(model, revision)
        if request.method == "GET":
            if name == self.interrupts_at:
                raise RuntimeError("the connection was reset")
            self.fetched.append(name)
        headers = {"X-Repo-Commit": commit, "ETag": _hash(files[name])}
        return httpx2.Response(200, headers=headers, content=files[name])

    def _commit(self, model, revision):
        commit = self.mains[model] if revision in (None, "main") else revision
        return commit, self.commits[model, commit]


def _hash(content):
    return hashlib.sha1(content).hexdigest()


def _entry(file):
    name, content = file
    return {"type": "file", "path": name, "size": len(content), "oid": _hash(content)}


@pytest.fixture
def hub(tmp_path_factory, monkeypatch):
    hub, caches = Hub(monkeypatch), tmp_path_factory.mktemp("caches")
    monkeypatch.setenv("BLOBSMITH_CACHE", str(caches / "ours"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(caches / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    transport = httpx2.MockTransport(hub.answer)
    huggingface_hub.set_client_factory(lambda: httpx2.Client(transport=transport))
    yield hub
    huggingface_hub.set_client_factory(default_client_factory)
