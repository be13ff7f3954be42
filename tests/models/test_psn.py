"""The PSN as users meet it."""

import mudata as md
import numpy as np
import pandas as pd
import pytest
import torch
from click.testing import CliRunner
from cohorts import cohort, frames, mudata, proba, write_folder
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer

import omicweft as ow
from omicweft.cli import main
from omicweft.data.cohort import Cohort
from omicweft.graphs.centrality import COLUMNS
from omicweft.learners.psn.propagation import Propagation
from omicweft.tasks import Numbers
from omicweft.tasks.study import Study

QUICK = {"backend": "python", "inner_folds": 2, "epochs": 15}
SPLIT = pd.Series(["train"] * 32 + ["test"] * 16, frames()[1].index, name="split")


def psn(**changes):
    return ow.models.PSN(**QUICK | changes)


def member(data, **changes):
    changes = {"fusion": "feature"} | changes
    return psn(**changes).named_learners()["psn"].fit_cohort(Study.of(data, "y").training(), 0)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"epochs": None},
        {"fusion": "feature", "propagate": False},
        {"features": "abridged", "fusion": "network"},
        {"features": "centrality", "classifier": "svm", "eliminate": True},
        {"features": "modularity", "classifier": "random_forest", "kernel": "affinity"},
        {"classifier": "tree", "fusion": "network"},
    ],
    ids=str,
)
def test_learns_and_scores_a_patient_alike_alone_in_a_batch_and_from_a_file(settings, tmp_path):
    data = ow.datasets.simulate(80, {"a": 30, "b": 30}, effect=2, missing_layers=0.25)
    model = psn(**settings).fit(data[:60], "outcome")
    assert model.score(data[60:], "outcome") >= 0.8
    together = model.predict_proba(data[60:])
    model.save(tmp_path / "model")
    loaded = ow.load(tmp_path / "model")
    alone = np.vstack([loaded.predict_proba(data[[row]]) for row in range(60, 68)])
    assert_allclose(alone, together[:8], atol=1e-7)
    text = loaded.stored_form()["json"].tobytes().decode()
    assert not any(f'"{patient}"' in text for patient in data.obs_names)


@pytest.mark.parametrize("fusion", ["feature", "network"])
def test_identical_patients_are_placed_alike_in_any_batch(fusion):
    layers, y = frames(patients=120, features=3)
    data = mudata({name: (frame > 0.5).astype(float) for name, frame in layers.items()}, y)
    fitted, patients = member(data, fusion=fusion, classifier="logistic"), Cohort.of(data)
    together = fitted.decision_function(patients)[""]
    alone = np.vstack([fitted.decision_function(patients.take([row]))[""] for row in range(10)])
    assert_allclose(alone, together[:10], atol=1e-8)
    assert np.mean(together.argmax(axis=1) == np.arange(120) % 2) > 0.7


@pytest.mark.parametrize("transductive", [False, True])
def test_no_test_label_reaches_a_prediction(transductive):
    layers, y = frames()
    results = []
    for labels in (y, y.where(SPLIT == "train", y.to_numpy()[::-1])):
        data = mudata(layers, labels, SPLIT)
        settings = {"transductive": transductive, "features": "centrality", **QUICK}
        ow.tl.psn(data, "y", split="split", verbose=False, **settings)
        results.append(data.obsm["psn_proba"])
    assert_array_equal(*results)


def test_only_the_transductive_mode_looks_at_the_other_patients_and_not_at_their_order(tmp_path):
    data = cohort(effect=3)
    psn(transductive=True, classifier="logistic").fit(data[:32], "y").save(tmp_path / "model")
    model = ow.load(tmp_path / "model")
    together = proba(model, data[32:])
    assert np.mean(together.to_numpy().argmax(axis=1) == np.arange(16) % 2) >= 0.8
    assert_allclose(proba(model, data[np.arange(47, 31, -1)]), together)
    assert not np.allclose(proba(model, data[32:36]), together[:4], atol=1e-4)


def test_a_patient_with_one_of_three_layers_is_ranked_well_and_with_less_certainty():
    data = ow.datasets.simulate(300, dict.fromkeys("abc", 40), n_markers=6, effect=1)
    model, test = psn(inner_folds=3).fit(data[:120], "outcome"), data[120:].copy()
    doubt = model.predict_table(test)["uncertainty"].mean()
    for name in "abc":
        alone = model.predict_table(mudata({name: test[name].copy()}))
        assert roc_auc_score(test.obs["outcome"], alone.filter(like="p_").iloc[:, 1]) > 0.75
        assert alone["uncertainty"].mean() > doubt


def test_propagation_is_kernel_ridge_regression():
    rng = np.random.default_rng(0)
    values, new = rng.normal(size=(2, 40, 6)).astype(np.float32).astype(float)
    outcome = Numbers("y", values[:, 0] ** 2 + values[:, 1])
    fit = Propagation().fit(values, outcome, 0)
    kernel = rbf_kernel(values, gamma=fit.decay)
    centred = KernelCenterer().fit(kernel)
    # The prior variance of a standardised value is 2, at the patients' mean squared length.
    oracle = KernelRidge(np.trace(centred.transform(kernel)) / 40 / 2, kernel="precomputed")
    oracle.fit(centred.transform(kernel), outcome.standard)
    expected = oracle.predict(centred.transform(rbf_kernel(new, values, gamma=fit.decay)))
    assert_allclose(np.diff(fit.decision_function(new))[:, 0], expected, atol=1e-3)
    found = fit.differentiable()(torch.tensor(new), None).numpy()
    assert_allclose(found, fit.decision_function(new), atol=1e-6)


def test_noise_is_not_learned_although_the_filter_picks_features():
    data = cohort(patients=80, features=400, effect=0)
    ow.tl.psn(data, "y", folds=2, features="centrality", verbose=False, **QUICK)
    assert np.mean(data.obs["psn"].astype(str) == data.obs["y"]) < 0.65


def test_tuning_folds_keep_groups_together():
    groups = np.arange(48) // 4
    training = Study.of(cohort(), "y", groups).training()
    folds = (
        psn(transductive=True, fusion="feature")
        .named_learners()["psn"]
        .fit_cohort(training, 0)
        .folds
    )
    assert len(folds) == 3
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)


@pytest.mark.filterwarnings("ignore::omicweft.errors.DataWarning")
@pytest.mark.parametrize(
    "settings",
    [
        {"features": "abridged"},
        {"fusion": "network", "classifier": "tree", "eliminate": True},
        {"transductive": True, "classifier": "svm", "kernel": "correlation"},
    ],
    ids=str,
)
@pytest.mark.parametrize(("patients", "features", "groups"), [(20, 3, 20), (20, 1, 2), (6, 3, 6)])
def test_tiny_cohorts_with_a_class_that_a_fold_lacks(settings, patients, features, groups):
    layers, y = frames(patients=patients)
    y.iloc[:2] = "rare"
    data = mudata({"rna": layers["rna"].iloc[:, :features]}, y)
    model = psn(**settings).fit(data, "y", np.arange(patients) * groups // patients)
    found = model.predict_proba(data)
    assert found.shape == (patients, 3)
    assert_allclose(found.sum(axis=1), 1)


@pytest.mark.parametrize("transductive", [False, True])
@pytest.mark.parametrize("fusion", ["feature", "network"])
def test_layers_that_share_no_patient(fusion, transductive):
    layers, y = frames(patients=60, effect=3)
    apart = mudata({"protein": layers["protein"][:22], "rna": layers["rna"][22:44]}, y)
    fitted = member(apart, fusion=fusion, transductive=transductive, classifier="logistic")
    for names in (["rna"], ["protein", "rna"]):
        scores = fitted.decision_function(Cohort.of(mudata({n: layers[n][44:] for n in names})))[""]
        assert np.mean(scores.argmax(axis=1) == np.arange(16) % 2) >= 0.75
    assert np.isnan(fitted.decision_function(Cohort.of(mudata({"other": layers["rna"]})))[""]).all()


@pytest.mark.parametrize("features", ["centrality", "modularity", "both"])
def test_a_view_names_the_features_that_give_the_scores(features):
    data = cohort()
    fitted = member(data, features=features)
    view = fitted.view(Cohort.of(data))
    names = set(view.features.columns)
    assert (names >= set(COLUMNS)) == (features != "modularity")
    assert (names >= {"rna:spectral_0", "protein:spectral_1"}) == (features != "centrality")
    scores = view.classifier.decision_function(view.features.to_numpy())
    assert_array_equal(scores, fitted.decision_function(Cohort.of(data))[""])


def test_the_seed_alone_decides_and_no_global_generator_moves():
    data, state = cohort(), torch.get_rng_state()
    before = np.random.get_state()[1:3]  # noqa: NPY002
    first, again, other = (
        psn(random_state=seed, features="centrality").fit(data, "y").predict_proba(data)
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert not np.allclose(first, other)
    assert torch.equal(state, torch.get_rng_state())
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


@pytest.mark.parametrize("exact_up_to", [None, 10])
def test_the_result_records_sampled_centralities(exact_up_to, tmp_path):
    data = mudata(*frames(), SPLIT)
    settings = {"features": "centrality", "exact_up_to": exact_up_to, **QUICK}
    ow.tl.psn(data, "y", split="split", verbose=False, **settings)
    data.write_h5mu(tmp_path / "results.h5mu")
    networks = md.read_h5mu(tmp_path / "results.h5mu").uns["psn"]["networks"]
    assert list(networks["graph"]) == ["protein", "rna"] * 2
    assert set(networks["approximate"]) == {"current_flow_betweenness" if exact_up_to else ""}


def test_the_command_line_reaches_the_transductive_mode(tmp_path):
    folder, out = write_folder(tmp_path / "cohort", *frames(), SPLIT), tmp_path / "out"
    options = "--target y --split split --model psn --backend python --jobs 1"
    settings = "--set transductive=true --set inner_folds=2 --set features=centrality"
    command = ["run", str(folder), "--out", str(out), *options.split(), *settings.split()]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0, result.output
    assert ow.load(out / "model.omicweft").transductive


def test_the_published_settings_fit():
    data = cohort(patients=24)
    model = ow.models.PSN.published(**QUICK | {"epochs": 2}).fit(data[:20], "y")
    assert_allclose(model.predict_proba(data[20:]).sum(axis=1), 1)


@pytest.mark.parametrize(
    "setting",
    [
        {"features": "all"},
        {"fusion": "trust"},
        {"classifier": "knn"},
        {"transductive": "no"},
        {"n_neighbors": 0},
        {"min_features": {"dna": 5}},
        {"hidden": [(4,), (0,)]},
        {"learning_rate": []},
        {"batch_size": 2.5},
    ],
    ids=str,
)
def test_refuses_a_bad_setting_by_name(setting):
    with pytest.raises(ow.InputError, match=next(iter(setting))):
        psn(**setting).fit(cohort(), "y")


@pytest.mark.needs_wgcna
def test_both_backends_give_the_same_model():
    data = ow.datasets.simulate(40, 30)
    r, python = (psn(backend=own).fit(data, "outcome") for own in ("r", "python"))
    assert set(r.networks_["backend"]) == {"r"}
    np.testing.assert_allclose(r.predict_proba(data), python.predict_proba(data), atol=1e-5)
