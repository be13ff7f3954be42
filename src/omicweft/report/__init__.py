"""One HTML page that tells a clinician what an analysis found."""

from ._page import write

__all__ = ["write"]
