"""Sample sheets as people have them give the clean sheet's outcome, or name the cause."""

import numpy as np
import pandas as pd
import pytest
from cohorts import frames, mudata
from mudata import MuData

import omicweft as ow
from omicweft.data.columns import column
from omicweft.tasks.target import Target

N = 48
DEAD = np.arange(N) % 3 == 0
DAYS = np.linspace(30, 2000, N).round()


def sheet(**columns):
    data = mudata(*frames(N))
    for name, values in columns.items():
        data.obs[name] = values
    return data


def ridge():
    return ow.models.Ensemble(learners=[("ridge", ow.learners.Ridge())], inner_folds=2)


@pytest.mark.parametrize("dtype", [object, "category", "string"])
@pytest.mark.parametrize("code", ["[Not Available]", "not reported", "'--", "?", " "])
def test_codes_for_missing_are_missing_among_labels_and_numbers(code, dtype):
    data = sheet()
    for name, values in {"label": ["case", "ctrl "] * 24, "age": list(map(str, DAYS / 8))}.items():
        data.obs[name] = pd.Series([code, *values[1:]], data.obs_names, dtype)
    labels, ages = (Target(name).outcome(data) for name in ("label", "age"))
    assert labels.classes.tolist() == ["case", "ctrl"]
    assert labels.known.tolist() == ages.known.tolist() == [False] + [True] * (N - 1)
    np.testing.assert_array_equal(ages.values[1:], DAYS[1:] / 8)


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize(
    ("labels", "message"),
    [(["Case", "case", "ctrl"], "differ only in case"), (["a", "b", "Unknown"], "Is that a class")],
)
def test_doubtful_labels_are_asked_about(labels, message, dtype):
    data = sheet(label=pd.array(labels * 16, dtype))
    with pytest.raises(ow.InputError, match=message):
        Target("label").outcome(data)


@pytest.mark.parametrize("code", [-999, -99, 9999])
@pytest.mark.parametrize("values", [np.linspace(20, 80, N), np.arange(N) % 2, np.sin(DAYS)])
def test_a_number_for_missing_is_refused_in_a_target(values, code):
    with pytest.raises(ow.InputError, match=f"is {code} for patient 'P000'"):
        Target("target").outcome(sheet(target=np.r_[code, values[1:]]))


def test_a_real_999_is_kept():
    assert Target("target").outcome(sheet(target=np.r_[999, DAYS[1:] + 0.5])).values[0] == 999


@pytest.mark.parametrize("dtype", [object, "category"])
def test_text_in_a_test_row_of_a_covariate_changes_no_fit(dtype):
    stage, tables = np.arange(N) % 4 + 1, []
    for last in (4, "4S"):
        values = stage if last == 4 else pd.array([*map(str, stage[:-1]), last], dtype)
        data = sheet(stage=values, split=["train"] * 36 + ["test"] * 12)
        options = {"covariates": ["stage"], "verbose": False}
        ow.tl.ensemble(data, "y", split="split", learners=ridge().learners, **options)
        tables.append(ow.get.predictions(data).iloc[:-1])
        ow.tl.evaluate(data, "y", [ridge()], folds=2, **options)
        tables.append(ow.get.held_out(data).query("model == 'ensemble'").set_index("sample"))
    pd.testing.assert_frame_equal(tables[0], tables[2])
    # In cross-validation, the fit that holds that patient out is the same too.
    assert np.isclose(tables[1]["p_AD"], tables[3]["p_AD"]).sum() >= N // 2 - 1


@pytest.mark.parametrize("form", ["{}", "{:04}"])
def test_a_series_with_integer_ids_is_matched_by_them(form):
    layers, y = frames(N)
    numbers = np.random.default_rng(0).permutation(N) + 101
    data = mudata({"rna": layers["rna"].set_axis([form.format(n) for n in numbers])})
    by_number = y.set_axis(numbers).sort_index()
    assert column(data, by_number, "target").tolist() == y.tolist()
    assert column(data, y.reset_index(drop=True), "target").tolist() == y.tolist()
    for unmatched in (by_number.rename(lambda n: n + 9), y):
        with pytest.raises(ow.InputError, match="index it by their IDs"):
            column(data, unmatched, "target")


@pytest.mark.parametrize("name", ["alive", "censored", "is_living", "OS.censor", "disease_free"])
def test_a_column_named_for_no_event_needs_the_event(name):
    data = sheet(**{name: ~DEAD * 1}, days=DAYS)
    with pytest.raises(ow.InputError, match="may mark the patients without the event"):
        Target(name, "days").outcome(data)
    assert (Target(name, "days", 0).outcome(data).event == DEAD).all()


@pytest.mark.parametrize(
    "words",
    [
        ("0:LIVING", "1:DECEASED"),
        ("living", "deceased"),
        ("0:DiseaseFree", "1:Recurred/Progressed"),
    ],
)
def test_words_for_the_status_are_understood(words):
    data = sheet(status=np.array(words)[DEAD * 1], days=DAYS)
    assert (Target("status", "days").outcome(data).event == DEAD).all()


def test_days_to_death_alone_is_refused_and_two_columns_are_merged():
    data = sheet(
        vital=DEAD,
        age=DAYS[::-1],
        days_to_death=np.where(DEAD, DAYS, np.nan),
        days_to_last_followup=np.where(DEAD & (DAYS > 500), np.nan, DAYS - 9 * DEAD),
    )
    with pytest.raises(ow.InputError, match="give 'days_to_last_followup' as a second"):
        Target("vital", "days_to_death").outcome(data)
    both = ["days_to_last_followup", "days_to_death"]
    np.testing.assert_array_equal(Target("vital", both).outcome(data).time, DAYS)
    model = ridge().fit(data, "vital", time=both)
    assert model.score(data, "vital") == model.score(data, "vital", time=DAYS)


def test_dates_are_refused_as_times_and_durations_are_days():
    dates = pd.Timestamp("2012-01-01") + pd.to_timedelta(DAYS, "D")
    for time in (dates, dates.strftime("%Y%m%d").astype(int), dates.year, DAYS + 40909):
        with pytest.raises(ow.InputError, match="holds dates"):
            Target("dead", "time").outcome(sheet(dead=DEAD, time=time))
    data = sheet(dead=DEAD, time=pd.to_timedelta(DAYS, "D"))
    np.testing.assert_array_equal(Target("dead", "time").outcome(data).time, DAYS)


@pytest.mark.parametrize("last", [1, 2, 3])
def test_follow_up_in_whole_years_gets_horizons_at_which_every_metric_exists(last):
    years = np.where(DEAD, np.arange(N) % 15 == 0, np.arange(N) % (last + 1))
    data = sheet(dead=DEAD, years=years)
    ow.tl.evaluate(data, "dead", ["ridge"], time="years", folds=2, verbose=False)
    assert ow.get.metrics(data)["value"].notna().all()


def test_odd_mudatas_are_right_or_refused_by_name():
    rna = sheet()["rna"]
    sites = MuData({"north": rna[:24].copy(), "south": rna[24:].copy()}, axis=1)
    with pytest.raises(ow.InputError, match="axis=1"):
        ridge().fit(sites, np.arange(N) % 2)
    stale = MuData({"rna": rna[:24].copy()})
    stale.mod["more"] = rna
    with pytest.raises(ow.InputError, match="update"):
        ridge().fit(stale, np.arange(24) % 2)
    masked, blank = sheet(), sheet()
    hidden = rna.X > 1.5
    masked["rna"].X = np.ma.array(np.where(hidden, 1e3, rna.X), mask=hidden)
    blank["rna"].X = np.where(hidden, np.nan, rna.X)
    found, expected = (ridge().fit(data, "y").predict_proba(data) for data in (masked, blank))
    np.testing.assert_array_equal(found, expected)
