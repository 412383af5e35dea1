"""An ordered parallel map over forked processes, which share the caller's large inputs without pickling them."""

import multiprocessing
import pickle
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import torch

_worker_function: Callable[[int], Any]


def map_range[T](function: Callable[[int], T], count: int, worker_count: int) -> Iterator[T]:
    """Yield `function(index)` for each index below `count`. It runs serially except on Linux, where fork is safe."""
    worker_count = min(worker_count, count)
    if worker_count <= 1 or sys.platform != "linux":
        yield from map(function, range(count))
        return
    with ProcessPoolExecutor(worker_count, multiprocessing.get_context("fork"), _initialize, (function,)) as executor:
        yield from map(pickle.loads, executor.map(_call_function, range(count), buffersize=2 * worker_count))


def _initialize(function: Callable[[int], Any]) -> None:
    global _worker_function
    _worker_function = function
    torch.set_num_threads(1)  # OpenMP deadlocks in a forked child


def _call_function(index: int) -> bytes:
    """Pickle the result by value: the executor's pickler would use one file descriptor for each tensor."""
    return pickle.dumps(_worker_function(index))
