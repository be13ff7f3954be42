"""An ``.h5mu`` that omicweft itself wrote and kept in memory."""

from io import BytesIO
from pathlib import Path

import h5py
from mudata import MuData

from ._guards import quietly, reading
from ._stores import Cohort, _load, copy_annotations
from .join import join


def read_h5mu_bytes(content: bytes | bytearray) -> MuData:
    """The MuData as it was written, without `read`'s checks, which start a second Python."""
    with reading(Path("The cohort"), ".h5mu data"), quietly(), h5py.File(BytesIO(content)) as file:
        stored = _load(file, "The cohort")
    assert isinstance(stored, Cohort)
    data = join(stored.layers, stored.slots["obs"])
    copy_annotations(stored, data)
    return data
