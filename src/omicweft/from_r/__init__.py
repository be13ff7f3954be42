"""The R package's one way in. Nothing here is for Python users."""

import atexit
import io
import multiprocessing
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from joblib.externals.loky import get_reusable_executor

from ..errors import DataWarning, InputError
from ..graphs.rbridge import HOSTED
from . import _blas  # noqa: F401  (before anything imports torch)
from ._settings import built
from ._spelling import in_r_words
from ._values import decode, encode
from ._verbs import VERBS

_LONGEST_FAILURE = 1000


def call(
    verb: str, arguments: dict[str, Any], show: Callable[[str, bool], object]
) -> dict[str, Any]:
    """Run a verb. Warnings and errors return as data, for R.

    What it prints goes to `show`, with whether it is progress.
    """
    reply: dict[str, Any] = {}
    with (
        warnings.catch_warnings(record=True) as caught,
        redirect_stdout(_Console(lambda text: show(text, False))),
        redirect_stderr(_Console(lambda text: show(text, True))),
        _hosted(),
    ):
        warnings.simplefilter("always", DataWarning)
        try:
            reply["value"] = encode(VERBS[verb](**built(decode(arguments))))
        except InputError as error:
            reply["refusal"] = in_r_words(error)
        except Exception as error:
            reply["failure"] = f"{type(error).__name__}: {error}"[:_LONGEST_FAILURE]
    # An R user can do nothing about a Python library's plans.
    wanted = [w for w in caught if not issubclass(w.category, DeprecationWarning | FutureWarning)]
    return reply | {"warnings": list(dict.fromkeys(in_r_words(w.message) for w in wanted))}


def close() -> None:
    """Do what Python does at its exit, which R skips. Workers would outlive R by five minutes."""
    if multiprocessing.active_children():
        get_reusable_executor(reuse=True).shutdown(kill_workers=True)
        atexit._run_exitfuncs()  # frees their semaphores and folders


class _Console(io.TextIOBase):
    def __init__(self, show: Callable[[str], object]) -> None:
        self._show, self._thread = show, threading.current_thread()

    def write(self, text: str) -> int:
        # tqdm also redraws from a thread of its own, and R must never be entered from there.
        if threading.current_thread() is self._thread:
            self._show(text)
        return len(text)


@contextmanager
def _hosted() -> Iterator[None]:
    os.environ[HOSTED] = "1"
    try:
        yield
    finally:
        del os.environ[HOSTED]
