"""A plot as a vector file."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from ..get.records import Data
from ..pl.canvas import INK, SizedAxes
from ._blocks import Plot

_STYLE: dict[str, Any] = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
    # Text stays text: the file is smaller and can be edited, and browsers find any script's glyphs.
    "svg.fonttype": "none",
    "svg.hashsalt": "omicweft",
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK
    ),
}


@contextmanager
def style() -> Iterator[None]:
    """Within it, figures owe nothing to the user's settings."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def draw(plot: Plot, data: Data) -> tuple[bytes, pd.DataFrame]:
    """The SVG, and the table that it shows."""
    figure, file = Figure(), io.BytesIO()
    ax = SizedAxes.on(figure)
    plot.draw(data, ax=ax)
    figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue(), ax.drawn
