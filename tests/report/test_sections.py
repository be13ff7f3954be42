"""The page as a list of sections."""

import io
import sys
from xml.etree import ElementTree

import analysed
import pandas as pd
import pytest
from pages import text, titles

import omicweft as ow
from omicweft.errors import DataWarning
from omicweft.report import _sections

HEAD = """
import pandas as pd

from omicweft import InputError, pl
from omicweft.report._blocks import Plot, Table, Text
from omicweft.report._sections.base import Section
"""


@pytest.fixture
def add_section(tmp_path, monkeypatch):
    def add(source):
        (tmp_path / "sites.py").write_text(HEAD + source)
        monkeypatch.setattr(_sections, "__path__", [*_sections.__path__, str(tmp_path)])
        monkeypatch.setattr(_sections, "NAMES", ["sites", "data"])

    yield add
    del sys.modules[f"{_sections.__name__}.sites"]


def test_a_new_section_is_one_file_and_one_line(add_section, page):
    add_section("""
def blocks(analysis, task):
    yield Text(f"{len(analysis.scored)} patients <of> two sites.")
    yield Table("sites", "By site", "", pd.DataFrame({"Site": ["A"], "Patients": [3]}), 1)
    yield Plot("site_roc", "At site A", "", lambda data, ax: pl.roc(data, analysis.key, ax=ax))

SECTION = Section(
    "Sites",
    blocks,
    findings=lambda analysis, task: ["The site follows the outcome."],
    methods=lambda analysis, task: ["Sites were compared."],
)
""")
    source = page(analysed.noise().copy())
    assert "40 patients <of> two sites. By site Site Patients A 3" in text(source, "sites")
    assert titles(source) == ["At site A"]
    assert '<a href="#sites">Sites</a>' in source
    assert "The site follows the outcome." in text(source, "answer")
    assert "Sites were compared." in text(source, "methods")


def test_what_cannot_be_drawn_says_so_and_spares_the_rest(add_section, page):
    add_section("""
def blocks(analysis, task):
    yield Plot("curves", "Survival", "", lambda data, ax: pl.kaplan_meier(data, "teminet", ax=ax))
    yield Text("Still here.")
    raise KeyError("site")

def findings(analysis, task):
    raise InputError("No site is known.")

SECTION = Section("Sites", blocks, findings)
""")
    with pytest.warns(DataWarning, match="“Sites” could not be drawn") as warned:
        source = page(analysed.noise().copy())
    assert len(warned) == 1
    for words in ("“Survival” could not be drawn. pl.kaplan", "Still here.", "KeyError('site')"):
        assert words in text(source, "sites")
    assert "No site is known." in text(source, "answer")
    assert "The layers" in text(source, "data")


def test_each_figure_is_a_vector_file_with_its_data(tmp_path):
    data, folder = analysed.noise().copy(), tmp_path / "figures"
    page, *files = ow.report.write(data, tmp_path / "report.html", key="teminet", figures=folder)
    assert sorted(files) == sorted(folder.iterdir())
    assert len(files) == 2 * len(titles(page.read_text(encoding="utf-8")))
    for figure in folder.glob("*.svg"):
        assert ElementTree.parse(figure).find(".//{*}text") is not None
        assert len(pd.read_csv(figure.with_suffix(".csv")))
    expected = pd.read_csv(io.StringIO(ow.get.confusion(data, "teminet").to_csv(index=False)))
    pd.testing.assert_frame_equal(pd.read_csv(folder / "confusion.csv"), expected)


def test_figures_replace_only_earlier_figures(tmp_path):
    data, page = analysed.noise().copy(), tmp_path / "report.html"
    for _ in range(2):
        ow.report.write(data, page, key="teminet", figures=tmp_path)
    (tmp_path / "roc.svg").unlink()
    (tmp_path / "roc.csv").write_text("mine")
    with pytest.raises(ow.InputError, match="which omicweft did not write"):
        ow.report.write(data, page, key="teminet", figures=tmp_path)
    assert (tmp_path / "roc.csv").read_text() == "mine"
