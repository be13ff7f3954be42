"""How users code outcomes and covariates."""

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort

import omicweft as ow
from omicweft.tasks.study import Study
from omicweft.tasks.target import Target

DIED = np.arange(48) % 3 == 0
TIME = np.arange(48.0)


def training(y, **options):
    data = cohort()
    for name, values in {"y": y, "t": TIME, **options.pop("sheet", {})}.items():
        data.obs[name] = values
    return Study.of(data, Target("y", **options)).training()


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (DIED, "classification"),
        (np.arange(48) % 5, "classification"),
        (np.where(DIED, 0.5, 2.5), "classification"),
        (pd.Categorical(np.arange(48) % 12), "classification"),
        (TIME / 7, "regression"),
        (40 + np.arange(48) % 30, "regression"),
        (pd.array([*(40 + np.arange(47) % 30), None], "Int64"), "regression"),
    ],
)
def test_the_task_is_inferred_where_it_is_plain(y, task):
    assert training(y).outcome.task == task


@pytest.mark.parametrize("y", [1000 + 7 * np.arange(48), np.arange(48) % 12])
def test_whole_numbers_that_could_be_ids_or_classes_need_the_task(y):
    with pytest.raises(ow.InputError, match="task="):
        training(y)
    assert training(y, task="regression").outcome.values.tolist() == y.tolist()


@pytest.mark.parametrize(
    "pair",
    [
        (0, 1),
        (0.0, 1.0),
        (False, True),
        ("FALSE", "true"),
        ("N", "y"),
        ("Alive", "DEAD "),
        ("0", "1"),
    ],
)
@pytest.mark.parametrize("form", [list, pd.Categorical])
def test_usual_codings_of_the_event(pair, form):
    outcome = training(form([pair[int(own)] for own in DIED]), time="t").outcome
    assert outcome.event.tolist() == DIED.tolist()
    assert outcome.time[0] == 0


@pytest.mark.parametrize(
    ("pair", "event"), [((1, 2), "2"), ((1, 0), 0), (("ok", "Relapse"), "relapse")]
)
def test_any_other_coding_needs_the_event_named(pair, event):
    y = [pair[int(own)] for own in DIED]
    if pair != (1, 0):
        with pytest.raises(ow.InputError, match="`event`"):
            training(y, time="t")
    assert training(y, time="t", event=event).outcome.event.tolist() == DIED.tolist()


def test_several_values_may_be_the_event_or_censored():
    y = np.array(["a", "b", "alive", "censored"])[np.arange(48) % 4]
    outcome = training(y, time="t", event=["a", "b"]).outcome
    assert outcome.event.tolist() == (np.arange(48) % 4 < 2).tolist()
    assert outcome.competing is None


def test_a_patient_without_a_time_or_a_status_is_unlabelled():
    with pytest.warns(ow.DataWarning, match="'P001' has a value for 'y' but no time"):
        study = training(
            np.where(TIME == 2, np.nan, DIED),
            time="t",
            sheet={"t": np.where(TIME == 1, np.nan, TIME)},
        )
    assert list(study.cohort.patients[:2]) == ["P000", "P003"]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (DIED, {"time": "t", "sheet": {"t": TIME - 0.5}}, "negative for patient 'P000'"),
        (DIED, {"time": "t", "sheet": {"t": [*TIME[1:], ">60"]}}, "'>60' for patient 'P047'"),
        (DIED, {"time": "t", "sheet": {"t": [np.inf, *TIME[1:]]}}, "'inf' for patient 'P000'"),
        (DIED, {"time": "t", "event": "dead"}, "does not occur"),
        (DIED, {"time": "t", "times": [10, 99]}, "says nothing of 99"),
        (DIED, {"time": "t", "times": [-1]}, "at least 0"),
        (DIED, {"time": "t", "task": "regression"}, "drop one"),
        (DIED, {"task": "survival"}, "`time`"),
        (DIED, {"event": True}, "`time`"),
        (DIED & False, {"time": "t"}, "has 0 in 48"),
        (DIED | True, {"time": "t", "sheet": {"t": 5}}, "outlives"),
        (TIME * 0, {"task": "regression"}, "varies"),
        ([*TIME[1:].astype(str), ">90"], {}, "'>90' for patient 'P047'"),
        (list("ab") * 24, {"task": "regression"}, "must hold numbers"),
        (DIED, {"time": "t", "covariates": ["t"]}, "the outcome itself"),
        (
            DIED,
            {"time": "t", "covariates": "c", "sheet": {"c": np.where(DIED, TIME, np.nan)}},
            "'t'",
        ),
        (DIED, {"covariates": "c", "sheet": {"c": np.where(DIED, "dead", "alive")}}, "repeats"),
        (DIED, {"covariates": "c", "sheet": {"c": pd.to_datetime(TIME % 4, unit="D")}}, "dates"),
        (
            DIED,
            {"covariates": "c", "sheet": {"c": pd.Categorical([*"x0", *map(str, TIME[2:] % 20)])}},
            "'x'",
        ),
        (DIED, {"covariates": "age"}, "no covariate column 'age'"),
        (DIED, {"covariates": "c", "sheet": {"c": np.nan}}, "blank"),
        (DIED, {"covariates": "c", "sheet": {"c": [f"id{i}" for i in TIME]}}, "like an ID"),
        (DIED, {"covariates": "c", "sheet": {"c": [*TIME[1:].astype(str), ">90"]}}, "'>90'"),
        (DIED, {"covariates": "c", "sheet": {"c": ["Male", "male", "F"] * 16}}, "only in case"),
    ],
)
def test_refusals(y, options, message):
    with pytest.raises(ow.InputError, match=message):
        training(y, **options)


@pytest.mark.parametrize("target", [Target("rna0"), Target(DIED, time="rna0")])
def test_the_value_or_time_left_among_the_features_is_refused(target):
    data = cohort()
    data.obs["rna0"] = np.exp(data["rna"].X[:, 0])
    with pytest.raises(ow.InputError, match="'rna0' is also a feature"):
        Study.of(data, target).training()
