"""No confident wrong answer for patients who are unlike the training ones, and no false alarm."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import mudata
from sites import MARKERS, data, quietly, ridge, risk, site

import omicweft as ow

DATA = Path(__file__).parents[1] / "data"
pytestmark = pytest.mark.filterwarnings("error::omicweft.DataWarning")


def two_layers(patients, seed):
    rna, y = site(patients, seed)
    protein = site(patients, seed + 100, features=30, effect=0, layer="p")[0]
    protein.iloc[:, :MARKERS] += (y == "case").to_numpy()[:, None]
    return {"rna": rna, "protein": protein}, y


@pytest.fixture(scope="module")
def model():
    return ridge().fit(mudata(*two_layers(120, 0)), "y")


@pytest.fixture
def new():
    return two_layers(60, 1)[0]


CHANGES = {
    "natural logs": lambda x: x * np.log(2),
    "z-scores": lambda x: (x - x.mean()) / x.std(),
    "counts": lambda x: (2**x).round(),
    "shuffled names": lambda x: x.sample(frac=1, axis=1, random_state=0).set_axis(
        x.columns, axis=1
    ),
    "1 SD higher": lambda x: x + x.std(),
    "another platform": lambda x: x + x.std() * np.random.default_rng(0).normal(size=x.shape[1]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_moved_layer_is_refused_though_the_other_is_sound(model, new, change):
    with pytest.raises(ow.InputError, match=r"Layer 'rna' .*Model\.adapt"):
        model.predict(mudata(new | {"rna": CHANGES[change](new["rna"])}))


@pytest.mark.parametrize("change", ["natural logs", "z-scores", "counts", "shuffled names"])
def test_an_unfamiliar_layer_is_not_used_and_the_table_says_so(model, new, change):
    without = model.predict_table(mudata(new | {"rna": new["rna"].drop("P002")}))
    new["rna"].loc["P002"] = CHANGES[change](new["rna"]).loc["P002"]
    with pytest.warns(ow.DataWarning, match="'rna' .* 'P002', who is predicted without it"):
        table = model.predict_table(mudata(new)).set_index("sample")
    assert table["layers"].drop("P002").eq("protein|rna").all()
    assert table.loc["P002", "layers"] == "protein"
    assert table.loc["P002", "p_case"] == without.set_index("sample").loc["P002", "p_case"]


def test_beta_values_for_m_values_are_refused():
    (old, y), new = site(), site(seed=1)[0]
    model = ridge().fit(data(old - 9, y), "y")
    with pytest.raises(ow.InputError, match="adapt"):
        model.predict(data(1 / (1 + 2 ** (9 - new))))


def test_shuffled_names_are_found_by_the_joint_structure_alone():
    old, y = site(150, features=100)
    new = (site(40, 1, features=100)[0] - old.mean()) / old.std()
    model = ridge().fit(data((old - old.mean()) / old.std(), y), "y")
    assert not np.isnan(model.predict_proba(data(new))).any()
    with pytest.raises(ow.InputError, match="adapt"):
        model.predict(data(CHANGES["shuffled names"](new)))


def test_a_cohort_with_most_patients_off_scale_is_refused(model):
    rna = site(200, 2)[0]
    rna.iloc[:170] = 2 ** rna.iloc[:170]
    with pytest.raises(ow.InputError, match="in 170 of 200 patients"):
        model.predict(data(rna))


@pytest.mark.parametrize(("patients", "features"), [(14, 20), (40, 3), (60, 300), (300, 40)])
def test_sound_patients_are_scored_alone_together_and_by_class(patients, features):
    options = {"features": features, "effect": 3, "cases": 0.3}
    model = quietly(ridge().fit, data(*site(patients, **options)), "y")
    new, y = site(300, 1, **options)
    together = quietly(risk, model, data(new))
    assert together.isna().mean() < 0.02
    for some in (y == "case", y == "well", y.index < "P010", y.index == "P007"):
        alone = quietly(risk, model, data(new[some]))
        np.testing.assert_allclose(alone, together[alone.index], atol=1e-6)


def test_repeats_of_one_patient_are_not_a_moved_cohort(model, new):
    repeats = new["rna"].iloc[[3] * 20].set_axis([f"R{i}" for i in range(20)])
    assert risk(model, data(repeats)).notna().all()


def test_blank_columns_are_as_absent_ones(model, new):
    blank = new["rna"].copy()
    blank.iloc[:, 6:] = np.nan
    for frame in (blank, blank.iloc[:, :6]):
        with pytest.raises(ow.InputError, match="'rna' lacks 54 of the model's 60 features"):
            quietly(model.predict, data(frame))


@pytest.mark.parametrize("how", ["absent", "blank"])
def test_absence_is_weighed_by_what_the_model_loses(model, new, how):
    def without(columns):
        frame = new["rna"]
        return data(
            frame.drop(columns=columns)
            if how == "absent"
            else frame.mask(np.tile(frame.columns.isin(columns), (len(frame), 1)))
        )

    with pytest.raises(ow.InputError, match=r"lacks 4 of .* which hold \d\d% of what"):
        quietly(model.predict, without(new["rna"].columns[:MARKERS]))
    with pytest.warns(ow.DataWarning, match=r"lacks 20 of .* which hold \d% of what"):
        lacking = risk(model, without(new["rna"].columns[-20:]))
    assert lacking.corr(risk(model, data(new["rna"]))) > 0.9


def test_one_mostly_blank_patient_loses_the_layer(model, new):
    new["rna"].iloc[5, 10:] = np.nan
    with pytest.warns(ow.DataWarning, match="'rna' is mostly blank .* 'P005'"):
        assert model.predict_table(mudata(new))["layers"][5] == "protein"


def taxa(patients, seed):
    rng = np.random.default_rng(seed)
    case = np.arange(patients) % 2 == 0
    found = rng.random((patients, 40)) < 0.4
    found[:, :8] = case[:, None] & (rng.random((patients, 8)) < 0.8)
    values = found * rng.lognormal(size=found.shape)
    ids = [f"S{seed}_{i:02}" for i in range(patients)]
    frame = pd.DataFrame(values / values.sum(axis=1, keepdims=True), ids).add_prefix("s__taxon")
    return frame, pd.Series(np.where(case, "case", "well"), ids, name="y")


@pytest.mark.parametrize("patients", [1, 10])
@pytest.mark.parametrize("batch", [None, ["a", "a", "b", "b"] * 20])
def test_what_a_list_of_findings_omits_is_zero(patients, batch):
    model = ridge().fit(data(*taxa(80, 0)), "y", batch=batch)
    well = taxa(2 * patients, 1)[0][1::2]
    listed = well.loc[:, well.any()]
    with pytest.warns(ow.DataWarning, match=rf"does not list {40 - listed.shape[1]} .* as zero"):
        short = risk(model, data(listed))
    np.testing.assert_allclose(short, quietly(risk, model, data(well)))
    assert (short < 0.5).all()
    with pytest.raises(ow.InputError, match="names like 's__taxon0'"):
        model.predict(data(listed.rename(columns=lambda name: f"OTU_{name[8:]}")))


def test_ensembl_versions_match_where_that_is_unambiguous():
    def versioned(frame, version):
        return frame.rename(columns=lambda name: f"ENSG{int(name[1:]):011}.{version}")

    (old, y), new = site(), site(20, 1)[0]
    model = ridge().fit(data(versioned(old, 4), y), "y")
    expected = risk(model, data(versioned(new, 4)))
    np.testing.assert_array_equal(risk(model, data(versioned(new, 12))), expected)
    twice = versioned(new, 12).assign(**{"ENSG00000000059.13": 0.0})
    with pytest.warns(ow.DataWarning, match="lacks 1 of .*'ENSG00000000059.4'"):
        model.predict(data(twice))


def test_scoring_against_labels_scores_everyone_and_reports_the_shift():
    (old, y), (new, truth) = site(), site(40, 1, prefix="T")
    training, test = data(old, y), data(new * np.log(2), truth)
    with pytest.warns(ow.DataWarning, match="All were scored"):
        ow.tl.evaluate(training, "y", ["ridge"], test=test, verbose=False)
    shift = ow.get.checks(training).query("check == 'shift'")
    assert shift[["layer", "level"]].to_numpy().tolist() == [["rna", "serious"]]
    assert shift["finding"].iloc[0] in training.uns["evaluation"]["verdict"]
    assert ow.get.held_out(training)["p_case"].notna().sum() == 40
    with pytest.warns(ow.DataWarning, match="All were scored"):
        assert ridge().fit(training, "y").score(test, "y") < 0.75


def test_unlabelled_patients_of_a_run_are_guarded_too():
    frame, y = site(80)
    frame.iloc[-1] = 2 ** frame.iloc[-1]
    cohort = data(frame, y[:-5])
    quick = {"learners": ridge().learners, "inner_folds": 2, "folds": 2, "verbose": False}
    quietly(ow.tl.ensemble, cohort, "y", **quick)
    table = ow.get.predictions(cohort)
    assert table["role"][-2:].tolist() == ["unlabelled", "unfamiliar"]
    assert table["layers"][-2:].tolist() == ["rna", ""]


def test_the_guard_holds_no_patients_row():
    old, y = site(30)
    profile = ridge().fit(data(old, y), "y").fit_.expectations["rna"].profile
    rows = old[profile.scores.features].to_numpy()
    assert np.abs(profile.scores.knots[:, None] - rows).mean(axis=2).min() > 0.2
    assert profile.factors.axes.shape[1] <= 1 + len(old) // 4


def test_a_blank_call_gets_the_expectation_over_its_values():
    rng = np.random.default_rng(0)
    calls = pd.DataFrame(-2.0 * (rng.random((300, 10)) < 0.12)).add_prefix("g").rename(index=str)
    ill = rng.random(300) < np.where(calls["g0"], 0.95, 0.15)
    y = pd.Series(np.where(ill, "case", "well"), calls.index, name="y")
    model = ow.models.Ensemble(inner_folds=2).fit(data(calls, y), "y")
    new = pd.DataFrame(0.0, ["whole", "deleted", "blank"], calls.columns).assign(g0=[0, -2, np.nan])
    cohort = model.prepare(model.patients_of(data(new)))
    whole, deleted, blank = model.assess(cohort)["proba"][:, 0]
    assert (blank - whole) / (deleted - whole) == pytest.approx(0.12, abs=0.06)
    # That call is all that the layer tells, but one patient's blank is no fault of the data.
    assert quietly(risk, model, data(new))["blank"] == pytest.approx(blank)


@pytest.mark.parametrize(
    ("case", "same_as"),
    [("absent_taxa_are_zero", "new_with_zeros"), ("ensembl_versions", "new_same_versions")],
)
def test_files_that_name_their_features_otherwise(case, same_as):
    model = quietly(ridge().fit, quietly(ow.read, DATA / "cases" / case), "outcome")
    found, expected = (
        quietly(
            model.predict_proba,
            quietly(ow.read, DATA / "cases" / case / new, features=model.features_),
        )
        for new in ("new", same_as)
    )
    np.testing.assert_allclose(found, expected, equal_nan=False)


def test_a_shifted_file_is_refused_by_a_model_of_14_patients():
    folder = DATA / "cases" / "shifted_new_cohort"
    model = quietly(ridge().fit, quietly(ow.read, folder), "outcome")
    with pytest.raises(ow.InputError, match="adapt"):
        model.predict(ow.read(folder / "new"))


def test_a_model_of_format_1_flags_no_training_patient_but_refuses_and_adapts_to_moved_ones():
    stored = DATA / "stored" / "format-1"
    model, training = ow.load(stored / "teminet.omicweft"), ow.read(stored / "results.h5mu")
    for label in "abc":
        some = training[(training.obs["y"] == label).to_numpy()].copy()
        assert model.shift(some)["level"].eq("ok").all()
    layers = {name: layer.to_df() for name, layer in training.mod.items()}
    layers["protein"] += layers["protein"].std()
    with pytest.raises(ow.InputError, match=r"'protein' .*adapt"):
        model.predict(mudata(layers))
    local = quietly(model.adapt, mudata(layers))
    found, expected = local.predict_table(mudata(layers)), model.predict_table(training)
    gaps = found.set_index("sample")["p_a"] - expected.set_index("sample")["p_a"]
    assert gaps.abs().mean(skipna=False) < 0.05
