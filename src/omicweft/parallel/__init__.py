"""The one place where fits are shared out: among processes, or over a Dask cluster."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from joblib import Parallel, cpu_count, delayed
from tqdm.auto import tqdm

from .. import startup
from ..errors import InputError
from ._journal import Journal

if TYPE_CHECKING:
    from distributed import Client

    from ._cluster import Cluster

MOST_DEFAULT_JOBS = 8
_CLUSTER: ContextVar[Cluster | None] = ContextVar("cluster", default=None)
_JOURNAL: ContextVar[Journal | None] = ContextVar("journal", default=None)


def processes(n_jobs: int | None) -> int:
    """How many a whole job uses."""
    return n_jobs or min(cpu_count(), MOST_DEFAULT_JOBS)


@contextmanager
def starting(n_jobs: int, module: str) -> Iterator[None]:
    """While the block imports `module`, have the workers start and import it too."""
    started: Iterable[None] = ()
    if n_jobs > 1 and module not in sys.modules:
        imports = [delayed(_import)(module) for _ in range(n_jobs)]
        started = Parallel(n_jobs, return_as="generator", batch_size=1)(imports)
    yield
    list(started)


def _import(module: str) -> None:
    startup.load(module)


def run_all(tasks: Sequence[Any], n_jobs: int | None, stage: str, progress: bool) -> Iterator[Any]:
    """The results of joblib's `delayed` calls, in order."""
    remote, journal = _CLUSTER.get(), _JOURNAL.get()

    def run(some: Sequence[Any]) -> Iterator[Any]:
        return remote.run(some) if remote else run_here(some, n_jobs)

    running = journal.run(tasks, run) if journal else run(tasks)
    # Without smoothing the time left is steady, although quick and slow learners alternate.
    return iter(tqdm(running, stage, len(tasks), unit="fit", smoothing=0, disable=not progress))


@contextmanager
def cluster(scheduler: str | Client) -> Iterator[None]:
    """Send every fit within the block to a Dask cluster, whatever its ``n_jobs``.

    Parameters
    ----------
    scheduler
        A ``distributed.Client``, which stays open, or a scheduler's address.

    Examples
    --------
    >>> with ow.parallel.cluster("tcp://127.0.0.1:8786"):  # doctest: +SKIP
    ...     ow.tl.ensemble(mdata, "diagnosis")
    """
    try:
        from ._cluster import connect
    except ImportError as error:
        raise InputError("A cluster needs Dask: pip install 'dask[distributed]'.") from error
    with connect(scheduler) as connected, _holding(_CLUSTER, connected):
        yield


@contextmanager
def resuming(
    folder: str | os.PathLike[str], job: str, on_resume: Callable[[int, int], object]
) -> Iterator[None]:
    """Keep the block's finished fits in `folder`, and reuse those that the same `job` left there.

    `job` must tell apart any two blocks whose tasks differ. `on_resume` hears how many of how
    many fits were found.
    """
    with _holding(_JOURNAL, Journal.open(Path(folder), job, on_resume)):
        yield


@contextmanager
def _holding[T](variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def run_here(tasks: Sequence[Any], n_jobs: int | None) -> Iterator[Any]:
    """Like `run_all`, on this machine and with no journal: for work that is quick to redo."""
    calls = [delayed(_apart)(*task) for task in tasks]
    try:
        # Processes, not threads: R, torch's thread count and BLAS's are all process-wide.
        yield from Parallel(n_jobs, return_as="generator", batch_size=1)(calls)
    except BrokenProcessPool as error:
        raise ChildProcessError(
            "A worker process was killed, most likely for lack of memory: use fewer jobs"
        ) from error


def _apart[T](function: Callable[..., T], args: tuple, kwargs: dict[str, Any]) -> T:
    """Fits within a fit stay out of the journal, in this process as they would in a worker."""
    with _holding(_JOURNAL, None):
        return function(*args, **kwargs)
