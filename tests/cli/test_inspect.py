import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from cohorts import frames, write_folder

from omicweft.cli import main


def inspect(*arguments):
    result = CliRunner().invoke(main, ["inspect", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    layers, y = frames()
    layers["rna"] = (2 ** (layers["rna"] + 8)).round()[:40].T
    layers["protein"].iloc[:3, 0] = np.nan
    sheet = {
        "age": np.linspace(30, 77, 48),
        "os_months": np.arange(48) * 1.5,
        "status": ["Alive", "Dead"] * 24,
        "relapse": ["Y", "N", None] * 16,
        "grade": [1, 2, 3] * 16,
        "typed": ["AD", "ad"] * 24,
        "split": ["train", "test"] * 24,
        "tube": [f"T{i}" for i in range(48)],
        "site": "Leeds",
    }
    folder = tmp_path_factory.mktemp("inspect") / "cohort"
    return write_folder(folder, layers, y, pd.DataFrame(sheet, y.index))


def test_layers_and_their_overlap(data):
    lines = inspect(data)
    assert lines[0] == "48 patients, 40 of them with every layer"
    assert "protein 48 12 12 3 normalised" in lines
    assert "rna 40 12 12 0 counts" in lines
    said = "rna.csv is the layer 'rna', read as a table (patients in columns): 40 patients, 12"
    assert any(line.startswith(said) for line in lines)
    assert "protein 48 40" in lines


def test_possible_targets(data):
    lines = inspect(data)
    assert lines[lines.index("Possible targets") + 1 :] == [
        "y 48 known classes 'AD' (24), 'Control' (24)",
        "age 48 known number 30 to 77, median 53.5",
        "os_months 48 known number 0 to 70.5, median 35.25",
        "status 48 known event or classes 'Alive' (24), 'Dead' (24)",
        "relapse 32 known event or classes 'N' (16), 'Y' (16)",
        "grade 48 known classes '1' (16), '2' (16), '3' (16)",
        "typed 48 known classes 'AD' (24), 'ad' (24)",
        "",
        "For survival, pair an event with its time",
        "--target status --time os_months",
        "--target relapse --time os_months",
        "",
        "Other columns",
        "split 48 known 'test' (24), 'train' (24), for --split",
        "tube 48 known 48 different values",
        "site 48 known one value",
        "",
        "Next, for example",
        f"omicweft run {data} --target y --split split",
        f"omicweft run {data} --target status --time os_months --split split",
    ]


def test_one_layer_without_a_sheet(data):
    assert "--samples" in inspect("--layer", f"p={data / 'protein.csv'}")[-1]


def test_it_loads_neither_torch_nor_r(data):
    code = (
        "import sys; from omicweft.cli import main; main(standalone_mode=False);"
        "print({'torch', 'rpy2'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, "inspect", data], text=True)
    assert output.splitlines()[-1] == "set()"


def test_times_in_two_columns_are_both_advised():
    case = Path(__file__).parents[1] / "data" / "cases" / "survival_time_in_two_columns"
    advice = "--target vital_status --time days_to_death --time days_to_last_follow_up"
    assert inspect(case)[-1].endswith(advice)


def test_several_samples_of_a_patient_are_advised_as_a_group(tmp_path):
    (tmp_path / "rna.csv").write_text("sample,a\n" + "".join(f"S{i},{i}.5\n" for i in range(12)))
    rows = "".join(f"S{i},P{i // 2},{'uv'[i % 2]}\n" for i in range(12))
    (tmp_path / "samples.csv").write_text("sample,patient,outcome\n" + rows)
    assert inspect(tmp_path)[-1].endswith("--target outcome --group patient")
