"""R has every public verb, plot and option of Python and of the command line.

R hands its `...` to Python as they are, so a function that has them has every option.
"""

import inspect
import re
from pathlib import Path

import pytest

import omicweft as ow
from omicweft.cli import main

PACKAGE = Path(__file__).parents[1] / "R"
SOURCE = "\n".join(file.read_text(encoding="utf-8") for file in (PACKAGE / "R").glob("*.R"))
EXPORTED = re.findall(r"export\((\w+)\)", (PACKAGE / "NAMESPACE").read_text(encoding="utf-8"))
PLOTS = dict(re.findall(r'(\w+) = "(\w+)"', re.search(r"python_plots <- c\([^)]*", SOURCE)[0]))

# Where R's name is not "ow_" and Python's. None for what R does by itself.
IN_R = {
    "read": "ow_cohort",
    "write": "ow_report",
    "write_patients": "ow_report_patients",
    "write_table": None,
    "table_bytes": None,
    "reading_notes": "ow_get",
    "crc_microbiome": "ow_dataset",
    "miniacc": "ow_dataset",
    "rosmap": "ow_dataset",
    "demo": "ow_dataset",
    "inspect": "ow_check",
    "fit": "ow_train",
    "predict": None,
}
# The first arguments, which R has under its own names, and what only matplotlib or a model needs.
NOT_OPTIONS = {"data", "mdata", "model", "key", "ax", "show", "features"}
RENAMED = {"color": "colour", "y": "index"}


def public(*modules):
    found = [getattr(module, name) for module in modules for name in module.__all__]
    return [function for function in dict.fromkeys(found) if inspect.isfunction(function)]


def in_r(name):
    return "ow_study" if name.startswith("study_") else IN_R.get(name, f"ow_{name}")


def r_arguments(name):
    found = re.search(rf"^{name} <- function\((.*?)\) \{{$", SOURCE, re.MULTILINE | re.DOTALL)
    assert found, f"R has no {name}()"
    return {argument.partition("=")[0].strip() for argument in found[1].split(",")}


def options_that_r_lacks(function, name):
    has = r_arguments(name)
    wanted = {RENAMED.get(own, own) for own in inspect.signature(function).parameters}
    return set() if "..." in has else wanted - NOT_OPTIONS - has


@pytest.mark.parametrize(
    "verb",
    [*public(ow, ow.pp, ow.tl, ow.io, ow.report, ow.datasets), ow.models.Model.adapt],
    ids=lambda verb: verb.__name__,
)
def test_r_has_the_verb_with_its_options(verb):
    if name := in_r(verb.__name__):
        assert name in EXPORTED
        assert not options_that_r_lacks(verb, name) - {"self"}


@pytest.mark.parametrize("plot", public(ow.pl), ids=lambda plot: plot.__name__)
def test_r_has_the_plot_with_its_options(plot):
    if plot is not ow.pl.class_colors:
        name = f"plot_{PLOTS.get(plot.__name__, plot.__name__)}"
        assert not options_that_r_lacks(plot, name)
        assert "model" in r_arguments(name) or "model" not in inspect.signature(plot).parameters


def test_r_has_every_command():
    assert {in_r(name) for name in main.commands} <= {*EXPORTED, None}


def test_a_new_verb_or_option_would_be_noticed():
    def roc(data, key, *, smooth=False): ...

    assert options_that_r_lacks(roc, "plot_roc") == {"smooth"}
    with pytest.raises(AssertionError, match="R has no ow_forecast"):
        r_arguments(in_r("forecast"))
