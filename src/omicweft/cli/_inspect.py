"""What was understood of a cohort, without training."""

import textwrap
import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from .. import io
from ..data.cohort import Cohort
from ..errors import DataWarning
from ..preprocessing.settings import Preprocessing
from ..workflow.text import headcount, indented
from ._reading import reading_options
from ._targets import Columns


def findings(options: Mapping[str, Any]) -> str:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        data = io.read(**reading_options(options))
    record = io.reading_notes(data)
    for warning in caught:  # The record shows the others, each beside its file.
        if str(warning.message) not in set(record["note"]):
            warnings.warn(warning.message, stacklevel=1)
    cohort = Cohort.of(data)
    sections = [f"{headcount(cohort)}\n{indented(Preprocessing().overview(cohort, cohort))}"]
    if len(record):
        sections.append(f"Files\n{_files(record)}")
    if len(cohort.layers) > 1:
        sections.append(f"Patients in both layers\n{indented(_overlap(cohort))}")
    columns = Columns(data)
    sections += columns.sections()
    if options["target"] is not None:
        from ._checks import checks_made  # loads the models

        sections.append(checks_made(data, options))
    return "\n\n".join(filter(None, [*sections, columns.next_commands(options)]))


def _files(record: pd.DataFrame) -> str:
    """What each file was taken for, and under it what was done to it."""
    lines, last = [], None
    for step, file, note in record[["step", "file", "note"]].itertuples(index=False):
        under = step != "read" and file == last
        last = file if step == "read" else last
        indent = "    " if under else "  "
        text = note.removeprefix(f"{file}: ") if under else note
        lines.append(
            textwrap.fill(
                text,
                100,
                initial_indent=indent,
                subsequent_indent=indent + "  ",
                break_on_hyphens=False,
                break_long_words=False,
            )
        )
    return "\n".join(lines)


def _overlap(cohort: Cohort) -> pd.DataFrame:
    present = pd.DataFrame(
        {name: layer.present for name, layer in cohort.layers.items()}, dtype=int
    )
    return (present.T @ present).reset_index(names="", allow_duplicates=True)
