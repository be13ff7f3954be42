"""Seeded random tables: spelled at random, and damaged at random."""

import gzip
import warnings

import numpy as np
import pandas as pd
import pytest

import omicweft as ow
from omicweft.io import _blocks


@pytest.mark.parametrize("seed", range(40))
def test_no_spelling_changes_the_values(read, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(_blocks, "_BLOCK_CHARACTERS", 500)
    n, p = rng.integers(1, 40, 2)
    values = rng.normal(size=(n, p)) * 10.0 ** rng.integers(-6, 7, p)
    values[rng.random((n, p)) < rng.choice([0, 0.2])] = np.nan
    ids = [rng.choice(["P{}", "{:03}", "TCGA.{} A"]).format(i) for i in range(n)]
    names = [rng.choice(["g{}", "é,{}", "a;{}", 'x"{}']).format(i % 30) for i in range(p)]
    frame = pd.DataFrame(values, ids, names)
    separator = str(rng.choice([",", ";", "\t"]))
    text = (frame.T if rng.random() < 0.5 else frame).to_csv(
        sep=separator,
        decimal="." if separator == "," else str(rng.choice([".", ","])),
        na_rep=str(rng.choice(["", "NA", "NaN"])),
        index_label=["", "name"][rng.integers(2)],
    )
    order = rng.permutation(ids).tolist()
    sheet = pd.DataFrame({"sample": order, "y": "u"}).to_csv(index=False)
    mdata = read({"rna.csv": rng.choice(["", "Title\n\n"]) + text, "samples.csv": sheet})
    assert list(mdata.obs_names) == order
    assert (list(mdata["rna"].obs_names), list(mdata["rna"].var_names)) == (ids, names)
    np.testing.assert_array_equal(mdata["rna"].X, values)
    assert mdata["rna"].X.flags.writeable


def test_a_fault_in_a_late_block_is_placed(read, monkeypatch):
    monkeypatch.setattr(_blocks, "_BLOCK_CHARACTERS", 100)
    rows = [f"P{i},1,{'x' if i == 450 else 2}" for i in range(500)]
    with pytest.raises(ow.InputError, match=r"row 452 \('P450'\), column 'b', holds 'x'"):
        read({"rna.csv": "\n".join(["sample,a,b", *rows])})


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        at = rng.integers(len(content) + 1)
        insert = rng.choice([b"", b",", b"\n", b'"', b";", b"\t", b" ", b"#", b"1", b"-", b"\xff"])
        content[at : at + rng.choice([0, 1, 5, 10**6], p=[0.4, 0.3, 0.2, 0.1])] = bytes(insert)
    return bytes(content)


@pytest.mark.parametrize(
    "name", ["rna.csv", "samples.csv", "rna.csv.gz", "rna.xlsx", "rna.parquet", "samples.parquet"]
)
def test_a_damaged_file_is_read_or_refused(tmp_path, rna, sheet, name):
    rng = np.random.default_rng(0)
    rna.to_csv(tmp_path / "layer.csv")
    sheet.to_csv(tmp_path / "sheet.csv")
    path, frame = tmp_path / name, rna if name.startswith("rna") else sheet
    writers = {".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
    writers.get(path.suffix, frame.to_csv)(path)
    whole = gzip.compress(rna.to_csv().encode(), mtime=0) if "gz" in name else path.read_bytes()
    layer, samples = (path, "sheet.csv") if frame is rna else ("layer.csv", path)
    refusals = []
    for _ in range(40):
        path.write_bytes(damaged(whole, rng))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ow.DataWarning)
            try:
                mdata = ow.read(layers={"rna": tmp_path / layer}, samples=tmp_path / samples)
            except ow.InputError as error:
                refusals.append(str(error))
            else:
                assert set(mdata.obs_names) == set(mdata["rna"].obs_names)
    assert refusals
    assert all(name in refusal for refusal in refusals)
