"""A frozen model, fitted to another lab from its reference patients."""

import numpy as np
import pandas as pd
import pytest
from cohorts import mudata
from sites import MARKERS, auc, data, pooled, quietly, ridge, risk, site
from sklearn.metrics import log_loss

import omicweft as ow

SYMBOLS = ["TP53", "EGFR", "MYC", "KRAS", "BRCA1", "PTEN"]
OTHER_IDS = {
    "Ensembl": [
        f"ENSG00000{n}.7" for n in ("141510", "146648", "136997", "133703", "012048", "171862")
    ],
    "Entrez": ["7157", "1956", "4609", "3845", "672", "5728"],
    "UniProt": ["P04637", "P00533", "P01106", "P01116", "P38398", "P60484"],
}


def platform(frame, kind="array"):
    rng = np.random.default_rng(7)
    moved = frame * rng.uniform(0.6, 1.3, frame.shape[1]) + rng.normal(size=frame.shape[1])
    if kind == "counts":
        return (2**moved * rng.lognormal(sigma=0.5, size=(len(frame), 1))).round()
    return moved - (9 if kind == "ratios" else 0)


@pytest.fixture(scope="module", params=["one cohort", "counts", "batches"])
def model(request):
    frame, y = site(150)
    if request.param == "batches":
        return ridge().fit(pooled((frame[:70], y[:70]), (frame[70:] * 2, y[70:])), "y", batch="lab")
    return ridge().fit(data((2**frame).round() if request.param == "counts" else frame, y), "y")


@pytest.fixture(scope="module")
def plain():
    return ridge().fit(data(*site(150)), "y")


@pytest.mark.parametrize("kind", ["array", "ratios", "counts"])
def test_another_platform_is_refused_and_then_scored_as_well_as_the_old(model, plain, kind):
    new, y = site(200, 1)
    moved = platform(new, kind)
    with pytest.raises(ow.InputError, match="adapt"):
        model.predict(data(moved))
    local = model.adapt(data(moved[:80]))
    assert quietly(auc, local, moved[80:], y[80:]) > auc(plain, new[80:], y[80:]) - 0.03
    losses = [log_loss(y == "case", risk(m, data(x))) for m, x in ((local, moved), (plain, new))]
    assert losses[0] < losses[1] + 0.06
    with pytest.raises(ow.InputError, match="adapt"):
        model.predict(data(moved))


def test_it_is_frozen_reads_no_label_and_can_be_stored(model, tmp_path):
    new, y = site(40, 1)
    moved = platform(new, "counts")
    local = model.adapt(data(moved, y))
    together = risk(local, data(moved))
    np.testing.assert_allclose(risk(local, data(moved[5:6])), together[5:6], atol=1e-6)
    mixed = data(moved.iloc[::-1, ::-1])
    np.testing.assert_allclose(risk(model.adapt(mixed), data(moved)), together, atol=1e-6)
    local.save(tmp_path / "local")
    np.testing.assert_array_equal(risk(ow.load(tmp_path / "local"), data(moved)), together)
    assert b"P005" not in (tmp_path / "local").read_bytes()
    with pytest.raises(ow.InputError, match="adapt"):
        local.predict(data(moved.iloc[:, ::-1].set_axis(moved.columns, axis=1)))


@pytest.mark.parametrize(("patients", "cases"), [(10, 0.5), (50, 0.1), (50, 0.9), (200, 0.5)])
def test_a_cohort_that_has_not_moved_is_left_alone(plain, patients, cases):
    new = data(site(patients, 3, cases=cases)[0])
    local = quietly(plain.adapt, new)
    assert not local.adaptation_["aligned"].any()
    np.testing.assert_array_equal(risk(local, new), risk(plain, new))


def test_a_shift_of_one_feature_is_aligned(plain):
    new = site(100, 3)[0]
    assert plain.adapt(data(new.assign(g0=new["g0"] + 3))).adaptation_["aligned"].all()


def test_it_says_how_many_reference_patients_it_needs(model):
    moved = platform(site(200, 1)[0])
    with pytest.raises(ow.InputError, match=r"has 9 reference patients.* at least 10"):
        model.adapt(data(moved[:9]))
    with pytest.warns(ow.DataWarning, match=r"With 10 reference patients.* 30 or more"):
        local = model.adapt(data(moved[:10]))
    assert quietly(risk, local, data(moved[10:])).isna().mean() < 0.03


@pytest.mark.parametrize("ids", OTHER_IDS)
def test_features_are_matched_across_id_types(ids):
    (old, y), new = site(features=6), platform(site(50, 1, features=6)[0])
    model = ridge().fit(data(old.set_axis(SYMBOLS, axis=1), y), "y")
    same, other = (data(new.set_axis(names, axis=1)) for names in (SYMBOLS, OTHER_IDS[ids]))
    with pytest.raises(ow.InputError, match=r"names like 'BRCA1'.*adapt"):
        model.predict(other)
    local = model.adapt(other)
    assert local.adaptation_.loc[0, ["matched", "renamed"]].tolist() == [6, 6]
    assert sorted(local.features_["rna"]) == sorted(OTHER_IDS[ids])
    np.testing.assert_allclose(risk(local, other), risk(model.adapt(same), same))


def test_lacking_features_are_made_up_from_those_that_go_with_them():
    def with_echoes(seed):
        frame, y = site(200, seed)
        noise = np.random.default_rng(seed).normal(0, 0.3, (200, MARKERS))
        return frame.join((frame.iloc[:, :MARKERS] + noise).add_prefix("echo_")), y

    model, new = ridge().fit(data(*with_echoes(0)), "y"), with_echoes(1)[0]
    narrow = new.drop(columns=["g0", "g1", "g2", "g3", *new.columns[30:60]])
    with pytest.warns(ow.DataWarning, match=r"lacks 34 of .* inferred from the others"):
        local = model.adapt(data(narrow))
    whole, filled = risk(model, data(new)), new.assign(**new.mean().drop(narrow.columns))
    errors = [
        (p - whole).abs().mean() for p in (risk(local, data(narrow)), risk(model, data(filled)))
    ]
    assert errors[0] < 0.6 * errors[1]


def test_what_cannot_be_aligned_is_refused(model):
    new = platform(site(80, 1)[0])
    with pytest.raises(ow.InputError, match=r"names like 'g.*has 'probe_g0'"):
        model.adapt(data(new.add_prefix("probe_")))
    with pytest.raises(ow.InputError, match=r"lacks 4 of .* make up for too little"):
        model.adapt(data(new.iloc[:, MARKERS:]))
    shuffled = new.sample(frac=1, axis=1, random_state=0).set_axis(new.columns, axis=1)
    with pytest.raises(ow.InputError, match="do not vary together"):
        model.adapt(data(shuffled))


def test_a_layer_that_the_site_cannot_give_is_left_out():
    (rna, y), new = site(), platform(site(50, 1)[0])
    model = ridge().fit(mudata({"rna": rna, "protein": rna.add_prefix("p")}, y), "y")
    both = mudata({"rna": new, "protein": new.add_prefix("p")[:4]})
    with pytest.warns(ow.DataWarning, match="leaves out the layer 'protein', which has 4"):
        local = model.adapt(both)
    with pytest.warns(ow.DataWarning, match="not adapted to the layer 'protein'"):
        assert local.predict_table(both)["layers"].eq("rna").all()


def test_labels_recalibrate_to_the_sites_share_of_cases(model):
    new, y = site(400, 1, cases=0.1)
    moved, truth = platform(new), y[100:] == "case"
    blind, local = model.adapt(data(moved[:100])), model.adapt(data(moved[:100], y[:100]), "y")
    before, after = (quietly(risk, m, data(moved[100:])).fillna(0.1) for m in (blind, local))
    assert after.mean() == pytest.approx(truth.mean(), abs=0.05)
    assert log_loss(truth, after) < 0.8 * log_loss(truth, before)
    said = local.recalibration_.set_index("metric").loc["log_loss"]
    assert said["before"] == pytest.approx(
        log_loss(y[:100] == "case", risk(blind, data(moved[:100])))
    )
    assert said["after"] > log_loss(y[:100] == "case", risk(local, data(moved[:100])))
    assert blind.recalibration_.empty


def test_labels_that_cannot_recalibrate_are_refused(plain):
    new, y = site(40, 1)
    with pytest.raises(ow.InputError, match="needs 10 labelled patients whose outcomes differ"):
        plain.adapt(data(new, y[y == "case"]), "y")
    with pytest.raises(ow.InputError, match="the class 'other', which it never saw"):
        quietly(plain.adapt, data(new, y.replace("case", "other")), "y")


def test_a_class_that_the_site_lacks_does_no_harm():
    cohort = ow.datasets.simulate(240, {"rna": 30}, n_classes=3, effect=2)
    model, new = ridge().fit(cohort[:150], "outcome"), cohort[150:].copy()
    new = new[(new.obs["outcome"] != "class_1").to_numpy()].copy()
    local = quietly(model.adapt, new, "outcome")
    assert local.score(new, "outcome") >= model.score(new, "outcome")
    assert np.isfinite(local.predict_proba(new)).all()


def test_numbers_are_recalibrated_to_the_sites_mean():
    cohort = ow.datasets.simulate(300, {"rna": 30}, task="regression", effect=1)
    model, new = ridge().fit(cohort[:150], "outcome"), cohort[150:].copy()
    best = model.score(new[60:], "outcome")
    new["rna"].X, new.obs["outcome"] = 3 * new["rna"].X + 4, new.obs["outcome"] + 2
    local = model.adapt(new[:60], "outcome")
    assert local.score(new[60:], "outcome") > best - 0.05
    low, high = local.predict_interval(new[60:]).T
    assert new.obs["outcome"][60:].between(low, high).mean() > 0.8


def test_survival_gets_the_sites_baseline():
    cohort = ow.datasets.simulate(400, {"rna": 30}, task="survival", effect=1)
    model, new = ridge().fit(cohort[:200], "outcome", time="time"), cohort[200:].copy()
    expected = model.predict_survival(new, [0.5]).to_numpy()
    new.obs["time"] *= 2
    local = quietly(model.adapt, new, "outcome")
    assert np.abs(local.predict_survival(new, [1]).to_numpy() - expected).mean() < 0.06
    assert list(local.predict_table(new)) == list(model.predict_table(new))

    first, second, _ = model.fit_.calibrator.time_points
    new.obs["outcome"] *= new.obs["time"] < second
    new.obs["time"] = new.obs["time"].clip(upper=second)
    with pytest.warns(ow.DataWarning, match="later times are left out"):
        table = model.adapt(new, "outcome").predict_table(new)
    assert list(table.filter(like="survival")) == [f"survival_{t:g}" for t in (first, second)]


def test_a_sites_own_batches_are_aligned_apart(plain):
    new, y = site(160, 1)
    moved = pd.concat([platform(new[:80]), platform(new[80:], "counts")])
    cohort = data(moved, pd.Series(["a"] * 80 + ["b"] * 80, y.index, name="run"))
    local = plain.adapt(cohort, batch="run")
    assert local.batch_ == "run"
    assert risk(local, cohort).corr(risk(plain, data(new))) > 0.93


def test_sparse_studies_are_not_refused_by_a_model_that_knows_them():
    studies = ow.datasets.crc_microbiome()
    study, later = studies.obs["cohort"].to_numpy(), np.arange(studies.n_obs) % 2 == 0
    model = ridge().fit(studies[(study != "YuJ_2015") & ~later].copy(), "diagnosis", batch="cohort")
    for name in np.unique(study):
        new = studies[(study == name) & later].copy()
        if name == "YuJ_2015":
            reference = studies[(study == name) & ~later].copy()
            local = quietly(model.adapt, reference)
            assert local.shift(reference)["level"].ne("serious").all()
            assert local.shift(new)["level"].ne("serious").all()
        else:
            assert model.shift(new)["level"].ne("serious").all()
