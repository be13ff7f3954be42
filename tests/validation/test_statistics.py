"""Against R's survival, dcurves and statsmodels. tests/data/validation has the calls."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from statsmodels.stats.meta_analysis import combine_effects
from statsmodels.stats.proportion import proportion_confint

from omicweft.tasks import Labels, Numbers, Times
from omicweft.tasks.predictions import Predictions
from omicweft.validation.estimates import Estimate
from omicweft.validation.kinds import KINDS, incidence
from omicweft.validation.pooling import pooled, random_effects
from omicweft.validation.regressions import cox, logistic, with_intercept
from omicweft.validation.risks import Risk

FOLDER = Path(__file__).parents[1] / "data" / "validation"
PATIENTS = pd.read_csv(FOLDER / "patients.csv")
FROM_R = pd.read_csv(FOLDER / "expected.csv", index_col="name")
TIME, STATUS, RISK = (PATIENTS[name].to_numpy(float) for name in ("time", "status", "risk"))
EVENT, CHANCE, Z = STATUS == 1, expit(1.5 * RISK), 1.959963984540054
EVERYONE = np.ones(len(TIME), bool)
SURVIVAL = Times("event", TIME, EVENT, horizons=(10.0,))


def by_ten(among=EVERYONE, competing=False, late=False):
    entry = PATIENTS["entry"].to_numpy(float) if late else None
    outcome = replace(SURVIVAL, entry=entry, competing=STATUS == 2 if competing else None)
    return incidence(outcome, 10, among)


def scored(truth, usual=(0.0,), positive=None, **arrays):
    horizons = getattr(truth, "horizons", ())
    predictions = Predictions(PATIENTS.index, truth.classes, arrays, horizons)
    return KINDS[truth.task](predictions, truth, None, np.tile(usual, (len(TIME), 1)), positive)


def with_ends(fit, at):
    return [fit.params[at], *fit.conf_int()[at]]


def from_r(name):
    value, error = FROM_R.loc[name]
    return [value, value - Z * error, value + Z * error]


@pytest.mark.parametrize("name", FROM_R.index[:4])
def test_incidence_and_its_error_are_survfits(name):
    estimate = by_ten(competing="competing" in name, late="late" in name)
    np.testing.assert_allclose([estimate.value, estimate.variance**0.5], FROM_R.loc[name])


def test_the_median_follow_up_is_survfits():
    assert KINDS["survival"].follow_up(SURVIVAL) == FROM_R.loc["follow_up", "value"]


def test_incidence_is_unknown_past_the_last_patient():
    assert np.isnan(by_ten(TIME < 5).value)
    assert np.isnan(by_ten(TIME < 0).value)
    assert by_ten((TIME < 5) & EVENT).value == pytest.approx(1)


def test_survival_has_coxphs_slope_and_hazard_ratio():
    free = np.exp(-0.9 * np.exp(RISK))[:, None]
    found = scored(SURVIVAL, risk=RISK, decision=1.0 * (RISK > 0.2), survival=free)
    slope, intercept = found.calibration()
    np.testing.assert_allclose(slope, from_r("slope"), atol=1e-6)
    observed, error = FROM_R.loc["kaplan_meier"]
    ends = np.log(observed / (1 - free).mean()) + np.array([0, -Z, Z]) * error / observed
    np.testing.assert_allclose(intercept, ends)
    high = found.risk_groups().iloc[1]
    ratio = high[["hazard_ratio", "low", "high"]].astype(float)
    np.testing.assert_allclose(np.log(ratio), from_r("high_risk"), atol=1e-6)
    assert (high["patients"], high["events"]) == ((RISK > 0.2).sum(), EVENT[RISK > 0.2].sum())


@pytest.mark.parametrize(
    ("name", "design"),
    [
        ("late_entry_slope", {"entry": PATIENTS["entry"].to_numpy(float)}),
        ("competing_slope", {"competing": STATUS == 2}),
    ],
)
def test_the_slope_follows_the_design(name, design):
    np.testing.assert_allclose(
        cox(RISK, replace(SURVIVAL, **design), None), from_r(name), atol=1e-6
    )


@pytest.mark.parametrize("task", ["classes", "survival"])
def test_net_benefit_is_dcurves(task):
    observed = {
        "classes": partial(Estimate.mean, 1.0 * EVENT),
        "survival": by_ten,
    }[task]
    found = np.array([*Risk("event", CHANCE, observed, EVENT, 0.5).net_benefit()])[9:80:10]
    expected = pd.read_csv(FOLDER / "net_benefit.csv").query("task == @task")
    for at, model in enumerate(["chance", "all"], 1):
        np.testing.assert_allclose(
            found[:, at], expected.loc[expected["model"] == model, "net_benefit"]
        )


def test_two_classes_have_statsmodels_calibration_and_wilsons_intervals():
    truth = Labels("y", np.array(["no", "yes"], object), EVENT.astype(int))
    found = scored(truth, [0.7, 0.3], 1, proba=np.column_stack([1 - CHANCE, CHANCE]))
    odds, glm = logit(CHANCE), partial(sm.GLM, 1.0 * EVENT, family=sm.families.Binomial())
    slope, intercept = found.calibration()
    np.testing.assert_allclose(slope, with_ends(glm(sm.add_constant(odds)).fit(), 1), atol=1e-5)
    expected = with_ends(glm(np.ones(len(odds)), offset=odds).fit(), 0)
    np.testing.assert_allclose(intercept, expected, atol=1e-5)

    _, risk = found.risks(None)
    said = CHANCE >= 0.3
    right = [said[EVENT], ~said[~EVENT], EVENT[said], ~EVENT[~said]]
    for (_, interval), hits in zip(risk.at_threshold(risk.flagged, None), right, strict=True):
        ends = proportion_confint(hits.sum(), len(hits), method="wilson")
        np.testing.assert_allclose(interval, [hits.mean(), *ends])


@pytest.mark.parametrize("unit", [1, 1e-12, 1e9])
def test_numbers_have_statsmodels_calibration_in_any_unit(unit):
    slope, intercept = scored(Numbers("y", TIME * unit), value=(5 - RISK) * unit).calibration()
    np.testing.assert_allclose(slope, with_ends(sm.OLS(TIME, sm.add_constant(5 - RISK)).fit(), 1))
    expected = with_ends(sm.OLS(TIME - 5 + RISK, np.ones(len(TIME))).fit(), 0)
    np.testing.assert_allclose(intercept, np.multiply(expected, unit))


def test_a_perfect_or_constant_prediction_has_no_slope():
    for term in (EVENT + RISK / 100, np.zeros(len(RISK))):
        assert np.isnan(logistic(with_intercept(term), EVENT, 0, None)).all()
    assert np.isnan(cox(1.0 * (EVENT & (TIME < 2)), SURVIVAL, None)).all()


def test_nobody_flagged_leaves_only_the_positive_predictive_value_unknown():
    risk = Risk("y", CHANCE, partial(Estimate.mean, 1.0 * EVENT), CHANCE > 1, 1)
    found = dict(risk.at_threshold(risk.flagged, None))
    ends = proportion_confint(0, EVENT.sum(), method="wilson")
    np.testing.assert_allclose(found["sensitivity"], [0, *ends], atol=1e-12)
    assert [np.isnan(interval[0]) for interval in found.values()] == [False, False, True, False]


def test_copies_of_a_patient_do_not_narrow_an_interval():
    groups = np.tile(np.arange(len(TIME)), 4)
    for fit in (
        lambda rows, groups: logistic(with_intercept(RISK[rows]), EVENT[rows], 0, groups),
        lambda rows, groups: cox(RISK[rows], SURVIVAL.take(rows), groups),
        lambda rows, groups: Estimate.mean(1.0 * EVENT[rows]).share_interval(groups, len(rows)),
    ):
        once, copied = fit(groups[: len(TIME)], None), fit(groups, groups)
        assert np.ptp(copied) == pytest.approx(np.ptp(once), rel=0.15)


def test_pooling_is_statsmodels_paule_mandel_with_hartung_knapp():
    values, variances = np.array([0.2, 1.4, 0.9, 2.1, 0.7]), np.array([0.05, 0.1, 0.2, 0.08, 0.3])
    expected = combine_effects(values, variances, "pm", atol=1e-12)
    ends, tau, i2, p = random_effects(values, variances)
    interval = expected.conf_int(use_t=True)[3]
    np.testing.assert_allclose(ends[:3], [expected.mean_effect_re, *interval])
    assert (tau**2, i2) == pytest.approx((expected.tau2, expected.i2))
    assert p == pytest.approx(expected.test_homogeneity().pvalue)
    # The range for a next centre, with Student's t on four degrees of freedom.
    reach = 2.776445 * np.sqrt(expected.tau2 + expected.sd_eff_w_re**2)
    np.testing.assert_allclose(ends[3:], ends[0] + np.array([-reach, reach]), rtol=1e-5)


def test_a_perfect_centre_is_pooled_and_one_without_a_score_is_not():
    levels = pd.DataFrame(
        {"value": [1, 0.7, 0.8, np.nan], "low": [0.8, 0.55, 0.6, np.nan], "high": [1, 0.8, 0.9, 1]}
    )
    [row] = pooled(
        levels.assign(model="m", column="c", level="l", metric="auc", patients=40)
    ).itertuples()
    assert row.levels == 3
    assert 0 < row.next_low <= row.low < 0.7 < row.value < row.high <= row.next_high <= 1
