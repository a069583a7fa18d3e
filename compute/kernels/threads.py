"""Splitting a kernel's work among the CPU's cores.

numba's own `parallel=True` can abort the process when two threads call it, so the pool is ours.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

from compute.cancellation import piece_steps, pieces

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Waking a thread costs about as much as working through this many values.
_VALUES_FOR_A_THREAD = 600_000

_pool = ThreadPoolExecutor(CORES, thread_name_prefix="netwright-kernel")


def split(
    kernel: Callable[..., None], items: int, steps_each: int, values: int, threads: int, *arguments: Any
) -> None:
    """Call `kernel(first, stop, *arguments)` on runs of `items`, which touch `values` values in all.

    No call is given more than a piece of work, unless one item is more.
    """
    if items * steps_each <= piece_steps():
        _share(kernel, 0, items, min(threads, values // _VALUES_FOR_A_THREAD), arguments)
        return
    for part in pieces(items, -(-steps_each // threads)):
        _share(kernel, part.start, part.stop, threads, arguments)


def _share(
    kernel: Callable[..., None], first: int, stop: int, threads: int, arguments: tuple[Any, ...]
) -> None:
    items = stop - first
    if (parts := min(threads, items)) < 2:
        kernel(first, stop, *arguments)
        return
    own, *others = pairwise(first + items * part // parts for part in range(parts + 1))
    started = [_pool.submit(kernel, *run, *arguments) for run in others]
    kernel(*own, *arguments)
    for job in started:
        job.result()
