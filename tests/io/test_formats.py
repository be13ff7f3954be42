"""Folders, files named one by one, and the formats that keep types."""

import warnings

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import omicweft as ow


def save(write, *args):
    """Write with a library's own writer, whose warnings are not under test."""
    with warnings.catch_warnings(), anndata.settings.override(allow_write_nullable_strings=True):
        warnings.simplefilter("ignore")
        write(*args)


def test_stray_files_are_ignored(read, check, rna, sheet):
    strays = ["README.txt", "notes.txt", "._rna.csv", "~$rna.xlsx", ".~lock.rna.csv#", "plot.png"]
    files = {"rna.csv": rna.to_csv(), "samples.csv": sheet.to_csv()}
    check(read(files | dict.fromkeys(strays, b"\xff")))


def test_files_named_one_by_one(tmp_path, check, rna, sheet):
    rna.to_csv(tmp_path / "counts.tsv", sep="\t")
    sheet.to_excel(tmp_path / "clinical.xlsx")
    check(ow.read(layers={"rna": tmp_path / "counts.tsv"}, samples=tmp_path / "clinical.xlsx"))


def test_files_named_inside_the_folder_are_not_read_twice(tmp_path, check, rna, sheet):
    rna.to_csv(tmp_path / "counts.csv")
    sheet.to_csv(tmp_path / "clinical.csv")
    layers = {"rna": tmp_path / "counts.csv"}
    check(ow.read(tmp_path, layers=layers, samples=tmp_path / "clinical.csv"))


def test_a_workbook_for_one_layer_needs_one_sheet(tmp_path, sheet):
    with pd.ExcelWriter(tmp_path / "rna.xlsx") as book:
        sheet.to_excel(book, sheet_name="a")
        sheet.to_excel(book, sheet_name="b")
    with pytest.raises(ow.InputError, match=r"rna\.xlsx has 2 sheets"):
        ow.read(tmp_path)


def test_a_workbooks_numbers_as_ids(tmp_path):
    with pd.ExcelWriter(tmp_path / "cohort.xlsx") as book:
        pd.DataFrame({101: [0.5], 102: [2]}, ["a"]).to_excel(book, sheet_name="rna")
        pd.DataFrame({"y": [None, 1]}, [102, 101]).to_excel(book, sheet_name="samples")
    mdata = ow.read(tmp_path / "cohort.xlsx")
    assert list(mdata.obs["y"].items()) == [("102", pd.NA), ("101", 1)]
    assert mdata["rna"].to_df()["a"].to_dict() == {"101": 0.5, "102": 2}


@pytest.mark.parametrize(
    "shape", [lambda f: f, lambda f: f.T, lambda f: f.reset_index(), lambda f: f.astype("string")]
)
def test_parquet(tmp_path, check, rna, sheet, shape):
    shape(rna).to_parquet(tmp_path / "rna.parquet")
    sheet.astype({"diagnosis": "category"}).to_parquet(tmp_path / "samples.parquet")
    mdata = ow.read(tmp_path)
    check(mdata)
    assert mdata.obs["diagnosis"].dtype == "category"


def test_one_h5ad_a_layer_brings_its_obs(tmp_path):
    for name, ids, y in (("cnv", ["A", "B"], ["NA", "None"]), ("rna", ["C", "B"], ["NA", "None"])):
        obs = pd.DataFrame({"y": pd.Categorical(y), "batch": name}, index=ids)
        layer = anndata.AnnData(sparse.csr_matrix(np.eye(2)), obs=obs)
        save(layer.write_h5ad, tmp_path / f"{name}.h5ad")
    mdata = ow.read(tmp_path)
    assert mdata.obs.to_dict() == {"y": {"A": "NA", "B": "None", "C": "NA"}}
    assert mdata.obs["y"].dtype == "category"
    assert mdata["rna"].X.toarray().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("kind", ["h5mu", "zarr"])
def test_what_mudata_writes(tmp_path, read, check, rna, sheet, kind):
    mdata = read({"rna.csv": rna.to_csv(), "samples.csv": sheet.to_csv()})
    save(getattr(mudata, f"write_{kind}"), tmp_path / f"cohort.{kind}", mdata)
    check(ow.read(tmp_path / f"cohort.{kind}"))
    with pytest.raises(ow.InputError, match="is a whole cohort"):
        ow.read(tmp_path)


def test_a_label_merged_over_several_patients(tmp_path, rna):
    with pd.ExcelWriter(tmp_path / "cohort.xlsx") as book:
        rna[["TP53"]].to_excel(book, sheet_name="rna")
        pd.DataFrame({"y": ["u", "u", "u", "v"]}, rna.index).to_excel(book, sheet_name="samples")
        book.sheets["samples"].merge_cells("B2:B4")
    assert ow.read(tmp_path / "cohort.xlsx").obs["y"].tolist() == ["u", "u", "u", "v"]
