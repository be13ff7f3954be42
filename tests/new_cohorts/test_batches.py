"""Training on several batches: the batch is never learned, and the signal is never lost."""

import numpy as np
import pandas as pd
import pytest
from cohorts import labels, mudata
from scipy import sparse
from sites import MARKERS, auc, data, pooled, quietly, ridge, risk, site
from sklearn.metrics import roc_auc_score
from statsmodels.stats.meta_analysis import combine_effects

import omicweft as ow
from omicweft.preprocessing.agreement import Agreement


def lab(index, patients=60, shift=1.5, **options):
    """Each feature is moved by an amount of the lab's own."""
    frame, y = site(patients, options.pop("seed", index), prefix=f"L{index}_", **options)
    return frame + shift * np.random.default_rng(index).normal(size=frame.shape[1]), y


def held_out(cohort, **options):
    """The AUC over all patients, and within each lab."""
    quietly(ow.tl.evaluate, cohort, "y", {"ridge": ridge()}, verbose=False, **options)
    table = ow.get.held_out(cohort).set_index("sample").join(cohort.obs[["y", "lab"]])
    scores = [
        roc_auc_score(part["y"] == "case", part["p_case"])
        for part in (table, *(rows for _, rows in table.groupby("lab")))
        if part["y"].nunique() > 1
    ]
    return scores[0], np.mean(scores[1:])


def test_counts_and_log_ratios_train_one_model():
    (a, ya), (b, yb), (c, yc) = lab(0), lab(1), lab(2)
    depth = np.random.default_rng(0).lognormal(size=(60, 1))
    mixed = pooled(((2**a * depth).round(), ya), ((b - b.mean()) / 3, yb), (c, yc))
    plain = pooled(*(lab(index, shift=0) for index in range(3)))
    assert held_out(mixed, batch="lab", folds=3)[0] > held_out(plain, folds=3)[0] - 0.03


def test_noise_with_batches_that_follow_the_outcome_is_at_chance():
    scores = []
    for seed in range(3):
        labs = [
            lab(i, 80, effect=0, cases=c, seed=2 * seed + i) for i, c in enumerate([0.15, 0.85])
        ]
        scores.append(held_out(pooled(*labs), batch="lab", folds=3))
    assert held_out(pooled(*labs), folds=3)[0] > 0.75
    np.testing.assert_allclose(np.mean(scores, axis=0), 0.5, atol=0.08)


@pytest.mark.parametrize("shares", [(0.1, 0.9), (0.5, 0.0, 1.0)])
def test_unequal_shares_of_cases_keep_their_signal(shares):
    def labs(shift):
        return pooled(*(lab(i, 80, shift, cases=c, effect=2) for i, c in enumerate(shares)))

    assert held_out(labs(1.5), batch="lab", folds=3)[0] > held_out(labs(0), folds=3)[0] - 0.04


@pytest.mark.parametrize(("shift", "loss"), [(0, 0.02), (1, 0.08)])
def test_small_batches_borrow_from_each_other(shift, loss):
    def plates(shift):
        return pooled(*(lab(i, size, shift) for i, size in enumerate([8] * 16 + [4, 2, 1])))

    assert held_out(plates(shift), batch="lab", folds=3)[0] > held_out(plates(0), folds=3)[0] - loss


def test_a_tiny_batch_on_its_own_scale_is_left_out():
    tiny, y = lab(1, 3)
    with pytest.warns(ow.DataWarning, match="not used for patient 'L1_000'"):
        model = ridge().fit(pooled(lab(0), (2**tiny, y)), "y", batch="lab")
    assert auc(model, *lab(0, seed=5)) > 0.85


def test_features_and_layers_that_a_batch_lacks():
    labs = [lab(i, cases=c) for i, c in enumerate([0.2, 0.5, 0.8])]
    labs[2] = labs[2][0].iloc[:, 2:40], labs[2][1]
    rna = pooled(*labs)
    protein = pd.concat([lab(i, effect=0, layer="p")[0] for i in (0, 1)])
    cohort = mudata({"rna": rna["rna"], "protein": protein}, rna.obs["y"], rna.obs["lab"])
    assert min(held_out(cohort, batch="lab", folds=3)) > 0.8


def test_a_patient_gets_one_answer_alone_in_a_batch_without_a_label_and_from_a_file(tmp_path):
    def labs(seed):
        (a, ya), (b, yb) = lab(0, seed=seed, features=120), lab(1, seed=seed + 1, features=120)
        return pooled((2**a, ya), (b, yb))

    model, new = ridge().fit(labs(0), "y", batch="lab"), labs(5)
    model.save(tmp_path / "model")
    together = risk(model, new)
    assert roc_auc_score(new.obs["y"] == "case", together) > 0.8
    np.testing.assert_allclose(risk(model, new[[70]].copy()), together.iloc[[70]], atol=1e-6)
    np.testing.assert_allclose(risk(model, data(new["rna"].to_df())), together, atol=1e-6)
    np.testing.assert_array_equal(risk(ow.load(tmp_path / "model"), new), together)


def test_a_new_batch_is_refused_if_it_has_moved():
    def new(shift):
        frame, y = lab(7, 40, shift)
        return data(frame, pd.Series("new", y.index, name="lab"))

    model = ridge().fit(pooled(lab(0, shift=0), lab(1, shift=0)), "y", batch="lab")
    with pytest.warns(ow.DataWarning, match="from a batch that the model has not seen"):
        assert risk(model, new(0)).notna().all()
    with pytest.raises(ow.InputError, match="adapt"):
        model.predict(new(0.4))


def test_a_group_on_the_batch_column_leaves_each_batch_out_as_adapt_would():
    labs = [lab(i) for i in range(3)]
    cohort = pooled(*labs)
    assert held_out(cohort, batch="lab", group="lab")[1] > 0.85
    assert "each of 3 batches left out in turn" in cohort.uns["evaluation"]["design"]
    local = ridge().fit(pooled(*labs[:2]), "y", batch="lab").adapt(data(labs[2][0]))
    table = ow.get.held_out(cohort).set_index("sample")
    np.testing.assert_allclose(table["p_case"][labs[2][1].index], risk(local, data(labs[2][0])))


def test_no_test_patients_label_or_value_reaches_the_alignment():
    def others(change):
        cohort = pooled(lab(0, cases=0.2), lab(1, cases=0.8))
        cohort.obs["split"] = np.where(np.arange(120) % 4, "train", "test")
        if change:
            cohort.obs.loc[cohort.obs["split"] == "test", "y"] = ["case", "well"] * 15
            cohort["rna"].X = cohort["rna"].X + (np.arange(120) == 0)[:, None]
        held_out(cohort, batch="lab", split="split")
        return ow.get.held_out(cohort)["p_case"][1:]

    np.testing.assert_array_equal(others(True), others(False))


def test_batches_that_are_the_outcome_or_are_missing_are_refused():
    with pytest.raises(ow.InputError, match="alike within every batch of 'lab'"):
        ridge().fit(pooled(lab(0, cases=0), lab(1, cases=1)), "y", batch="lab")
    with pytest.raises(ow.InputError, match="'P000' has a label but no batch"):
        ridge().fit(data(*site(20)), "y", batch=[None] + ["a"] * 19)


@pytest.mark.parametrize("task", ["regression", "survival"])
def test_numbers_and_survival(task):
    cohort = ow.datasets.simulate(240, {"rna": 30}, task=task, n_markers=5, effect=1)
    time = "time" if task == "survival" else None
    best = ridge().fit(cohort[:160], "outcome", time=time).score(cohort[160:], "outcome")
    cohort.obs["lab"] = np.arange(240) % 2
    cohort["rna"].X[::2] = 2 ** (cohort["rna"].X[::2] + 9)
    model = ridge().fit(cohort[:160], "outcome", time=time, batch="lab")
    assert model.score(cohort[160:], "outcome") > best - 0.04


def test_agreement_is_a_random_effects_meta_analysis():
    rng = np.random.default_rng(0)
    batches, y = np.repeat(range(4), 50), rng.integers(2, size=200)
    effects = np.array([[1, 4, 0], [1, 0, 0], [1, 0, 0], [1, 0, 0]])
    values = rng.normal(size=(200, 3)) + effects[batches] * y[:, None] + 3 * batches[:, None]
    scores = Agreement(labels(y), batches)(values)
    assert scores[0] > 3 * scores[1] > scores[2]
    np.testing.assert_allclose(Agreement(labels(y), batches)(sparse.csc_array(values)), scores)

    within = (
        pd.DataFrame({"x": values[:, 1], "y": y}).groupby(batches).transform(lambda v: v - v.mean())
    )
    x, y = within["x"] / within["x"].std(ddof=4), within["y"] / within["y"].std(ddof=0)
    sizes = (y * y).groupby(batches).sum().to_numpy()
    peer = combine_effects((x * y).groupby(batches).sum().to_numpy() / sizes, 1 / sizes, "dl")
    assert 200 * scores[1] == pytest.approx((peer.mean_effect_re / peer.sd_eff_w_re) ** 2)


def test_selection_and_graphs_do_not_learn_the_batch():
    cohort = pooled(*(lab(i, 80, 3, cases=c, effect=2) for i, c in enumerate([0.2, 0.8])))
    quick = {"epochs": 1, "inner_folds": 2, "backend": "python", "power": 6}
    model = ow.models.TEMINET(n_features=MARKERS, max_features=MARKERS, **quick)
    assert model.fit(cohort, "y", batch="lab").features_ == {"rna": ["g0", "g1", "g2", "g3"]}
    model = ridge().fit(cohort, "y", batch="lab")
    scores = pd.DataFrame(model.prepare(model.patients_of(cohort)).layers["rna"].values())
    assert scores.corrwith(pd.Series(np.arange(160) < 80)).abs().max() < 1e-4


def test_proteins_that_go_undetected_in_controls_count_as_low_in_each_batch():
    labs = [lab(i, effect=0) for i in range(2)]
    for frame, y in labs:
        frame.loc[(y == "well") | (np.arange(60) % 8 == 0), ["g0", "g1"]] = np.nan
    assert min(held_out(pooled(*labs), batch="lab", folds=3)) > 0.85
