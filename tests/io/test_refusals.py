"""Bad input gets one sentence that names it."""

import gzip

import pytest

import omicweft as ow

RNA = "sample,a,b\nP-1,1,2\nP-2,3,4\n"
SHEET = "sample,y,z\nP-1,u,1\nP-2,v,2\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("rna.csv", RNA.replace("4", "<LOD"), r"row 3 \('P-2'\), column 'b', holds '<LOD'"),
        ("rna.csv", "gene,P-1,P-2\na,1,ND\nb,2,ND\n", "row 'a', column 'P-2', holds 'ND'"),
        ("rna.csv", "sample,a,y\nP-1,1,u\nP-2,3,v\n", "row 'P-1', column 'y', holds 'u'"),
        ("rna.csv", "sample;a;b\nP-1;1,5;1.234\n", "column 'b', holds '1.234'"),
        ("rna.csv", "sample;a;b\nP-1;15;1.234\n", "numbers such as '1.234'"),
        ("rna.csv", RNA.replace("4", "-Inf"), "infinite value for patient 'P-2', feature 'b'"),
        ("rna.csv", RNA.replace("P-", "Q"), "shares no patient ID.*'P-1'.*'Q1'"),
        ("rna.csv", RNA.replace("P-2", "p-02"), "'p-02' where samples.csv has 'P-2'"),
        ("rna.csv", RNA + "P-1 ,5,6\n", "repeats the patient ID 'P-1'"),
        ("rna.csv", "gene,P-1,P-1\na,1,2\n", "repeats the patient ID 'P-1'"),
        ("rna.csv", RNA + ",5,6\n", "row 4, has no name"),
        ("rna.csv", RNA + "P-3,5", "row 4, has 2 cells for 3 columns.*cut short"),
        ("rna.csv", RNA + "P-3,5,6,7\n", "row 4, has 4 cells for 3 columns"),
        ("rna.csv", RNA + '"P-3,5,6\n', "row 4, opens a quote"),
        ("rna.csv", RNA.replace(",a,", ",,"), "column 2, has values but no heading"),
        ("rna.csv", "P-1,0.5,2\nP-2,3,4\n", "add a header row"),
        ("rna.csv", "a,b\n0.5,2\n3,4\n", "put the patient IDs"),
        ("rna.csv", "", "is empty"),
        ("rna.csv", "<html>\n<body>\n</html>\n", "no columns of numbers"),
        ("rna.csv", RNA.encode("utf-16"), "UTF-8"),
        ("rna.csv", RNA.encode("utf-16-le"), "UTF-8"),
        ("rna.csv", RNA.replace("b", "é").encode("latin-1"), "UTF-8"),
        ("rna.tsv", RNA, "both rna.csv and rna.tsv"),
        ("cnv.csv.gz", gzip.compress(RNA.encode())[:-12], "cut short"),
        ("cnv.xlsx", RNA, "not an Excel workbook"),
        ("cnv.parquet", RNA, "not a Parquet table"),
        ("cnv.h5ad", RNA, "not .h5ad data"),
        ("cnv.zarr", RNA, "not .zarr data"),
        ("cnv.rds", RNA, "R package.*write.csv"),
        ("cnv.loom", RNA, "not in a format"),
        ("samples.csv", SHEET + "P-1,u,1\n", "repeats the patient ID 'P-1'"),
        ("samples.csv", SHEET + ",u,1\n", "row 4, has no patient ID"),
        ("samples.csv", SHEET[:-3], "row 3, has 2 cells for 3 columns"),
        ("samples.csv", SHEET.replace("z", "y"), "more than one column named 'y'"),
        ("samples.csv", "P-1,u\nP-2,v\n", "add a header row"),
        ("samples.csv", "sample,y\n", "lists no patients"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_refusal(read, name, content, message):
    with pytest.raises(ow.InputError, match=message) as caught:
        read({"rna.csv": RNA, "samples.csv": SHEET, name: content})
    assert name in str(caught.value)
    assert "\n" not in str(caught.value)


def test_nothing_to_read(tmp_path, read):
    with pytest.raises(ow.InputError, match="does not exist"):
        ow.read(tmp_path / "absent")
    with pytest.raises(ow.InputError, match="nothing to read"):
        ow.read()
    with pytest.raises(ow.InputError, match="no layer"):
        read({"samples.csv": SHEET})


def test_a_layer_past_the_limit(read, monkeypatch):
    monkeypatch.setenv("OMICWEFT_MEMORY_GB", "24e-9")
    with pytest.raises(ow.InputError, match="fewer than 3 values"):
        read({"rna.csv": RNA})
