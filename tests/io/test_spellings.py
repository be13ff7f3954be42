"""A table as people save it gives the same cohort as a clean one."""

import bz2
import csv
import gzip
import unicodedata

import numpy as np
import pandas as pd
import pytest

import omicweft as ow


def lines(frame, edit):
    return "\n".join(edit(frame.to_csv().splitlines())) + "\n"


def like_r(frame, sep, **options):
    """R's write.table: quoted names, and no heading for the row names."""
    text = frame.to_csv(sep=sep, index_label=False, quoting=csv.QUOTE_NONNUMERIC, **options)
    return text.replace('""', "NA")


SPELLINGS = {
    "plain": lambda f: f.to_csv(),
    "tabs": lambda f: f.to_csv(sep="\t"),
    "bars": lambda f: f.to_csv(sep="|"),
    "semicolons": lambda f: f.to_csv(sep=";"),
    "decimal commas": lambda f: f.to_csv(sep=";", decimal=","),
    "quoted decimal commas": lambda f: f.to_csv(decimal=","),
    "BOM and CRLF": lambda f: "\ufeff" + f.to_csv(lineterminator="\r\n"),
    "CR": lambda f: f.to_csv(lineterminator="\r"),
    "no last newline": lambda f: f.to_csv().rstrip(),
    "all quoted": lambda f: f.to_csv(quoting=csv.QUOTE_ALL),
    "NA": lambda f: f.to_csv(na_rep="NA"),
    "blank corner": lambda f: f.to_csv(index_label=""),
    "write.table": lambda f: like_r(f, " "),
    "write.table with tabs": lambda f: like_r(f, "\t"),
    "write.table unquoted": lambda f: f.to_csv(sep="\t", index_label=False),
    "write.table with commas": lambda f: f.to_csv(sep=";", decimal=",", index_label=False),
    "row numbers": lambda f: f.reset_index().to_csv(),
    "names last": lambda f: (
        f.reset_index().iloc[:, [*range(1, f.shape[1] + 1), 0]].to_csv(index=False)
    ),
    "spaces": lambda f: f.to_csv().replace(",", " ,\xa0 "),
    "decomposed accents": lambda f: unicodedata.normalize("NFD", f.to_csv()),
    "title": lambda f: "Table S1\n\n" + f.to_csv(),
    "padded title": lambda f: "Table S1,,\n,,\n" + f.to_csv(),
    "title with a comma": lambda f: "Cohort A, second export\n" + f.to_csv(),
    "metadata": lambda f: "Exported:,2024\nLab:,B\n" + f.to_csv(),
    "Excel's hint": lambda f: "sep=;\n" + f.to_csv(sep=";"),
    "comments": lambda f: "# made by x, y, z, w\n" + f.to_csv() + "# end\n",
    "GEO": lambda f: "!Sample_title,a,b,c,d\n!table_begin\n" + f.to_csv() + "!table_end\n",
    "commented header": lambda f: "# From biom\n#" + f.to_csv(),
    "empty rows": lambda f: f.to_csv().replace("\n", "\n\n,,\n \n"),
    "empty columns": lambda f: lines(f, lambda rows: [f",{row},," for row in rows]),
    "separators after rows": lambda f: lines(f, lambda r: [r[0], *(x + "," for x in r[1:])]),
    "separator after header": lambda f: lines(f, lambda r: [r[0] + ",", *r[1:]]),
    "repeated header": lambda f: lines(f, lambda r: [*r[:3], r[0], *r[3:]]),
}


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text(read, check, rna, sheet, spelling, transposed):
    save = SPELLINGS[spelling]
    layer = rna.T.rename_axis("name") if transposed else rna
    check(read({"rna.csv": save(layer), "samples.csv": save(sheet)}))


@pytest.mark.parametrize(("ending", "pack"), [("CSV.GZ", gzip.compress), ("txt.bz2", bz2.compress)])
def test_compressed(read, check, rna, sheet, ending, pack):
    check(read({f"rna.{ending}": pack(rna.to_csv().encode()), "Samples.csv": sheet.to_csv()}))


@pytest.mark.parametrize("offset", [0, 2])
def test_workbook(tmp_path, check, rna, sheet, offset):
    with pd.ExcelWriter(tmp_path / "cohort.xlsx") as book:
        pd.DataFrame(["About this file"]).to_excel(book, sheet_name="README")
        for name, frame in {"rna": rna.T, "Samples": sheet, "old": rna}.items():
            frame.to_excel(book, sheet_name=name, startrow=offset, startcol=offset)
            if offset:
                book.sheets[name]["A1"] = "Table S1"
        for cell in (cell for row in book.sheets["rna"] for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        book.sheets["old"].sheet_state = "hidden"
        book.book.create_sheet("Sheet3")
    check(ow.read(tmp_path / "cohort.xlsx"))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000", "7"], [1234.5, 2000, 7]),
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1,234,567", "2,000", "7"], [1234567, 2000, 7]),
        (["1 234,5", "2\u202f000", "−7"], [1234.5, 2000, -7]),
        (["1'234.5", "+2", "1E3"], [1234.5, 2, 1000]),
        (["1,234", "2,500", "7"], [1.234, 2.5, 7]),
        (["1.234", "2.500", "7.000"], [1.234, 2.5, 7]),
        (["1,5", "2.25", "7,75"], [1.5, 2.25, 7.75]),
        (["TRUE", "FALSE", "NA"], [1, 0, np.nan]),
        (["-", "#N/A", "1"], [np.nan, np.nan, 1]),
    ],
)
def test_numbers(read, cells, values):
    mdata = read({"rna.csv": "sample;a;b;c\nP1;" + ";".join(cells)})
    np.testing.assert_array_equal(mdata["rna"].X, [values])


@pytest.mark.parametrize(("decimal", "value"), [(".", 1234), (",", 1.234)])
def test_an_ambiguous_mark_is_refused_until_it_is_named(read, decimal, value):
    files = {"rna.tsv": "sample\ta\tb\nP1\t1,234\t7\n"}
    with pytest.raises(ow.InputError, match=r"rna\.tsv has numbers such as '1,234'"):
        read(files)
    assert read(files, decimal=decimal)["rna"].X.tolist() == [[value, 7]]


def test_names_may_hold_separators_quotes_and_markup(read):
    names = ["a,b", "k__x;p__y", 'say "hi"', "<b>", "two\nlines", "x" * 200, "NA", "#1"]
    frame = pd.DataFrame(
        [np.arange(8.0), np.ones(8)], pd.Index(["P,1", "P2"], name="sample"), names
    )
    for table in (frame, frame.T.rename_axis("gene")):
        assert read({"rna.csv": table.to_csv()})["rna"].to_df().T.to_dict() == frame.T.to_dict()


def test_semicolons_in_every_name_are_not_separators(read):
    mdata = read({"taxa.csv": "taxon,P1\nk__a;p__b;c__c,1\nk__a;p__d;c__e,2\n"})
    assert list(mdata["taxa"].var_names) == ["k__a;p__b;c__c", "k__a;p__d;c__e"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: [*r, "Source: our lab,,,"], "row 6, was left out as a note"),
        (lambda r: [*r, "Total,1,2,3"], "'Total', was left out as a summary"),
        (lambda r: [r[0], ",mg,mg,ng", *r[1:]], "row 2, was left out as a second header"),
    ],
)
def test_rows_that_are_not_data_are_left_out_with_a_warning(read, check, rna, sheet, edit, message):
    with pytest.warns(ow.DataWarning, match=message):
        check(read({"rna.csv": lines(rna, edit), "samples.csv": sheet.to_csv()}))


def test_tcga_firehose_header(read):
    text = "Hybridization REF\tA\tB\ngene_id\tcount\tcount\nTP53|7157\t1\t2\n?|100\t3\t4\n"
    with pytest.warns(ow.DataWarning, match="second header"):
        mdata = read({"rna.txt": text, "samples.csv": "id,y\nA,u\nB,v\n"})
    assert mdata["rna"].to_df().to_dict("list") == {"TP53|7157": [1, 2], "?|100": [3, 4]}


def test_annotations_of_features_go_to_var(read):
    text = "Name\tDescription\tA\tB\nE1\tTP53\t1\t2\nE2\tMYC\t3\t4\n"
    with pytest.warns(ow.DataWarning, match="'Description' was kept apart"):
        layer = read({"rna.tsv": text, "samples.csv": "id,y\nA,u\nB,v\n"})["rna"]
    assert layer.var["Description"].to_dict() == {"E1": "TP53", "E2": "MYC"}
    assert layer.X.tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("sample,fat,protein\n11,1.5,2\n12,3,4\n", ["fat", "protein"]),
        (",0.50,0.54\n11,1.5,2\n12,3,4\n", ["0.50", "0.54"]),
        (",sample,a,b\n11,11,1.5,2\n12,12,3,4\n", ["a", "b"]),
        (",patient,a,b\n0,11,1.5,2\n1,12,3,4\n", ["a", "b"]),
        ("!Sample_title,x,y\nID_REF,11,12\na,1.5,3\nb,2,4\n", ["a", "b"]),
    ],
)
def test_names_that_look_like_something_else(read, text, names):
    layer = read({"rna.csv": text, "samples.csv": "sample\n12\n11\n"})["rna"]
    assert layer.to_df().to_dict("split") == {
        "index": ["11", "12"],
        "columns": names,
        "data": [[1.5, 2], [3, 4]],
    }


def test_ids_as_both_row_names_and_a_column(read):
    assert read({"rna.csv": ",sample,a\nP1,P1,2\n"}, patients_in="rows")["rna"].X.tolist() == [[2]]


def test_a_title_above_one_column_with_an_empty_corner(read):
    mdata = read({"rna.csv": "Table 1\n,g\nP1,1\nP2,2", "samples.csv": "Table 2\n,y\nP1,a\nP2,b"})
    assert mdata.obs.to_dict() == {"y": {"P1": "a", "P2": "b"}}
    assert mdata["rna"].to_df().to_dict() == {"g": {"P1": 1, "P2": 2}}
