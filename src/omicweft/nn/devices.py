"""Where a network trains."""

import math
import time
from collections.abc import Callable

import torch

from ..errors import InputError

_WORTH_IT = 1.5
"""A GPU must be this many times faster, so that noise in a trial does not decide."""


def check_device(device: str) -> None:
    try:
        torch.zeros(1, device="cpu" if device == "auto" else device)
    except (RuntimeError, AssertionError, TypeError) as error:
        raise InputError(f"Torch cannot use the device {device!r} here: use 'cpu'.") from error


def choose_device(device: str, trial: Callable[[str], object]) -> str:
    """The `device`; for "auto", the GPU if there is one and `trial` ends clearly sooner on it."""
    if device != "auto":
        return device
    if not torch.cuda.is_available():
        return "cpu"
    return "cuda" if _WORTH_IT * _seconds(trial, "cuda") < _seconds(trial, "cpu") else "cpu"


def _seconds(trial: Callable[[str], object], device: str) -> float:
    try:
        trial(device)  # the first call loads the kernels
        start = time.perf_counter()
        trial(device)
    except torch.OutOfMemoryError:
        return math.inf
    return time.perf_counter() - start
