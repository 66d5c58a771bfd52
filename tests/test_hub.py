"""Which revision of a model is used, and when the network is."""

import io
import os
import shutil
import threading
import time

import pytest
from huggingface_hub import snapshot_download
from rich.console import Console

from blobsmith import BlobsmithError
from blobsmith.bench.metrics.identity import CLIP, DINO
from blobsmith.blobctrl.model.checkpoint import FEATURES
from blobsmith.cli import console, main
from blobsmith.files import cache_folder
from blobsmith.models.hub import locate
from blobsmith.models.pins import DETECTOR, DINOV2, MAE, OPEN_DETECTOR, PINS, SEGMENTER

FIRST = {"config.json": b"{}", "model.safetensors": b"first"}
SECOND = FIRST | {"model.safetensors": b"second"}


def weights_of(model, **how):
    return (locate(model, **how) / "model.safetensors").read_bytes()


def test_the_default_models_are_pinned():
    defaults = {SEGMENTER, DETECTOR, OPEN_DETECTOR, DINOV2, MAE, FEATURES, CLIP.model, DINO.model}
    assert defaults <= PINS.keys()


def test_a_pinned_model_is_downloaded_as_pinned_whatever_main_has_become(hub):
    hub.publish(DINOV2, FIRST)
    hub.publish(DINOV2, SECOND)
    snapshot_download(DINOV2)
    assert weights_of(DINOV2) == b"first"


@pytest.mark.parametrize("theirs", ["config.json", "*"])
@pytest.mark.parametrize(
    ("model", "also"), [(DINOV2, []), ("some/model", []), ("some/model", ["*.txt"])]
)
def test_another_program_that_moves_main_changes_nothing(hub, model, also, theirs):
    hub.publish(model, FIRST)
    locate(model, also=also)
    hub.publish(model, SECOND)
    snapshot_download(model, allow_patterns=theirs)
    hub.requests.clear()
    assert weights_of(model, also=also) == b"first"
    assert not hub.requests


@pytest.mark.parametrize(
    ("model", "also"), [(DINOV2, []), ("some/model", []), ("some/model", ["*.txt"])]
)
def test_what_an_earlier_release_downloaded_is_not_downloaded_again(hub, model, also):
    """It took `main`, and left an empty receipt."""
    hub.publish(model, FIRST)
    theirs = snapshot_download(model)
    locate(model, also=also)
    for receipt in (cache_folder() / "downloads").iterdir():
        receipt.write_bytes(b"")
    hub.requests.clear()
    assert str(locate(model, also=also)) == theirs
    assert not hub.requests


def test_an_unpinned_model_that_was_deleted_comes_back_at_its_newest(hub):
    hub.publish("some/model", FIRST)
    shutil.rmtree(locate("some/model").parents[1])
    hub.publish("some/model", SECOND)
    assert weights_of("some/model") == b"second"


def test_an_interrupted_download_keeps_its_finished_files(hub):
    hub.publish("some/model", FIRST | {"vocabulary.txt": b"words"})
    hub.interrupts_at = "vocabulary.txt"
    with pytest.raises(BlobsmithError, match="reset"):
        locate("some/model", also=["*.txt"])
    hub.interrupts_at = None
    assert (locate("some/model", also=["*.txt"]) / "vocabulary.txt").exists()
    assert sorted(hub.fetched) == ["config.json", "model.safetensors", "vocabulary.txt"]


def test_without_its_receipt_a_downloaded_model_still_works_offline(hub):
    hub.publish("some/model", FIRST)
    snapshot_download("some/model")
    hub.is_offline = True
    assert weights_of("some/model", also=["*.txt"]) == b"first"


def test_a_model_that_lacks_a_file_is_refused_before_any_download(hub):
    hub.publish("some/model", {"config.json": b"{}", "pytorch_model.bin": b"a pickle"})
    with pytest.raises(BlobsmithError, match=r"it has no model\.safetensors"):
        locate("some/model")
    assert not hub.fetched


def damage(model):
    """It keeps its length and its date."""
    file = (locate(model) / "model.safetensors").resolve()
    state = file.stat()
    time.sleep(0.02)  # A tick of the file system's clock.
    file.write_bytes(b"worst")
    os.utime(file, ns=(state.st_atime_ns, state.st_mtime_ns))


def test_a_pinned_file_is_hashed_only_once(hub, monkeypatch):
    hub.publish(DINOV2, FIRST)
    locate(DINOV2)
    monkeypatch.delattr("hashlib.file_digest")
    assert weights_of(DINOV2) == b"first"


def test_damage_is_mended_online_and_named_offline(hub):
    hub.publish(DINOV2, FIRST)
    damage(DINOV2)
    hub.is_offline = True
    with pytest.raises(BlobsmithError, match=r"model\.safetensors is damaged.*doctor --download"):
        locate(DINOV2)
    hub.is_offline = False
    assert weights_of(DINOV2) == b"first"


def test_a_download_that_fails_its_hash_is_never_used(hub):
    hub.publish(DINOV2, dict(FIRST))
    hub.commits[DINOV2, PINS[DINOV2].revision]["model.safetensors"] = b"other"
    for _ in range(2):
        with pytest.raises(BlobsmithError, match="damaged"):
            locate(DINOV2)


def test_the_doctor_fetches_everything_and_finds_damage_that_left_no_trace(
    hub, monkeypatch, capsys
):
    models = SEGMENTER, DETECTOR, OPEN_DETECTOR, DINOV2, MAE
    for model in models:
        hub.publish(model, FIRST)
    monkeypatch.setattr("blobsmith.filling.warm_up", lambda: None)
    assert main(["doctor", "--download"]) == 0
    hub.is_offline = True
    assert [weights_of(model) for model in models] == [b"first"] * len(models)

    monkeypatch.setattr("blobsmith.models.integrity.digest", lambda sha256, *state: sha256)
    damage(MAE)  # As a failing disk would, it changes nothing that the file system records.
    capsys.readouterr()
    assert main(["doctor"]) == 1
    [line] = [line for line in capsys.readouterr().out.splitlines() if line.startswith("!")]
    assert all(part in line for part in (MAE, "model.safetensors is damaged", "doctor --download"))
    hub.is_offline = False
    assert main(["doctor", "--download"]) == 0
    assert weights_of(MAE) == b"first"


@pytest.mark.parametrize("lists_sizes", [True, False], ids=["the hub", "a mirror"])
@pytest.mark.parametrize("is_terminal", [False, True])
def test_all_downloads_share_one_display_and_the_wait_is_used(
    hub, monkeypatch, capfd, is_terminal, lists_sizes
):
    hub.lists_sizes = lists_sizes
    screen = Console(file=io.StringIO(), force_terminal=is_terminal, width=120)
    monkeypatch.setattr(console, "_console", screen)
    for model, size in ((DINOV2, 2_000_000), (MAE, 3_000_000)):
        hub.publish(model, FIRST | {"model.safetensors": bytes(size)})
    waits = threading.Semaphore(0)
    with console.report_progress(meanwhile=waits.release):
        locate(DINOV2)
        locate(MAE)
    shown = screen.file.getvalue()
    sizes = ("2.0/2.0 MB", "3.0/3.0 MB") if is_terminal else ("(2 MB)", "(3 MB)")
    assert all(part in shown for part in (DINOV2, MAE, *sizes))
    assert capfd.readouterr() == ("", "")
    assert (waits.acquire(timeout=30), waits.acquire(blocking=False)) == (True, False)
