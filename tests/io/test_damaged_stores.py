"""Damage that is fatal to the HDF5 library is met in another process."""

import numpy as np
import pytest
from anndata import AnnData

import omicweft as ow


def test_a_heap_of_text_that_never_ends_is_refused(tmp_path):
    AnnData(np.ones((2, 2))).write_h5ad(path := tmp_path / "rna.h5ad")
    content = bytearray(path.read_bytes())
    first_entry = content.index(b"GCOL") + 16
    content[first_entry : first_entry + 16] = bytes(16)
    path.write_bytes(content)
    with pytest.raises(ow.InputError, match=r"rna\.h5ad is damaged") as refusal:
        ow.read(path)
    assert "fatal" in str(refusal.value.__cause__)
