import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from cohorts import frames, mudata
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import omicweft as ow
from omicweft.data import cohort as cohort_module
from omicweft.preprocessing.scaling import Scaler
from omicweft.preprocessing.selection import diverse_count

RNG = np.random.default_rng(0)
SHARES = RNG.dirichlet(np.full(30, 0.3), 20)
KINDS = {
    "counts": RNG.poisson(np.geomspace(1, 1e5, 30), (20, 30)),
    "abundances": RNG.lognormal(4, 2, (20, 30)),
    "abundances, as shares": SHARES,
    "abundances, as percentages": 100 * RNG.dirichlet(np.ones(30), 20),
    "proportions": RNG.beta(2, 2, (20, 30)),
    "binary": RNG.integers(0, 2, (20, 30)),
    "normalised": RNG.normal(size=(20, 30)),
    "normalised, on a log scale": RNG.normal(10, 2, (20, 30)),
    "calls, copy numbers": RNG.integers(0, 5, (20, 30)),
}


def transformed(values, **options):
    layer = AnnData(np.array(values, float))
    ow.pp.transform(layer, **options)
    return layer.uns["transformed"]["kind"], layer.layers["transformed"]


@pytest.mark.parametrize("name", KINDS)
def test_the_kind_of_layer_is_recognised_despite_gaps(name):
    values = KINDS[name].astype(float)
    values[0, 0] = np.nan
    kind, result = transformed(values)
    assert kind == name.split(",")[0]
    np.testing.assert_array_equal(np.isnan(result), np.isnan(values))


def test_sequencing_depth_is_removed_from_counts():
    profile = np.arange(10, 400, 10)
    _, result = transformed(np.outer([1, 4, 16], profile))
    np.testing.assert_allclose(result, np.tile(np.log1p(4 * profile), (3, 1)))


def test_the_unit_of_abundances_does_not_matter():
    np.testing.assert_allclose(transformed(SHARES)[1], transformed(100 * SHARES)[1])


def test_proportions_take_the_arcsine_root():
    _, result = transformed([[0, 0.25], [0.5, 1]])
    np.testing.assert_allclose(result, np.pi * np.array([[0, 1 / 6], [1 / 4, 1 / 2]]))


def test_a_transform_that_cannot_apply_is_refused():
    with pytest.raises(ow.InputError, match="does not hold counts"):
        transformed(KINDS["normalised"], kind="counts")


@pytest.mark.parametrize(
    ("scale", "oracle"), [("standard", StandardScaler), ("unit", MinMaxScaler)]
)
def test_scaling_equals_scikit_learn(scale, oracle):
    values = KINDS["normalised"]
    ours = Scaler.fit(values, scale).apply(values)
    np.testing.assert_allclose(ours, oracle().fit_transform(values), atol=1e-12)


def test_a_feature_that_was_nearly_always_zero_stays_bounded():
    training = np.zeros((200, 1))
    training[0] = 1e-3
    assert Scaler.fit(training).apply(np.array([[50.0]]))[0, 0] == pytest.approx(5)


def test_filters_mark_what_cannot_be_learned_from():
    values = np.random.default_rng(1).normal(size=(40, 5))
    values[:, 0], values[1:, 1], values[15:, 2], values[:, 3] = 7, 0, np.nan, values[:, 3] / 100
    layer = AnnData(pd.DataFrame(values, map(str, range(40)), list("edcba")))
    ow.pp.filter_features(layer)
    assert layer.var["informative"].tolist() == [False, False, False, True, True]
    ow.pp.filter_features(layer, min_sd=0.1)
    assert layer.var["informative"].tolist() == [False, False, False, False, True]


@pytest.mark.parametrize("block", [100, 10**6])
def test_selection_ranks_by_scikit_learns_f_and_only_marks(block, monkeypatch):
    monkeypatch.setattr(cohort_module, "BLOCK_VALUES", block)
    layers, y = frames(features=30, classes="abc")
    y.iloc[:4] = None
    data = mudata(layers, y)
    ow.pp.select_features(data, "y", n_features={"rna": 5, "protein": 8}, max_features=1)
    for name, count in {"protein": 8, "rna": 5}.items():
        f = f_classif(layers[name][4:], y[4:])[0]
        np.testing.assert_allclose(data[name].var["selected_f"], f)
        np.testing.assert_array_equal(data[name].var["selected"], f >= np.sort(f)[-count])
        np.testing.assert_array_equal(data[name].X, layers[name])


def test_the_pca_rule_adds_features_until_one_component_stops_dominating():
    rng = np.random.default_rng(2)
    values = rng.normal(size=(50, 200))
    values[:, :30] += 5 * rng.normal(size=(50, 1))

    def share(count):
        z = StandardScaler().fit_transform(values[:, :count])
        return PCA(1).fit(z).explained_variance_ratio_[0]

    assert diverse_count(values, 20) == 68  # 20, 30, 45, 68
    assert share(68) < 0.5 < share(45)
    assert diverse_count(values[:, :40], 20) == 40
    assert diverse_count(values[:, 30:], 20) == 20


def test_with_a_split_the_steps_learn_from_the_training_rows_alone():
    layers, y = frames()
    layers["rna"].iloc[-1, 0] = np.nan
    split = pd.Series(["train"] * 30 + ["test"] * 18, y.index, name="split")
    data = mudata(layers, y, split)
    ow.pp.impute(data, split="split")
    ow.pp.scale(data, split="split", layer="imputed")
    training = layers["rna"][:30]
    assert data["rna"].layers["imputed"][-1, 0] == pytest.approx(training.iloc[:, 0].mean())
    scaled = data["rna"].layers["scaled"][:30]
    np.testing.assert_allclose(scaled, StandardScaler().fit_transform(training), atol=1e-12)
    assert np.isnan(data["rna"].X[-1, 0])


def test_a_rare_mutation_is_kept_in_a_large_cohort():
    layer = AnnData(1.0 * (np.arange(1000)[:, None] < [9, 10, 60]))
    ow.pp.filter_features(layer)
    assert layer.var["informative"].tolist() == [False, True, True]
