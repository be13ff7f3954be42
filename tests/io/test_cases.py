"""Each folder of tests/data/cases gives the result in its expected.json."""

import json
import runpy
import warnings
from pathlib import Path

import numpy as np
import pytest

import omicweft as ow

CASES = Path(__file__).parents[1] / "data" / "cases"
NAMES = sorted(path.name for path in CASES.iterdir() if path.is_dir())
OTHER_ENCODINGS = ["excel_cp1252_sheet", "excel_utf16_sheet"]
KINDS = {
    "absent_taxa_are_zero": ("counts", True),
    "beta_with_pvalues": ("proportions", False),
    "biom": ("counts", True),
    "diann_pg_matrix": ("intensities", False),
    "featurecounts": ("counts", False),
    "firehose_two_headers": ("proportions", False),
    "fragpipe_combined_protein": ("intensities", False),
    "htseq_summary_rows": ("counts", False),
    "maxquant_protein_groups": ("intensities", False),
    "metabolon_workbook": ("intensities", False),
    "metaphlan_merged": ("shares", True),
    "olink_parquet": ("normalised", False),
    "one_file_per_patient": ("counts", False),
    "plink_raw": ("calls", False),
    "qiime2_metadata": ("counts", True),
    "somascan_adat": ("intensities", False),
    "long_table": (None, False),
}
WARNINGS = {
    "excel_gene_dates": "3 features named like a date",
    "htseq_summary_rows": "left out summary rows: '__no_feature'",
    "star_summary_rows": "left out summary rows: 'N_unmapped'",
    "maxquant_zeros_and_decoys": "left out decoys and contaminants: 'REV__Z90001'",
    "olink_long_csv": "left out control samples: 'CONTROL_SAMPLE_1'",
    "somascan_adat": "left out control samples: 'cal9'",
    "trailing_cells_stripped": "short row",
}


def read(name, *inner):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        mdata = ow.read(CASES.joinpath(name, *inner))
    assert all(warning.category is ow.DataWarning for warning in caught)
    return mdata, " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in OTHER_ENCODINGS])
def test_case(name):
    expected = json.loads((CASES / name / "expected.json").read_text("utf-8"))
    mdata, warned = read(name)
    assert len(mdata.mod) == len(expected["layers"])
    for key, wanted in expected["layers"].items():
        layer = next(iter(mdata.mod.values())) if key == "*" else mdata[key]
        table = layer.to_df()
        assert layer.shape == (wanted["patients"], wanted["features"])
        patient, feature, value = wanted["check"]
        assert table.loc[patient, feature] == pytest.approx(value)
        assert "missing" not in wanted or np.isnan(table.loc[*wanted["missing"]])
        assert not set(wanted.get("not_features", ())) & set(table)
        if name in KINDS:
            assert (layer.uns.get("kind"), layer.uns.get("lists_found_only", False)) == KINDS[name]
    assert mdata.n_obs == 14
    assert set(expected["sheet_columns"]) <= set(mdata.obs)
    assert all(mdata.obs[own].dtype.kind in "iuf" for own in expected.get("numeric_columns", ()))
    if "classes" in expected:
        assert sorted(mdata.obs["outcome"].dropna().unique()) == expected["classes"]
    elif "outcome" in mdata.obs:
        assert mdata.obs["outcome"].notna().all()
    assert WARNINGS.get(name, "") in warned
    notes = ow.io.reading_notes(mdata)
    assert all(notes["note"].str.contains(f"the layer {key!r}").any() for key in mdata.mod)


@pytest.mark.parametrize("name", OTHER_ENCODINGS)
def test_another_encoding_is_named(name):
    with pytest.raises(ow.InputError, match=r"samples\.\w+ is not in the encoding UTF-8") as caught:
        read(name)
    assert "damaged" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "feature", "symbol"),
    [
        ("diann_pg_matrix", "Z90002", "QGN3"),
        ("firehose_two_headers", "cg90000000", "QGN1"),
        ("fragpipe_combined_protein", "sp|Z90002|QGN3_HUMAN", "QGN3"),
        ("gct_1_3", "QGN3", "SQGN3"),
        ("maxquant_protein_groups", "Z90002", "QGN3"),
        ("one_file_per_patient", "ENSG00000770002.2", "QGN3"),
        ("somascan_adat", "90002-5", "QGN3"),
    ],
)
def test_symbols(name, feature, symbol):
    [layer] = read(name)[0].mod.values()
    assert layer.var.loc[feature, "symbol"] == symbol


def test_the_manuals_table_is_that_of_the_entries():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "_formats.py"))
    page = script["PAGE"].read_text("utf-8")
    assert "| featureCounts |" in page
    assert script["updated"](page) == page, "run python docs/_formats.py"
