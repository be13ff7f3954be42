"""The artists hold the right numbers."""

import numpy as np
import pandas as pd
import pytest
from analysed import DOLLARS, SCRIPT
from matplotlib.colors import to_hex
from sklearn import metrics
from sklearn.calibration import calibration_curve

import omicweft as ow
from omicweft.pl.canvas import label


def texts(artists):
    return [artist.get_text() for artist in artists]


def scores(data, metric, key="evaluation"):
    return ow.get.metrics(data, key).query("metric == @metric").set_index("model")


def area(line):
    return np.trapezoid(line.get_ydata(), line.get_xdata())


def step_area(line):
    return np.diff(line.get_xdata()) @ line.get_ydata()[1:]


def test_each_models_curve_encloses_its_score(full):
    roc, precision = ow.pl.roc(full, show=False), ow.pl.precision_recall(full, show=False)
    auc = scores(full, "auc")["value"]
    assert [area(line) for line in roc.lines[:3]] == pytest.approx(list(auc))
    assert texts(roc.get_legend().get_texts()) == [f"{m} (AUC {v:.2f})" for m, v in auc.items()]
    expected = list(scores(full, "average_precision")["value"])
    assert [step_area(line) for line in precision.lines[:3]] == pytest.approx(expected)
    assert precision.lines[3].get_ydata()[0] == pytest.approx(20 / 60)


def test_the_mean_curve_of_the_classes_has_their_mean_area(three):
    own = ow.get.held_out(three).query("model == 'ridge'")
    actual, proba = pd.get_dummies(own["truth"]), own[["p_1", "p_2", "p_3"]]
    roc, precision = ow.pl.roc(three, show=False), ow.pl.precision_recall(three, show=False)
    assert area(roc.lines[0]) == pytest.approx(metrics.roc_auc_score(actual, proba))
    assert step_area(precision.lines[0]) == pytest.approx(
        metrics.average_precision_score(actual, proba)
    )


def test_a_models_key_gives_a_curve_in_each_classes_colour(three):
    ax = ow.pl.roc(three, "teminet", show=False)
    assert [line.get_color() for line in ax.lines[:3]] == three.uns["teminet_colors"]
    areas = ow.get.roc_curve(three, "teminet").groupby("class")["auc"].first()
    assert areas.mean() == pytest.approx(scores(three, "auc", "teminet")["value"].item())


def test_comparison(full):
    ax, table = ow.pl.comparison(full, metric="log_loss", show=False), scores(full, "log_loss")
    bars, dots = ax.collections
    assert texts(ax.get_yticklabels()) == ["teminet", "ridge", "majority"]
    np.testing.assert_allclose(dots.get_offsets()[:, 0], table["value"])
    np.testing.assert_allclose(np.array(bars.get_segments())[..., 0], table[["low", "high"]])


@pytest.mark.parametrize("setting", [{"metric": "aux"}, {"key": "other"}])
def test_a_wrong_name_lists_the_right_ones(full, setting):
    with pytest.raises(ow.InputError, match=r"'auc'|'evaluation'"):
        ow.pl.comparison(full, **setting)


def test_confusion_averages_the_repeats(three):
    ax = ow.pl.confusion(three, model="majority", show=False)
    own = ow.get.held_out(three).query("model == 'majority'")
    drawn = [float(text.split()[0]) for text in texts(ax.texts)]
    assert drawn == list(metrics.confusion_matrix(own["truth"], own["prediction"]).ravel() / 2)
    assert sum(drawn) == 40


def test_calibration(full):
    own = ow.get.held_out(full, "teminet")
    observed, predicted = calibration_curve(own["truth"] == DOLLARS, own[f"p_{DOLLARS}"], n_bins=4)
    ax = ow.pl.calibration(full, "teminet", n_bins=4, show=False)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), np.column_stack([predicted, observed]))
    low, high = np.array(ax.collections[1].get_segments())[..., 1].T
    assert ((low <= observed) & (observed <= high) & (low < high)).all()


def test_uncertainty_leaves_out_patients_who_lack_the_layer(full):
    ax = ow.pl.uncertainty(full, show=False)
    assert texts(ax.get_yticklabels()) == ["protein", "rna", "All layers"]
    assert [len(dots.get_offsets()) for dots in ax.collections] == [54, 64, 64]
    assert sorted(ax.collections[2].get_offsets()[:, 0]) == sorted(full.obs["teminet_uncertainty"])


def test_biomarkers(full):
    ax = ow.pl.biomarkers(full, "teminet", n_features=4, layer="protein", show=False)
    top = ow.get.biomarkers(full, "teminet").query("layer == 'protein'").head(4)
    colors = ow.pl.class_colors(full, "teminet")
    assert texts(ax.get_yticklabels()) == [f"{name} · protein" for name in top["feature"]]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(list(top["importance"]))
    assert [to_hex(bar.get_facecolor()) for bar in ax.patches] == [*top["higher_in"].map(colors)]
    assert texts(ax.texts) == [*(f"{share:.0%}" for share in top["stability"]), "Stability"]


def test_biomarkers_without_stability_claim_none(three):
    ax = ow.pl.biomarkers(three, "teminet", show=False)
    assert len(ax.patches) == 12
    assert not ax.texts


@pytest.mark.parametrize("towards", [None, 1, "3"])
def test_explanation(three, towards):
    ax = ow.pl.explanation(three, "teminet", "P004", towards=towards, n_features=5, show=False)
    name = int(towards or three.obs.loc["P004", "teminet"])
    table = ow.get.explanation(three, "teminet", "P004")
    pushes = table.loc[table["class"] == name, "attribution"].to_numpy()
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(list(pushes[:5]))
    own = ow.pl.class_colors(three, "teminet")[str(name)]
    assert [to_hex(bar.get_facecolor()) == own for bar in ax.patches] == list(pushes[:5] > 0)
    assert f"{abs(pushes[5:].sum()):.2f}" in ax.get_xlabel()


def test_layer_shares(full):
    ax = ow.pl.layer_shares(full, "teminet", show=False)
    drawn = {
        t.get_text(): b.get_width() for t, b in zip(ax.get_yticklabels(), ax.patches, strict=True)
    }
    assert drawn == pytest.approx(dict(ow.get.layer_shares(full, "teminet").to_numpy()))


def test_panel_curve(full):
    ax = ow.pl.panel_curve(full, "teminet", show=False)
    table = ow.get.panel_curve(full, "teminet").query("metric == 'auc'")
    np.testing.assert_allclose(ax.lines[0].get_xydata(), table[["size", "value"]])
    assert ax.collections[1].get_offsets()[0, 0] == len(ow.get.panel(full, "teminet"))


def test_studies(full):
    table = ow.get.study(full, "study_layers").query("metric == 'auc'")
    ax = ow.pl.study(full, "study_layers", show=False)
    assert texts(ax.get_yticklabels()) == list(table["variant"])
    np.testing.assert_allclose(ax.collections[1].get_offsets()[:, 0], table["mean"])

    table = ow.get.study(full, "study_masking").query("metric == 'auc'")
    for layer, rows, names in [
        (None, "variant == 'ridge' and layer == 'rna'", ["protein", "rna"]),
        ("rna", "variant == 'majority' and layer == 'rna'", ["ridge", "majority"]),
    ]:
        ax = ow.pl.study(full, "study_masking", layer=layer, show=False)
        assert texts(ax.get_legend().get_texts()) == names
        np.testing.assert_allclose(ax.lines[1].get_xydata(), table.query(rows)[["masked", "mean"]])


def test_layer_presence(full):
    ax = ow.pl.layer_presence(full, show=False)
    covered = [sum(path.get_extents().width for path in row.get_paths()) for row in ax.collections]
    assert texts(ax.get_yticklabels()) == ["rna", "protein"]
    assert covered == [64, 54]
    assert ax.get_xlabel() == "64 patients, 54 with every layer"


def test_scale_free_fit(full):
    ax, result = ow.pl.scale_free_fit(full, show=False), full["protein"].uns["coexpression"]
    fit = result["fit_table"]
    np.testing.assert_allclose(ax.lines[0].get_ydata(), -np.sign(fit["slope"]) * fit["r_squared"])
    assert ax.collections[0].get_offsets()[0, 0] == result["power"]


@pytest.mark.parametrize("key", ["coexpression", "teminet"])
def test_feature_network_joins_the_named_nodes_of_the_heaviest_edge(full, key):
    weights = full["rna"].varp["teminet_attention" if key == "teminet" else key].toarray()
    np.fill_diagonal(weights, 0)
    pair = full["rna"].var_names[list(np.unravel_index(weights.argmax(), weights.shape))]
    ax = ow.pl.feature_network(full, "rna", key, n_edges=1, show=False)
    [segment] = ax.collections[0].get_segments()
    assert set(texts(ax.texts)) == {label(name, 20) for name in pair}
    places = sorted(text.get_position() for text in ax.texts)
    np.testing.assert_allclose(places, sorted(map(tuple, segment)), atol=0.05)


def test_patient_network_links_nearest_neighbours_and_colours_by_class(full):
    weights = full.obsp["snf"] - np.diag(full.obsp["snf"].diagonal())
    nearest = zip(full.obs_names, full.obs_names[weights.argmax(axis=1)], strict=True)
    edges = ow.get.patient_network(full, n_neighbors=1)
    assert set(map(frozenset, edges[["source", "target"]].to_numpy())) == {*map(frozenset, nearest)}

    ax = ow.pl.patient_network(full, "y", n_neighbors=1, show=False)
    lines, dots = ax.collections
    fills, colors = [*map(to_hex, dots.get_facecolors())], ow.pl.class_colors(full, "y")
    assert len(lines.get_segments()) == len(edges)
    assert len(np.unique(dots.get_offsets().round(3), axis=0)) == 64
    assert (fills.count(colors[SCRIPT]), fills.count(colors[DOLLARS])) == (40, 20)
    assert texts(ax.get_legend().get_texts())[-1] == "no value"


def test_a_large_network_of_one_layer_keeps_neighbours_close():
    layer = ow.datasets.simulate(450, {"rna": 20}, n_markers=20, effect=2)["rna"].copy()
    ow.pp.patient_network(layer, power=6, backend="python")
    lines, dots = ow.pl.patient_network(layer, show=False).collections
    lengths = np.linalg.norm(np.diff(lines.get_segments(), axis=1), axis=2)
    assert len(dots.get_offsets()) == 450
    assert lengths.mean() < 0.2
