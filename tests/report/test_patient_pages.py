"""A page for each new patient."""

import re

import analysed
import pytest
from analysed import SCRIPT
from pages import bars, words

import omicweft as ow
from omicweft.report._patient_pages import _file_names


def test_a_page_has_the_prediction_and_its_reasons(tmp_path):
    data = analysed.full()
    model, new = ow.get.model(data, "teminet"), data[["P005", "P020", "P021"]].copy()
    files = ow.report.write_patients(new, model, tmp_path)
    assert [file.name for file in files] == ["P005.html", "P020.html", "P021.html"]
    table, reasons = model.predict_table(new), ow.get.reasons(new, model, 1)
    for file, row, reason in zip(
        files, table.to_dict("records"), reasons.itertuples(), strict=True
    ):
        source = file.read_text(encoding="utf-8")
        assert SCRIPT not in source
        assert set(re.findall(r"P\d{3}", source)) == {row["sample"]}
        assert f"Prediction {row['prediction']}" in words(source)
        shown = bars(source)
        percent = float(shown[row["prediction"]].strip("<>%"))
        assert percent == pytest.approx(100 * row[f"p_{row['prediction']}"], abs=1)
        push = shown[f"{reason.feature} ({reason.layer}): {reason.level}"]
        assert float(push) == pytest.approx(reason.attribution, rel=0.01)
        assert (shown["protein"] == "not used") == (row["sample"] == "P005")


@pytest.mark.parametrize(
    ("results", "facts"),
    [
        (analysed.survival, ["Hazard ratio", "Chance of no event by time 600", "covariates"]),
        (analysed.regression, ["90% interval", "right is higher outcome"]),
    ],
)
def test_numbers_and_survival(results, facts, tmp_path):
    data = results()
    files = ow.report.write_patients(data[:2].copy(), ow.get.model(data, "teminet"), tmp_path)
    for fact in facts:
        assert fact in words(files[0].read_text(encoding="utf-8"))


def test_only_earlier_pages_are_replaced(tmp_path):
    data = analysed.three()
    model, new = ow.get.model(data, "teminet"), data[:2].copy()
    first, second = ow.report.write_patients(new, model, tmp_path)
    ow.report.write_patients(new, model, tmp_path)
    first.unlink()
    second.write_text("mine")
    with pytest.raises(ow.InputError, match="did not write"):
        ow.report.write_patients(new, model, tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_every_id_gets_a_safe_file_of_its_own():
    odd = ["../up", "a/b", "a_b", "A_B", "NUL", "con.1", "", ".x", "é", "x" * 200, "x" * 201, "a\n"]
    *names, plain = _file_names([*odd, "TCGA-01.A"])
    assert plain == "TCGA-01.A"
    assert len({name.lower() for name in names}) == len(odd)
    assert all(re.fullmatch(r"\w{0,60}\+\w{12}", name, re.ASCII) for name in names)
