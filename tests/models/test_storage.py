import pickle

import numpy as np
import pytest
from cohorts import MODELS, cohort, quick_ensemble, quick_teminet

import omicweft as ow
from omicweft import storage
from omicweft.learners.boosting import Boosting


@pytest.fixture(scope="module")
def fitted():
    return quick_teminet(power=3).fit(cohort(), "y")


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_has_the_same_settings_and_predictions(name, tmp_path):
    data = cohort()
    preprocessing = ow.models.Preprocessing(transform={"rna": "normalised"})
    model = MODELS[name](preprocessing=preprocessing, decision="balanced").fit(data, "y")
    model.save(tmp_path / "model")
    loaded = ow.load(tmp_path / "model")
    assert repr(loaded) == repr(model)
    assert loaded.predict_table(data).equals(model.predict_table(data))
    assert pickle.loads(pickle.dumps(model)).predict_table(data).equals(model.predict_table(data))


def test_the_default_model_holds_no_id_and_no_row():
    small, large = cohort(patients=50, features=30), cohort(patients=200, features=30)
    forms = [quick_ensemble().fit(data, "y").stored_form() for data in (small, large)]
    assert b"P0" not in forms[1]["json"].tobytes()
    assert forms[0]["float64"].size == forms[1]["float64"].size
    # Only a feature's extremes are kept, so few of any patient's values appear.
    assert np.isin(large["rna"].X, forms[1]["float64"]).mean(axis=1).max() < 0.5
    trees = 3 * 2 * 2 * Boosting().rounds  # inner folds × layers × classes × rounds
    assert forms[1]["float32"].size - forms[0]["float32"].size < trees * 2 ** Boosting().depth * 2


def test_comparators_are_not_stored(tmp_path):
    with pytest.raises(ow.InputError, match="evaluation only"):
        ow.models.Comparator().fit(cohort(), "y").save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


class Planted:
    def __reduce__(self):
        return pytest.fail, ("code in the file ran",)


@pytest.mark.parametrize("fault", ["cut", "empty", "text", "pickle", "objects", "index", "shape"])
def test_a_damaged_or_foreign_file_is_refused(fitted, fault, tmp_path):
    path, form = tmp_path / "model", fitted.stored_form()
    if fault == "objects":
        form["float64"] = np.array([Planted()])
    elif fault == "index":
        form["int32"][-1] = 10**6
    elif fault == "shape":
        description = form["json"].tobytes()
        assert b"[8, 36]" in description
        form["json"] = np.frombuffer(description.replace(b"[8, 36]", b"[36, 8]"), np.uint8)
    storage.write(form, path)
    whole = path.read_bytes()
    foreign = {"cut": whole[:-99], "empty": b"", "text": b"a,b", "pickle": pickle.dumps(Planted())}
    path.write_bytes(foreign.get(fault, whole))
    with pytest.raises(ow.InputError, match="not a whole omicweft model file"):
        ow.load(path)


def test_a_newer_format_is_refused(fitted, tmp_path):
    storage.write(fitted.stored_form() | {"format": storage.FORMAT + 1}, tmp_path / "model")
    with pytest.raises(ow.InputError, match="upgrade omicweft"):
        ow.load(tmp_path / "model")


def test_an_interrupted_save_leaves_the_earlier_file(fitted, tmp_path, monkeypatch):
    def interrupt(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    path = tmp_path / "model"
    path.write_text("earlier")
    monkeypatch.setattr(np, "savez", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fitted.save(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("model", "earlier")]
