from pathlib import Path

import pytest

import omicweft as ow

LISTED = set((Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8").split())


@pytest.mark.parametrize(
    "part", ["datasets", "get", "io", "learners", "models", "pl", "pp", "report", "tl"]
)
def test_the_reference_lists_every_public_name(part):
    names = [name for name in getattr(ow, part).__all__ if name not in ow.__all__]
    assert {f"omicweft.{part}.{name}" for name in names} - LISTED == set()
