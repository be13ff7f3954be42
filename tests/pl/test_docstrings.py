"""The reference of `get` and `pl` is complete."""

import inspect
import re

import pytest

import omicweft as ow

NAMES = [(package, name) for package in ("get", "pl") for name in getattr(ow, package).__all__]


@pytest.mark.parametrize(("package", "name"), NAMES)
def test_the_docstring_has_parameters_result_and_example(package, name):
    function = getattr(getattr(ow, package), name)
    text = inspect.getdoc(function)
    parts = re.search(r"Parameters\n-+\n(.*?)\n\nReturns\n-+\n.*Examples\n-+\n(.*)", text, re.S)
    named = {word for line in re.findall(r"^\S.*", parts[1], re.M) for word in line.split(", ")}
    assert named == set(inspect.signature(function).parameters)
    assert f"{name}(" in parts[2]
