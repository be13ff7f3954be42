from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from captum.attr import IntegratedGradients
from cohorts import QUICK, cohort, frames, mudata, quick_ensemble, quick_teminet
from scipy.stats import spearmanr

import omicweft as ow
from omicweft.data.cohort import Cohort
from omicweft.explain import attribution, gradients
from omicweft.explain.attribution import attribute
from omicweft.models import PSN, BlockPLSDA, Comparator
from omicweft.nn.opinions import log_evidence

THREE = ("a", "b", "c")
QUICK_PSN = {"epochs": 3, "inner_folds": 2, "backend": "python", "features": "centrality"}
MODELS = {
    "teminet": quick_teminet,
    "concatenate": lambda: quick_teminet(fusion="concatenate"),
    "ensemble": quick_ensemble,
    "psn": lambda: PSN(**QUICK_PSN),
    "psn by affinity": lambda: PSN(**QUICK_PSN, kernel="affinity", classifier="logistic"),
    "psn by snf": lambda: PSN(**QUICK_PSN, fusion="network"),
    "block_plsda": lambda: BlockPLSDA(inner_folds=2),
    **{
        name: lambda name=name: Comparator(method=name, inner_folds=2)
        for name in ("lasso", "svm", "network", "knn", "xgboost")
    },
}
WITH_TREES = ("ensemble", "xgboost")


def log_odds(model, data):
    """Each class against the mean of the others, before any doubt for a lacking layer."""
    scores = model.scores(model.prepare(Cohort.of(data)))
    logs = model.fit_.calibrator.stacking.logits(model.evidence(scores, model.task_))
    return logs - (logs.sum(axis=1, keepdims=True) - logs) / (logs.shape[1] - 1)


def explained(model, data, **options):
    """Patients × features (as sorted by name, layer after layer) × classes."""
    found = attribute(model, model.prepare(Cohort.of(data)), **options)
    return np.concatenate(list(found.values.values()), axis=1)


def names_in(model):
    return [name for own in model.features_.values() for name in own]


def with_gaps(classes):
    layers, y = frames(classes=classes)
    layers["rna"] = layers["rna"].drop(index=["P001", "P044"])
    return layers, mudata(layers, y)


def blanked(layers, *features):
    """Each member fills a missing value with its own training mean, which is the baseline."""
    return mudata({n: f.mask(f.columns.isin(features) & f.notna()) for n, f in layers.items()})


@pytest.mark.parametrize("name", [name for name in MODELS if name not in WITH_TREES])
def test_ablation_is_the_change_in_the_models_own_output(name):
    layers, data = with_gaps(THREE)
    model = MODELS[name]().fit(data[:39], "y")
    new = {name: frame.loc["P039":] for name, frame in layers.items()}
    order = names_in(model)
    found, whole = explained(model, mudata(new), ablate=True), log_odds(model, mudata(new))
    assert np.abs(found).max() > 1e-3
    for feature in ("protein0", "protein7", "rna1", "rna11"):
        expected = whole - log_odds(model, blanked(new, feature))
        np.testing.assert_allclose(found[:, order.index(feature)], expected, atol=2e-4)


@pytest.mark.parametrize(
    ("name", "classes"),
    [(name, THREE) for name in ("teminet", "concatenate", "lasso", "svm", *WITH_TREES)]
    + [(name, THREE[:2]) for name in ("teminet", "svm", "network")],
)
def test_gradients_and_shapley_values_sum_to_the_change_in_output(name, classes):
    _, data = with_gaps(classes)
    model = MODELS[name]().fit(data[:39], "y")
    admitted = model.prepare(Cohort.of(data))
    blank = {n: replace(own, matrix=own.matrix * np.nan) for n, own in admitted.layers.items()}
    logs = np.log(model.assess(admitted)["proba"])
    logs -= np.log(model.assess(replace(admitted, layers=blank))["proba"])
    change = (logs - logs.mean(axis=1, keepdims=True)) * len(classes) / (len(classes) - 1)
    for options, tolerance in (({}, 0.05), ({"steps": 64}, 0.005)):
        error = explained(model, data, **options).sum(axis=1) - change
        assert np.abs(error).mean() < tolerance * np.abs(change).mean()


@pytest.fixture(scope="module")
def teminet():
    data = cohort()
    return quick_teminet().fit(data, "y"), data


def test_it_equals_captum_on_the_whole_model_through_gatconv(teminet):
    model, data = teminet
    members, calibration = model.fit_.learners[0].members, model.fit_.calibrator.stacking
    members = [replace(m, architecture=replace(m.architecture, use_pyg=True)) for m in members]
    layers = Cohort.of(data[:5]).layers
    inputs = [own.transform(layers[n], None) for m in members for n, own in m.pipelines.items()]

    def log_odds(*x):
        present = torch.ones(len(x[0]), 2)
        logits = [m.network(x[2 * i : 2 * i + 2], present)[0] for i, m in enumerate(members)]
        evidence = log_evidence(torch.stack(logits).mean(dim=0))
        return (evidence[..., 1] - evidence[..., 0]) @ torch.tensor(calibration.weights).float()

    inputs = tuple(torch.tensor(x, dtype=torch.float32) for x in inputs)
    plain = IntegratedGradients(log_odds).attribute(inputs, n_steps=8)
    expected = np.hstack([sum(plain[0::2]), sum(plain[1::2])])
    np.testing.assert_allclose(explained(model, data[:5], steps=8)[..., 1], expected, atol=1e-5)


def test_the_batch_does_not_matter(teminet, monkeypatch):
    model, data = teminet
    together = explained(model, data)
    np.testing.assert_allclose(explained(model, data[7:8]), together[7:8], atol=1e-5)
    monkeypatch.setattr(gradients, "_ROWS_AT_ONCE", 20)
    monkeypatch.setattr(attribution, "_PATIENTS_AT_ONCE", 11)
    np.testing.assert_allclose(explained(model, data), together, atol=1e-5)


def test_random_weights_destroy_the_ranking():
    data = ow.datasets.simulate(90, {"rna": 150}, n_markers=10, effect=1.5)
    model = quick_teminet(epochs=10).fit(data, "outcome")
    marker = data["rna"].var["marker"].to_numpy()
    trained = np.abs(explained(model, data)).mean(axis=(0, 2))
    rng, members = np.random.default_rng(0), model.fit_.learners[0].members
    for at, member in enumerate(members):
        weights = {
            k: rng.permutation(w.ravel()).reshape(w.shape) for k, w in member.weights.items()
        }
        members[at] = replace(member, weights=weights)
    shuffled = np.abs(explained(model, data)).mean(axis=(0, 2))
    assert marker[np.argsort(-trained)[:10]].sum() >= 9
    assert marker[np.argsort(-shuffled)[:10]].sum() <= 3
    assert abs(spearmanr(trained, shuffled)[0]) < 0.25


@pytest.mark.parametrize("method", ["integrated_gradients", "ablation", "f1"])
def test_an_unused_feature_scores_zero_however_well_it_separates(method):
    layers, y = frames()
    layers["rna"]["leak"] = (y == "AD") * 0.01 + np.linspace(0, 0.001, len(y))
    data, preprocessing = mudata(layers, y), ow.models.Preprocessing(min_sd=0.1)
    ow.tl.teminet(data, "y", folds=2, preprocessing=preprocessing, **QUICK)
    ow.tl.attribute(data, "teminet", method=method)
    table = ow.get.biomarkers(data, "teminet").set_index("feature")
    assert (table.loc["leak", "importance"], table.loc["leak", "higher_in"]) == (0, None)
    assert not data["rna"][:, "leak"].layers["teminet_attribution"].any()
    assert "'leak' in layer 'rna'" in data.uns["teminet"]["verdict"]


def test_a_class_that_a_layer_never_had_is_explained_too():
    layers, y = frames(classes=THREE)
    layers["rna"] = layers["rna"][y != "c"]
    model = Comparator(method="ridge", late_fusion=True).fit(mudata(layers, y), "y")
    found = explained(model, mudata(layers))
    change = log_odds(model, mudata(layers)) - log_odds(model, blanked(layers, "rna9"))
    assert np.median(np.abs(found[:, -1] - change)[y != "c"]) < 1e-5


def test_reasons_point_to_the_predicted_class(teminet):
    model, data = teminet
    table = ow.get.reasons(data[:4], model, 3)
    found, order = explained(model, data[:4]), pd.Index(names_in(model))
    for i, (sample, own) in enumerate(table.groupby("sample")):
        pushes = found[i, :, model.predict_proba(data[i : i + 1]).argmax()]
        assert list(own["feature"]) == list(order[np.argsort(-pushes)[:3]])
        for row in own.itertuples():
            values = data[row.layer].to_df()[row.feature]
            assert (values[sample] > values.mean()) == (row.level == "high")
