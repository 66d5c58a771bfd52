"""Which revision of a model is used, and when the network is."""

import shutil

import pytest
from huggingface_hub import snapshot_download

from blobsmith import BlobsmithError
from blobsmith.bench.metrics.identity import CLIP, DINO
from blobsmith.blobctrl.model.checkpoint import FEATURES
from blobsmith.files import cache_folder
from blobsmith.models.hub import DINOV2, MAE, REVISIONS, locate
from blobsmith.selection.models import DETECTOR, OPEN_DETECTOR, SEGMENTER

FIRST = {"config.json": b"{}", "model.safetensors": b"first"}
SECOND = FIRST | {"model.safetensors": b"second"}


def weights_of(model, **how):
    return (locate(model, **how) / "model.safetensors").read_bytes()


def test_the_default_models_are_pinned():
    defaults = {SEGMENTER, DETECTOR, OPEN_DETECTOR, DINOV2, MAE, FEATURES, CLIP.model, DINO.model}
    assert defaults <= REVISIONS.keys()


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
