"""What holds for every model, comparators included, on seeded random cohorts."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from cohorts import MODELS, frames, mudata, proba, write_folder
from scipy import sparse

import omicweft as ow
from omicweft.models.registry import COMPARATORS

pytestmark = pytest.mark.filterwarnings("ignore::omicweft.DataWarning")
# MOFA is an extra, and takes seconds a fit. The clinical model reads no layer.
EVERY = MODELS | {
    name: make for name, make in COMPARATORS.items() if name not in ("mofa", "clinical")
}


def fitted(name, data, *more):
    return EVERY[name]().set_params(inner_folds=2).fit(data, "y", *more)


def generator(name, seed):
    return np.random.default_rng([seed, *name.encode()])


def respelled(folder, layers, y, rng):
    """The cohort, shuffled, and saved in a random way for each file."""
    folder.mkdir()
    for name, frame in (layers | {"samples": y.to_frame()}).items():
        frame = frame.sample(frac=1, random_state=rng).sample(frac=1, axis=1, random_state=rng)
        frame = frame.T if name != "samples" and rng.random() < 0.5 else frame
        match rng.integers(5):
            case 0:
                frame.to_csv(folder / f"{name}.csv", sep=";", decimal=",", encoding="utf-8-sig")
            case 1:
                frame.to_csv(folder / f"{name}.tsv.gz", sep="\t", index_label=False, na_rep="NA")
            case 2:
                frame.to_excel(folder / f"{name}.xlsx", startrow=2)
            case 3:
                frame.to_parquet(folder / f"{name}.parquet")
            case 4:
                text = frame.rename(" {} ".format).to_csv(lineterminator="\r\n\r\n")
                (folder / f"{name}.txt").write_text(f"Table 1\n{text}", newline="")
    return ow.read(folder)


@pytest.mark.parametrize("name", EVERY)
def test_no_order_or_spelling_changes_a_prediction(name, tmp_path):
    rng = generator(name, 0)
    layers, y = frames(patients=30, features=6, seed=rng)
    layers = {n: f.round(4).mask(rng.random(f.shape) < 0.05) for n, f in layers.items()}
    layers["rna"], y.iloc[-2:] = layers["rna"][4:], None
    plain = ow.read(write_folder(tmp_path / "plain", layers, y))
    expected = proba(fitted(name, plain), plain)
    model = fitted(name, respelled(tmp_path / "training", layers, y, rng))
    new = respelled(tmp_path / "new", layers, y, rng)
    np.testing.assert_allclose(proba(model, new), expected, atol=1e-5)
    alone = mudata({n: layers[n].loc[["P007"]] for n in ("rna", "protein")})
    np.testing.assert_allclose(proba(model, alone), expected.loc[["P007"]], atol=1e-5)


def odd_cohort(rng):
    """A few patients, with layers of any kind, scale and completeness."""
    ids = pd.Index([f"P{i}" for i in range(rng.integers(4, 25))])
    layers = {}
    for name in "abc"[: rng.integers(1, 4)]:
        shape = len(ids), rng.integers(1, 8)
        values = [
            rng.normal(size=shape) * 10.0 ** rng.integers(-12, 13),
            rng.poisson(10.0 ** rng.integers(-1, 7), shape),
            rng.random(shape) < 0.4,
            rng.random(shape),
            np.repeat(rng.normal(size=(len(ids), 1)), shape[1], axis=1),
            rng.normal(size=(2, shape[1]))[rng.integers(2, size=len(ids))],
        ][rng.integers(6)]
        frame = pd.DataFrame(values, ids, dtype=float).add_prefix(name)
        frame = frame.mask(rng.random(shape) < rng.choice([0, 0.1, 0.4]))
        layers[name] = frame.sample(frac=rng.choice([1, 1, 0.7, 0.3]), random_state=rng)
    y = pd.Series(rng.choice(list("uvw")[: rng.integers(2, 4)], len(ids)), ids, object, "y")
    data = mudata(layers, y.mask(rng.random(len(ids)) < 0.1))
    return data, rng.integers(5, size=data.n_obs) if rng.random() < 0.3 else None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", EVERY)
def test_any_small_cohort_gives_probabilities_or_one_sentence(name, seed):
    data, groups = odd_cohort(generator(name, seed))
    try:
        model = fitted(name, data, groups)
    except ow.InputError as refusal:
        sentences = str(refusal).split(". ")
    else:
        sentences = [""]
        table = model.predict_table(data).dropna(subset="prediction")
        assert len(table)
        np.testing.assert_allclose(table.filter(regex="^p_").to_numpy().sum(axis=1), 1)
    assert len(sentences) == 1


@pytest.mark.parametrize("name", ["ensemble", "psn", "ridge"])
def test_any_form_of_matrix_gives_the_same_model_and_is_left_alone(name, tmp_path):
    layers, y = frames(patients=20, features=3)
    frame = (3 * layers["rna"]).round()
    AnnData(frame).write_h5ad(tmp_path / "rna.h5ad")
    compressed = AnnData(frame.astype(np.int16))
    compressed.X = sparse.csr_matrix(compressed.X)
    plain = mudata({"rna": frame.copy()}, y)
    expected = proba(fitted(name, plain), plain)
    view = AnnData(frame.assign(extra=1.0))[:, :3]
    for layer in (compressed, view, read_h5ad(tmp_path / "rna.h5ad", backed="r")):
        data = mudata({"rna": layer}, y)
        np.testing.assert_allclose(proba(fitted(name, data), data), expected, atol=1e-5)
        np.testing.assert_array_equal(sparse.csr_matrix(layer.X[:]).toarray(), frame)


@pytest.mark.parametrize("name", EVERY)
def test_settings_bind_to_layers_by_name(name):
    data = mudata(*frames(patients=20, features=4))
    model = EVERY[name](preprocessing=ow.models.Preprocessing(use={"RNA": False}))
    with pytest.raises(ow.InputError, match="use names the layer 'RNA'"):
        model.fit(data, "y")
    model.preprocessing = ow.models.Preprocessing(use={"rna": False, "protein": True})
    assert not model.set_params(inner_folds=2).fit(data, "y").features_.get("rna")
