"""Threads for kernels that release the GIL.

Numba's own ``prange`` spins while it waits. On a machine that is busy with anything else, that
made the kernels tens of times slower than one thread; these threads sleep instead.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import joblib


@functools.cache
def count() -> int:
    """``NUMBA_NUM_THREADS``, which joblib sets to a worker's share; or else the usable cores.

    numba's own default ignores a container's CPU quota, which joblib reads.
    """
    return int(os.environ.get("NUMBA_NUM_THREADS") or joblib.cpu_count())


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(thread_name_prefix="omicweft")


def share(work: Callable[[int, int], object], tasks: int, most_threads: int) -> None:
    """Call ``work(first, last)`` on runs of the tasks, one run a thread, this one among them."""
    threads = max(1, min(count(), tasks, most_threads))
    own, *others = pairwise(tasks * thread // threads for thread in range(threads + 1))
    pending = [_pool(os.getpid()).submit(work, *run) for run in others]
    try:
        work(*own)
    finally:
        for future in pending:
            future.result()
