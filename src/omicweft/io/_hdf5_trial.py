"""Run as a program of its own: read all the text in an HDF5 file, and die if that is fatal.

Damage to the heap that holds text can crash the HDF5 library, or make it loop for ever.
"""

import signal
import sys
from contextlib import suppress
from typing import Any

import h5py

_SECONDS = 2
_SECONDS_A_STRING = 1e-5


def _allow(strings: int) -> None:
    """In processor time, which a slow disk does not use up. Windows has no such timer."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS + _SECONDS_A_STRING * strings)


def _try(_: str, part: Any) -> None:
    _allow(0)
    # What merely raises is the reader's to report.
    for name in part.attrs:
        with suppress(Exception):
            part.attrs[name]
    with suppress(Exception):
        if isinstance(part, h5py.Dataset) and part.dtype.hasobject:
            _allow(part.size)
            part[()]


if __name__ == "__main__":
    with h5py.File(sys.argv[1]) as file:
        _try("/", file)
        file.visititems(_try)
