"""A program written against the release keeps working."""

import json
from copy import deepcopy
from importlib import import_module
from pathlib import Path

import interface
import pytest

from blobsmith import Scene, cli

RELEASED = json.loads(Path(interface.__file__).with_suffix(".json").read_bytes())
# Without a seed, the first `sample` still draws by seed 0. That later ones did was a fault.
for _model in ("ImageModel", "TableModel"):
    del RELEASED["python"][f"blobsmith.beta.{_model}"]["sample"]["seed"]["default"]


def test_no_name_argument_flag_or_route_is_lost():
    assert interface.breaks(RELEASED, interface.describe()) == []


def test_every_module_can_still_be_imported():
    assert [import_module(name).__name__ for name in RELEASED["modules"]] == RELEASED["modules"]


def test_a_flag_that_is_taken_out_is_noticed(monkeypatch):
    move = next(
        one.callback for one in cli.app.registered_commands if one.callback.__name__ == "move"
    )
    kept = [one for one in move.__signature__.parameters.values() if one.name != "rotate"]
    monkeypatch.setattr(move, "__signature__", move.__signature__.replace(parameters=kept))
    found = interface.breaks(RELEASED, interface.describe())
    assert found == ["commands / blobsmith move / --rotate is gone"]


@pytest.mark.parametrize(
    ("changed", "fault"),
    [
        (lambda self, thing: None, "element is gone"),
        (lambda self, scene, element: None, "place was 1, and is 2"),
        (lambda self, element, *, depth: None, "depth is now required"),
        (lambda self, element, *, depth=8: None, None),
    ],
)
def test_a_changed_signature_is_noticed_unless_it_only_adds(monkeypatch, changed, fault):
    monkeypatch.setattr(Scene, "cut_out", changed)
    found = interface.breaks(RELEASED, interface.describe())
    assert any(fault in line for line in found) if fault else found == []


def test_a_route_or_a_key_that_is_taken_out_is_noticed():
    present = deepcopy(RELEASED)
    del present["http"]["POST /api/projects/example"]
    del present["http"]["GET /api/projects"]["gives"]["200"]["application/json"][".name"]
    assert len(interface.breaks(RELEASED, present)) == 2
