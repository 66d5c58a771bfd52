"""Running the networks of an ordinary edit in ONNX Runtime, with arrays in and out."""

from collections.abc import Mapping
from pathlib import Path
from threading import Lock
from typing import Literal, TypeAlias

import cv2
import numpy as np
import onnxruntime
from numpy.typing import DTypeLike

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError, blaming, memory_errors
from blobsmith.models.cache import cached
from blobsmith.models.hub import fingerprint
from blobsmith.models.plans import Graph, Plan, graph_for
from blobsmith.models.providers import providers_for
from blobsmith.models.weights import release_pages
from blobsmith.progress import announce

# How often a network runs says what is worth preparing: nothing, its graph, or its memory too.
Pace: TypeAlias = Literal["each photo", "each edit", "each click"]


class Network:
    """It loads when first run."""

    def __init__(self, plan: Plan, device: str | None, pace: Pace = "each edit") -> None:
        self.plan, self._device, self._pace = plan, device, pace
        self._session: Session | None = None
        self._loading = Lock()

    @memory_errors()
    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        outputs = self.load()(*inputs)
        if not all(np.isfinite(output).all() for output in outputs):
            raise BlobsmithError(f"{self.plan.title} returned NaN; its weights may be damaged")
        return outputs

    def remembered(
        self, *inputs: np.ndarray, doing: str = "", kept_as: DTypeLike = np.float32
    ) -> list[np.ndarray]:
        """From the cache if it can be. Outputs are rounded at once, so a later call's are equal."""

        def run() -> dict[str, np.ndarray]:
            self.load()
            if doing:
                announce(doing)
            return {str(index): one.astype(kept_as) for index, one in enumerate(self(*inputs))}

        stored = cached(digest(self.plan.maker, fingerprint(*self.plan.weights), *inputs), run)
        return [stored[str(index)].astype(np.float32) for index in range(len(stored))]

    @memory_errors()
    def load(self) -> "Session":
        with self._loading:
            self._session = session = self._session or self._loaded()
            return session

    def _loaded(self) -> "Session":
        tensors = self.plan.tensors()
        graph = graph_for(self.plan, tensors)
        with blaming(f"cannot load {self.plan.title}"):
            return Session(graph, tensors, self._device, self._pace)


class Session:
    """It reads the weights where they lie, so they take no time to load and no second copy."""

    def __init__(
        self,
        graph: Graph,
        tensors: Mapping[str, np.ndarray],
        device: str | None = None,
        pace: Pace = "each edit",
    ) -> None:
        options, self._each_run = _options(), onnxruntime.RunOptions()
        self._pace = pace
        if pace == "each photo" and device in (None, "cpu"):  # Optimising copies all its filters.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        if pace != "each click":
            options.add_session_config_entry("session.disable_prepacking", "1")
            self._each_run.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        self._files = [tensors[name].reshape(-1).view(np.uint8) for name in graph.shapes]
        options.add_session_config_entry(
            "session.use_external_initializer_file_buffers_directly", "1"
        )
        options.add_external_initializers_from_files_in_memory(
            list(graph.shapes), self._files, list(map(len, self._files))
        )
        self._session = open_session(graph.onnx, device, options)

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        names = [one.name for one in self._session.get_inputs()]
        given = dict(zip(names, map(np.ascontiguousarray, inputs), strict=True))
        outputs = self._session.run(None, given, self._each_run)
        if self._pace != "each click":
            release_pages(self._files)
        return outputs


def open_session(
    onnx: Path | bytes, device: str | None = None, options: onnxruntime.SessionOptions | None = None
) -> onnxruntime.InferenceSession:
    """Its fallback would print the error, and hide that a GPU is idle."""
    providers = providers_for(device)
    return onnxruntime.InferenceSession(onnx, options or _options(), providers, enable_fallback=0)


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = cv2.getNumThreads(), 4
    options.enable_mem_pattern = False  # It would reserve all memory twice.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options
