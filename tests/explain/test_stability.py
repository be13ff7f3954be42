import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, cohort

import omicweft as ow
from omicweft.explain.refits import Halves, refit_halves
from omicweft.explain.stability import default_top, share_in_top
from omicweft.learners.teminet import TeminetLearner
from omicweft.tasks.study import Study


def ridge_halves(seed, **options):
    data = ow.datasets.simulate(160, {"rna": 400}, random_state=seed, **options)
    model = ow.models.Comparator(method="ridge", inner_folds=2).fit(data, "outcome")
    halves = refit_halves(model, Study.of(data, "outcome").training(), 5, seed, None, False)
    return halves, data["rna"].var["marker"].to_numpy()


def test_stability_is_the_share_of_refits_with_a_high_rank():
    importance = pd.DataFrame([[3, 1, 0, 5], [2, 2, 0, 0], [1, 3, 0, 0]], dtype=float)
    assert share_in_top(importance, 2).tolist() == [0.5, 0.5, 0.25]


def test_false_discovery_follows_from_the_share_that_point_away():
    # Of the strong, only the doubt points away; of the middling a fifth; of the weak half.
    support = pd.DataFrame([3.0] * 9 + [2] * 4 + [-2] + [1, -1] + [0])
    expected = [0.5 / 9.5 / 0.4] * 9 + [0.2 / 0.4] * 5 + [1] * 3
    np.testing.assert_allclose(Halves(support, support).false_discovery(), expected)


def test_noise_is_neither_stable_nor_believed():
    halves, _ = ridge_halves(0, effect=0)
    assert (share_in_top(halves.importance, default_top(400)) >= 0.9).sum() <= 2
    top = halves.importance.mean(axis=1).nlargest(20).index
    assert halves.false_discovery()[top].sum() > 18


def test_false_discoveries_are_not_underestimated_nor_wildly_overestimated():
    estimated, true = [], []
    for seed in range(4):
        halves, marker = ridge_halves(seed, n_markers=10, effect=1)
        top = np.argsort(-halves.importance.mean(axis=1).to_numpy())[:15]
        estimated.append(halves.false_discovery().iloc[top].sum())
        true.append(np.sum(~marker[top]))
    assert np.mean(true) <= np.mean(estimated) <= np.mean(true) + 2.5


def test_halves_share_no_group_and_hold_no_test_patient(monkeypatch):
    data, seen, fit = cohort(), [], TeminetLearner.fit_cohort
    data.obs["site"] = np.arange(48) // 4
    split = ["train"] * 40 + ["test"] * 8
    ow.tl.teminet(data, "y", split=split, group="site", threshold=[0.1, 0.3], **QUICK)

    def spy(learner, training, seed):
        seen.append(set(data.obs["site"][training.cohort.patients]))
        return fit(learner, training, seed)

    monkeypatch.setattr(TeminetLearner, "fit_cohort", spy)
    ow.tl.stability(data, "teminet")
    assert not seen
    ow.tl.attribute(data, "teminet", method="ablation")
    assert ow.get.biomarkers(data, "teminet")["stability"].isna().all()
    ow.tl.stability(data, "teminet", n_pairs=2)
    assert [sorted([*seen[at], *seen[at + 1]]) for at in (0, 2)] == [list(range(10))] * 2
    assert len(seen) == 4
    assert seen[0] not in seen[2:]


def test_a_new_fit_forgets_the_old_ranking():
    data = cohort()
    ow.tl.teminet(data, "y", folds=2, **QUICK)
    ow.tl.stability(data, "teminet", n_pairs=1)
    ow.tl.teminet(data, "y", folds=2, **QUICK | {"epochs": 1})
    with pytest.raises(ow.InputError, match="no attribution"):
        ow.get.biomarkers(data, "teminet")
    ow.tl.attribute(data, "teminet")
    assert ow.get.biomarkers(data, "teminet")["stability"].isna().all()
