"""Each network is converted to ONNX once, from its makers' weights, and kept in the cache.

Another process does it, since the exporter is unsafe beside other threads, and keeps its memory.
"""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime
from filelock import FileLock

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError, is_out_of_memory, memory_errors
from blobsmith.files import cache_folder
from blobsmith.models.hub import fingerprint, weight_files
from blobsmith.progress import announce

if TYPE_CHECKING:
    from blobsmith.models.graph import Graph

FOLDER, _FILE = "networks-1", "network.onnx"
_ROOM = 3  # Times the size of the weights, while converting.
_TOLERANCE = 1e-3  # Of an output's largest value.


@dataclass(frozen=True)
class Plan:
    """How to build a `Graph`, without importing it."""

    title: str  # As messages name it.
    maker: str  # "module:Class", which takes the weights and then the sizes.
    weights: tuple[Path, ...]  # Folders or files.
    sizes: tuple[int, ...] = ()

    def build(self) -> "Graph":
        return resolve_name(self.maker)(*self.weights, *self.sizes).eval()

    @property
    def folder(self) -> Path:
        """Its name changes with the layers' source, the weights and the runtime."""
        spec = find_spec(self.maker.partition(":")[0])
        assert spec
        source = Path(str(spec.origin)).read_bytes()
        which = digest(self.maker, [str(path.resolve()) for path in self.weights], self.sizes)
        version = digest(source, fingerprint(*self.weights), onnxruntime.__version__)
        return cache_folder() / FOLDER / which[:16] / version[:16]


def converted(plan: Plan) -> Path:
    """The ONNX file. It appears whole or not at all, and replaces the plan's older ones."""
    folder = plan.folder
    if not (folder / _FILE).exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent.with_suffix(".lock")):
            if not (folder / _FILE).exists():
                _convert(plan, folder)
    return folder / _FILE


@memory_errors()
def _convert(plan: Plan, folder: Path) -> None:
    for older in folder.parent.iterdir():
        shutil.rmtree(older, ignore_errors=True)
    size = sum(file.stat().st_size for file in weight_files(*plan.weights))
    if shutil.disk_usage(folder.parent).free < _ROOM * size:
        raise BlobsmithError(f"there is too little room in {cache_folder()}")
    announce(f"Preparing {plan.title} for this machine, which is done only once")
    (partial := folder.with_suffix(".partial")).mkdir()
    try:
        order = json.dumps([str(partial), plan.maker, [*map(str, plan.weights)], plan.sizes])
        # -P, or a file in the user's folder could stand in for a library.
        command = [sys.executable, "-P", "-m", __name__, order]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            error = BlobsmithError(done.stderr.strip().rpartition("\n")[2] or "it was stopped")
            raise MemoryError(error) if is_out_of_memory(error) else error
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _write(folder: str, maker: str, weights: list[str], sizes: list[int]) -> None:
    """Optimised as far as holds for any processor, with weights that load by being mapped."""
    raw = Path(folder, "raw")
    raw.mkdir()
    graph = Plan("", maker, tuple(map(Path, weights)), tuple(sizes)).build()
    graph.export(raw / _FILE)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(Path(folder, _FILE))
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", "weights"
    )
    _compare(graph, onnxruntime.InferenceSession(raw / _FILE, options, ["CPUExecutionProvider"]))
    shutil.rmtree(raw)


def _compare(graph: "Graph", session: onnxruntime.InferenceSession) -> None:
    """An exporter can write a network that runs without complaint, and computes something else."""
    probes, names = graph.probes(), [one.name for one in session.get_inputs()]
    answers = session.run(None, dict(zip(names, probes, strict=True)))
    for answer, expected in zip(answers, graph.run("cpu", *probes), strict=True):
        slack = _TOLERANCE * np.abs(expected).max()
        if not np.allclose(answer, expected, rtol=0, atol=slack, equal_nan=True):
            sys.exit("the result disagrees with PyTorch; try upgrading onnxscript")


if __name__ == "__main__":
    _write(*json.loads(sys.argv[1]))
