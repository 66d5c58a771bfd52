"""A network is an ONNX graph that holds no weights, and the safetensors files that it names.

The default models' graphs ship in `graphs/`. Another architecture's is exported when first used.
"""

import json
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Self
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError, blaming, is_out_of_memory, require_extra
from blobsmith.files import cache_folder, read_json, write_atomically
from blobsmith.models.hub import fingerprint
from blobsmith.models.pins import CONFIG, WEIGHTS
from blobsmith.models.weights import mapped_weights
from blobsmith.progress import announce
from blobsmith.provenance import code_digest

if TYPE_CHECKING:
    from blobsmith.models.layers import Layers

SHIPPED = Path(__file__).with_name("graphs")
# These keys of a config change no layer.
_LABELS = {"_name_or_path", "id2label", "label2id", "transformers_version", "dtype", "torch_dtype"}


@dataclass(frozen=True)
class Plan:
    """Which `Layers` to run on which weights, without importing PyTorch."""

    title: str  # As messages name it.
    maker: str  # "module:Class", which takes the weights.
    weights: tuple[Path, ...]  # Folders of transformers' models, or files of our own.

    @property
    def name(self) -> str:
        return self.maker.partition(":")[2]

    def build(self) -> "Layers":
        return resolve_name(self.maker)(*self.weights).eval()

    def tensors(self) -> dict[str, np.ndarray]:
        """By the names that a graph knows them by."""
        return {
            f"{index}.{name}": tensor
            for index, place in enumerate(self.weights)
            for name, tensor in mapped_weights(place / WEIGHTS if place.is_dir() else place).items()
        }

    def architecture(self) -> str:
        configs = [read_json(place / CONFIG) for place in self.weights if place.is_dir()]
        layers = [{key: one[key] for key in one.keys() - _LABELS} for one in configs]
        return digest(json.dumps(layers, sort_keys=True))


@dataclass(frozen=True)
class Graph:
    """It is stored as a zip file, whose checksums show any damage."""

    onnx: bytes  # Each weight is external data, in a file of the weight's own name.
    architecture: str
    shapes: Mapping[str, list[int]]  # Of the weights that it needs.

    @classmethod
    def read(cls, file: Path) -> Self:
        with blaming(f"cannot read {file}"), ZipFile(file) as archive:
            return cls(archive.read("graph.onnx"), **json.loads(archive.read("needs.json")))

    def write(self, file: Path) -> None:
        needs = json.dumps({"architecture": self.architecture, "shapes": self.shapes}, indent=0)
        with ZipFile(content := BytesIO(), "w") as archive:
            archive.writestr(ZipInfo("graph.onnx"), self.onnx, ZIP_DEFLATED)
            archive.writestr(ZipInfo("needs.json"), needs, ZIP_DEFLATED)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, content.getvalue())

    def takes(self, tensors: Mapping[str, np.ndarray]) -> bool:
        given = {name: list(tensor.shape) for name, tensor in tensors.items()}
        return all(given.get(name) == shape for name, shape in self.shapes.items())


def shipped_file(plan: Plan) -> Path:
    return SHIPPED / f"{plan.name}.zip"


def graph_for(plan: Plan, tensors: Mapping[str, np.ndarray]) -> Graph:
    """A shipped graph also serves weights that were fine-tuned from its own."""
    shipped = Graph.read(shipped_file(plan))
    if shipped.architecture == plan.architecture() and shipped.takes(tensors):
        return shipped
    key = digest(plan.maker, plan.architecture(), fingerprint(*plan.weights), code_digest())
    file = cache_folder() / "graphs" / f"{key}.zip"
    with suppress(BlobsmithError):
        return Graph.read(file)
    _export(plan, file)
    return Graph.read(file)


def _export(plan: Plan, file: Path) -> None:
    """In another process, since the exporter is unsafe beside other threads, and keeps memory."""
    feature = f"{plan.title} in {plan.weights[0]} isn't of the default's architecture, so it"
    require_extra("export", "onnxscript", feature)
    announce(f"Exporting {plan.title}, which is done only once")
    # -P, or a file in the user's folder could stand in for a library.
    command = [sys.executable, "-P", "-m", "blobsmith.models.export", file, plan.maker]
    done = subprocess.run(
        list(map(str, [*command, *plan.weights])), capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        error = BlobsmithError(done.stderr.strip().rpartition("\n")[2] or "its export was stopped")
        raise MemoryError(error) if is_out_of_memory(error) else error
