"""Running the networks of an ordinary edit, with arrays in and out.

On a CPU they run in ONNX Runtime, because importing PyTorch takes longer than the edit.
"""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Literal, TypeAlias

import cv2
import numpy as np
import onnxruntime

from blobsmith.errors import BlobsmithError, blaming, first_line, memory_errors
from blobsmith.models.conversion import Plan, converted
from blobsmith.notes import note

_Run: TypeAlias = Callable[..., list[np.ndarray]]
# How often a network runs says what it keeps between runs: nothing, its weights, or all its memory.
Pace: TypeAlias = Literal["each photo", "each edit", "each click"]


class Network:
    """It loads when first run."""

    def __init__(self, plan: Plan, device: str | None, pace: Pace = "each edit") -> None:
        self.plan, self._device, self._pace = plan, device, pace
        self._run: _Run | None = None
        self._loading = Lock()

    @memory_errors()
    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        run = self.load()
        if self._pace == "each photo" and isinstance(run, _Session):
            self._run = None
        outputs = run(*map(np.ascontiguousarray, inputs))
        if not all(np.isfinite(output).all() for output in outputs):
            raise BlobsmithError(f"{self.plan.title} returned NaN; its weights may be damaged")
        return outputs

    @memory_errors()
    def load(self) -> _Run:
        with self._loading:
            self._run = run = self._run or self._loaded()
            return run

    def _loaded(self) -> _Run:
        if self._device not in (None, "cpu"):
            return _in_torch(self.plan, self._device)
        try:
            return _Session(converted(self.plan), self._pace)
        except (BlobsmithError, OSError) as error:
            run = _in_torch(self.plan, "cpu")  # If the weights are at fault, this says so.
            note(
                f"{self.plan.title} runs in PyTorch, which is slow to start, since it could not be"
                f" converted: {first_line(error)}",
                "model",
            )
            return run


def _in_torch(plan: Plan, device: str | None) -> _Run:
    from blobsmith.models.devices import pick_device

    where = pick_device(device)
    return partial(plan.build().to(where).run, where)


def open_session(
    file: Path, options: onnxruntime.SessionOptions | None = None
) -> onnxruntime.InferenceSession:
    """Its fallback would print the error, only to try the same processor again."""
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"], enable_fallback=0)


class _Session:
    def __init__(self, file: Path, pace: Pace) -> None:
        options, self._each_run = onnxruntime.SessionOptions(), onnxruntime.RunOptions()
        options.intra_op_num_threads, options.log_severity_level = cv2.getNumThreads(), 4
        options.enable_mem_pattern = False  # It would reserve all memory twice.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if pace != "each click":
            options.add_session_config_entry("session.disable_prepacking", "1")
            self._each_run.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        try:
            with blaming(f"cannot load {file}"):
                self._session = open_session(file, options)
        except BlobsmithError as error:
            shutil.rmtree(file.parent)
            raise BlobsmithError("the cached copy was damaged, and will be made again") from error

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        names = [one.name for one in self._session.get_inputs()]
        return self._session.run(None, dict(zip(names, inputs, strict=True)), self._each_run)
