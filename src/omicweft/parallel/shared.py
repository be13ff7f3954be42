"""Large matrices in files, which processes then share."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from anndata import AnnData
from joblib.externals.loky.backend import resource_tracker

LARGE_BYTES = 2**28


@contextmanager
def mapped(layers: Iterable[AnnData]) -> Iterator[None]:
    """Swap each large, dense ``X`` for a read-only map of a file that lasts as long as the block.

    joblib would make such a file too, but the original would stay in memory beside it.
    """
    large = [x for x in layers if isinstance(x.X, np.ndarray) and x.X.nbytes >= LARGE_BYTES]
    if not large:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="omicweft-", ignore_cleanup_errors=True) as folder:
        resource_tracker.register(folder, "folder")  # which removes it even after a kill
        try:
            for index, layer in enumerate(large):
                np.save(file := Path(folder) / f"{index}.npy", layer.X)
                layer.X = np.asarray(np.load(file, mmap_mode="r"))
            yield
        finally:
            resource_tracker.unregister(folder, "folder")
