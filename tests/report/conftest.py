import pytest

import omicweft as ow
from omicweft.report import _svg


@pytest.fixture
def page(tmp_path, monkeypatch):
    """Write a report, with each plot called but not rendered, and return its HTML."""
    monkeypatch.setattr(_svg.Figure, "draw", lambda *args, **options: None)

    def write(data, key="teminet"):
        ow.report.write(data, tmp_path / "report.html", key=key)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write
