"""Late entry and competing events. The reference numbers are from R's survival package."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import mudata
from scipy.optimize import minimize_scalar

import omicweft as ow
from omicweft.tasks import Times

# i <- 0:59; time <- 3 + (i * 7) %% 23; status <- c(1, 0, 2, 1, 1, 2, 0)[i %% 7 + 1]
# entry <- pmin((i * 5) %% 11, time - 1); x <- sin(i) - time / 12; s <- factor(status, 0:2)
ROW = np.arange(60)
TIME, STATUS = 3.0 + ROW * 7 % 23, np.array([1, 0, 2, 1, 1, 2, 0])[ROW % 7]
ENTRY, X = np.minimum(ROW * 5 % 11, TIME - 1), np.sin(ROW) - TIME / 12
LATE = Times("y", TIME, STATUS == 1, entry=ENTRY)
COMPETING = Times("y", TIME, STATUS == 1, competing=STATUS == 2)


@pytest.mark.parametrize(
    ("outcome", "coefficient", "score"),
    [
        # coxph(Surv(entry, time, status == 1) ~ x)
        (LATE, 0.6888413932, 7.270431943),
        # coxph(Surv(fgstart, fgstop, fgstatus) ~ x, finegray(Surv(time, s) ~ .), weights = fgwt)
        (COMPETING, 0.3394516714, 2.180955026),
    ],
)
def test_cox_and_fine_gray_regression(outcome, coefficient, score):
    best = minimize_scalar(lambda slope: outcome.error(slope * X[:, None])[0][0], tol=1e-10)
    assert best.x == pytest.approx(coefficient, abs=1e-6)
    assert X @ outcome.error(coefficient * X[:, None])[1][:, 0] == pytest.approx(0, abs=1e-7)
    assert outcome.test_statistic(outcome.association(X[:, None]))[0] == pytest.approx(score)


def test_concordance_and_curves():
    # concordance(Surv(entry, time, status == 1) ~ x, reverse = TRUE)
    assert LATE.concordance(X, np.ones((1, 60)))[0] == pytest.approx(0.6512455516)
    # summary(survfit(Surv(entry, time, status == 1) ~ 1, conf.type = "log-log"), times = 15)
    assert LATE.life_table.curve(15) == pytest.approx([0.5735885524, 0.3901868103, 0.7201557301])
    # summary(survfit(Surv(time, s) ~ 1), times = 15)$pstate, then with entry
    assert 1 - COMPETING.life_table.curve(15)[0] == pytest.approx(0.2709632692)
    assert 1 - replace(COMPETING, entry=ENTRY).life_table.curve(15)[0] == pytest.approx(
        0.3782540766
    )


def cohort(values, **sheet):
    frame = pd.DataFrame(values).rename(index="P{:03}".format, columns="g{}".format)
    data = mudata({"rna": frame})
    for name, column in sheet.items():
        data.obs[name] = column
    return data


def competing(codes, patients=300):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(patients, 12))
    relapse = rng.exponential(900 * np.exp(-0.6 * x[:, :3].sum(axis=1)))
    days = np.minimum(np.minimum(relapse, death := rng.exponential(600, patients)), 1100)
    status = np.select([days == relapse, days == death], [1, 2], 0)
    data = cohort(x, status=np.array(codes)[status], days=np.ceil(days))
    return data, np.mean((status == 1) & (days <= 1000))


@pytest.mark.parametrize("codes", [(0, 1, 2), ("Alive", "relapse", "died")])
def test_with_competing_events_the_risk_is_the_cumulative_incidence(codes, tmp_path):
    data, had = competing(codes)
    options = {"time": "days", "event": codes[1], "times": [1000], "verbose": False}
    ow.tl.ensemble(data, "status", folds=2, inner_folds=2, **options)
    assert 1 - ow.get.predictions(data)["survival_1000"].mean() == pytest.approx(had, abs=0.03)
    groups = ow.get.calibration(data, "ensemble", 1)
    assert 1 - groups["observed"].item() == pytest.approx(had)
    ow.get.model(data).save(tmp_path / "model")
    # Without the censored patients, the other code still competes.
    ended = data[(data.obs["status"] != codes[0]).to_numpy()].copy()
    model = ow.load(tmp_path / "model")
    truth = Times("y", ended.obs["days"].to_numpy(), (ended.obs["status"] == codes[1]).to_numpy())
    truth = replace(truth, competing=~truth.event)
    expected = truth.concordance(model.predict(ended), np.ones((1, ended.n_obs)))[0]
    assert model.score(ended, "status") == pytest.approx(expected)


def test_without_a_code_for_censored_it_asks():
    with pytest.raises(ow.InputError, match="which of '2', '3' means censored"):
        ow.models.Ensemble().fit(competing((3, 1, 2))[0], "status", time="days", event=1)


def test_features_that_only_track_age_at_entry_give_chance():
    rng = np.random.default_rng(0)
    entry, wait, x = rng.uniform(40, 80, 300), rng.exponential(8, 300), rng.normal(size=(300, 12))
    x[:, :6] += ((entry - 60) / 11.5)[:, None]
    data, found = cohort(x, dead=wait < 10, joined=entry, left=entry + np.minimum(wait, 10)), {}
    for given in (None, "joined"):
        ow.tl.evaluate(data, "dead", ["ridge"], time="left", entry=given, folds=3, verbose=False)
        found[given] = ow.get.metrics(data).set_index("metric")["value"]
    assert found[None]["concordance"] > 0.75
    assert found["joined"][["concordance", "concordance_uno"]].tolist() == pytest.approx(
        [0.5] * 2, abs=0.1
    )
    assert not data.uns["evaluation"]["beats_chance"][0]
    assert found["joined"].notna().all()
