"""No library records or reports that it was used."""

import os
import subprocess
import sys

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from blobsmith.files import cache_folder

# Libraries also keep quiet by themselves on a build server, which would prove nothing.
KEPT = "PATH", "PYTHONPATH", "SYSTEMROOT"


@pytest.fixture
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture
def python(home):
    """Run Python as a new user who has downloaded the models."""
    environment = {name: os.environ[name] for name in KEPT if name in os.environ}
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(home))
    environment |= {"HF_HUB_CACHE": HF_HUB_CACHE, "BLOBSMITH_CACHE": str(cache_folder())}

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, env=environment, text=True)

    return python


def test_an_edit_leaves_no_device_id_or_event_store(python, home, workspace, shadow_finder):
    edit = "remove photo.png --mask mask.png --fill patch -o out.png"
    python("-m", "blobsmith", *edit.split())
    assert [*home.rglob("*")] == []


@pytest.mark.parametrize("first", ["blobsmith", "huggingface_hub.utils"])
def test_the_hub_is_told_only_the_versions_of_its_client_and_of_python(python, first):
    agent = python(
        "-c",
        f"import {first}, blobsmith, huggingface_hub.utils as hub;"
        "print(hub.build_hf_headers()['user-agent'])",
    )
    assert [part.partition("/")[0] for part in agent.split("; ")] == ["unknown", "hf_hub", "python"]


def test_an_onnx_runtime_that_was_imported_first_is_told_to_stop(python):
    """The variable only keeps this test from sending the event of that import."""
    program = (
        "import os; os.environ['ORT_DISABLE_TELEMETRY'] = '1'; import onnxruntime;"
        "onnxruntime.disable_telemetry_events = lambda: print('told'); import blobsmith"
    )
    assert python("-c", program) == "told\n"


def test_ray_reports_no_usage(python):
    program = "import blobsmith; from ray._common.usage import usage_lib as usage;"
    assert python("-c", program + "print(usage.usage_stats_enabled())") == "False\n"
