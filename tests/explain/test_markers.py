"""The default ranking and the statistics beside it, against statsmodels and planted truths."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from anndata import AnnData
from scipy import stats

import omicweft as ow
from omicweft.annotation import read_gene_sets
from omicweft.explain.candidates import Candidates
from omicweft.explain.markers import Markers
from omicweft.tasks.study import Study
from omicweft.tasks.target import Target

N = 120


def layer(values, **sheet):
    obs = pd.DataFrame(sheet, [f"P{i:04}" for i in range(len(values))])
    var = pd.DataFrame(index=[f"f{j:04}" for j in range(values.shape[1])])
    return AnnData(values, obs=obs, var=var)


def markers_of(data, group=None, batch=None, **target):
    study = Study.of(data, Target("y", **target), group, batch).training()
    blank = np.zeros((len(study), len(study.outcome.classes)))
    return Markers.of(Candidates.of(study, None), study, blank)


def table_of(data, **options):
    return markers_of(data, **options).table.droplevel(0)


def analysed(data, target="y", **options):
    learners = [("ridge", ow.learners.Ridge())]
    ow.tl.ensemble(data, target, learners=learners, folds=2, verbose=False, **options)
    ow.tl.stability(data)
    return ow.get.biomarkers(data)


def ends(fit, at=1):
    return [np.asarray(fit.params)[at], *np.asarray(fit.conf_int())[at]]


def shown(row, prefix=""):
    return row[[prefix + field for field in ("effect", "low", "high")]].to_numpy(float)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_differences_are_least_squares_on_the_measured_patients(rng):
    y, age, batch = np.arange(N) % 2, rng.normal(size=N), rng.integers(3, size=N)
    values = rng.normal(size=(N, 6)) + (0.6 * y + 0.5 * age + batch)[:, None]
    values[rng.random(N) < 0.2, 0] = np.nan
    age[:5] = np.nan
    data = layer(values, y=y, age=age, batch=batch.astype(str))
    table = table_of(data, batch="batch", covariates=["age"])
    terms = np.column_stack([np.ones(N), y, age, batch == 1, batch == 2])
    for j in (0, 1):
        for prefix, width in (("", 2), ("adjusted_", 5)):
            fit = sm.OLS(values[:, j], terms[:, :width], missing="drop").fit()
            np.testing.assert_allclose(shown(table.iloc[j], prefix), ends(fit))
            assert table[prefix + "p"].iloc[j] == pytest.approx(fit.pvalues[1], rel=0.05)
    np.testing.assert_allclose(table["q"], sm.stats.multipletests(table["p"], method="fdr_bh")[1])
    assert table["patients"].tolist() == np.isfinite(values).sum(axis=0).tolist()


def test_raw_abundances_give_fold_changes_and_proportions_differences(rng):
    y = np.arange(N) % 2
    values = np.exp(rng.normal(size=(N, 40)) * 0.2 + rng.normal(3, 2, 40))
    values[:, 0] = 1e5 * np.exp(rng.normal(size=N) * 0.2) * 3.0**y
    row = table_of(layer(values, y=y)).iloc[0]
    assert (row["measure"], row["low"] < 3 < row["high"] < 3.5) == ("fold change", True)
    values = rng.beta(20, 20, (N, 40))
    values[y == 1, 0] = rng.beta(30, 10, N // 2)
    row = table_of(layer(values, y=y)).iloc[0]
    observed = values[y == 1, 0].mean() - values[y == 0, 0].mean()
    assert (row["measure"], row["effect"]) == ("difference", pytest.approx(observed, abs=0.01))


def test_odds_hazards_and_slopes_are_those_of_their_regressions(rng):
    n = 300
    age, values = rng.normal(size=n), rng.normal(size=(n, 4))
    values[:, 0] += age
    risk, calls = 0.5 * values[:, 0] + 0.5 * age, (values > 0.5) * 1.0
    z = stats.zscore(values[:, 0], ddof=1)
    y, number = (risk + rng.logistic(size=n) > 0) * 1, 10 * (risk + rng.normal(size=n))
    time, event = rng.exponential(np.exp(-risk)), (rng.random(n) < 0.7) * 1
    cases = (
        (calls, {"y": y}, {}, calls[:, 0], lambda x: sm.Logit(y, sm.add_constant(x, False))),
        (values, {"y": event, "t": time}, {"time": "t"}, z, lambda x: sm.PHReg(time, x, event)),
        (values, {"y": number}, {}, z, lambda x: sm.OLS(number, sm.add_constant(x, False))),
    )
    for (matrix, sheet, target, x, model), measure in zip(
        cases, ("odds ratio", "hazard ratio per SD", "change per SD"), strict=True
    ):
        row = table_of(layer(matrix, age=age, **sheet), covariates=["age"], **target).iloc[0]
        assert row["measure"] == measure
        for prefix, terms in (("", x[:, None]), ("adjusted_", np.column_stack([x, age]))):
            found = np.log(shown(row, prefix)) if "ratio" in measure else shown(row, prefix)
            np.testing.assert_allclose(found, ends(model(terms).fit(), 0), rtol=0.015, atol=0.005)


def test_pairs_of_samples_get_the_paired_test(rng):
    donor, y = np.arange(80) // 2, np.arange(80) % 2
    values = 5 * rng.normal(size=(40, 30))[donor] + rng.normal(size=(80, 30))
    values[:, 0] += 1.5 * y
    table = table_of(layer(values, y=y, donor=donor), group="donor")
    paired = stats.ttest_rel(values[1::2], values[::2])
    np.testing.assert_allclose(table["p"], paired.pvalue, rtol=1e-3)
    np.testing.assert_allclose(table["low"], paired.confidence_interval().low)
    assert table.index[table["q"] < 0.01].tolist() == [table["importance"].idxmax()] == ["f0000"]


@pytest.mark.parametrize("donors_have", [["a"], ["a", "b"]])
def test_replicates_add_no_evidence(rng, donors_have):
    donor = np.arange(60) // len(donors_have)
    y, values = np.arange(60) % 2, rng.normal(size=(60, 50))
    once = table_of(layer(values, y=y, donor=donor), group="donor")
    thrice = layer(values.repeat(3, 0), y=y.repeat(3), donor=donor.repeat(3))
    np.testing.assert_allclose(table_of(thrice, group="donor")["p"], once["p"], rtol=1e-3)


def test_a_marker_of_the_batch_goes_when_adjusted(rng):
    batch = np.arange(N) % 3
    y = (rng.random(N) < np.array([0.1, 0.5, 0.9])[batch]) * 1
    values = rng.normal(size=(N, 30))
    values[:, 0] += 4 * batch
    values[:, 1] += 1.5 * y
    values[:, 2] += 3 * y * np.where(batch == 0, -1, 1)
    table = table_of(layer(values, y=y, batch=batch.astype(str)), batch="batch")
    assert table["q"].iloc[0] < 1e-5 < 0.1 < table["adjusted_q"].iloc[0]
    assert table["importance"].iloc[0] < 2.5 < table["importance"].iloc[1]
    assert table[["batches", "batches_agreeing"]][1:3].to_numpy().tolist() == [[3, 3], [3, 2]]


def test_batches_in_different_units_are_compared_on_one_scale(rng):
    y, batch, values = np.arange(N) % 2, np.arange(N) < N // 2, rng.normal(size=(N, 30))
    values[:, 0] += 1.5 * y
    values[batch] = np.exp(6 + values[batch]).round()
    table = analysed(layer(values, y=y, lab=batch.astype(str)), batch="lab")
    assert table.loc[0, ["feature", "measure"]].tolist() == ["f0000", "difference in SD"]
    assert table["adjusted_q"][0] < 1e-8 < 0.05 < table["adjusted_q"][1:].min()


NOISE = {
    "normal": lambda rng: rng.normal(size=(N, 300)),
    "wild": lambda rng: rng.standard_t(2, size=(N, 300)),
    "rare calls": lambda rng: (rng.random((N, 300)) < 0.07) * 1.0,
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_is_seldom_significant_even_with_a_rare_class(rng, kind):
    found = [markers_of(layer(NOISE[kind](rng), y=np.arange(N) < 12)) for _ in range(20)]
    assert sum((own.table["q"] < 0.05).any() or len(own.pairs) > 0 for own in found) <= 2
    assert np.mean([own.table["false_discovery"].nsmallest(20).sum() for own in found]) > 15


def test_missingness_alone_shows_nothing(rng):
    y, values = np.arange(N) % 2, rng.normal(size=(N, 200))
    values[(rng.random(values.shape) < 0.4) & (y == 1)[:, None]] = np.nan
    table = table_of(layer(values, y=y))
    assert table["q"].min() > 0.1
    assert 0.4 < table["higher_in"].mean() < 0.6


def test_planted_markers_their_module_and_both_kinds_of_pair_lead(rng):
    n = 240
    y, values = np.arange(n) % 2, rng.normal(size=(n, 400))
    values[:, :4] = 0.5 * values[:, :4] + (rng.normal(size=n) + y)[:, None]
    values[:, 4:8] += 0.9 * y[:, None]
    values[:, 9] = np.abs(values[:, 9]) * np.sign(values[:, 8]) * (2 * y - 1)
    values[:, 10:12] += 10 * rng.normal(size=(n, 1)) + np.outer(y, [1, -1])
    values[:, 12] = 1
    table = analysed(data := layer(values, y=y))
    assert sorted(table["feature"][:12]) == list(data.var_names[:12])
    assert table["false_discoveries"][11] < 2 < 6 < table["false_discoveries"][19]
    assert table["stability"][:12].min() >= 0.7 > table["stability"][12:].max()
    table = table.set_index("feature").sort_index()
    assert (table["q"][8:12] > 0.05).all()
    assert table["partner"][7:12].tolist() == ["", "f0009", "f0008", "f0011", "f0010"]
    assert sorted(ow.get.marker_pairs(data)["kind"]) == ["difference", "product"]
    modules = ow.get.marker_modules(data)["features"]
    assert {"f0000|f0001|f0002|f0003", "f0010|f0011"} == {
        "|".join(sorted(own.split("|"))) for own in modules
    }
    assert table.index[~table["tested"]].tolist() == ["f0012"]
    assert table.loc["f0012", ["q", "effect", "higher_in"]].isna().all()


def test_markers_by_class_and_by_layer():
    data = ow.datasets.simulate(90, {"a": 30, "b": 30}, n_classes=3, n_markers=3, effect=3)
    analysed(data, "outcome")
    table = ow.get.biomarkers(data, layer="b", of_class="class_2")
    values, inside = data["b"].to_df()[table["feature"]], data.obs["outcome"] == "class_2"
    np.testing.assert_allclose(table["effect"], values[inside].mean() - values[~inside].mean())
    assert set(table["class"]) == {"class_2"}
    assert table["effect"].abs().idxmax() == 0
    for wrong in ({"layer": "c"}, {"of_class": "class_3"}):
        with pytest.raises(ow.InputError, match="must be one of"):
            ow.get.biomarkers(data, **wrong)


def test_effects_are_of_the_positive_class_or_of_the_one_asked_for(rng):
    y, values = np.arange(N) % 2, rng.normal(size=(N, 10))
    values[:, 0] += 2 * y
    best = analysed(data := layer(values, y=np.take(["a", "b"], y)), positive="a").iloc[0]
    other = ow.get.biomarkers(data, of_class="b").iloc[0]
    assert (best["class"], best["higher_in"], other["class"]) == ("a", "b", "b")
    assert other["high"] == -best["low"] > other["effect"] > 1.5


def test_genes_get_symbols_and_the_bundled_sets_against_what_was_measured(rng):
    sets = read_gene_sets("hallmark")
    p53 = sorted(sets["HALLMARK_P53_PATHWAY"] - {"TP53"})[:14]
    others = sorted(sets["HALLMARK_MYOGENESIS"] - sets["HALLMARK_P53_PATHWAY"])[:135]
    y, values = np.arange(N) % 2, rng.normal(size=(N, 150))
    values[:, :15] += 1.5 * y[:, None]
    data = layer(values, y=y)
    data.var_names = ["ENSG00000141510.4", *p53, *others]
    assert analysed(data).set_index("feature")["symbol"]["ENSG00000141510.4"] == "TP53"
    table = ow.get.enrichment(data)
    best = table.iloc[0]
    assert (best["gene_set"], best["size"], best["overlap"]) == ("HALLMARK_P53_PATHWAY", 15, 15)
    assert best["p"] == pytest.approx(stats.fisher_exact([[15, 0], [0, 135]]).pvalue, rel=0.5)
    assert set(table["collection"]) == {"hallmark", "reactome"}
    assert "Reactome" in " ".join(ow.get.biomarker_methods(data))


def test_importance_does_not_depend_on_how_a_call_is_coded(rng):
    calls = (rng.random((400, 12)) < 0.15) * 2.0
    y = (rng.random(400) < 0.15 + 0.7 * calls[:, :2].any(axis=1)) * 1
    tables = []
    for sign in (1, -1):
        data = layer(calls * np.tile([sign, -sign], 6), y=y)
        ow.tl.ensemble(data, "y", split=["test"] * 80 + ["train"] * 320, verbose=False)
        ow.tl.attribute(data)
        tables.append(ow.get.biomarkers(data).set_index("feature").sort_index()[:2])
    first, second = tables
    np.testing.assert_allclose(first["importance"], second["importance"], rtol=0.03)
    np.testing.assert_allclose(first["reliance"], second["reliance"], rtol=0.15)
    np.testing.assert_allclose(first["effect"], 1 / second["effect"], rtol=1e-3)


def test_an_outcome_that_barely_varies_within_donors_is_compared_between_them(rng):
    donor, level = np.arange(N) // 3, rng.normal(size=N // 3)
    values = rng.normal(size=(N // 3, 200))[donor] + 0.3 * rng.normal(size=(N, 200))
    values[:, 0] += 3 * level[donor]
    data = layer(values, y=level[donor] + 0.05 * rng.normal(size=N), donor=donor)
    table = table_of(data, group="donor")
    assert table.index[table["q"] < 0.05].tolist() == ["f0000"]


@pytest.mark.parametrize("shape", [(20, 1), (24, 3)])
def test_a_tiny_cohort_gives_finite_markers(rng, shape):
    y = np.arange(shape[0]) % 2
    values = rng.normal(size=shape)
    values[:, 0] = y
    table = analysed(data := layer(values, y=y))
    assert table["feature"][0] == "f0000"
    assert np.isfinite(table.select_dtypes("number")).all(axis=None)
    assert ow.get.marker_modules(data).empty
    assert ow.get.marker_pairs(data).empty
