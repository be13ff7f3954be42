"""The plots of survival, numbers and covariates hold the right values."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps, pyplot
from matplotlib.colors import to_hex
from scipy import stats

import omicweft as ow


def texts(artists):
    return [artist.get_text() for artist in artists]


def product_limit(patients, time):
    deaths = patients.loc[patients["truth"] & (patients["time"] <= time), "time"].value_counts()
    return np.prod([1 - count / (patients["time"] >= at).sum() for at, count in deaths.items()])


def test_kaplan_meier(survival):
    ax = ow.pl.kaplan_meier(survival, model="ridge", show=False)
    scored = ow.get.held_out(survival).query("model == 'ridge'")
    written, samples = texts(ax.texts), []
    for line, marks, name in zip(
        ax.lines, ax.collections[1::2], ["low risk", "high risk"], strict=True
    ):
        own, (time, share) = scored[scored["prediction"] == name], line.get_data()
        assert list(share) == pytest.approx([1, *(product_limit(own, t) for t in time[1:])])
        assert to_hex(line.get_color()) == ow.pl.class_colors(survival, "teminet")[name]
        assert set(marks.get_offsets()[:, 0]) == set(own.loc[~own["truth"], "time"])
        at_risk = [str((own["time"] >= tick).sum()) for tick in ax.get_xticks()]
        assert written[written.index(name) + 1 :][: len(at_risk)] == at_risk
        samples.append(stats.CensoredData.right_censored(own["time"], ~own["truth"]))
    assert stats.logrank(*samples).pvalue < 0.001
    assert ax.get_legend().get_title().get_text() == "Log-rank p < 0.001"


def test_one_risk_group_has_no_test(survival):
    ax = ow.pl.kaplan_meier(survival, model="majority", at_risk=False, show=False)
    assert texts(ax.get_legend().get_texts()) == ["low risk (n = 160)"]
    assert (ax.get_legend().get_title().get_text(), len(ax.texts)) == ("", 0)


def test_calibration_of_survival(survival):
    ax = ow.pl.calibration(survival, "teminet", n_bins=4, show=False)
    assert texts(ax.get_legend().get_texts()) == ["200", "600"]
    scored = ow.get.held_out(survival, "teminet")
    bins = [own for _, own in scored.groupby(pd.qcut(scored["survival_200"], 4), observed=True)]
    x, y = ax.lines[0].get_data()
    assert list(x) == pytest.approx([own["survival_200"].mean() for own in bins])
    assert list(y) == pytest.approx([product_limit(own, 200) for own in bins])


def test_calibration_says_nothing_past_the_follow_up(survival):
    result = survival.uns["teminet"]
    result["truth"] = result["truth"] & (result["truth_time"] < 300)
    result["truth_time"] = np.minimum(result["truth_time"], 300)
    assert list(ow.get.calibration(survival, "teminet", 1)["time"]) == [200]


def test_predicted(regression):
    ax = ow.pl.predicted(regression, show=False)
    own = ow.get.held_out(regression).query("model == 'ridge' and repeat == 0")
    bars, held, missed = ax.collections
    inside = (own["low"] <= own["truth"]) & (own["truth"] <= own["high"])
    np.testing.assert_allclose(held.get_offsets(), own.loc[inside, ["truth", "prediction"]])
    np.testing.assert_allclose(missed.get_offsets(), own.loc[~inside, ["truth", "prediction"]])
    drawn = {(x, low, high) for (x, low), (_, high) in bars.get_segments()}
    assert drawn == set(own[["truth", "low", "high"]].itertuples(index=False, name=None))
    r2 = ow.get.metrics(regression).query("model == 'ridge' and metric == 'r2'")["value"].item()
    assert ax.get_legend().get_title().get_text().startswith(f"R² {r2:.2f}")


def test_added_value_sets_the_gain_off_from_the_clinical_score(survival):
    ax = ow.pl.added_value(survival, "teminet", show=False)
    table = ow.get.added_value(survival, "teminet").query("metric == 'concordance'")
    table = table.set_index("inputs")
    bars, dots = ax.collections
    base, gain = table.loc["clinical", "value"], table.loc["gain from omics"]
    expected = table.loc[["both", "both", "omics", "clinical"], "value"]
    assert list(dots.get_offsets()[:, 0]) == pytest.approx(list(expected))
    assert list(bars.get_segments()[0][:, 0] - base) == pytest.approx([gain["low"], gain["high"]])
    assert ax.texts[0].get_text().startswith(f"{gain['value']:+.3f}")
    ax.figure.draw_without_rendering()
    assert ax.child_axes[0].get_xlim() == pytest.approx(np.array(ax.get_xlim()) - base)


@pytest.mark.parametrize(
    ("task", "name", "chance"), [("survival", "Concordance", 0.5), ("regression", "R²", 0)]
)
def test_the_default_metric_suits_the_task(request, task, name, chance):
    data = request.getfixturevalue(task)
    ax = ow.pl.comparison(data, show=False)
    assert (ax.get_xlabel(), ax.lines[0].get_xdata()[0]) == (name, chance)
    assert ow.pl.panel_curve(data, "teminet", show=False).get_ylabel() == name
    assert ow.pl.study(data, "study_layers", show=False).get_xlabel() == name


@pytest.mark.parametrize(
    ("task", "what", "score"),
    [("survival", "risk", "the log hazard"), ("regression", "outcome", "outcome")],
)
def test_features_push_along_the_scale(request, task, what, score):
    data = request.getfixturevalue(task)
    legend = ow.pl.biomarkers(data, "teminet", show=False).get_legend()
    assert texts(legend.get_texts()) == [f"lower {what}", f"higher {what}"]
    # For a patient at the low end, too, a bar to the right raises the score.
    patient = data.obs["teminet_risk" if task == "survival" else "teminet"].idxmin()
    ax = ow.pl.explanation(data, "teminet", patient, show=False)
    stored = [
        mod[patient].layers["teminet_attribution"]
        for mod in data.mod.values()
        if patient in mod.obs_names
    ]
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(
        np.hstack(stored).sum(), 1e-4
    )
    assert ax.get_xlabel() == f"Push on {score}"
    with pytest.raises(ow.InputError, match="leave out towards"):
        ow.pl.explanation(data, "teminet", patient, towards="low")


def test_each_layers_uncertainty_and_weight(regression):
    ax = ow.pl.uncertainty(regression, show=False)
    opinions = ow.get.opinions(regression)
    for row, layer in enumerate(texts(ax.get_yticklabels())[:2]):
        own = opinions[opinions["layer"] == layer]
        has = own["sample"].isin(regression[layer].obs_names)
        assert ax.patches[row].get_width() == pytest.approx(own.loc[has, "uncertainty"].mean())
        assert ax.texts[row].get_text() == f"{own['weight'].mean():.0%}"


def test_patients_coloured_by_a_number(regression):
    ax = ow.pl.patient_network(regression, "outcome", show=False)
    values, drawn = regression.obs["outcome"], ax.collections[-1].get_facecolors()
    shades = colormaps["viridis"]((values.dropna() - values.min()) / np.ptp(values.dropna()))
    assert sorted(map(to_hex, drawn)) == sorted([*map(to_hex, shades), "#c4c8cd", "#c4c8cd"])
    assert ax.child_axes[0].get_xlim() == (values.min(), values.max())


def test_risk_groups_take_no_colour_from_the_event(survival):
    survival.obs["outcome"] = survival.obs["outcome"].astype("category")
    assert list(ow.pl.class_colors(survival, "teminet")) == ["low risk", "high risk"]
    assert list(ow.pl.class_colors(survival, "outcome")) == ["0", "1"]
    ax = ow.pl.patient_network(survival, "teminet", show=False)
    assert set(texts(ax.get_legend().get_texts())) == {"low risk", "high risk"}


@pytest.mark.parametrize(
    ("plot", "results", "way_out"),
    [
        ("roc", "survival", "use pl.kaplan_meier"),
        ("precision_recall", "survival", "use pl.kaplan_meier"),
        ("predicted", "survival", "use pl.kaplan_meier"),
        ("confusion", "regression", "use pl.predicted"),
        ("calibration", "regression", "use pl.predicted"),
        ("kaplan_meier", "regression", "use pl.predicted"),
        ("added_value", "regression", "run it with covariates"),
    ],
)
def test_a_plot_of_another_task_names_the_right_one(request, plot, results, way_out):
    with pytest.raises(ow.InputError, match=way_out):
        getattr(ow.pl, plot)(request.getfixturevalue(results))
    assert not pyplot.get_fignums()
