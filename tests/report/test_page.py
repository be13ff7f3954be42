"""What the page says."""

import re
from pathlib import Path

import analysed
import matplotlib
import pandas as pd
import pytest
from analysed import DOLLARS, QUICK, RUN, SCRIPT
from cohorts import cohort, frames, mudata
from pages import bars, text, titles, words

import omicweft as ow
from omicweft.evaluation.design import Design
from omicweft.evaluation.evaluate import evaluate
from omicweft.report import _html
from omicweft.report._sections import markers
from omicweft.tl.record import record_model


def test_the_page_leads_with_the_answer(page):
    data = analysed.full().copy()
    source, scores = page(data), ow.get.metrics(data, "teminet").set_index("metric")
    answer = text(source, "answer")
    assert "The model predicts y better than chance" in answer
    assert f"60 patients (20 {DOLLARS} and 40 {SCRIPT})" in answer
    assert f"{scores.loc['auc', 'value']:.2f} AUC" in answer
    assert "95% interval {low:.0%} to".format(**scores.loc["accuracy"]) in answer
    assert f"Always answering {SCRIPT} would be right for 67%" in answer
    assert "The best of 2 other models, ridge," in answer
    best = ow.get.biomarkers(data, "teminet").iloc[0]
    assert f"{best['feature']} {best['layer']} higher in {best['higher_in']}" in answer
    assert "Luck alone is expected" in answer

    assert len(titles(source)) >= 21
    assert "could not be drawn" not in source
    decisions = text(source, "decisions-table")
    assert "Most probable class (used here)" in decisions
    assert f"Balanced {scores.loc['balanced_accuracy_if_balanced', 'value']:.2f}" in decisions
    assert "protein normalised 54 8 8 0" in text(source, "data")
    methods = text(source, "methods")
    for fact in ("2 epochs", "60 patients in 2-fold", "ridge and majority", "1 pair of disjoint"):
        assert fact in methods


@pytest.mark.parametrize("results", [analysed.full, analysed.three, analysed.survival])
def test_a_patients_reasons_are_those_of_the_tables(page, results):
    data = results().copy()
    shown, first = bars(page(data)), ow.get.predictions(data, "teminet").iloc[0]
    pushes = ow.get.explanation(data, "teminet", first["sample"])
    pushes = pushes[pushes["class"] == ("high risk" if "risk" in first else first["prediction"])]
    totals = pushes.groupby("layer")["attribution"].sum()
    for layer in data.mod:
        if layer in totals:
            assert float(shown[layer]) == pytest.approx(totals[layer], abs=0.06)
        else:
            assert shown[layer] == "not used"
    for row in pushes.head(8).itertuples():
        values = data[row.layer].to_df()[row.feature]
        level = "high" if values[first["sample"]] > values.mean() else "low"
        push = float(shown[f"{row.feature} ({row.layer}): {level}"])
        assert push == pytest.approx(row.attribution, rel=0.01)


def test_noise_has_no_markers(page):
    source = page(analysed.noise().copy())
    assert "does not clearly beat chance" in text(source, "answer")
    assert "None is reported" in text(source, "answer")
    assert "should not be used" in text(source, "patients")
    assert not re.search(r"(rna|protein)\d", words(source))
    assert "ranked by their" not in text(source, "methods")
    for absent in ("markers", "studies", "decisions-table"):
        assert f'id="{absent}"' not in source


def test_the_evaluations_stricter_verdict_prevails(page):
    data = analysed.full().copy()
    models = {"teminet": "majority", "b": "majority"}
    ow.tl.evaluate(data, "y", models, permutations=1, **RUN)
    source = page(data)
    assert "None of the models is clearly better than chance" in text(source, "answer")
    assert "With shuffled outcomes" in text(source, "permutations-table")
    assert 'id="markers"' not in source


def test_an_evaluation_of_another_target_is_left_out(page):
    data = analysed.three().copy()
    data.obs["site"] = ["a", "b", "b", "a", "a"] * 9
    ow.tl.evaluate(data, "site", ["majority"], **RUN)
    assert "majority" not in page(data)


def test_numbers_as_classes_and_a_balanced_decision(page):
    source = page(analysed.three().copy())
    assert "(10 class 1, 15 class 2 and 15 class 3)" in text(source, "answer")
    assert "Luck alone is expected" in text(source, "answer")
    assert re.search(r"class \d\.\d\d Balanced \(used here\)", text(source, "decisions-table"))
    assert "divided by the training class shares" in text(source, "methods")
    assert re.search(
        r"P000 unlabelled – [123] [123, none]+ >?\d+% 2 of 2", text(source, "patients")
    )


def test_the_methods_follow_the_model_that_ran(page, tmp_path):
    layers, y = frames(32, 5)
    layers["rna"]["leak"] = (y == "AD") + 0.01 * layers["rna"]["rna4"]
    layers["counts"] = (layers["protein"].add_prefix("c").abs() * 90).round()
    layers["flat"] = layers["protein"].add_prefix("f") * 0
    split = pd.Series(["train"] * 24 + ["test"] * 8, y.index, name="split")
    data = mudata(layers, y, split)
    ow.tl.ensemble(
        data,
        "y",
        split="split",
        teminet=ow.models.TEMINET(graph_attention=False, **QUICK),
        preprocessing=ow.models.Preprocessing(scale="unit", use={"protein": False}),
        inner_folds=2,
        coverage=0.8,
        random_state=7,
        verbose=False,
    )
    data.uns["ensemble"]["versions"]["numpy"] = "0.9"
    ow.io.write_h5mu(data, tmp_path / "results.h5mu")
    source = page(ow.read(tmp_path / "results.h5mu"), "ensemble")

    methods = text(source, "methods")
    for fact in (
        "2 omics layers (counts and rna)",
        "ridge regression",
        "boosted trees",
        "no graph attention",
        "80% conformal",
        "8 test patients, after training on 24",
        "seed was 7",
        "numpy 0.9",
    ):
        assert fact in methods
    assert "Nadeau" not in methods
    assert "WGCNA" not in methods
    for fact in (
        "counts was taken as counts",
        "range 0 to 1",
        "protein was left out",
        "The layer flat was not used",
    ):
        assert fact in methods
    for section in ("checks", "answer"):
        assert "repeated by 'leak' in layer 'rna'" in text(source, section)


def test_a_psn_on_one_layer(page):
    data = cohort(patients=32, features=5)
    layer = data["rna"].copy()
    layer.obs["y"] = data.obs["y"]
    settings = {"features": "centrality", "classifier": "svm", "backend": "python"}
    ow.tl.psn(layer, "y", inner_folds=2, **settings, **RUN)
    methods = text(page(layer, "psn"), "methods")
    assert "by their centralities in networks" in methods
    assert "the classifier was svm" in methods
    assert "TEMINET" not in methods


def test_a_comparator_scored_on_one_class(page):
    data = cohort(patients=32, features=5)
    split = ["test" if i in (0, 2, 4) else "train" for i in range(32)]
    models = {"ridge": ow.models.Comparator(inner_folds=2)}
    record_model(data, "ridge", evaluate(Design.of(data, "y", split=split), models, final=True))
    source = page(data, "ridge")
    assert "Nothing can be concluded about y" in text(source, "answer")
    assert "nan" not in text(source, "answer")
    assert titles(source) == ["Right and wrong answers"]
    assert "“Precision and recall” could not be drawn. A curve needs" in text(source, "performance")
    assert "the standard classifier ridge" in text(source, "methods")


def test_gene_sets(page):
    data = analysed.three().copy()
    row = {"layer": "rna", "gene_set": "cycle", "size": 5, "overlap": 3, "expected": 0.4, "q": 0.01}
    data.uns["teminet"]["enrichment"] = pd.DataFrame([row])
    assert "cycle rna 5 3 0.4 0.01" in text(page(data), "markers")


def test_tables_are_bounded(page, monkeypatch):
    monkeypatch.setattr(_html, "ROWS_IN_HTML", 12)
    monkeypatch.setattr(markers, "MOST_FEATURES", 3)
    source = page(analysed.three().copy())
    assert len(set(re.findall(r"P\d{3}", text(source, "patients-table")))) == 12
    assert "The first 8 of 45 rows" in text(source, "patients")
    assert "The first 3 of the 12 features" in text(source, "markers")


def test_the_file_owes_nothing_to_the_users_style(tmp_path):
    data, first, second = analysed.noise().copy(), tmp_path / "a.html", tmp_path / "b.html"
    ow.report.write(data, first, key="teminet")
    with matplotlib.rc_context({"axes.facecolor": "black", "font.size": 30}):
        ow.report.write(data, second, key="teminet")
        assert matplotlib.rcParams["font.size"] == 30
    assert first.read_bytes() == second.read_bytes()


def test_a_failed_write_keeps_the_earlier_report(page, tmp_path, monkeypatch):
    data = analysed.noise().copy()
    earlier = page(data)

    def fill_the_disk(path, *args, **options):
        path.write_text("<!doc")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        page(data)
    assert [file.read_text(encoding="utf-8") for file in tmp_path.iterdir()] == [earlier]


@pytest.mark.parametrize("key", ["ensemble", "evaluation"])
def test_a_key_without_a_model_names_the_right_one(page, key):
    with pytest.raises(ow.InputError, match="try 'teminet'"):
        page(analysed.full(), key)


def test_markers_come_with_effects_and_the_panel_with_its_equation(page):
    data = analysed.full().copy()
    source, best = page(data), ow.get.biomarkers(data, "teminet").iloc[0]
    effect = "{effect:.2f} ({low:.2f} to {high:.2f}) <0.001".format(**best).replace("-", "−")
    assert effect in text(source, "features-table")
    assert " ".join(ow.get.panel_equation(data, "teminet").split()) in text(source, "panel")


def test_a_validation_stands_on_its_record_alone(page):
    trained = analysed.three()
    new = mudata(*frames(45, 6, (1, 2, 3), effect=5))
    ow.tl.validate(new, ow.get.model(trained, "teminet"), "y")
    holder = cohort(patients=10, features=3)
    holder.uns["validation"] = new.uns["validation"]
    source, scores = page(holder, "validation"), ow.get.metrics(new, "validation")
    auc = scores.query("metric == 'auc'")["value"].iloc[0]
    assert "trained on another cohort, and applied to 45 patients" in text(source, "answer")
    assert f"{auc:.2f} AUC" in text(source, "answer")
    assert "could not be drawn" not in source
    assert "Right and wrong answers" in titles(source)
    assert "had been fitted on another cohort" in text(source, "methods")
    assert "cross-validation" not in text(source, "methods")


def test_results_of_the_first_format_are_drawn_whole(page):
    data = ow.read(Path(__file__).parents[1] / "data" / "stored" / "format-1" / "results.h5mu")
    source = page(data, "ensemble")
    assert 'id="panel"' in source
    assert "could not be drawn" not in source
