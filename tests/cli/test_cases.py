"""The cases of tests/data/cases whose right result needs a fit."""

import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from omicweft.cli import main

CASES = Path(__file__).parents[1] / "data" / "cases"
QUICK = ["--model", "ensemble", "--set", "inner_folds=2", "--jobs", 1]


def call(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def expected(name):
    return json.loads((CASES / name / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ["absent_taxa_are_zero", "ensembl_versions", "shifted_new_cohort"])
def test_new_patients(tmp_path, name):
    wanted, model = expected(name)["predict"], tmp_path / "model"
    assert call("fit", CASES / name, "--target", "outcome", *QUICK, "-o", model).exit_code == 0
    result = call("predict", model, CASES / name / wanted["new"], "-o", tmp_path / "new.csv")
    if "refusal" in wanted:
        assert result.exit_code == 1
        assert wanted["refusal"] in result.stderr
        return
    assert result.exit_code == 0, result.stderr
    call("predict", model, CASES / name / wanted["same_as"], "-o", tmp_path / "same.csv")
    pd.testing.assert_frame_equal(*(pd.read_csv(tmp_path / own) for own in ("new.csv", "same.csv")))


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("censoring_column_as_event", 1, "--event"),
        ("survival_status_codes", 0, "7 events"),
        ("survival_time_in_two_columns", 1, "days_to_last_follow_up"),
    ],
)
def test_survival(tmp_path, name, status, words):
    wanted = expected(name)["fit"]
    outcome = ["--target", wanted["y"], "--time", wanted["time"]]
    result = call("fit", CASES / name, *outcome, *QUICK, "-o", tmp_path / "model")
    assert result.exit_code == status
    assert words in result.output


def test_a_batch_that_is_the_outcome_is_a_serious_finding():
    lines = call("inspect", CASES / "batch_is_outcome", "--target", "outcome").stdout.splitlines()
    assert any(line.startswith("  serious") and "'batch'" in line for line in lines)
