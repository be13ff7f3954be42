"""The figures of the layers' axes and markers, and their tables."""

import numpy as np
import pandas as pd
import pytest
from cohorts import frames, mudata
from scipy import stats
from scipy.cluster import hierarchy
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

import omicweft as ow
from omicweft.pl._heatmap import _branches


def explained(data):
    learners = [("ridge", ow.learners.Ridge())]
    ow.tl.ensemble(data, "y", learners=learners, folds=2, inner_folds=3, verbose=False)
    ow.tl.attribute(data)
    return data


def measured(data, layer, feature):
    labelled = data.obs_names[data.obs["y"].notna()]
    return data[layer].to_df()[feature].reindex(labelled)


def test_a_layers_first_axis_is_its_held_out_push(full):
    table = ow.get.layer_axes(full, "teminet").set_index(["layer", "sample"])
    assert table.groupby("layer").size().to_dict() == {"protein": 54, "rna": 60}
    pushes = ow.get.explanation(full, "teminet", "P020")
    pushes = pushes[pushes["class"] == full.uns["teminet"]["classes"][1]]
    for layer, total in pushes.groupby("layer")["attribution"].sum().items():
        assert table.loc[(layer, "P020"), "axis_1"] == pytest.approx(total, abs=1e-5)
        assert table.loc[layer, ["axis_1", "axis_2"]].corr().iloc[0, 1] == pytest.approx(0)
    assert list(table.loc["rna", "outcome"]) == list(full.obs["y"].dropna())


def test_noise_shows_no_separation_on_either_axis():
    """With 600 features, an axis that was fitted to these patients would part them perfectly."""
    layers, y = frames(80, 600, effect=0)
    table = ow.get.layer_axes(explained(mudata(layers, y)))
    for _, layer in table.groupby("layer"):
        for axis in ("axis_1", "axis_2"):
            assert 0.25 < roc_auc_score(layer["outcome"], layer[axis]) < 0.75


def test_three_classes_have_two_supervised_axes(three):
    table = ow.get.layer_axes(three, "teminet").query("layer == 'rna'")
    assert set(table["supervised_axes"]) == {2}
    assert list(table["outcome"]) == [str(label) for label in three.obs["y"].dropna()]
    layer = three["rna"][table["sample"]]
    scores = np.column_stack([layer.layers[f"teminet_attribution_{k}"].sum(1) for k in range(3)])
    expected = PCA(2).fit_transform(scores)
    np.testing.assert_allclose(table[["axis_1", "axis_2"]].abs(), abs(expected), atol=1e-4)


def test_survival_is_coloured_by_what_is_known_at_the_middle_time(survival):
    table = ow.get.layer_axes(survival, "teminet").drop_duplicates("sample").set_index("sample")
    seen = survival.obs.loc[table.index]
    early = (seen["time"] <= 600) & (seen["outcome"] == 1)
    assert ((table["outcome"] == "event by time 600") == early).all()
    assert (table["outcome"].isna() == (~early & (seen["time"] < 600))).all()


def test_correlations_are_pearsons_in_the_patients_who_have_both(full):
    table = ow.get.marker_correlations(full, "teminet", n_features=6)
    assert len(table) == 9
    p = []
    for row in table.itertuples():
        ends = (row.source_layer, row.source), (row.target_layer, row.target)
        both = pd.concat([measured(full, *end) for end in ends], axis=1).dropna()
        expected = stats.pearsonr(*both.to_numpy().T)
        assert (row.correlation, row.patients) == (pytest.approx(expected.statistic), 54)
        p.append(expected.pvalue)
    np.testing.assert_allclose(table["q"], stats.false_discovery_control(p), rtol=1e-4)
    drawn = ow.pl.marker_circos(full, "teminet", n_features=6, n_links=4, show=False)
    assert len(drawn.collections[0].get_segments()) == 4
    with pytest.raises(ow.InputError, match="lower `cutoff`"):
        ow.pl.marker_network(full, "teminet", cutoff=0.999)


def test_the_heatmap_holds_z_scores_in_the_order_of_wards_tree(full):
    table = ow.get.marker_heatmap(full, "teminet", n_features=6, n_patients=40)
    assert (table["sample"].nunique(), len(table)) == (40, 240)
    for (layer, feature), rows in table.groupby(["layer", "feature"]):
        values = full[layer].to_df()[feature]
        expected = ((values - values.mean()) / values.std(ddof=0)).reindex(rows["sample"])
        np.testing.assert_allclose(rows["value"], expected, atol=1e-5)
    cells = table.pivot(index="patient_order", columns="marker_order", values="value").fillna(0)
    tree = hierarchy.linkage(cells, "ward")
    heights = table.drop_duplicates("patient_order")["patient_height"].to_numpy()
    forks = np.array([y for _, y in _branches(heights)])
    expected = np.array(hierarchy.dendrogram(tree, no_plot=True)["dcoord"]) / tree[-1, 2]
    np.testing.assert_allclose(np.sort(forks, axis=None), np.sort(expected, axis=None))
    ax = ow.pl.marker_heatmap(full, "teminet", show=False)
    assert "not held out" in ax.get_legend().get_title().get_text()


def test_the_circle_holds_correlations_with_the_first_components(three):
    table = ow.get.correlation_circle(three, "teminet", n_features=8)
    values = stats.zscore([measured(three, *row) for row in table[["layer", "feature"]].values], 1)
    expected = np.corrcoef(values, PCA(2).fit_transform(values.T).T)[:8, 8:]
    np.testing.assert_allclose(table[["axis_1", "axis_2"]].abs(), abs(expected), atol=1e-5)


def test_one_layer_with_a_repeated_name():
    layers, y = frames(40, 5, effect=3)
    layer = mudata(layers, y)["rna"].copy()
    layer.obs["y"], layer.var_names = y, ["a", "b", "c", "d", "a"]
    with pytest.warns(UserWarning, match="repeats"):
        explained(layer)
    assert sorted(ow.get.correlation_circle(layer)["feature"]) == ["a", "b", "c", "d"]
    assert ow.get.marker_correlations(layer).empty
    with pytest.raises(ow.InputError, match="two layers"):
        ow.pl.marker_circos(layer)
