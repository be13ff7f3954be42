"""The one place where fits are shared out among processes."""

from collections.abc import Iterator, Sequence
from typing import Any

from joblib import Parallel
from tqdm.auto import tqdm


def run_all(tasks: Sequence[Any], n_jobs: int | None, stage: str, progress: bool) -> Iterator[Any]:
    """The results of joblib's `delayed` calls, in order."""
    # Processes, not threads: R, torch's thread count and BLAS's are all process-wide.
    running = Parallel(n_jobs, return_as="generator", batch_size=1)(tasks)
    # Without smoothing the time left is steady, although quick and slow learners alternate.
    return iter(tqdm(running, stage, len(tasks), unit="fit", smoothing=0, disable=not progress))
