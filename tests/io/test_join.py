"""IDs, orientation and the sample sheet's types."""

import numpy as np
import pandas as pd
import pytest

import omicweft as ow

RNA = "sample,a,b\nP1,1,2\nP2,3,4\nP3,5,6\n"


def test_layers_are_joined_by_id_in_the_sheets_order(read):
    files = {
        "rna.csv": RNA,
        "cnv.csv": "sample,a\nP4,40\nP2,20\nP5,50\n",
        "samples.csv": "sample,grade\nP4,1\nP3,2\nP9,3\nP1,3\nP2,1\n",
    }
    with pytest.warns(ow.DataWarning) as caught:
        mdata = read(files)
    assert [str(warning.message) for warning in caught] == [
        "samples.csv has no row for 'P5': kept, without a label.",
        "samples.csv lists 'P9', but no layer does: left out.",
    ]
    assert list(mdata.obs_names) == ["P4", "P3", "P1", "P2", "P5"]
    assert mdata.obs["grade"].tolist() == [1, 2, 3, 1, pd.NA]
    assert list(mdata.uns["patients_without_layers"]) == ["P9"]
    assert mdata.obsmap["cnv"].ravel().tolist() == [1, 0, 0, 2, 3]
    assert mdata.obsm["rna"].ravel().tolist() == [False, True, True, True, False]
    assert mdata[["P4", "P1"]]["cnv"].X.tolist() == [[40]]


def test_repeated_feature_names_are_kept_as_given(read):
    mdata = read({"rna.csv": "sample,a,a,b\nP1,1,2,3\n", "cnv.csv": "gene,P1\na,4\nb,5\na,6\n"})
    assert list(mdata.var_names) == ["a", "b", "a", "a", "a", "b"]
    assert mdata["rna"].X.tolist() == [[1, 2, 3]]
    assert mdata["cnv"].X.tolist() == [[4, 5, 6]]


def test_an_empty_row_or_feature_is_kept(read):
    layer = read({"rna.csv": "sample,a,b\nP1,1,\nP2,,\n"})["rna"]
    np.testing.assert_array_equal(layer.X, [[1, np.nan], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("cells", "values", "dtype"),
    [
        (["AD", " AD ", "ad"], ["AD", "AD", "ad"], "object"),
        (["None", "NA", ""], ["None", None, None], "object"),
        (["+", "-", "-"], ["+", "-", "-"], "object"),
        (["None", "1", "2"], ["None", "1", "2"], "object"),
        (["007", "12", "7"], ["007", "12", "7"], "object"),
        (["12345678901234567", "1", "2"], ["12345678901234567", "1", "2"], "object"),
        (["1.2.2020", "3.4.2021", ""], ["1.2.2020", "3.4.2021", None], "object"),
        (["0", "1", "-1"], [0, 1, -1], "int64"),
        (["0", "", "1.0"], [0, None, 1], "Int64"),
        (["0.5", "#DIV/0!", "-"], [0.5, None, None], "float64"),
    ],
)
def test_column_types(read, cells, values, dtype):
    rows = "".join(f"P{i},{cell}\n" for i, cell in enumerate(cells, 1))
    column = read({"rna.csv": RNA, "samples.csv": "sample,y\n" + rows}).obs["y"]
    assert [None if pd.isna(value) else value for value in column] == values
    assert column.dtype == dtype


def test_thousands_in_the_sheet(read):
    sheet = 'sample,bmi,days\nP1,22.5,"1,200"\nP2,20,15\nP3,21,340\n'
    assert read({"rna.csv": RNA, "samples.csv": sheet}).obs["days"].tolist() == [1200, 15, 340]


@pytest.mark.parametrize(
    "sheet",
    [
        "y,code\nu,P1\nv,P2\nu,P3\n",
        '"sample" "y"\n"1" "P1" "u"\n"2" "P2" "v"\n"3" "P3" "u"\n',
        "#Identifier,Class\n#STRING,STRING\nPATIENT_ID,y\nP1,u\nP2,v\nP3,u\n",
        'sample,y,note\nP1,u\nP2,v,5" tumour\nP3,u\n',
    ],
)
def test_sheet_layouts(read, sheet):
    obs = read({"rna.csv": RNA, "samples.csv": sheet}).obs
    assert obs["y"].to_dict() == {"P1": "u", "P2": "v", "P3": "u"}


def test_numeric_ids_are_not_confused_with_row_numbers_or_features(read):
    files = {
        "rna.csv": ",1,2,3\n1,10,20,30\n2,11,21,31\n",
        "samples.csv": ",id,y\n1,3,u\n2,1,v\n3,2,w",
    }
    mdata = read(files)
    assert mdata.obs["y"].to_dict() == {"3": "u", "1": "v", "2": "w"}
    assert mdata["rna"].X.tolist() == [[10, 11], [20, 21], [30, 31]]


def test_names_that_fit_both_ways_are_refused_until_the_way_is_named(read):
    files = {"rna.csv": ",1,2\n1,10,20\n2,11,21\n", "samples.csv": "id,y\n1,u\n2,v\n"}
    with pytest.raises(ow.InputError, match="both in its rows and in its columns"):
        read(files)
    assert read(files, patients_in="columns")["rna"].X.tolist() == [[10, 11], [20, 21]]


@pytest.mark.parametrize("transposed", [False, True])
def test_a_models_features_orient_a_table_despite_its_corner(read, check, rna, transposed):
    text = (rna.T if transposed else rna).to_csv(index_label="sample" if transposed else "gene")
    check(read({"rna.csv": text}, features={"rna": ["TP53", "other"]}), with_sheet=False)


def test_one_layer_orients_another(read):
    mdata = read({"rna.csv": RNA, "cnv.csv": ",P3,P1\nx,1,2\n"})
    assert mdata["cnv"].to_df()["x"].to_dict() == {"P3": 1, "P1": 2}


def test_with_no_evidence_rows_are_patients(read, check, rna):
    with pytest.warns(ow.DataWarning, match="rows were taken as patients"):
        check(read({"rna.csv": rna.to_csv(index_label="")}), with_sheet=False)


def test_a_layer_that_no_new_patient_has_is_left_out(read):
    with pytest.warns(ow.DataWarning, match="cnv.csv has no rows"):
        assert list(read({"rna.csv": RNA, "cnv.csv": "sample,a\n"}).mod) == ["rna"]
