"""How large an input may be, and whether a step can fit in this machine's memory.

The fixed limits lie far above real cohorts: what passes them is a mistake or a hostile file.
"""

import math
import os
from functools import cache
from pathlib import Path

import psutil

from .errors import Function, InputError

MAX_PATIENTS = 1_000_000
MAX_FEATURES = 5_000_000
"""In one layer."""
MAX_FILE_BYTES = 200 * 10**9
"""Of one file, unpacked."""
MAX_LINE_CHARACTERS = 32 * MAX_FEATURES
MAX_MODEL_BYTES = 4 * 10**9
MAX_PACKING = 500
"""How many times its own size a file may unpack to, once past `_SMALL_BYTES`."""
MEMORY_VARIABLE = "OMICWEFT_MEMORY_GB"

_SMALL_BYTES = 2**27
_FLOAT_BYTES = 8
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


def memory() -> float:
    """The bytes that this process could ever have: the machine's, or its container's or job's."""
    if not (given := os.environ.get(MEMORY_VARIABLE)):
        return min([psutil.virtual_memory().total, *_cgroup_limits()])
    try:
        return float(given) * 1e9
    except ValueError:
        raise InputError(f"{MEMORY_VARIABLE} is {given!r}: set it to a number.") from None


@cache
def _cgroup_limits() -> list[int]:
    files = []
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controller, own = line.split(":", 2)
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
            group = Path(own.lstrip("/"))
            files += [_CGROUPS / controller / level / name for level in (group, *group.parents)]
    texts = (file.read_text().strip() for file in files if os.access(file, os.R_OK))
    return [int(text) for text in texts if text.isdigit()]


def check_shape(where: str, patients: int, features: int) -> None:
    """Refuse a layer with too many patients or features."""
    for count, most, kind in (
        (patients, MAX_PATIENTS, "patients"),
        (features, MAX_FEATURES, "features"),
    ):
        if count > most:
            raise InputError(f"{where} has {count:,} {kind}: keep at most {most:,}.")


def check_lines(where: str, count: int, kind: str) -> None:
    """Refuse more rows or columns than a table could have either way round."""
    if count > MAX_FEATURES + 1000:  # Titles and names take a few.
        raise InputError(f"{where} has over {MAX_FEATURES:,} {kind}: keep at most that many.")


def check_file_size(where: str, size: int, most: int | None = None) -> None:
    """Refuse a file that is too large, or is so when unpacked."""
    if size > (most := most or MAX_FILE_BYTES):
        raise InputError(
            f"{where} holds over {_gigabytes(most)}, the most that is read: check that it is the "
            "right file, and keep fewer features."
        )


def check_packing(where: str, packed: int, unpacked: int) -> None:
    """Refuse a small file that unpacks to a huge one."""
    check_file_size(where, unpacked)
    if unpacked > max(_SMALL_BYTES, MAX_PACKING * packed):
        raise InputError(
            f"{where} unpacks to over {MAX_PACKING} times its size, as measurements do not: check "
            "that it is the right file, and if so give it unpacked."
        )


def check_values(where: str, count: float, each: float = _FLOAT_BYTES) -> None:
    """Refuse to read `count` values of `each` bytes if they alone would fill the memory."""
    if count * each > (have := memory()):
        raise InputError(
            f"{where} needs {_gigabytes(count * each)} or more to be read, and this machine has "
            f"{_gigabytes(have)}: keep fewer than {int(have / each):,} values (patients × "
            "features), or use a larger machine."
        )


def check_patient_graphs(step: str, patients: int, copies: float) -> None:
    """Refuse a `step` that holds at least `copies` dense graphs of the patients at once."""
    way_out = "take a subset, or use a larger machine"
    check_pairs(Function(step), patients, "patients", copies, way_out)


def check_pairs(step: str | Function, count: int, kind: str, copies: float, way_out: str) -> None:
    """Refuse a `step` that holds at least `copies` matrices of `count` × `count` at once."""
    each = copies * _FLOAT_BYTES
    if count**2 * each > (have := memory()):
        raise InputError(
            t"{step} needs {_gigabytes(count**2 * each)} or more for {count:,} {kind}, and this "
            t"machine has {_gigabytes(have)}, which holds at most {math.isqrt(int(have / each)):,} "
            t"{kind}: {way_out}."
        )


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.0f} GB" if size >= 1e11 else f"{size / 1e9:.3g} GB"
