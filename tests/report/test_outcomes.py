"""What the page says of survival, numbers and covariates."""

import re

import analysed
import numpy as np
import pandas as pd
import pytest
from analysed import DOLLARS, QUICK, RUN, SCRIPT
from cohorts import cohort
from matplotlib.figure import Figure
from pages import text, titles, words

import omicweft as ow


def words_of_classes(source):
    found = (
        r"(?<!separates its )class|(?<!ependent )AUC|prediction set|the sets|log-odds|ANOVA|"
        r"Dempster|\bnan\b|\binf\b"
    )
    return re.findall(rf".{{0,40}}(?:{found}).{{0,40}}", words(source))


def test_survival_with_covariates(page, tmp_path):
    data = analysed.survival().copy()
    ow.io.write_h5mu(data, tmp_path / "results.h5mu")
    source = page(ow.read(tmp_path / "results.h5mu"))
    answer, events = text(source, "answer"), data.obs["outcome"].sum()
    gains = ow.get.added_value(data, "teminet").query("metric == 'concordance'").set_index("inputs")
    curves = ow.get.kaplan_meier(data, "teminet").query("time <= 600").groupby("group").last()
    for fact in (
        "predicts survival (outcome) better than chance",
        f"160 patients ({events} events and {160 - events} censored",
        f"{gains.loc['both', 'value']:.2f} concordance",
        f"By time 600, {curves.loc['low risk', 'survival']:.0%} of its low-risk group",
        "The best of 2 other models, ridge, had a concordance",
        f"The omics add to the covariates. The concordance is {gains.loc['clinical', 'value']:.2f}",
        "(95% interval {low:+.3f} to {high:+.3f})".format(**gains.loc["gain from omics"]),
        "high values predict higher risk",
        "not adjusted for the covariates",
    ):
        assert fact in answer
    assert "does not clearly beat chance" not in answer
    assert "could not be drawn" not in source
    assert "Survival of the risk groups" in titles(source)

    effect = ow.get.covariates(data, "teminet").set_index("covariate").loc["age", "effect"]
    covariates = text(source, "covariates")
    assert f"age each unit {effect:+.3g} {np.exp(effect):.3f}".replace("-", "−") in covariates
    assert f"{SCRIPT} {DOLLARS}" in covariates
    assert SCRIPT not in source
    assert "<b>II" not in source

    first, seen = ow.get.predictions(data, "teminet").iloc[0], data.obs.iloc[0]
    assert (
        f"P001 {'event' if seen['outcome'] else 'censored'} at {seen['time']:g} "
        f"{first['prediction']} {np.exp(first['risk']):.2f} {first['survival_200']:.0%}"
    ) in text(source, "patients")
    for fact in (
        f"2 clinical covariates ({SCRIPT} and age)",
        "ranked by the Cox score test",
        "Efron's ties",
        "weighted by their precision",
        "Breslow's baseline hazard, with Efron's ties, for the survival probabilities at time 200",
        "median held-out risk",
        "inverse probability of censoring",
        "For comparison, ridge and majority were",
    ):
        assert fact in text(source, "methods")
    assert words_of_classes(source) == []


def test_with_groups_no_band_or_log_rank_test_is_claimed(page):
    data = analysed.survival().copy()
    assert "and the log-rank test" in text(page(data), "methods")
    data.uns["teminet"]["independent"] = False
    source = page(data)
    assert "log-rank" not in text(source, "methods") + text(source, "answer")
    assert "no bands and no log-rank test" in text(source, "performance")
    assert "with its 95% interval" not in text(source, "performance")


def test_regression(page):
    data = analysed.regression().copy()
    source, truth = page(data), data.obs["outcome"].dropna()
    scores = ow.get.metrics(data, "teminet").set_index("metric")["value"]
    for fact in (
        f"158 patients (outcome from {truth.min():.0f} to".replace("-", "−"),
        f"{scores['r2']:.2f} R²",
        f"off by {scores['mae']:.0f} on average",
        f"mean, {truth.mean():.0f}, would give a typical error of {truth.std(ddof=0):.0f}",
        f"90% of the time. It did for {scores['coverage']:.0%}",
    ):
        assert fact in text(source, "answer")
    first = ow.get.predictions(data, "teminet").iloc[0]
    row = "P001 unlabelled – {prediction:,.0f} {low:,.0f} to {high:,.0f}".format(**first)
    assert row.replace("-", "−") in text(source, "patients")
    for fact in ("Pearson correlation", "squared error", "90% conformal prediction intervals"):
        assert fact in text(source, "methods")
    assert "Predicted and true values" in titles(source)
    assert "covariate" not in source
    assert words_of_classes(source) == []


def test_noise_beside_a_good_covariate_has_no_markers(page):
    data = cohort(patients=60, features=4, classes=("a", "b", "c"), effect=0)
    data.obs["grade"] = ["D", "D", *data.obs["y"].str.upper()[2:]]
    ow.tl.teminet(data, "y", covariates=["grade"], graph_attention=False, **RUN, **QUICK)
    ow.tl.attribute(data, "teminet")
    source = page(data)
    for fact in (
        "predicts y better than chance",
        "The omics do not clearly add to the covariates. The AUC is 1.00",
        "None is reported: the omics alone do not clearly beat chance",
    ):
        assert fact in text(source, "answer")
    assert 'id="markers"' not in source
    assert re.search(r"grade A a \+\d", text(source, "covariates"))
    assert "a ridge logistic regression of their own" in text(source, "methods")


@pytest.mark.parametrize(
    "changed", [{"time": "other"}, {"covariates": ["age"]}, {"task": "regression"}]
)
def test_an_evaluation_of_another_question_is_left_out(page, changed):
    data = analysed.survival().copy()
    data.uns["evaluation"] |= changed
    assert "majority" not in page(data)


def test_a_psn_whose_test_patients_have_no_event(page):
    data = ow.datasets.simulate(50, {"rna": 6}, task="survival")
    tested = data.obs_names[data.obs["outcome"] == 0][:5]
    data.obs["split"] = np.where(data.obs_names.isin(tested), "test", "train")
    settings = {"features": "centrality", "epochs": 2, "inner_folds": 2, "backend": "python"}
    ow.tl.psn(data, "outcome", time="time", split="split", verbose=False, **settings)
    source = page(data, "psn")
    assert "Nothing can be concluded about survival" in text(source, "answer")
    assert text(source, "patients").count("event at") == data.obs["outcome"].sum()
    assert "Cox score test (on ranks)" in text(source, "methods")
    assert words_of_classes(source) == []


def test_an_ensemble_of_too_few_patients_for_intervals(page):
    data = cohort(patients=16, features=4)
    data.obs["dose"] = pd.Series(np.linspace(0.001, 0.004, 16), data.obs_names)
    teminet = ow.models.TEMINET(graph_attention=False, **QUICK)
    with pytest.warns(UserWarning, match="no bounds"):
        ow.tl.ensemble(data, "dose", teminet=teminet, inner_folds=2, coverage=0.95, **RUN)
    source = page(data, "ensemble")
    assert "(dose from 0.001000 to 0.004000)" in text(source, "answer")
    assert "too few to put bounds on a 95% interval" in text(source, "answer")
    assert "shrunk towards weighting by precision" in text(source, "methods")
    assert words_of_classes(source) == []


QUICK_RIDGE = {"learners": [("ridge", ow.learners.Ridge())], "inner_folds": 2, **RUN}


def test_competing_events_and_late_entry(page):
    assert "at risk from time 0" in text(page(analysed.survival().copy()), "methods")
    data = ow.datasets.simulate(90, {"rna": 8}, task="survival", n_markers=3, effect=2.5)
    status = data.obs["outcome"].astype(int).mask(np.arange(90) % 5 == 0, 2)
    data.obs["outcome"], data.obs["joined"] = status, data.obs["time"] * np.linspace(0, 0.5, 90)
    ow.tl.ensemble(data, "outcome", time="time", event=1, entry="joined", **QUICK_RIDGE)
    source = page(data, "ensemble")
    events, censored = (status == 1).sum(), (status == 0).sum()
    assert f"{events} events, 18 competing events and {censored} censored" in text(source, "answer")
    assert text(source, "patients-table").count("competing event at") == 18 + 1  # and the card
    for fact in ("at risk from joined", "Fine and Gray", "Aalen–Johansen"):
        assert fact in text(source, "methods")
    assert "time 0," not in text(source, "methods")
    legend = ow.pl.kaplan_meier(data, "ensemble", ax=Figure().add_subplot()).get_legend()
    assert sum(int(re.search(r"\d+", entry.get_text())[0]) for entry in legend.get_texts()) == 90


def test_batches_are_in_the_methods_and_out_of_the_heatmap(page):
    data = cohort(patients=80, features=6, effect=3)
    data.obs["lab"] = np.repeat(["a", "b"], 40)
    data["rna"].X = data["rna"].X + 9 * (np.arange(80) >= 40)[:, None]
    ow.tl.ensemble(data, "y", batch="lab", **QUICK_RIDGE)
    ow.tl.attribute(data)
    methods = text(page(data, "ensemble"), "methods")
    assert "common scale within each level of lab" in methods
    assert "batch" not in text(page(analysed.three().copy()), "methods")
    table = ow.get.marker_heatmap(data)
    labs = data.obs["lab"][table["sample"]].to_numpy()
    assert table.groupby([labs, "feature"])["value"].mean().abs().max() < 1e-5
