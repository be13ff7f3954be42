"""What a fitted model does with the data that users bring to it later."""

import numpy as np
import pandas as pd
import pytest
from cohorts import MODELS, frames, mudata, proba

import omicweft as ow


def on_log_scale(layers):
    return {name: frame + 8 for name, frame in layers.items()}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    layers, y = frames(patients=60)
    return MODELS[request.param]().fit(mudata(on_log_scale(layers), y), "y")


@pytest.fixture
def new():
    return on_log_scale(frames(patients=20, seed=1)[0])


def assert_same(a, b):
    np.testing.assert_allclose(a, b, atol=1e-5)


def test_order_and_unknown_features_change_nothing(model, new):
    mixed = {
        name: frame.assign(unknown=1.5).sample(frac=1, random_state=i).sample(frac=1, axis=1)
        for i, (name, frame) in enumerate(reversed(new.items()))
    }
    assert_same(proba(model, mudata(mixed)), proba(model, mudata(new)))


def test_a_patient_alone_gets_the_same_prediction(model, new):
    alone = mudata({name: frame.iloc[[7]] for name, frame in new.items()})
    assert_same(model.predict_proba(alone)[0], proba(model, mudata(new)).iloc[7])


def test_a_few_absent_features_are_filled_and_counted(model, new):
    gaps = {**new, "rna": new["rna"].assign(rna0=np.nan, rna1=np.nan)}
    lacking = {**new, "rna": new["rna"].drop(columns=["rna0", "rna1"])}
    with pytest.warns(ow.DataWarning, match="'rna' lacks 2 of"):
        assert_same(proba(model, mudata(lacking)), proba(model, mudata(gaps)))


def test_other_feature_names_are_refused_with_both_sides(model, new):
    new["rna"] = new["rna"].add_prefix("ENSG")
    with pytest.raises(ow.InputError, match=r"names like 'rna0'.*has 'ENSGrna0'"):
        model.predict(mudata(new))


def test_other_layer_names_are_refused(model, new):
    with pytest.raises(ow.InputError, match=r"'protein', 'rna', but the data have 'RNA'"):
        model.predict(mudata({"RNA": new["rna"]}))


def test_an_absent_layer_is_the_same_for_some_as_for_all(model, new):
    some = proba(model, mudata({**new, "rna": new["rna"][10:]}))
    assert_same(some[:10], proba(model, mudata({"protein": new["protein"]}))[:10])
    assert_same(some[10:], proba(model, mudata(new))[10:])


def test_an_absent_layer_leaves_the_model_less_certain(model):
    layers = on_log_scale(frames(patients=200, seed=2)[0])
    whole = model.predict_table(mudata(layers))["uncertainty"].mean()
    partial = [model.predict_table(mudata({n: layers[n]}))["uncertainty"].mean() for n in layers]
    assert np.mean(partial) > whole


def test_a_patient_without_layers_gets_no_class(model, new):
    for frame in new.values():
        frame.iloc[3] = np.nan
    with pytest.warns(ow.DataWarning) as caught:
        table = model.predict_table(mudata(new)).set_index("sample")
    assert any("'P003' has none of the model's layers" in str(w.message) for w in caught)
    assert table["prediction"].isna().to_dict() == {p: p == "P003" for p in table.index}
    assert table.loc["P003", ["p_AD", "uncertainty"]].isna().all()


def test_counts_for_log_values_are_refused(model, new):
    with pytest.raises(ow.InputError, match="'rna' is far outside the training range in every"):
        model.predict(mudata({**new, "rna": 2 ** new["rna"]}))


def test_one_patient_off_scale_loses_just_that_layer(model, new):
    without = proba(model, mudata({**new, "rna": new["rna"].drop("P002")}))
    new["rna"].loc["P002"] = 2 ** new["rna"].loc["P002"]
    with pytest.warns(ow.DataWarning, match="'rna' is far outside .* 'P002'"):
        assert_same(proba(model, mudata(new)), without)


def test_log_values_for_counts_are_refused_but_a_shallow_library_is_not():
    layers, y = frames(features=40)
    counts = (2 ** (layers["rna"] + np.linspace(1, 12, 40))).round()
    model = ow.models.Comparator().fit(mudata({"rna": counts}, y), "y")
    shallow = model.predict(mudata({"rna": (counts / 5).round()}))
    assert np.mean(shallow == model.predict(mudata({"rna": counts}))) > 0.8
    with pytest.raises(ow.InputError, match="far outside"):
        model.predict(mudata({"rna": np.log2(counts + 1)}))


def test_scoring_names_a_class_that_training_never_saw(model, new):
    data = mudata(new)
    truth = pd.Series(model.predict(data), data.obs_names)
    truth.iloc[:5] = "MCI"
    with pytest.warns(ow.DataWarning, match=r"never saw the class 'MCI' \(5\)"):
        assert model.score(data, truth) == 0.75
