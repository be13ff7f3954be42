"""What users stored with any release must open whole, and predict as it did then."""

from pathlib import Path

import pandas as pd
import pytest

import omicweft as ow
from omicweft.storage import FORMAT

STORED = Path(__file__).parents[1] / "data" / "stored"
KEYS = ("ensemble", "survival", "regression")


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(request):
    return STORED / f"format-{request.param}"


def test_every_stored_model_predicts_as_it_did(folder):
    data = ow.read(folder / "results.h5mu")
    models = {file.stem: ow.load(file) for file in folder.glob("*.omicweft")}
    models |= {key: ow.get.model(data, key) for key in KEYS} | {"panel": ow.get.panel_model(data)}
    expected = pd.read_csv(folder / "expected.csv", index_col=["model", "sample"]).sort_index()
    assert set(models) == set(expected.index.levels[0])
    for name, model in models.items():
        found = model.predict_table(data).set_index("sample").sort_index().select_dtypes("number")
        pd.testing.assert_frame_equal(
            found,
            expected.loc[name].dropna(axis=1),
            atol=1e-5,
            rtol=0,
            check_index_type=False,
            check_like=True,
        )


@pytest.mark.parametrize("key", KEYS)
def test_stored_results_still_make_a_report(folder, key, tmp_path):
    data = ow.read(folder / "results.h5mu")
    ow.tl.attribute(data, key)
    ow.report.write(data, tmp_path / "report.html", key=key)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{ow.get.metrics(data, key)['value'][0]:.2f}".lstrip("-") in page
    assert key != "ensemble" or ow.get.biomarkers(data, key)["feature"][0] in page


def test_results_of_a_later_format_are_refused(folder):
    data = ow.read(folder / "results.h5mu")
    assert data.uns["ensemble"]["format"] == int(folder.name.removeprefix("format-"))
    data.uns["ensemble"]["format"] = FORMAT + 1
    with pytest.raises(ow.InputError, match="upgrade omicweft"):
        ow.get.predictions(data)
