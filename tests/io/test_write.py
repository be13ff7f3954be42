import csv
import warnings

import mudata
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import omicweft as ow
from omicweft.io import write_h5mu, write_table


@pytest.fixture
def mdata(tmp_path):
    (tmp_path / "a.csv").write_text("sample,x,x,y/z\n007,1,2,3\nP2,4,5,6\n")
    (tmp_path / "b.csv").write_text("sample,x\nP2,7\nP3,8\n")
    (tmp_path / "s.csv").write_text(
        "sample,ER/PR,grade,empty,site,_index\nP3,None,1,,07,a\n007,,,,12,b\nP2,é,2,,07,c\n"
    )
    layers = {"rna/seq": tmp_path / "a.csv", "cnv": tmp_path / "b.csv"}
    return ow.read(layers=layers, samples=tmp_path / "s.csv")


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("split")


def test_round_trip_keeps_everything_and_changes_nothing(tmp_path, mdata):
    mdata.obs["class"] = pd.Categorical(["NA", "None", None])
    mdata.obsm["proba"] = pd.DataFrame({"+/+": [0.1, 0.2, 0.3]}, index=mdata.obs_names)
    mdata.uns["model"] = {"rna/seq": {"weights": np.arange(3)}}
    mdata["cnv"].obs["batch"] = ["u", "u"]
    mdata["cnv"].layers["raw"] = 2 * mdata["cnv"].X
    before = mdata.obs.copy()
    write_h5mu(mdata, tmp_path / "new" / "out.h5mu")
    pd.testing.assert_frame_equal(mdata.obs, before)
    assert mdata["cnv"].obs["batch"].dtype != "category"

    back = ow.read(tmp_path / "new" / "out.h5mu")
    assert cells(back.obs.drop(columns="batch")) == cells(
        before.rename(columns={"_index": "_index_"})
    )
    assert back.obs["site"].dtype != "category"
    assert list(back.mod) == ["rna/seq", "cnv"]
    assert cells(back["rna/seq"].to_df().T) == cells(mdata["rna/seq"].to_df().T)
    assert back["cnv"].layers["raw"].tolist() == [[14], [16]]
    assert cells(back.obsm["proba"]) == cells(mdata.obsm["proba"])
    assert back.uns["model"]["rna/seq"]["weights"].tolist() == [0, 1, 2]


def test_mudata_reads_the_file(tmp_path, mdata):
    write_h5mu(mdata, tmp_path / "out.h5mu")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        back = mudata.read_h5mu(tmp_path / "out.h5mu")
    assert back.obs.loc["P3", "ER∕PR"] == "None"
    assert back["rna∕seq"].X.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_view_with_dates_and_mixed_columns(tmp_path, mdata):
    mdata.obs["day"] = pd.to_datetime(["2020-01-02", None, None])
    mdata.obs["mixed"] = [1, "a", None]
    mdata.obs["flag"] = [True, None, False]
    write_h5mu(mdata[["P3", "007"]], tmp_path / "out.h5mu")
    obs = ow.read(tmp_path / "out.h5mu").obs[["day", "mixed", "flag"]]
    assert cells(obs)["data"] == [["2020-01-02 00:00:00", "1", True], [None, "a", None]]


def test_a_failed_write_leaves_the_earlier_file(tmp_path, mdata):
    path = tmp_path / "out" / "out.h5mu"
    write_h5mu(mdata, path)
    earlier = path.read_bytes()
    mdata.uns["bad"] = object()
    with pytest.raises(Exception, match="No method"):
        write_h5mu(mdata, path)
    assert path.read_bytes() == earlier
    assert list(path.parent.iterdir()) == [path]


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    risky = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "-1+1"]
    plain = ["-1", "+2.5", "-1e-3", "-", "++", "é,\n<b>"]
    frame = pd.DataFrame({"=a": pd.Categorical(risky), "b": plain, "c": -1.5}, index=[9] * 6)
    before = frame.copy()
    write_table(frame, tmp_path / "out.csv")
    pd.testing.assert_frame_equal(frame, before)
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=a", "b", "c"]
    assert rows == [[f"'{a}", b, "-1.5"] for a, b in zip(risky, plain, strict=True)]


def test_graphml_has_javas_infinity_and_truth_values(tmp_path):
    edges = pd.DataFrame({"source": "a", "target": ["b", "c"], "weight": [np.inf, -np.inf]})
    nodes = pd.DataFrame({"feature": ["a", "b"], "tested": [True, False]})
    ow.io.write_graphml(edges, path := tmp_path / "g.graphml", nodes=nodes)
    assert ">Infinity<" in path.read_text()
    graph = nx.read_graphml(path)
    assert [own["weight"] for *_, own in graph.edges(data=True)] == [np.inf, -np.inf]
    assert [own.get("tested") for _, own in graph.nodes(data=True)] == [True, False, None]
