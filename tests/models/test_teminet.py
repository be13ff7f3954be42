import numpy as np
import pytest
from cohorts import cohort, quick_teminet
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict

import omicweft as ow
from omicweft.models.training import train_all
from omicweft.tasks.study import Study


def graphs(model):
    return [graph for member in model.fit_.learners[0].members for graph in member.graphs]


@pytest.mark.parametrize("graph_attention", [True, False])
@pytest.mark.parametrize("fusion", ["trust", "concatenate"])
def test_each_variant_learns(graph_attention, fusion):
    model = quick_teminet(graph_attention=graph_attention, fusion=fusion, epochs=40, hidden=(32,))
    model.fit(cohort(patients=90, classes="abc", effect=3), "y")
    assert model.score(cohort(classes="abc", effect=3, seed=1), "y") > 0.85
    names = " ".join(model.fit_.learners[0].members[0].weights)
    assert ("scoring" in names, "joint" in names) == (graph_attention, fusion == "concatenate")


def test_training_through_pyg_gives_the_same_model():
    data = cohort()
    ours, theirs = (quick_teminet(attention=a, power=3).fit(data, "y") for a in ("auto", "pyg"))
    assert all(len(own.graph.indices) > own.graph.nodes for own in graphs(ours))
    np.testing.assert_allclose(ours.predict_proba(data), theirs.predict_proba(data), atol=1e-4)


@pytest.mark.needs_wgcna
@pytest.mark.parametrize(
    "settings", [{}, {"correlation": "bicor", "network": "unsigned", "threshold": 0.01}]
)
def test_both_backends_give_the_same_edges_and_probabilities(settings):
    data = ow.datasets.simulate(60, 60)
    r, python = (quick_teminet(backend=b, **settings).fit(data, "outcome") for b in ("r", "python"))
    for ours, theirs in zip(graphs(python), graphs(r), strict=True):
        assert (ours.backend, theirs.backend, ours.power) == ("python", "r", theirs.power)
        assert len(ours.graph.indices) > ours.graph.nodes
        np.testing.assert_array_equal(ours.graph.edges, theirs.graph.edges)
    np.testing.assert_array_equal(r.predict_proba(data), python.predict_proba(data))


def test_the_threshold_grid_keeps_the_best_held_out_loss():
    data, grid = cohort(), [0.05, 0.3, 0.6]
    training = Study.of(data, "y").training()
    [singles] = train_all(
        [(training, [quick_teminet(threshold=t, power=3) for t in grid])], 1, False
    )
    losses = []
    for own in singles:
        evidence = own.model.evidence([own.fits[0].held_out], "classification")
        p = own.model.fit_.calibrator.stacking.apply(evidence)
        losses.append(-np.log(p[np.arange(48), training.outcome.codes]).mean())
    chosen = quick_teminet(threshold=grid, power=3).fit(data, "y")
    assert len(set(losses)) == 3
    assert {own.threshold for own in graphs(chosen)} == {grid[np.argmin(losses)]}


def test_settings_bind_to_layers_by_name():
    model = quick_teminet(power={"rna": 4, "protein": 9}, threshold={"rna": 0.2}).fit(cohort(), "y")
    assert [(g.power, g.threshold) for g in graphs(model)[:2]] == [(9, 0.08), (4, 0.2)]


def test_the_published_preset_has_the_published_sizes():
    model = ow.models.TEMINET.published(epochs=1, inner_folds=2, backend="python")
    weights = model.fit(cohort(), "y").fit_.learners[0].members[0].weights
    shapes = [w.shape for name, w in weights.items() if "encoders.0" in name and "weight" in name]
    assert shapes == [(32, 1), (48, 32), (600, 36), (256, 600), (64, 256), (32, 64), (2, 32)]


def test_it_is_a_scikit_learn_estimator():
    data = cohort(effect=4)
    y = data.obs["y"].to_numpy(dtype=object)
    model = quick_teminet(epochs=15, inner_folds=2)
    with pytest.raises(NotFittedError):
        model.predict(data)
    assert clone(model).get_params() == model.get_params()
    proba = cross_val_predict(model, data, y, cv=2, method="predict_proba")
    assert np.mean((proba[:, 0] > 0.5) == (y == "AD")) > 0.85
    search = GridSearchCV(model, {"learning_rate": [0, 0.01]}, cv=2, scoring="neg_log_loss")
    assert search.fit(data, y).best_params_ == {"learning_rate": 0.01}


def test_the_seed_decides_the_result():
    data = cohort()
    a, b, c = (quick_teminet(random_state=s).fit(data, "y").predict_proba(data) for s in (1, 1, 2))
    np.testing.assert_array_equal(a, b)
    assert np.abs(a - c).max() > 1e-3
