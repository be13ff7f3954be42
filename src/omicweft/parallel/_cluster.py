"""Fits on a Dask cluster, with the matrices sent once a worker.

joblib's own Dask backend would send them with every task, as they lie deep within its arguments.
"""

import ctypes
import functools
import io
import os
import pickle
import platform
import threading
import time
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import cloudpickle
import joblib
import numpy as np
import pandas as pd
from distributed import Client, Future, KilledWorker, get_worker
from distributed.comm import CommClosedError

from ..errors import InputError, warn
from . import _software

SHARED_BYTES = 2**20
"""Arrays of at least this size are sent apart from the tasks."""
_MOST_LOSSES = 3
_ONE_FIT = threading.Lock()


@contextmanager
def connect(scheduler: str | Client) -> Iterator[Cluster]:
    with ExitStack() as stack:
        client = (
            scheduler if isinstance(scheduler, Client) else stack.enter_context(_client(scheduler))
        )
        if any(threads > 1 for threads in client.nthreads().values()):
            warn("A worker runs one fit at a time: give the cluster one process for each core.")
        # Between batches, Dask's memory manager would drop all but one copy of the arrays.
        if client.amm.running():
            client.amm.stop()
            stack.callback(_resume_memory_manager, client)
        yield Cluster(client)


def _resume_memory_manager(client: Client) -> None:
    if client.status == "running":
        with suppress(OSError):  # The scheduler is lost, which the job has reported.
            client.amm.start()


def _client(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}: give the address that it printed on "
            "starting, such as tcp://node1:8786."
        ) from error


class Cluster:
    """A client, and the arrays that its workers were last sent."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.sent: dict[str, Future] = {}

    def run(self, tasks: Sequence[Any]) -> Iterator[Any]:
        """The results of joblib's `delayed` calls, in order."""
        shared: list[Any] = []
        waiting = deque(_pack(task, shared) for task in tasks)
        losses = 0
        while waiting:
            futures: deque[Future] = deque()
            try:
                futures = self._submit(waiting, tuple(shared))
                while futures:
                    result = futures[0].result()
                    del futures[0], waiting[0]
                    losses = 0
                    yield result
            except (CancelledError, CommClosedError) as error:
                # Dask repeats a dead worker's fit, but cannot replace arrays that no worker has.
                self.sent.clear()
                if (losses := losses + 1) == _MOST_LOSSES or self.client.status != "running":
                    raise ConnectionError("The Dask cluster was lost: start it again") from error
                time.sleep(losses)  # until the scheduler knows of every worker that is gone
            except KilledWorker as error:
                raise ChildProcessError(
                    "One fit killed several Dask workers: give each more memory"
                ) from error
            finally:
                for future in futures:
                    future.release()

    def _submit(self, packed: Sequence[bytes], shared: tuple[Any, ...]) -> deque[Future]:
        if not self.client.nthreads():
            warn("The cluster has no worker yet; waiting for one.")
            self.client.wait_for_workers(1)
        content, batch = joblib.hash(shared), uuid.uuid4().hex
        if content not in self.sent:
            # As one object, so that Dask spreads the fits evenly, also to workers that come later.
            [arrays] = self.client.scatter([shared], broadcast=True, hash=False)
            self.sent = {content: arrays}
        arguments = self.sent[content], _software.omicweft()
        return deque(
            self.client.submit(_fit, task, *arguments, key=(f"fit-{batch}", at), priority=-at)
            for at, task in enumerate(packed)
        )


def _pack(task: Any, shared: list[Any]) -> bytes:
    """Pickle a task, with each large array as its position in `shared`."""

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if not isinstance(value, np.ndarray | pd.Index) or value.nbytes < SHARED_BYTES:
                return None
            if not any(value is known for known in shared):
                shared.append(value)
            return [value is known for known in shared].index(True)

    Packer(file := io.BytesIO()).dump(task)
    return file.getvalue()


def _fit(packed: bytes, shared: tuple[Any, ...], wanted: str) -> Any:
    """Runs on a worker."""
    if (own := _software.omicweft()) != wanted:
        raise InputError(f"A Dask worker has omicweft {own}: install {wanted} on the cluster too.")

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, at: int) -> Any:
            return shared[at]

    # R, torch's thread count and BLAS's are all process-wide.
    with _ONE_FIT:
        _prepare_worker()
        function, args, kwargs = Unpacker(io.BytesIO(packed)).load()
        return function(*args, **kwargs)


@functools.cache
def _prepare_worker() -> None:
    # Dask limits the other libraries' threads itself.
    os.environ.setdefault("NUMBA_NUM_THREADS", str(get_worker().state.nthreads))
    # Dask sets this so low that each large array is mapped and faulted in anew. These are the
    # limits that glibc would reach by itself.
    if "MALLOC_TRIM_THRESHOLD_" in os.environ and platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 64 * 2**20)
        mallopt(mmap_threshold, 32 * 2**20)
