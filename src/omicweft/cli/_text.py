"""Pieces of what several commands print."""

import textwrap

import numpy as np
import pandas as pd

from ..data.cohort import Cohort


def headcount(cohort: Cohort) -> str:
    complete = np.all([layer.present for layer in cohort.layers.values()], axis=0)
    return f"{len(cohort)} patients, {complete.sum()} of them with every layer"


def indented(table: pd.DataFrame) -> str:
    return textwrap.indent(table.to_string(index=False), "  ")
