"""A damaged model is refused when it is opened, from a file or from ``uns``."""

import json

import numpy as np
import pytest
from cohorts import cohort, quick_ensemble

import omicweft as ow
from omicweft import storage


@pytest.fixture(scope="module")
def sound():
    return quick_ensemble().fit(cohort(), "y").stored_form()


def edited(form, kind, field, change):
    """The form, with one field changed in every stored object of a kind."""

    def visit(node):
        if node.get("object", [None])[0] == kind:
            node["object"][1][field] = change(node["object"][1][field])
        return node

    text = json.dumps(json.loads(form["json"].tobytes(), object_hook=visit))
    return described(form, text)


def described(form, text):
    return form | {"json": np.frombuffer(text.encode(), np.uint8)}


def reshaped(shape):
    return lambda node: {"array": [*node["array"][:2], shape]}


FAULTS = {
    "text for a number": lambda f: edited(f, "expectation", "min_total", lambda _: "x"),
    "a number for a name": lambda f: edited(f, "expectation", "features", lambda n: [*n[1:], 2]),
    "a number for a list": lambda f: edited(f, "fit", "covariates", lambda _: np.nan),
    "a huge shape": lambda f: edited(f, "scaler", "mean", reshaped([10**6, 10**6])),
    "a huge empty shape": lambda f: edited(f, "scaler", "mean", reshaped([0, 10**12])),
    "an open shape": lambda f: edited(f, "scaler", "mean", reshaped([-1])),
    "one array many times": lambda f: edited(f, "stacking", "bias", lambda node: [node] * 999),
    "endless trees": lambda f: edited(f, "trees", "depth", lambda _: 10**9),
    "many classes": lambda f: edited(f, "teminet.member", "classes", lambda _: 10**9),
    "a wide layer": lambda f: edited(f, "teminet.architecture", "hidden", lambda _: [10**8]),
    "deep nesting": lambda f: described(f, "[" * 10**6 + "]" * 10**6),
    "no model": lambda f: described(f, '{"dict": {"model": 1, "fit": 2}}'),
    "text for an array": lambda f: f | {"float64": f["float64"].astype("U3")},
    "an index outside": lambda f: f | {"int32": f["int32"] + 10**6},
    "no format": lambda f: {name: f[name] for name in f if name != "format"},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_damage_is_refused(sound, fault, tmp_path):
    form, data = FAULTS[fault](sound), cohort()
    storage.write(form, tmp_path / "model")
    with pytest.raises(ow.InputError, match="not a whole omicweft model file"):
        ow.load(tmp_path / "model")
    data.uns["ensemble"] = {"model": form}
    with pytest.raises(ow.InputError, match="model in uns is damaged"):
        ow.get.model(data)
