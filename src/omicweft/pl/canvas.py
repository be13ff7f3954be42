"""What all plots share: the rule for `ax` and `show`, safe labels, and the frame's style."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

WIDTH = 4.6
"""Of a new figure, in inches."""
LONGEST_LABEL = 28
INK, GREY, PALE = "#22272e", "#8a9099", "#e4e6e9"
DASHED: dict[str, Any] = {"color": GREY, "linestyle": (0, (3, 3)), "linewidth": 0.9, "zorder": 1}

_SHARED = """
ax
    The axes to draw on; by default those of a new figure.
show
    Whether to show the figure; by default only if `ax` is not given.

Returns
-------
The axes, unless the figure is shown.

Examples
--------
>>> ax = ow.pl.{name}(mdata{arguments}, show=False)  # doctest: +SKIP
>>> ax.figure.savefig("{name}.pdf")  # doctest: +SKIP
"""
_EXAMPLES = {
    "explanation": ', "ensemble", mdata.obs_names[0]',
    "feature_network": ', "rna"',
    "study": ', "study_layers"',
}


def documented[F: Callable[..., Axes | None]](plot: F) -> F:
    """Finish a docstring with the parameters that every plot takes, and with an example."""
    ending = _SHARED.format(name=plot.__name__, arguments=_EXAMPLES.get(plot.__name__, ""))
    plot.__doc__ = inspect.cleandoc(plot.__doc__ or "") + ending
    return plot


class SizedAxes(Axes):
    """Axes whose figure is ours, so that a plot may choose its height."""

    drawn: pd.DataFrame
    """The table behind the plot, which the report saves beside it."""

    @cached_property
    def margins_in_inches(self) -> dict[str, float]:
        """What the labels will roughly take, for a layout that does not measure them."""
        return {"left": 0.6, "right": 0.1, "top": 0.0}

    @classmethod
    def on(cls, figure: Figure) -> Axes:
        figure.set_layout_engine("constrained")
        return figure.add_subplot(axes_class=cls)


def start(ax: Axes | None, show: bool | None, height: float = 3.6) -> tuple[Axes, bool]:
    """The axes to draw on, and whether to show them in the end."""
    show = ax is None if show is None else show
    if ax is None:
        from matplotlib import pyplot  # chooses a backend, which the report does without

        ax = SizedAxes.on(pyplot.figure())
    if isinstance(ax, SizedAxes) and not ax.has_data():
        _figure(ax).set_size_inches(WIDTH, height)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    return ax, show


def finish(ax: Axes, show: bool, drawn: pd.DataFrame) -> Axes | None:
    """What a plot returns; `drawn` is the table that it shows."""
    if isinstance(ax, SizedAxes):
        ax.drawn = drawn
    if not show:
        return ax
    from matplotlib import pyplot

    pyplot.show()
    return None


def _figure(ax: Axes) -> Any:
    return ax.get_figure(root=True)


def label(name: object, longest: int = LONGEST_LABEL) -> str:
    """A user's name as matplotlib text: on one line, cut in the middle, and never a formula."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    if len(text) > longest:
        tail = longest // 3
        text = f"{text[: longest - tail - 1]}…{text[-tail:]}"
    return text.replace("$", r"\$")


def leave_room(ax: Axes, side: str, texts: Iterable[str], each: float = 0.075) -> None:
    """Note that `texts` stand on the left or the right, with `each` inches a letter."""
    if isinstance(ax, SizedAxes):
        longest = max((len(line) for text in texts for line in text.splitlines()), default=0)
        ax.margins_in_inches[side] = 0.15 + each * longest


def hide_axes(ax: Axes) -> None:
    ax.set_axis_off()
    leave_room(ax, "left", [])


def height_of(rows: int, each: float = 0.24) -> float:
    return 0.9 + each * max(rows, 2)


def name_rows(ax: Axes, labels: Sequence[str], notes: Iterable[str] = (), head: str = "") -> None:
    """Name the rows 0, 1, … from the top, with a column of `notes` under `head` on the right."""
    notes = list(notes)
    leave_room(ax, "left", labels)
    leave_room(ax, "right", [*notes, head], 0.062)
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x", color=PALE)
    beside: dict[str, Any] = {"textcoords": "offset points", "fontsize": "small", "color": INK}
    for row, note in enumerate(notes):
        ax.annotate(note, (1, row), (8, 0), ("axes fraction", "data"), va="center", **beside)
    if head:
        ax.annotate(head, (1, 1), (8, 2), "axes fraction", fontweight="bold", **beside)


def swatches(colors: Mapping[str, str], marker: str = "s") -> list[Artist]:
    """Legend entries for names and their colours."""
    return [
        Line2D([], [], color=color, marker=marker, linestyle="", label=label(name, 24))
        for name, color in colors.items()
    ]


def legend(ax: Axes, handles: Iterable[Artist], title: str | None = None) -> None:
    """A legend above the axes, where it hides no data, in as many columns as fit."""
    handles = list(handles)
    if not handles:
        return
    labels = [str(handle.get_label()) for handle in handles]
    inches = 0.5 + 0.068 * max(map(len, labels))
    room = ax.get_position().width * _figure(ax).get_figwidth()
    if isinstance(ax, SizedAxes):
        room = WIDTH - 0.2 - ax.margins_in_inches["left"]
    columns = int(max(1, min(len(labels), room // inches)))
    ax.legend(
        handles,
        labels,
        title=title,
        ncols=columns,
        loc="lower left",
        bbox_to_anchor=(0, 1.01),
        alignment="left",
        frameon=False,
        fontsize="small",
        title_fontsize="small",
        borderpad=0,
        borderaxespad=0.2,
        columnspacing=1.2,
        handletextpad=0.5,
        labelspacing=0.35,
    )
    if isinstance(ax, SizedAxes):
        rows = -(-len(labels) // columns) + (title is not None)
        ax.margins_in_inches["top"] = 0.17 * rows
        _figure(ax).set_figheight(_figure(ax).get_figheight() + 0.17 * rows)
