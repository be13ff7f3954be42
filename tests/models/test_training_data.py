"""What every model does with the data that users train it on."""

import numpy as np
import pandas as pd
import pytest
import torch
from anndata import AnnData, read_h5ad
from cohorts import MODELS, cohort, frames, mudata, proba, quick_teminet
from scipy import sparse

import omicweft as ow
from omicweft.tasks.study import Study


@pytest.fixture(params=MODELS)
def make(request):
    return MODELS[request.param]


def assert_sound(probabilities):
    assert np.isfinite(probabilities).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_order_and_unlabelled_patients_change_nothing(make):
    layers, y = frames()
    layers["rna"] = layers["rna"][5:]
    y.iloc[-6:] = None
    expected = proba(make().fit(mudata(layers, y), "y"), mudata(layers))
    labelled = {
        name: frame[:-6].sample(frac=1, random_state=i).sample(frac=1, axis=1, random_state=i)
        for i, (name, frame) in enumerate(reversed(layers.items()))
    }
    model = make().fit(mudata(labelled), y.sample(frac=1, random_state=9))
    np.testing.assert_allclose(proba(model, mudata(layers)), expected, atol=1e-5)


def test_fitting_leaves_global_state_alone(make):
    before = torch.get_rng_state(), torch.get_num_threads()
    make().fit(cohort(), "y")
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1] == torch.get_num_threads()


def test_the_number_of_jobs_changes_nothing(make):
    data = cohort()
    serial, parallel = (make(n_jobs=n).fit(data, "y").predict_proba(data) for n in (1, 2))
    np.testing.assert_allclose(serial, parallel, atol=1e-9)


def test_gaps_and_constant_features_give_sound_output(make):
    layers, y = frames()
    rna = layers["rna"].mask(np.random.default_rng(0).random((48, 12)) < 0.2)
    layers["rna"] = rna.assign(constant=3.0, empty=np.nan, once=[1.0] + [2.0] * 47)
    layers["flat"] = pd.DataFrame(0.0, y.index, ["a", "b"])
    layers["rare"] = layers["protein"].iloc[[0, 2]].add_prefix("rare")
    model = make().fit(mudata(layers, y), "y")
    assert not {"constant", "empty"} & set(model.features_["rna"])
    assert_sound(model.predict_proba(mudata(layers)))


@pytest.mark.filterwarnings("ignore::omicweft.DataWarning")
@pytest.mark.parametrize("seed", range(4))
def test_any_small_cohort_gives_probabilities_or_a_refusal(make, seed):
    rng = np.random.default_rng(seed)
    layers, y = frames(rng.integers(6, 21), rng.integers(3, 6), "abc"[: rng.integers(2, 4)])
    layers = {
        name: f.mask(rng.random(f.shape) < 0.2).iloc[:, seed % 3 :] for name, f in layers.items()
    }
    layers["rna"] = layers["rna"].sample(frac=0.5, random_state=seed)
    groups = pd.Series(rng.integers(0, 4, len(y)), y.index) if seed % 2 else None
    data = mudata(layers, y)
    table = make().fit(data, "y", groups).predict_table(data).dropna(subset="prediction")
    assert_sound(table.filter(like="p_").to_numpy())


@pytest.mark.parametrize("form", ["sparse", "integer", "backed", "view", "anndata"])
def test_any_form_of_matrix_gives_the_same_model(form, tmp_path):
    layers, y = frames(patients=20, features=3)
    frame = (3 * layers["rna"]).round()
    layer = AnnData(frame.copy())
    if form == "sparse":
        layer.X = sparse.csr_matrix(layer.X)
    elif form == "integer":
        layer = AnnData(frame.astype(np.int16))
    elif form == "backed":
        layer.write_h5ad(tmp_path / "rna.h5ad")
        layer = read_h5ad(tmp_path / "rna.h5ad", backed="r")
    elif form == "view":
        layer = AnnData(frame.assign(extra=1.0))[:, :3]
    data = layer if form == "anndata" else mudata({"rna": layer})
    plain = mudata({"rna": frame})
    expected = quick_teminet().fit(plain, y).predict_proba(plain)
    np.testing.assert_allclose(quick_teminet().fit(data, y).predict_proba(data), expected)
    np.testing.assert_array_equal(sparse.csr_matrix(layer.X[:]).toarray(), frame)


def test_repeated_feature_names_match_by_occurrence():
    layers, y = frames()
    unique = mudata(layers, y)
    expected = ow.models.Comparator().fit(unique, "y").predict_proba(unique)
    layers["rna"].columns = layers["protein"].columns = ["twice", "twice", *"abcdefghij"]
    data = mudata(layers, y)
    with pytest.warns(ow.DataWarning, match="repeats the feature name 'twice'"):
        found = ow.models.Comparator().fit(data, "y").predict_proba(data)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    "classes", [(10, 2), (True, False), (0.5, 1.5), ("NA", "None"), ("a/b", "<b>é"), ("007", "7")]
)
def test_labels_come_back_as_given(classes, tmp_path):
    data = cohort(classes=classes, effect=6)
    quick_teminet(epochs=20).fit(data, "y").save(tmp_path / "model")
    model = ow.load(tmp_path / "model")
    assert model.classes_.tolist() == sorted(classes)
    assert list(map(type, model.classes_.tolist())) == list(map(type, classes))
    assert model.score(data, "y") > 0.9


def test_spaces_do_not_make_a_class_and_case_is_asked_about():
    data = cohort(classes=("AD", "AD ", "Control"))
    assert Study.of(data, "y").outcome.counts.tolist() == [32, 16]
    data = cohort(classes=("AD", "ad", "Control"))
    with pytest.raises(ow.InputError, match=r"'AD' \(16\), 'ad' \(16\): merge"):
        Study.of(data, "y")
    data.uns["labels_as_given"] = ["y"]
    assert len(Study.of(data, "y").outcome.classes) == 3


def test_the_target_may_be_a_column_of_one_layer():
    layers, y = frames()
    data = mudata(layers)
    data["rna"].obs["y"] = y
    assert Study.of(data, "y").outcome.labels.tolist() == y.tolist()


def test_groups_stay_together_in_the_inner_folds():
    data = cohort()
    training = Study.of(data, "y", np.arange(48) // 4).training()
    folds = training.folds(5, seed=0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(48))
    assert not any(set(training.groups[a]) & set(training.groups[b]) for a, b in folds)


def test_a_feature_named_like_the_target_is_refused_only_if_it_is_the_target():
    layers, y = frames()
    layers["rna"]["y"] = layers["rna"]["rna0"]
    assert len(Study.of(mudata(layers, y), "y").training()) == 48
    layers["rna"]["y"] = (y == "AD") * 1.0
    with pytest.raises(ow.InputError, match="'y' is also a feature of layer 'rna'"):
        quick_teminet().fit(mudata(layers, y), "y")


def with_infinity(layers, y):
    layers["rna"].loc["P004", "rna2"] = -np.inf
    return layers, y


REFUSALS = {
    "infinite for patient 'P004' and feature 'rna2'": with_infinity,
    r"needs two classes.*'AD' \(48\)": lambda layers, y: (layers, y.where(y == "AD", "AD")),
    r"counts are 'rare' \(1\)": lambda layers, y: (layers, y.where(y.index != "P000", "rare")),
    "48 different values in 48 patients": lambda layers, y: (layers, y + y.index),
    r"layer 'rna' \('X\.P000'.*label \('P000'": lambda layers, y: (
        {**layers, "rna": layers["rna"].add_prefix("X.", axis=0)},
        y,
    ),
    "No feature is left": lambda layers, y: ({"rna": 0 * layers["rna"]}, y),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_unusable_data_is_refused_by_name(make, message):
    layers, y = REFUSALS[message](*frames())
    with pytest.raises(ow.InputError, match=message):
        make().fit(mudata(layers), y)


def test_a_repeated_patient_is_refused():
    layers, y = frames()
    with pytest.warns(UserWarning, match="not unique"):
        layer = AnnData(layers["rna"].rename({"P001": "P000"}))
    with pytest.raises(ow.InputError, match="'P000' is repeated"):
        quick_teminet().fit(layer, y.to_numpy())


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"power": {"rnas": 6}}, "power names the layer 'rnas'"),
        ({"n_features": {"RNA": 6}}, "n_features names the layer 'RNA'"),
        ({"preprocessing": ow.models.Preprocessing(transform="log")}, "transform must be one of"),
        ({"epochs": 0}, "epochs must be a whole number"),
        ({"threshold": "best"}, "threshold must be one of 'grid'"),
        ({"heads": (2,)}, "heads and channels"),
        ({"coverage": 90}, "coverage must be a number from"),
        ({"device": "abacus"}, "device 'abacus'"),
    ],
)
def test_unusable_settings_are_refused_by_name(setting, message):
    with pytest.raises(ow.InputError, match=message):
        quick_teminet(**setting).fit(cohort(), "y")
