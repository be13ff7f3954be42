"""What the benchmarks share: a stopwatch, peak memory, and a table."""

import multiprocessing
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import pandas as pd


def seconds(call, repeats=5, warm_up=True):
    """Median wall time of `call()`; the warm-up keeps compilation out of it."""
    if warm_up:
        call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _peak_after(function, args):
    function(*args)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30


def peak_gib(function, *args):
    """Peak resident memory of a fresh process that calls the module-level `function`."""
    # A spawned child would inherit this process's peak; a fork server's starts small.
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_peak_after, function, args).result()


def show(rows):
    """Print a list of dicts as a table."""
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format), flush=True)
