"""The results of the `tl.study_*` functions."""

from collections.abc import Iterator
from functools import partial

from ... import pl
from ...evaluation.metrics import title
from ...words import listed
from .._analysis import Analysis
from .._blocks import Block, Plot
from .._tasks import Task
from .base import Section

_STUDIES = {
    "study_components": "TEMINET with and without its components",
    "study_layers": "Each choice of layers",
    "study_masking": "As more of one layer goes missing",
    "study_psn": "Variants of the patient similarity network",
}
_REPEATED = {
    "study_components": "without each of TEMINET's components",
    "study_layers": "for each choice of layers",
    "study_masking": "with growing shares of each layer masked",
    "study_psn": "for variants of the patient similarity network",
}


def _has(analysis: Analysis, key: str) -> bool:
    return not analysis.is_validation and analysis.shares_target(key)


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    caption = f"Mean and standard deviation of the {title(analysis.key_metrics.headline)}."
    for key, heading in _STUDIES.items():
        if _has(analysis, key):
            yield Plot(key, heading, caption, partial(pl.study, key=key))


def methods(analysis: Analysis, task: Task) -> Iterator[str]:
    if done := [words for key, words in _REPEATED.items() if _has(analysis, key)]:
        yield f"In further studies, performance was measured {listed(done)}."


SECTION = Section("Further studies", blocks, methods=methods, folded=True)
