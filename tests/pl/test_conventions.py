"""What holds for every plot."""

import io
import warnings

import matplotlib
import pytest
from analysed import DOLLARS, LONG, SCRIPT
from cohorts import cohort
from matplotlib import pyplot
from matplotlib.colors import to_hex

import omicweft as ow
from omicweft.pl.canvas import label

ARGUMENTS = {
    "added_value": ["teminet"],
    "kaplan_meier": [],
    "predicted": [],
    "biomarkers": ["teminet"],
    "calibration": ["teminet"],
    "comparison": [],
    "confusion": ["teminet"],
    "correlation_circle": ["teminet"],
    "decision_curve": [],
    "forest": [],
    "enrichment": ["teminet"],
    "explanation": ["teminet", "P020"],
    "feature_network": ["rna"],
    "layer_axes": ["teminet"],
    "layer_presence": [],
    "layer_shares": ["teminet"],
    "marker_circos": ["teminet"],
    "marker_heatmap": ["teminet"],
    "marker_network": ["teminet"],
    "panel_curve": ["teminet"],
    "patient_network": ["teminet"],
    "precision_recall": ["teminet"],
    "roc": ["teminet"],
    "scale_free_fit": [],
    "study": ["study_layers"],
    "uncertainty": [],
}
PLOTS = [name for name in ow.pl.__all__ if name != "class_colors"]

COHORTS = {
    "decision_curve": "whole_job",
    "forest": "whole_job",
    "added_value": "survival",
    "kaplan_meier": "survival",
    "predicted": "regression",
}
ON_A_SCALE = ["biomarkers", "comparison", "explanation", "patient_network", "uncertainty"]


@pytest.mark.parametrize(
    ("name", "results"),
    [
        *((name, COHORTS.get(name, "full")) for name in PLOTS),
        *((name, "regression") for name in ON_A_SCALE),
        ("calibration", "survival"),
    ],
)
def test_a_plot_follows_the_rule_for_ax_and_show(name, results, request, monkeypatch):
    data = request.getfixturevalue(results)
    shown, before = [], matplotlib.rcParams.copy()
    monkeypatch.setattr(pyplot, "show", lambda: shown.append(pyplot.gca()))
    plot, arguments = getattr(ow.pl, name), [data, *ARGUMENTS[name]]
    figure, given = pyplot.subplots(figsize=(7, 7))

    assert plot(*arguments, ax=given) is given
    assert given.has_data()
    assert (shown, pyplot.get_fignums()) == ([], [figure.number])
    assert list(figure.get_size_inches()) == [7, 7]

    assert plot(*arguments) is None
    [own] = shown
    assert own.figure is not figure
    assert dict(matplotlib.rcParams) == dict(before)

    # The odd names neither break the formula parser nor push anything off the figure.
    with warnings.catch_warnings(action="error"):
        own.figure.draw_without_rendering()
    drawn, frame = own.get_tightbbox(), own.figure.bbox.padded(2)
    assert frame.contains(*drawn.min)
    assert frame.contains(*drawn.max)


@pytest.mark.parametrize("name", [name for name in PLOTS if name != "layer_presence"])
def test_a_plot_without_its_results_refuses_and_leaves_no_figure(name):
    with pytest.raises(ow.InputError, match="run "):
        getattr(ow.pl, name)(cohort(), *ARGUMENTS[name])
    assert not pyplot.get_fignums()


def test_names_stay_text(full):
    ax = ow.pl.biomarkers(full, "teminet", show=False)
    file = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file, format="svg")
    assert f">{DOLLARS} · rna<" in file.getvalue()
    assert label(f"start{LONG}end", 20) == "startxxxxxxxx…xxxend"


def test_a_class_has_one_colour_under_every_key(full):
    colors = ow.pl.class_colors(full, "teminet")
    assert len(set(colors.values())) == 2
    assert ow.pl.class_colors(full, "evaluation") == ow.pl.class_colors(full, "y") == colors


@pytest.mark.parametrize("holder", ["teminet", "y"])
def test_stored_colours_are_honoured(full, holder):
    full.obs[holder] = full.obs[holder].cat.reorder_categories([SCRIPT, DOLLARS])
    full.uns[f"{holder}_colors"] = ["red", "navy"]
    for key in ("teminet", "evaluation"):
        ax = ow.pl.roc(full, key, model="teminet", show=False)
        assert to_hex(ax.lines[0].get_color()) == to_hex("navy")


def test_scanpy_uses_the_same_colours(three):
    scanpy = pytest.importorskip("scanpy")
    colors = ow.pl.class_colors(three, "teminet")
    adata = scanpy.AnnData(obs=three.obs[["teminet"]], obsm={"X_a": three.obsm["X_teminet"]})
    adata.uns["teminet_colors"] = three.uns["teminet_colors"]
    ax = scanpy.pl.embedding(adata, "a", color="teminet", show=False)
    drawn = [to_hex(color) for color in ax.collections[0].get_facecolors()]
    assert drawn == [colors[str(name)] for name in three.obs["teminet"]]


def test_many_classes_get_distinct_colours_and_a_cell_each():
    data = ow.datasets.simulate(80, {"rna": 20}, n_classes=20, n_markers=20, effect=4)
    quick = ow.models.Comparator(method="knn", inner_folds=2)
    ow.tl.evaluate(data, "outcome", [quick], folds=2, verbose=False)
    assert len(set(ow.pl.class_colors(data, "evaluation").values())) == 20
    assert ow.pl.confusion(data, show=False).collections[0].get_array().shape == (20, 20, 3)
    assert len(ow.pl.roc(data, show=False).get_legend().get_texts()) == 20
