"""Pieces of what several commands print."""

import sys
import textwrap

import numpy as np
import pandas as pd

from ..data.cohort import Cohort


def say(text: str) -> None:
    """Print, even to a stream whose encoding lacks the α of TNF-α."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def headcount(cohort: Cohort) -> str:
    complete = np.all([layer.present for layer in cohort.layers.values()], axis=0)
    return f"{len(cohort)} patients, {complete.sum()} of them with every layer"


def indented(table: pd.DataFrame) -> str:
    return textwrap.indent(table.to_string(index=False), "  ")
