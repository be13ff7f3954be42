"""The sections of the page. Each is a file here that defines ``SECTION``, and a line below."""

from importlib import import_module

from .base import Section

NAMES = [
    "performance",
    "external",
    "subgroups",
    "covariates",
    "checks",
    "markers",
    "panel",
    "layers",
    "patients",
    "clinical_use",
    "studies",
    "participants",
    "data",
    "files",
    "checklist",
]


def sections() -> dict[str, Section]:
    """By name, which is also their anchor, in the order of the page."""
    return {name: import_module(f"{__name__}.{name}").SECTION for name in NAMES}
