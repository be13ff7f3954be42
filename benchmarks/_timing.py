"""What the benchmarks share: a stopwatch, peak memory, and a table."""

import multiprocessing
import resource
import statistics
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import pandas as pd
import psutil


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


def in_own_process(function, *args):
    """Call a module-level `function` in a fresh process."""
    # A spawned child would inherit this process's peak memory; a fork server's starts small.
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *args).result()


def peak_gib(function, *args):
    """Peak resident memory of a fresh process that calls the module-level `function`."""
    return in_own_process(_peak_after, function, args)


def watched(call):
    """The seconds of `call()`, and the most GiB that this process and its children held in it."""
    peak, done, own = 0, threading.Event(), psutil.Process()

    def watch():
        nonlocal peak
        while not (peak and done.wait(0.25)):
            with suppress(psutil.Error):
                # The proportional size counts a matrix that workers share only once.
                sizes = [p.memory_full_info() for p in (own, *own.children(recursive=True))]
                peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        taken = seconds(call, 1, warm_up=False)
    finally:
        done.set()
        watcher.join()
    return taken, peak / 2**30


def show(rows):
    """Print a list of dicts as a table."""
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format), flush=True)
