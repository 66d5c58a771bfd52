from contextlib import suppress
from threading import Lock

import hypothesis
import numpy as np
import pytest
from cachetools import LRUCache
from helpers import RED, disc, ground, needed_model, painted
from mock_hub import hub  # noqa: F401 (a fixture)
from PIL import Image
from stand_ins import stage  # noqa: F401 (a fixture)

from blobsmith.arrays import digest
from blobsmith.blobctrl.data.curation.run import curate
from blobsmith.blobctrl.data.curation.settings import Execution, Rules
from blobsmith.cli import main
from blobsmith.errors import BlobsmithError
from blobsmith.filling import FILLS, FillKind, pipeline
from blobsmith.filling.guides import choice
from blobsmith.models import networks, store
from blobsmith.models.hub import locate
from blobsmith.models.pins import DETECTOR, DINOV2, MAE, SEGMENTER
from blobsmith.models.store import PREFERENCE
from blobsmith.occlusion.vicinity import Vicinity
from blobsmith.scene.vicinities import Surveyor
from blobsmith.shadows import detection
from test_support.scenes import write_scenes

hypothesis.settings.register_profile(
    "quick", max_examples=60, deadline=None, derandomize=True, database=None
)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLOBSMITH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def downloaded_guide(own_cache):
    """Or whichever test came first would get the note on its terms. None waits for LaMa."""
    choice.record(choice.FAILED)
    with suppress(BlobsmithError):
        locate(MAE)


@pytest.fixture(scope="session", autouse=True)
def no_standing_choice_of_fill():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv(PREFERENCE, raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def any_processor():
    """Some CPUs would run networks in bfloat16. Tests of that path ask for `bfloat16`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: False)
        yield


_answers = LRUCache(2**29, getsizeof=lambda answer: sum(one.nbytes for one in answer))


@pytest.fixture(autouse=True)
def remembered_answers(request, monkeypatch, tmp_path_factory):
    """Many tests show a real network the same picture, and it need answer only once."""
    if request.node.get_closest_marker("fresh_networks"):
        return
    run, scratch, lock = networks.Network.__call__, tmp_path_factory.getbasetemp(), Lock()

    def remembered(network, *inputs):
        if str(scratch) in repr(network.plan):  # A test's own weights may change.
            return run(network, *inputs)
        key = digest(network.plan, *inputs)
        with lock:
            answer = _answers.get(key)
        answer = answer or run(network, *inputs)
        with lock:
            _answers[key] = answer
        return [one.copy() for one in answer]

    monkeypatch.setattr(networks.Network, "__call__", remembered)


@pytest.fixture
def bfloat16(monkeypatch):
    """Call it to go on as a CPU that has bfloat16 would. The others emulate it."""
    return lambda: monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: True)


@pytest.fixture
def offline(monkeypatch):
    """For the shadow finder."""

    def unreachable(name, device):
        raise BlobsmithError("there is no network")

    monkeypatch.setattr(detection, "_finder", unreachable)


@pytest.fixture(autouse=True)
def no_remembered_failures():
    store._failures.clear()


@pytest.fixture
def details(caplog):
    """The log, with what only `--verbose` prints."""
    caplog.set_level("INFO", "blobsmith")
    return caplog


@pytest.fixture
def no_loaded_models():
    """For a test that changes what a model's name leads to."""
    store.forget_models()
    yield
    store.forget_models()


@pytest.fixture(scope="session")
def selection_models():
    return needed_model(SEGMENTER), needed_model(DETECTOR)


@pytest.fixture(scope="session")
def shadow_finder():
    return needed_model(DINOV2)


@pytest.fixture(autouse=True)
def lone_things(request, monkeypatch):
    """Most tests paint a thing on bare ground, and need not wait for two networks to say so."""
    if not request.node.get_closest_marker("looks_around"):
        monkeypatch.setattr(Surveyor, "_around", lambda *_: Vicinity())


@pytest.fixture
def ball():
    """The mask of the red ball in `table`."""
    return disc((120, 160), 40, 60, 14)


@pytest.fixture
def table(ball):
    return painted(ground(), (ball, RED))


@pytest.fixture
def workspace(tmp_path, monkeypatch, table, ball):
    """The current folder, holding photo.png and its mask.png."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(table).save("photo.png")
    Image.fromarray(ball * np.uint8(255)).save("mask.png")
    return tmp_path


@pytest.fixture
def fills(monkeypatch):
    """The method and seed of each fill, which draws nothing. Nor does lama load a model."""
    asked = []
    monkeypatch.setitem(FILLS, "lama", FillKind(name="lama", model="some/guide"))

    def fill_planes(planes, hole, method, seed, *_):
        asked.append((method, seed))
        return np.zeros_like(hole)

    monkeypatch.setattr(pipeline, "fill_planes", fill_planes)
    return asked


@pytest.fixture
def run(capsys):
    """Run a command line. Returns its status and the lines of its standard error."""

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return status, capsys.readouterr().err.splitlines()

    return run


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """24 procedural scenes, curated."""
    folder = tmp_path_factory.mktemp("scenes")
    write_scenes(folder / "source", 24)
    curate(folder / "source", folder / "data", Rules(shorter_side=0), Execution(workers=1))
    return folder / "data"
