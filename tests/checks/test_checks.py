"""Each check on a cohort with its fault, at several sizes and scales, and on cohorts without."""

import numpy as np
import pandas as pd
import pytest
from cohorts import from_arrays
from scipy import sparse, stats

import omicweft as ow
from omicweft import checks
from omicweft.checks.association import of_levels
from omicweft.checks.neighbours import close_pairs
from omicweft.data.cohort import Cohort
from omicweft.tasks.study import Study


def found(data, name, target="y", **options):
    ow.tl.check(data, target, **options)
    return ow.get.checks(data).query("check == @name and level != 'ok'")


def classes(patients):
    return np.where(np.arange(patients) % 2, "case", "control")


SCALES = {
    "logs": lambda x, rng: 8 + x,
    "tiny": lambda x, rng: 1e-6 * x,
    "intensities": lambda x, rng: np.exp(12 + x),
    "counts": lambda x, rng: rng.poisson(np.exp(6 + x) * rng.uniform(0.3, 3, (len(x), 1))) * 1.0,
}


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    ("people", "repeated", "copies", "features", "r"),
    [
        (60, 60, 2, 200, 0.92),
        (40, 40, 3, 40, 0.92),
        (200, 1, 2, 1500, 0.8),
        (12, 3, 2, 60, 1),
        (30, 30, 6, 300, 0.92),
        (100, 100, 2, 30, 0.92),
    ],
)
def test_replicates_and_hardly_any_strangers_are_grouped(
    people, repeated, copies, features, r, scale
):
    rng = np.random.default_rng(people)
    person = np.r_[np.arange(people), np.tile(np.arange(repeated), copies - 1)]
    x = np.sqrt(r) * rng.normal(size=(people, features))[person]
    x += np.sqrt(1 - r) * rng.normal(size=x.shape)
    data = from_arrays(SCALES[scale](x, rng), y=classes(people)[person])
    groups = checks.with_replicates_grouped(Study.of(data, "y").training()).groups
    assert pd.Series(groups).groupby(person).nunique().max() == 1
    assert len(set(groups)) >= 0.98 * people


def test_replicates_are_found_in_genotypes_in_narrow_layers_and_past_gaps():
    rng = np.random.default_rng(0)
    person = np.r_[np.arange(80), 3, 7]
    narrow = {n: rng.normal(size=(80, 12))[person] + 0.2 * rng.normal(size=(82, 12)) for n in "abc"}
    gaps = np.where(rng.random((82, 300)) < 0.2, np.nan, rng.normal(size=(80, 300))[person])
    for layers in (rng.binomial(2, 0.3, (80, 100))[person] * 1.0, narrow, gaps):
        [text] = found(from_arrays(layers, y=classes(82)), "replicates")["finding"]
        assert "('P0003' and 'P0080'; 'P0007' and 'P0081')" in text


def test_replicates_are_found_among_thousands():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2503, 450)).astype(np.float32)
    x[[7, 2502]] = x[[1200, 30]] + 0.4 * rng.normal(size=(2, 450))
    assert close_pairs(x).tolist() == [[7, 1200], [30, 2502]]


def test_strangers_who_look_alike_are_no_replicates():
    rng = np.random.default_rng(1)
    subtypes = 3 * rng.normal(size=(4, 200))[np.arange(120) % 4] + rng.normal(size=(120, 200))
    failed = rng.normal(size=(120, 200))
    failed[:2] += 6 * rng.normal(size=200)
    mutations = 1.0 * (rng.random((120, 25)) < 0.06)
    for x in (subtypes, failed, mutations, rng.normal(size=(120, 4)).round()):
        assert found(from_arrays(x, y=classes(120)), "replicates").empty


def test_replicates_within_the_given_groups_are_no_news():
    x = np.random.default_rng(0).normal(size=(30, 50)).repeat(2, axis=0)
    data = from_arrays(x, y=classes(30).repeat(2), donor=np.arange(60) // 2)
    assert found(data, "replicates", group="donor").empty


@pytest.mark.parametrize("change", [lambda x: x, lambda x: 5 + 3 * x, np.exp])
def test_patients_shared_by_two_cohorts_are_found_across_scales(change):
    rng = np.random.default_rng(2)
    training, test = rng.normal(size=(70, 150)), rng.normal(size=(25, 150))
    test[[4, 9]] = training[[50, 11]] + 0.3 * rng.normal(size=(2, 150))
    shared = checks.shared_patients(
        Cohort.of(from_arrays(training)), Cohort.of(from_arrays(change(test)))
    )
    assert shared.to_numpy().tolist() == [["P0050", "P0004"], ["P0011", "P0009"]]


def confounded(rng, patients=160, features=100, agreement=0.85):
    y = np.arange(patients) % 2
    side = np.where(rng.random(patients) < agreement, y, 1 - y)
    plate = 2 * side + rng.integers(2, size=patients)
    x = rng.normal(size=(patients, features)) + rng.normal(size=(4, features))[plate]
    return x, y, plate


@pytest.mark.parametrize(
    "spell",
    [
        lambda plate, rng: np.array(list("CADB"))[plate],
        lambda plate, rng: np.array([30, 10, 40, 20])[plate],
        lambda plate, rng: pd.Categorical(plate),
        lambda plate, rng: dates(plate, rng),
        lambda plate, rng: dates(plate, rng).strftime("%Y-%m-%d"),
        lambda plate, rng: dates(plate, rng).strftime("%d/%m/%Y"),
        lambda plate, rng: plate + rng.random(len(plate)),
    ],
)
def test_a_confounder_is_named_however_it_is_written(spell):
    rng = np.random.default_rng(3)
    x, y, plate = confounded(rng)
    data = from_arrays(x, y=y, x7=spell(plate, rng), sex=rng.choice(["F", "M"], 160), id=range(160))
    [row] = found(data, "confounders").itertuples()
    assert (row.level, row.layer) == ("serious", "rna")
    assert "'x7'" in row.finding


def dates(plate, rng):
    days = 400 * plate + rng.integers(400, size=len(plate))
    return pd.Timestamp("2019-01-01") + pd.to_timedelta(days, unit="D")


def test_a_confounder_of_numbers_and_of_survival_is_named():
    rng = np.random.default_rng(4)
    x, _, plate = confounded(rng)
    data = from_arrays(x, site=plate, y=plate + rng.normal(size=160), dead=rng.random(160) < 0.8)
    assert "'site'" in found(data, "confounders").query("level == 'serious'")["finding"].item()
    data.obs["days"] = rng.exponential(np.exp(-data.obs["site"]))
    del data.obs["y"]
    assert "'site'" in found(data, "confounders", "dead", time="days")["finding"].item()


def test_a_batch_that_touches_few_of_many_features_is_named():
    rng = np.random.default_rng(5)
    _, y, plate = confounded(rng)
    x = rng.normal(size=(160, 6000))
    x[:, 1:6] += 2 * (plate >= 2)[:, None]
    assert found(from_arrays(x, y=y, plate=plate), "confounders")["level"].item() == "serious"


def test_a_column_must_both_follow_the_outcome_and_show_beyond_it():
    rng = np.random.default_rng(6)
    x, y, plate = confounded(rng, agreement=0.5)
    assert found(from_arrays(x, y=y, plate=plate), "confounders").empty
    _, y, plate = confounded(rng)
    signal = rng.normal(size=(160, 100)) + y[:, None] * rng.normal(size=100)
    assert found(from_arrays(signal, y=y, plate=plate), "confounders").empty


def test_the_outcome_restated_and_earlier_predictions_are_no_confounders():
    data = ow.datasets.simulate(80, {"rna": 30}, effect=2)
    y = data.obs["outcome"]
    data.obs["mine"], data.obs["mine_role"], data.obs["mine_uncertainty"] = y.cat.codes, "test", 0
    data.obs["disease_status"] = y.cat.codes
    assert found(data, "confounders", y.to_numpy())["level"].tolist() == []
    assert found(data, "confounders", "outcome")["level"].tolist() == ["note"]


def test_a_confounder_in_a_layers_own_obs_is_named():
    x, y, plate = confounded(np.random.default_rng(3))
    data = from_arrays({"a": x, "b": x[::-1]}, y=y)
    data["a"].obs["plate"] = plate
    assert "'plate'" in found(data, "confounders")["finding"].item()
    data["b"].obs["plate"] = np.arange(160) // 40
    assert "'a:plate'" in found(data, "confounders")["finding"].item()


@pytest.mark.parametrize(("patients", "features", "share"), [(40, 50, 0.4), (200, 800, 0.05)])
@pytest.mark.parametrize("code", [np.nan, -999])
def test_missingness_that_follows_the_outcome_is_named(patients, features, share, code):
    rng = np.random.default_rng(7)
    x, y = rng.normal(size=(patients, features)), classes(patients)
    x[(rng.random(x.shape) < share) & (y == "case")[:, None]] = code
    [row] = found(from_arrays(x, y=y), "missingness").itertuples()
    actual = 100 * (~(x[y == "case"] > -900)).mean()
    assert row.level == "serious"
    assert f"{actual:.2g}% in 'case' and 0% in 'control'" in row.finding


def test_missingness_is_named_if_it_cancels_out_or_is_of_a_whole_layer():
    rng = np.random.default_rng(8)
    x, y = rng.normal(size=(100, 40)), classes(100)
    x[y == "case", 0] = x[y == "control", 1] = np.nan
    assert "2 features ('f0', 'f1')" in found(from_arrays(x, y=y), "missingness")["finding"].item()
    lacking = np.where(((y == "case") & (np.arange(100) < 80))[:, None], np.nan, x[:, 2:])
    text = found(from_arrays({"a": x[:, 2:], "b": lacking}, y=y), "missingness")["finding"].item()
    assert "lacks layer 'b' follows the outcome (80% in 'case' and 0% in 'control')" in text


@pytest.mark.parametrize("disguise", [lambda v: v, lambda v: -v / 365, np.log, np.square])
@pytest.mark.parametrize(("patients", "features"), [(30, 20), (150, 3000)])
def test_a_number_or_a_time_among_the_features_is_named(disguise, patients, features):
    rng = np.random.default_rng(9)
    x, time = rng.normal(size=(patients, features)), rng.exponential(500, patients)
    x[:, 7] = disguise(time)
    data = from_arrays(x, days=time, dead=rng.random(patients) < 0.6)
    for target, options in (("days", {}), ("dead", {"time": "days"})):
        [row] = found(data, "leaks", target, **options).itertuples()
        assert row.level == "serious"
        assert "'days' is all but repeated by 'f7'" in row.finding


@pytest.mark.parametrize("noise", [0, 0.18])
def test_classes_or_events_among_the_features_are_named(noise):
    rng = np.random.default_rng(10)
    x, y = rng.normal(size=(60, 500)), np.arange(60) % 2
    x[:, 3] = y + noise * rng.normal(size=60)
    data = from_arrays(x, y=y, days=rng.exponential(size=60))
    for options in ({}, {"time": "days"}):
        assert "'f3'" in found(data, "leaks", **options).query("level == 'serious'").finding.item()


@pytest.mark.parametrize(
    ("scale", "code", "words"),
    [
        ("logs", -999, "taken as missing"),
        ("logs", 0, "taken as missing"),
        ("logs", 888, "leave those cells blank"),
        ("counts", -9, "leave those cells blank"),
        ("tiny", -1, "leave those cells blank"),
    ],
)
def test_codes_for_a_missing_value_are_named(scale, code, words):
    rng = np.random.default_rng(11)
    x = SCALES[scale](rng.normal(size=(60, 80)), rng)
    x[rng.random(x.shape) < 0.03] = code
    text = found(from_arrays(x, y=classes(60)), "sentinels")["finding"].item()
    assert f"holds {code} in {(x == code).any(axis=0).sum()} features" in text
    assert words in text


def test_values_that_mean_what_they_say_are_no_codes():
    rng = np.random.default_rng(12)
    calls = rng.choice([-1.0, 0, 1], (80, 60), p=[0.06, 0.88, 0.06])
    counts = rng.poisson(rng.lognormal(2, 2, 400), (80, 400)) * 1.0
    for x in (calls, counts, np.log1p(counts), rng.normal(size=(80, 300)).round(1)):
        assert found(from_arrays(x, y=classes(80)), "sentinels").empty


def test_an_outlier_is_named():
    x = np.random.default_rng(13).normal(size=(70, 120))
    x[20] *= 4
    assert (
        "1 outlying patient ('P0020')"
        in found(from_arrays(x, y=classes(70)), "outliers").finding.item()
    )


@pytest.mark.parametrize("patients", [80, 400])
def test_swapped_samples_are_named_with_their_layer(patients):
    rng = np.random.default_rng(14)
    state = rng.normal(size=(patients, 10))
    layers = {
        name: state @ rng.normal(size=(10, 150)) + 2 * rng.normal(size=(patients, 150))
        for name in ("mirna", "protein", "rna")
    }
    assert found(from_arrays(layers, y=classes(patients)), "swaps").empty
    layers["protein"][[5, 31]] = layers["protein"][[31, 5]]
    [row] = found(from_arrays(layers, y=classes(patients)), "swaps").itertuples()
    assert row.layer == "protein"
    assert "1 pair of patients may be swapped ('P0005' and 'P0031')" in row.finding


@pytest.mark.parametrize(("cases", "level"), [(5, ["serious"]), (12, ["note"]), (30, [])])
def test_too_few_cases_or_events_are_said(cases, level):
    rng = np.random.default_rng(15)
    data = from_arrays(
        rng.normal(size=(90, 10)), y=np.arange(90) < cases, days=rng.exponential(size=90)
    )
    assert found(data, "events")["level"].tolist() == level
    assert found(data, "events", time="days")["level"].tolist() == level


def test_clean_cohorts_seldom_have_a_serious_finding():
    alarms = 0
    for seed in range(15):
        rng, task = (
            np.random.default_rng(seed),
            ("classification", "regression", "survival")[seed % 3],
        )
        size = int(rng.integers(40, 200))
        data = ow.datasets.simulate(size, 60, task=task, missing_layers=0.1, random_state=seed)
        data.obs["plate"], data.obs["age"] = rng.integers(6, size=size), rng.normal(60, 9, size)
        ow.tl.check(data, "outcome", time="time" if task == "survival" else None)
        alarms += (ow.get.checks(data)["level"] == "serious").any()
    assert alarms <= 1


def test_the_test_of_levels_is_anova_for_a_number():
    rng = np.random.default_rng(16)
    levels = rng.integers(5, size=70)
    values = rng.normal(size=70) + 0.3 * levels
    expected = stats.f_oneway(*(values[levels == k] for k in range(5))).pvalue
    assert of_levels(values[:, None], levels).p == pytest.approx(expected)


def test_a_new_check_is_one_function_and_one_line(monkeypatch):
    @checks.check("Nobody is a child.")
    def children(subject):
        if (subject.study.cohort.sheet["age"] < 18).any():
            yield checks.Finding("serious", "Some patients are children.")

    monkeypatch.setattr(checks, "CHECKS", [*checks.CHECKS, children])
    data = ow.datasets.simulate(50, {"rna": 10})
    data.obs["age"] = 40
    ow.tl.check(data, "outcome")
    assert ow.get.checks(data).iloc[-1].tolist() == ["children", "", "ok", "Nobody is a child."]
    data.obs["age"] = 9
    with pytest.warns(ow.DataWarning, match="Some patients are children"):
        ow.tl.evaluate(data, "outcome", ["ridge"], folds=2, verbose=False)
    assert "Some patients are children." in data.uns["evaluation"]["verdict"]


def odd_sheet(rng, size):
    gaps = rng.random(size) < 0.3
    days = pd.Series(pd.to_timedelta(rng.integers(900, size=size), unit="D")).mask(gaps)
    return {
        "blank": [None] * size,
        "constant": ["a"] * size,
        "flag": pd.array(np.where(gaps, None, np.arange(size) % 2 == 0), "boolean"),
        "count": pd.array(np.where(gaps, None, np.arange(size) % 9), "Int64"),
        "mixed": np.array([[1, "a", 2.5, None][i % 4] for i in range(size)], object),
        "infinite": np.where(gaps, np.inf, rng.normal(size=size)),
        "zoned": pd.Timestamp("2020-01-01", tz="UTC") + days,
        "span": days,
        "half dates": np.where(gaps, "unknown", "2020-03-0" + rng.integers(1, 9, size).astype(str)),
        "version": np.where(gaps, "1.2.3", "10.20.30"),
        "lists": [[i % 2] for i in range(size)],
    }


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("size", [4, 7, 12, 25, 60])
@pytest.mark.parametrize("task", ["classification", "regression", "survival"])
def test_no_odd_cohort_breaks_a_check(size, task):
    rng, half = np.random.default_rng(size), np.arange(size)[:, None] < size // 2
    layers = {
        "one": rng.normal(size=(size, 1)),
        "flat": np.ones((size, 5)),
        "cases": np.where(np.arange(size)[:, None] % 2, rng.normal(size=(size, 8)), np.nan),
        "first": np.where(half, rng.normal(size=(size, 30)), np.nan),
        "last": np.where(half, np.nan, np.outer(rng.normal(size=size), np.ones(30))),
        "single": np.where(np.arange(size)[:, None] == 0, np.ones((1, 3)), np.nan),
        "sparse": rng.poisson(0.3, (size, 40)) * 1.0,
    }
    y = rng.normal(size=size) if task == "regression" else np.arange(size) % 2
    data = from_arrays(layers, y=y, days=rng.permutation(size) + 1.0, **odd_sheet(rng, size))
    data["sparse"].X = sparse.csr_matrix(data["sparse"].X)
    ow.tl.check(data, "y", task=task, time="days" if task == "survival" else None)
    assert set(ow.get.checks(data)["check"]) == {each.name for each in checks.CHECKS}
