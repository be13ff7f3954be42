"""What each layer contributes, and how their markers go together."""

from collections.abc import Iterator
from functools import partial

from ... import get, pl
from ...get.measurements import batch_of
from ...pl.marker_names import CUTOFF, clear_links
from .._analysis import Analysis
from .._blocks import Block, Plot, Text
from .._tasks import Task
from .base import Section


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    if analysis.markers is None:
        return
    key = analysis.key
    yield Plot(
        "layer_axes",
        "The patients as each layer sees them",
        "Each patient is placed by a fit that never saw them, so noise shows no separation. "
        "Ellipses hold about 95% of a group.",
        partial(pl.layer_axes, key=key),
    )
    if len(analysis.markers) < 2:
        return
    yield Plot(
        "marker_heatmap",
        "The leading markers, patient by patient",
        "The markers were chosen on these patients, so the groups look further apart than they "
        "would in new ones.",
        partial(pl.marker_heatmap, key=key),
    )
    yield Plot(
        "correlation_circle",
        "Which markers move together",
        "A correlation circle. Near the rim, neighbours rise together, and opposite markers go "
        "opposite ways.",
        partial(pl.correlation_circle, key=key),
    )
    correlations = get.marker_correlations(analysis.data, key, n_features=30)
    if len(clear_links(correlations)):
        yield Plot(
            "marker_circos",
            "Correlations between the layers",
            "Markers of one outcome correlate through it, so a link need not be a mechanism.",
            partial(pl.marker_circos, key=key),
        )
        yield Plot(
            "marker_network",
            "The same links as a network",
            "A thicker line is a stronger correlation.",
            partial(pl.marker_network, key=key),
        )
    elif len(correlations):
        yield Text(f"No leading markers of two layers clearly correlate by {CUTOFF} or more.")


def methods(analysis: Analysis, task: Task) -> Iterator[str]:
    if analysis.markers is None:
        return
    yield "For display, a layer's score for a patient was the sum of its held-out attributions."
    if len(analysis.markers) > 1:
        within = " within batches" if batch_of(analysis.data, analysis.key) else ""
        yield (
            f"The layers' leading markers were standardised{within}, clustered by Ward's method, "
            "and related by their Pearson correlations in the labelled patients."
        )


SECTION = Section("Patterns in the layers", blocks, methods=methods, topic="Markers")
