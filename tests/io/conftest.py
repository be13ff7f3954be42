import numpy as np
import pandas as pd
import pytest

import omicweft as ow


@pytest.fixture(autouse=True)
def _no_unexpected_warnings(recwarn, request):
    """Library noise fails a test, and so does a DataWarning unless its module is UNTIDY."""
    yield
    allowed = ow.DataWarning if getattr(request.module, "UNTIDY", False) else ()
    assert [str(own.message) for own in recwarn if not isinstance(own.message, allowed)] == []


@pytest.fixture
def rna():
    return pd.DataFrame(
        [[1.5, 1234.25, -0.5], [2.25, np.nan, 0.125], [3.75, 20500.5, 1e-5], [0.5, 17.0, 2.5]],
        index=pd.Index(["P1", "P2", "007", "P4"], name="sample"),
        columns=["TP53", "Béta/1", "=EGFR"],
    )


@pytest.fixture
def sheet():
    return pd.DataFrame(
        {"diagnosis": ["AD", "None", "AD", "Control"], "bmi": [22.5, 31.25, 19.75, 27.5]},
        index=pd.Index(["P2", "P1", "P4", "007"], name="sample"),
    )


@pytest.fixture
def read(tmp_path):
    """Write files, given as text or bytes by name, and read their folder."""

    def read(files, **options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ow.read(tmp_path, **options)

    return read


@pytest.fixture
def check(rna, sheet):
    """Assert that a MuData holds `rna` and, unless told otherwise, `sheet`."""

    def check(mdata, with_sheet=True):
        assert list(mdata.mod) == ["rna"]
        assert list(mdata["rna"].obs_names) == list(rna.index)
        assert list(mdata["rna"].var_names) == list(rna.columns)
        np.testing.assert_array_equal(mdata["rna"].X, rna.to_numpy())
        if with_sheet:
            assert list(mdata.obs_names) == list(sheet.index)
            assert mdata.obs.to_dict("list") == sheet.to_dict("list")

    return check
