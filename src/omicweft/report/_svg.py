"""A plot as a vector file, in one pass.

matplotlib's own layout goes through a figure three times before it draws it. Here the axes get
the margins that the plot expects to need, and the file is cut to whatever text was then drawn.
"""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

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
_POINTS, _PADDING = 72, 5
_BELOW = 0.55
"""In inches, for the ticks and the label of the x axis."""
_SIZE = re.compile(r'width="[\d.]+pt" height="[\d.]+pt" viewBox="[^"]*"')


@contextmanager
def style() -> Iterator[None]:
    """Within it, figures owe nothing to the user's settings."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


@cache
def _letter(letter: str, weight: str | int) -> tuple[float, float, float]:
    """Its width, ascent and descent at a size of 1."""
    font = FontProperties(size=1, weight=weight)
    (pair, *_), (bars, *_), (_, height, descent) = (
        text_to_path.get_text_width_height_descent(text, font, False)
        for text in (f"|{letter}|", "||", letter)
    )
    return pair - bars, height - descent, descent


class _Renderer(RendererSVG):
    """Measures text by its letters, and notes the corners of all that it writes."""

    corners: list[complex]

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        if ismath:
            return super().get_text_width_height_descent(s, prop, ismath)
        weight, size = prop.get_weight(), prop.get_size_in_points()
        widths, ascents, descents = zip(*(_letter(c, weight) for c in s or " "), strict=True)
        return size * sum(widths), size * (max(ascents) + max(descents)), size * max(descents)

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        width, height, descent = self.get_text_width_height_descent(s, prop, ismath)
        turn = np.exp(-1j * np.radians(angle))
        self.corners += [
            complex(x, y) + turn * complex(along, down)
            for along in (0, width)
            for down in (descent, descent - height)
        ]
        super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)


def draw(plot: Plot, data: Data) -> tuple[bytes, pd.DataFrame]:
    """The SVG, and the table that it shows."""
    figure, file = Figure(dpi=_POINTS, frameon=False), io.StringIO()
    ax = SizedAxes(figure, (0, 0, 1, 1))
    figure.add_axes(ax)
    plot.draw(data, ax=ax)
    size, margins = figure.get_size_inches(), ax.margins_in_inches
    corner = np.array([margins["left"], _BELOW if ax.axison else 0])
    room = np.maximum(size - corner - (margins["right"], margins["top"]), 1)
    ax.set_position((*corner / size, *room / size))

    renderer = _Renderer(
        size[0] * _POINTS, size[1] * _POINTS, file, metadata={"Date": None, "Creator": "omicweft"}
    )
    renderer.corners = []
    figure.draw(renderer)
    renderer.finalize()
    frame = [complex(x, renderer.height - y) for x, y in ax.bbox.corners()]
    corners = np.array([*renderer.corners, *frame])
    left, top = min(corners.real.min() - _PADDING, 0), corners.imag.min() - _PADDING
    width = max(corners.real.max() + _PADDING, renderer.width) - left
    height = corners.imag.max() + _PADDING - top
    box = f"{left:.0f} {top:.0f} {width:.0f} {height:.0f}"
    svg = _SIZE.sub(
        f'width="{width:.0f}pt" height="{height:.0f}pt" viewBox="{box}"', file.getvalue(), 1
    )
    return svg.encode(errors="replace"), ax.drawn
