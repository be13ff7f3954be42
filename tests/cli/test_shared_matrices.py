import tempfile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from cohorts import frames, write_folder

from omicweft.cli import main
from omicweft.parallel import shared


@pytest.mark.parametrize("patients_in", ["rows", "columns"])
def test_a_mapped_matrix_gives_the_same_results_and_leaves_no_file(
    tmp_path, monkeypatch, patients_in
):
    layers, y = frames()
    layers["rna"] = layers["rna"] if patients_in == "rows" else layers["rna"].T
    folder, saved, save = write_folder(tmp_path / "in", layers, y), [], np.save
    monkeypatch.setattr(shared, "LARGE_BYTES", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(np, "save", lambda file, x: saved.append(file) or save(file, x))
    for jobs in "12":
        job = ["--target", "y", "--model", "ridge", "--stability", "1", "--jobs", jobs]
        result = CliRunner().invoke(main, ["run", str(folder), *job, "--out", str(tmp_path / jobs)])
        assert result.exit_code == 0, result.output
    assert len(saved) == 2
    assert not saved[0].parent.exists()
    for name in ("predictions.csv", "biomarkers.csv"):
        pd.testing.assert_frame_equal(*(pd.read_csv(tmp_path / jobs / name) for jobs in "12"))
