import hashlib
import subprocess
import sys

import numpy as np
import pooch
import pytest

import omicweft as ow
from omicweft.datasets import _rosmap, miniacc, rosmap, simulate

pytestmark = pytest.mark.filterwarnings("error")


def test_miniacc():
    mdata = miniacc()
    sizes = {name: layer.n_vars for name, layer in mdata.mod.items()}
    assert sizes == {"cnv": 198, "mirna": 471, "mutations": 97, "protein": 33, "rna": 198}
    assert mdata.n_obs == 92
    assert mdata.obs["C1A.C1B"].isna().sum() == 14
    assert np.all([mdata.obsm[name] for name in sizes], axis=0).sum() == 43
    assert mdata["rna"].to_df().loc["TCGA-OR-A5J1", "DIRAS3"] == 1487.032


def test_loading_a_cohort_does_not_import_torch():
    code = "import sys, omicweft as ow; ow.datasets.miniacc(); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("effect", [0, 0.8])
def test_only_markers_are_shifted_and_by_the_effect(effect):
    mdata = simulate(9000, {"rna": 40}, n_classes=3, n_markers=6, effect=effect)
    means = mdata["rna"].to_df().groupby(mdata.obs["outcome"], observed=True).mean()
    marker = mdata["rna"].var["marker"]
    assert marker.sum() == (6 if effect else 0)
    np.testing.assert_allclose(means.max() - means.min(), effect * marker, atol=0.1)
    assert mdata.obs["outcome"].value_counts().tolist() == [3000] * 3


def test_features_correlate_within_modules():
    layer = simulate(5000, {"rna": 60}, effect=0, correlation=0.6)["rna"]
    module = layer.var["module"].to_numpy()
    expected = 0.6 * (module[:, None] == module) + 0.4 * np.eye(60)
    np.testing.assert_allclose(np.cov(layer.X.T), expected, atol=0.08)


def test_missing_layers_leave_every_patient_one():
    mdata = simulate(1000, 3, missing_layers=0.3)
    present = np.array([mdata.obsm[name] for name in mdata.mod])
    assert present.any(axis=0).sum() == 1000
    assert present.mean() == pytest.approx(0.7, abs=0.03)


def test_the_seed_decides():
    first, again, other = (simulate(10, 4, random_state=seed)["mrna"].X for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.any(first == other)


@pytest.mark.parametrize("option", [{"n_classes": 1}, {"n_features": {}}, {"missing_layers": 1}])
def test_impossible_settings(option):
    with pytest.raises(ow.InputError, match=next(iter(option))):
        simulate(**option)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A small cohort in the source's layout, with its checksums, and no network."""
    files = {"labels_tr.csv": "0.0e+00\n1.0e+00\n", "labels_te.csv": "1.0e+00\n"}
    for k in (1, 2, 3):
        files[f"{k}_featname.csv"] = f"a{k}\nb{k}\n"
        files[f"{k}_tr.csv"] = f"{k},0.1\n{k},0.2\n"
        files[f"{k}_te.csv"] = f"{k},0.3\n"
    assert set(files) == set(_rosmap._SHA256)
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())
        monkeypatch.setitem(_rosmap._SHA256, name, hashlib.sha256(text.encode()).hexdigest())

    def offline(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", offline)
    return tmp_path


def test_rosmap(cache):
    mdata = rosmap(cache)
    assert mdata.obs.to_dict("split")["data"] == [
        ["Control", "train"],
        ["AD", "train"],
        ["AD", "test"],
    ]
    assert list(mdata.obs_names) == ["S001", "S002", "S003"]
    for k, name in enumerate(["mrna", "methylation", "mirna"], 1):
        assert mdata[name].to_df().to_dict("list") == {f"a{k}": [k] * 3, f"b{k}": [0.1, 0.2, 0.3]}


def test_rosmap_never_uses_an_altered_file(cache):
    (cache / "2_te.csv").write_text("9,9\n")
    with pytest.raises(ow.InputError, match=r"2_te\.csv could not be downloaded"):
        rosmap(cache)
