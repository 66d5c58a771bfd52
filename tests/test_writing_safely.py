"""Rival writers, killed writers, and who may read what is written."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from blobsmith import BlobsmithError
from blobsmith.files import allowed_by, atomic_file, write_atomically

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
STALLED_WRITER = """
import sys, pathlib, blobsmith.files
with blobsmith.files.atomic_file(pathlib.Path(sys.argv[1])) as file:
    file.write(b"late")
    print(flush=True)
    input()
"""


@pytest.fixture(params=["hard links", "no hard links"])
def folder(request, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param == "no hard links":
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    return tmp_path


def test_the_writer_that_finishes_second_is_refused(folder):
    path = folder / "out.png"
    with pytest.raises(BlobsmithError, match="exists"), atomic_file(path, overwrite=False) as file:  # noqa: PT012
        file.write(b"second")
        write_atomically(path, b"first", overwrite=False)
    assert path.read_bytes() == b"first"
    assert list(folder.iterdir()) == [path]


def stalled_writer(path):
    command = [sys.executable, "-c", STALLED_WRITER, str(path)]
    writer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    writer.stdout.readline()
    return writer


def test_the_next_run_clears_a_killed_writers_file_and_leaves_a_live_ones(tmp_path):
    (tmp_path / ".notes.partial").write_text("someone else's")
    with stalled_writer(tmp_path / "live") as live, stalled_writer(tmp_path / "dead") as dead:
        dead.kill()
        dead.wait()
        write_atomically(tmp_path / "next", b"")
        live.communicate(b"\n")
    assert (tmp_path / "live").read_bytes() == b"late"
    assert {path.name for path in tmp_path.iterdir()} == {"live", "next", ".notes.partial"}


def test_clearing_leaves_nothing_for_a_writer_that_has_just_finished(tmp_path, monkeypatch):
    with stalled_writer(tmp_path / "rival") as rival:
        listed = [*tmp_path.glob("*.partial")]
        rival.communicate(b"\n")
    assert len(listed) == 1
    monkeypatch.setattr(Path, "glob", lambda *_: listed)
    write_atomically(tmp_path / "next", b"")
    assert {path.name for path in tmp_path.iterdir()} == {"rival", "next"}


@posix_only
def test_a_temporary_file_is_as_private_as_its_target(tmp_path):
    (path := tmp_path / "private.jpg").touch(0o600)
    with atomic_file(path) as file:
        assert os.fstat(file.fileno()).st_mode & 0o077 == 0
    assert path.stat().st_mode & 0o777 == 0o600


@posix_only
@pytest.mark.parametrize(("mode", "hidden"), [(0o400, 0o077), (0o640, 0o007), (0o444, 0)])
def test_a_result_is_as_private_as_its_source(tmp_path, mode, hidden):
    (source := tmp_path / "source").touch()
    usual = source.stat().st_mode
    source.chmod(mode)
    with atomic_file(tmp_path / "result", allowed=allowed_by(source)) as file:
        assert os.fstat(file.fileno()).st_mode == usual & ~hidden
    assert (tmp_path / "result").stat().st_mode == usual & ~hidden
