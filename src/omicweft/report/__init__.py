"""HTML pages that say in plain words what an analysis found."""

from ._page import write
from ._patient_pages import write_patients

__all__ = ["write", "write_patients"]
