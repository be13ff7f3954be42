"""What is too large is refused at once, and real cohorts are not."""

import gzip
import zipfile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from anndata import AnnData
from cohorts import cohort
from scipy import sparse

import omicweft as ow
from omicweft import limits
from omicweft.graphs import wgcna


@pytest.fixture
def memory(monkeypatch):
    return lambda size: monkeypatch.setenv(limits.MEMORY_VARIABLE, str(size / 1e9))


def test_the_largest_real_cohorts_pass(memory, tmp_path):
    memory(32e9)
    limits.check_shape("probes", 5_000, 450_000)
    limits.check_values("probes", 5_000 * 450_000)
    limits.check_packing("probes.csv.gz", 18 * 10**9, 45 * 10**9)
    limits.check_patient_graphs("pp.snf", 5_000, 41)
    memory(1e9)
    AnnData(sparse.eye(50_000, 30_000, format="csr")).write_h5ad(tmp_path / "cells.h5ad")
    assert ow.read(tmp_path / "cells.h5ad")["cells"].shape == (50_000, 30_000)


def test_a_jobs_share_of_the_machine_counts(tmp_path, monkeypatch):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "own").write_text("0::/job/step\n")
    (tmp_path / "job/memory.max").write_text("4096\n")
    (tmp_path / "job/step/memory.max").write_text("max\n")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "_OWN_CGROUPS", tmp_path / "own")
    assert limits._cgroup_limits.__wrapped__() == [4096]


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ({"MAX_PATIENTS": 2}, "sample,a\nP,1\nQ,2\nR,3", "3 patients: keep at most 2"),
        ({"MAX_FEATURES": 1}, "sample,a,b\nP,1,2", "2 features: keep at most 1"),
        ({"MAX_FEATURES": 10}, "," * 2000, "over 10 columns"),
        ({"MAX_FEATURES": 10}, "\n" * 200_000, "over 10 rows"),
        ({"MAX_FILE_BYTES": 10}, "sample,a\nP,1", "the most that is read"),
        ({"MAX_LINE_CHARACTERS": 10**5}, "1" * 10**6, "row 1, has over 100,000 characters"),
        ({"_SMALL_BYTES": 10**5}, (" " * 10**4 + "\n") * 1000, "unpacks to over 500 times"),
    ],
    ids=["patients", "features", "columns", "rows", "size", "line", "packing"],
)
def test_a_table_past_a_limit(limit, content, message, tmp_path, monkeypatch):
    for name, value in limit.items():
        monkeypatch.setattr(limits, name, value)
    (tmp_path / "rna.csv.gz").write_bytes(gzip.compress(content.encode()))
    with pytest.raises(ow.InputError, match=rf"rna\.csv\.gz.*{message}"):
        ow.read(tmp_path)


def test_a_table_too_large_for_memory_is_refused_from_its_first_rows(memory, tmp_path):
    memory(8e6)
    rows = [f"P{i}" + ",1" * 1000 for i in range(3000)]
    header = ",".join(["sample", *(f"g{j}" for j in range(1000))])
    (tmp_path / "rna.csv").write_text("\n".join([header, *rows]))
    with pytest.raises(ow.InputError, match=r"needs 0\.012 GB .* fewer than 1,000,000 values"):
        ow.read(tmp_path)


def test_a_small_store_that_claims_a_huge_matrix(tmp_path):
    AnnData(np.ones((2, 2))).write_h5ad(tmp_path / "rna.h5ad")
    with h5py.File(tmp_path / "rna.h5ad", "a") as file:
        del file["X"]
        file.create_dataset("X", (10**7, 10**7), "f8", chunks=(10, 10))
    with pytest.raises(ow.InputError, match=r"rna\.h5ad needs 800,000 GB"):
        ow.read(tmp_path)


def test_parquet_is_judged_before_it_is_read(memory, tmp_path, monkeypatch):
    memory(1000)
    pd.DataFrame({"sample": ["P"] * 100, "a": 0.0}).to_parquet(tmp_path / "rna.parquet")
    monkeypatch.delattr(pd, "read_parquet")
    with pytest.raises(ow.InputError, match="fewer than 125 values"):
        ow.read(tmp_path)


def test_a_stray_cell_far_from_a_table(tmp_path):
    book = openpyxl.Workbook()
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "cohort.xlsx")
    with pytest.raises(ow.InputError, match="reaches row 1,048,576 and column 16,384"):
        ow.read(tmp_path / "cohort.xlsx")


@pytest.mark.parametrize(("name", "reader"), [("cohort.xlsx", ow.read), ("model", ow.load)])
def test_an_archive_that_unpacks_to_far_more(name, reader, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "_SMALL_BYTES", 10**5)
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("json.npy", bytes(10**7))
    with pytest.raises(ow.InputError, match="unpacks to over 500 times"):
        reader(tmp_path / name)


@pytest.mark.parametrize(
    ("step", "fitting"),
    [(ow.pp.patient_network, 30), (ow.pp.snf, 20), (ow.tl.centrality, 23), (ow.tl.modules, 30)],
)
def test_a_patient_graph_that_cannot_fit_names_what_would(step, fitting, memory):
    data = cohort()
    ow.pp.patient_network(data, backend="python")
    ow.pp.snf(data, backend="python")
    memory(30_000)
    with pytest.raises(ow.InputError, match=f"for 48 patients.* at most {fitting} patients"):
        step(data)


def test_only_a_feature_network_with_too_many_edges_is_refused(memory, monkeypatch):
    monkeypatch.setattr(wgcna, "_SAMPLED_FEATURES", 100)
    data = cohort(features=300)["rna"]
    memory(300**2 * 8)
    with pytest.raises(ow.InputError, match=r"300 features.*raise the threshold"):
        ow.pp.coexpression(data, power=1, backend="python")
    ow.pp.coexpression(data, power=12, threshold=0.2, backend="python")
    assert data.varp["coexpression"].nnz
