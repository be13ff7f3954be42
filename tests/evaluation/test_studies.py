import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, frames, mudata, quick_teminet
from mudata import read_h5mu

import omicweft as ow
from omicweft.data.cohort import Cohort
from omicweft.evaluation.design import Design
from omicweft.evaluation.masking import masked, score_masked
from omicweft.evaluation.studies import component_variants, layer_variants, psn_variants

RIDGE = ow.models.Comparator(inner_folds=2)
SPLIT = ["train"] * 30 + ["test"] * 18
QUIET = {"verbose": False, "copy": True}


def means(data, key, metric):
    return ow.get.study(data, key).query("metric == @metric").set_index("variant")["mean"]


def evaluated(data, model, metric="log_loss", **options):
    result = ow.tl.evaluate(data, "y", [model], **QUIET, **options)
    return ow.get.metrics(result).set_index("metric").loc[metric, "value"]


def test_components():
    model = quick_teminet(epochs=2, inner_folds=2)
    result = ow.tl.study_components(cohort(), "y", model, seeds=1, split=SPLIT, **QUIET)
    losses = means(result, "study_components", "log_loss")
    assert list(losses.index) == list(component_variants(model))
    assert losses.nunique() == 4
    assert losses["GAT + trust"] == pytest.approx(evaluated(cohort(), model, split=SPLIT))


def test_each_subset_equals_an_evaluation_of_those_layers_over_seeds():
    layers, y = frames()
    result = ow.tl.study_layers(mudata(layers, y), "y", RIDGE, seeds=2, folds=2, **QUIET)
    table = ow.get.study(result, "study_layers")
    assert list(table.columns) == ["variant", "metric", "mean", "sd"]
    assert list(table["variant"].unique()) == ["protein", "rna", "protein + rna"]
    alone = mudata({"rna": layers["rna"]}, y)
    each = [
        evaluated(
            alone, ow.models.Comparator(inner_folds=2, random_state=s), folds=2, random_state=s
        )
        for s in (0, 1)
    ]
    row = table.set_index(["variant", "metric"]).loc[("rna", "log_loss")]
    assert row.tolist() == pytest.approx([np.mean(each), np.std(each, ddof=1)])


@pytest.mark.filterwarnings("error::omicweft.DataWarning")
def test_a_subset_is_scored_on_those_who_have_it():
    layers, y = frames()
    layers["rna"] = layers["rna"].drop(y.index[::3])
    model = ow.models.Comparator(inner_folds=2, n_features={"protein": 5}, per_class=False)
    result = ow.tl.study_layers(mudata(layers, y), "y", model, seeds=1, folds=2, **QUIET)
    assert means(result, "study_layers", "patients").tolist() == [48, 32, 48]


@pytest.mark.parametrize("having", [slice(30), slice(29, None)], ids=["untested", "untrained"])
def test_a_layer_that_too_few_have_is_left_out(having):
    layers, y = frames()
    layers["rna"] = layers["rna"].iloc[having]
    with pytest.warns(ow.DataWarning, match="Too few patients have the layer 'rna'"):
        result = ow.tl.study_layers(mudata(layers, y), "y", RIDGE, seeds=1, split=SPLIT, **QUIET)
    assert list(means(result, "study_layers", "auc").index) == ["protein", "protein + rna"]


def test_too_many_subsets_are_refused():
    with pytest.raises(ow.InputError, match=r"127 subsets.*max_size"):
        layer_variants(RIDGE, list("abcdefg"), None)
    assert len(layer_variants(RIDGE, list("abcdefg"), 2)) == 7 + 21 + 1


def test_masks_are_nested_and_touch_one_layer():
    whole = Cohort.of(cohort(features=100))
    few, many = (masked(whole, "rna", share, [0]) for share in (0.2, 0.6))
    gone = [np.isnan(own.layers["rna"].values()) for own in (whole, few, many)]
    assert [own.mean() for own in gone] == pytest.approx([0, 0.2, 0.6], abs=0.02)
    assert (gone[1] <= gone[2]).all()
    kept = ~gone[2]
    assert (many.layers["rna"].values()[kept] == whole.layers["rna"].values()[kept]).all()
    assert many.layers["protein"] is whole.layers["protein"]


def test_masking_runs_from_the_whole_cohort_to_an_absent_layer():
    layers, y = frames()
    design = Design.of(mudata(layers, y), "y", split=SPLIT)
    model = ow.models.Comparator(inner_folds=2).fit(cohort()[:30], "y")
    table = score_masked(design, [(design.splits[0], {"ridge": model})], [0, 0.5, 1])
    curves = table.query("layer == 'rna'").pivot(index="masked", columns="metric", values="value")
    lacking = mudata(layers | {"rna": layers["rna"].iloc[:30]}, y)
    expected = [evaluated(own, RIDGE, split=SPLIT) for own in (cohort(), lacking)]
    assert curves["log_loss"][[0, 1]].tolist() == pytest.approx(expected)
    assert curves["uncertainty"].is_monotonic_increasing


def test_masking_survives_a_file(tmp_path):
    layers, y = frames()
    data = mudata({"rna": layers["rna"]}, y)
    options = {"shares": [0, 0.5, 1], "seeds": 2, "folds": 2, "repeats": 2, "verbose": False}
    assert ow.tl.study_masking(data, "y", {"a": RIDGE, "b": RIDGE}, **options) is None
    data.write_h5mu(tmp_path / "data.h5mu")
    again, table = read_h5mu(tmp_path / "data.h5mu"), ow.get.study(data, "study_masking")
    pd.testing.assert_frame_equal(ow.get.study(again, "study_masking"), table)
    assert list(table.columns) == ["variant", "layer", "masked", "metric", "mean", "sd"]
    assert set(table["masked"]) == {0, 0.5}
    np.testing.assert_array_equal(*table["mean"].to_numpy().reshape(2, -1))
    assert set(ow.get.study(again, "study_masking", by_seed=True)["seed"]) == {0, 1}


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        ("masking", {"shares": [50]}, "shares"),
        ("masking", {"shares": 0.5}, "shares"),
        ("layers", {"seeds": 0}, "seeds"),
        ("layers", {"key_added": "a/b"}, "key_added"),
        ("components", {"model": RIDGE}, "TEMINET"),
    ],
)
def test_refusals(study, options, message):
    with pytest.raises(ow.InputError, match=message):
        getattr(ow.tl, f"study_{study}")(cohort(), "y", verbose=False, **options)


def test_psn_variants():
    variants = psn_variants(ow.models.PSN(fusion="network"), Design.of(cohort(), "y").training)
    settings = {
        name: (own.layers, own.model.features, own.model.fusion, own.model.classifier)
        for name, own in variants.items()
    }
    assert len(settings) == (2 + 2) * 4 + 4 * 2
    assert settings["rna: modularity"] == (("rna",), "modularity", "network", "network")
    assert settings["feature fusion: abridged"] == (None, "abridged", "feature", "network")
    assert settings["svm + elimination"] == (None, "both", "network", "svm")
    assert [variants[name].model.eliminate for name in ("svm", "svm + elimination")] == [0, 1]
