"""What users stored with any release must open whole, and predict as it did then."""

from pathlib import Path

import pandas as pd
import pytest

import omicweft as ow
from omicweft.storage import FORMAT

STORED = Path(__file__).parents[1] / "data" / "stored"


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(request):
    return STORED / f"format-{request.param}"


def test_every_stored_model_predicts_as_it_did(folder):
    data = ow.read(folder / "results.h5mu")
    models = {file.stem: ow.load(file) for file in folder.glob("*.omicweft")}
    models |= {"ensemble": ow.get.model(data), "panel": ow.get.panel_model(data)}
    expected = pd.read_csv(folder / "expected.csv", index_col=["model", "sample"]).sort_index()
    assert set(models) == set(expected.index.levels[0])
    for name, model in models.items():
        found = model.predict_table(data).set_index("sample").sort_index().select_dtypes("number")
        pd.testing.assert_frame_equal(
            found, expected.loc[name, found.columns], atol=1e-4, check_index_type=False
        )


def test_stored_results_still_make_a_report(folder, tmp_path):
    data = ow.read(folder / "results.h5mu")
    ow.report.write(data, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ow.get.biomarkers(data)["feature"][0] in page
