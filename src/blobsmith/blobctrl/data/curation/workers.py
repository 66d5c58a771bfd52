"""Running jobs here, in local processes, or on a Ray cluster."""

import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias

import cv2

from blobsmith.blobctrl.data.curation.shard import Job, curate_shard
from blobsmith.errors import BlobsmithError, first_line, require_extra

Submit: TypeAlias = Callable[[Job], Future[None]]
_MOST_ON_WINDOWS = 61  # Python refuses a larger pool there.


def run_jobs(
    jobs: Iterable[Job], workers: int | None, cluster: str | None, *, uses_models: bool
) -> Iterator[Job]:
    """Yields each as it ends, in order. Only a few are held at a time."""
    # A model uses all cores by itself, and each process would load its own copy.
    count = workers or (1 if uses_models else os.cpu_count() or 1)
    if count == 1 and not cluster:
        for job in jobs:
            curate_shard(job)
            yield job
        return

    pool = _on_ray(cluster, workers, uses_models) if cluster else _in_processes(count)
    with pool as (submit, room):
        running: deque[tuple[Job, Future[None]]] = deque()
        for job in jobs:
            running.append((job, submit(job)))
            if len(running) >= room:
                yield _ended(*running.popleft())
        yield from (_ended(*one) for one in running)


def _ended(job: Job, future: Future[None]) -> Job:
    future.result()
    return job


@contextmanager
def _in_processes(count: int) -> Iterator[tuple[Submit, int]]:
    """How to submit a job, and how many may be under way."""
    count = min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), cv2.setNumThreads, (1,))
    try:
        yield lambda job: pool.submit(curate_shard, job), 2 * count
    except BrokenProcessPool as error:
        raise BlobsmithError("a worker died; go on with fewer --workers") from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _on_ray(address: str, workers: int | None, uses_models: bool) -> Iterator[tuple[Submit, int]]:
    require_extra("ray", "ray", "--ray")
    import ray

    try:
        with ray.init(address, logging_level="error", log_to_driver=False):
            resources = ray.cluster_resources()

            def submit(job: Job) -> Future[None]:
                device = device_on_ray(job.device, "GPU" in resources) if uses_models else "cpu"
                reserving = task.options(num_gpus=int(device == "cuda"))
                return reserving.remote(replace(job, device=device)).future()

            task = ray.remote(curate_shard)
            yield submit, workers or 2 * int(resources.get("CPU", 1))
    except (ConnectionError, ray.exceptions.RayError) as error:
        cause = getattr(error, "cause", error)
        raise BlobsmithError(f"on the Ray cluster {address}: {first_line(cause)}") from error


def device_on_ray(asked: str | None, has_gpus: bool) -> str:
    """Never left to the worker, which might take a GPU that it has not reserved.

    A worker that reserves one sees only that one, whatever its number.
    """
    if not (asked or "cuda").startswith("cuda"):
        return str(asked)
    if asked and not has_gpus:  # Ray would wait for one without end.
        raise BlobsmithError(f"the Ray cluster has no GPU for --device {asked}")
    return "cuda" if has_gpus else "cpu"
