"""A layer's table as names and numbers, perhaps before anyone knows which way round it is."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ._blocks import read_columns
from ._columns import Plan
from ._layout import Body


@dataclass
class Matrix:
    """Rows of numbers. `text` has the rows' names, then any other columns of text."""

    where: str
    columns: list[str]
    text: pd.DataFrame
    values: np.ndarray
    patients_in: str = "columns"
    """Or "rows", or "auto" until that is known."""
    about: dict[str, list[str]] = field(default_factory=dict)
    """What the file says of each patient, as text, by heading."""
    spellings: list[str] = field(default_factory=list)
    """The headings or paths that the patients' IDs were cut from."""
    kind: str | None = None
    """The kind of value, if the format tells."""
    quantity: str = ""
    """Which of the file's quantities the values are, if it may have several."""
    layer: str = ""

    @property
    def rows(self) -> list[str]:
        return self.text.iloc[:, 0].tolist()

    @property
    def corner(self) -> str:
        return self.text.columns[0]


def read_matrix(body: Body, plan: Plan, decimal: str | None) -> Matrix:
    """Read the planned columns of a table."""
    text, values = read_columns(body, plan, decimal)
    return Matrix(
        body.table.where,
        [body.header[at] for at in plan.values_at],
        text_frame(text, [body.header[at] for at in plan.text_at]),
        values,
        about={name: [row[at] for at in plan.values_at] for name, row in body.about.items()},
    )


def text_frame(columns: list[pd.Series] | list[list[str]], headings: list[str]) -> pd.DataFrame:
    """Columns of text side by side. Their headings may repeat."""
    return pd.DataFrame(dict(enumerate(columns)), dtype="str").set_axis(headings, axis=1)
