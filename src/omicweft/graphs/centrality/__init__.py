"""The 13 centralities of a patient graph."""

from ._table import COLUMNS, EXACT_UP_TO, Centralities, centralities, checked_columns

__all__ = ["COLUMNS", "EXACT_UP_TO", "Centralities", "centralities", "checked_columns"]
