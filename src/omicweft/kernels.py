"""Functions that numba compiles."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """``numba.njit``, cached on disk if there is a folder that can be written.

    With ``cache=True``, a read-only install and home would fail on import.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        with suppress(RuntimeError):
            return numba.njit(cache=True, **options)(function)
        return numba.njit(**options)(function)

    return decorate
