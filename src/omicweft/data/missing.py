"""How sample sheets and tables spell a missing value."""


def _in_any_case(*phrases: str) -> frozenset[str]:
    cases = (str.lower, str.upper, str.title, str.capitalize)
    return frozenset(case(phrase) for phrase in phrases for case in cases)


_PHRASES = ("not available", "not applicable", "not reported", "not allowed to collect")
_TCGA_CODES = (*_PHRASES, "unknown", "not evaluated", "discrepancy", "pending", "completed")

MISSING_CODES = _in_any_case(*_PHRASES, *(f"[{code}]" for code in _TCGA_CODES), "'--", "--", "?")
"""Never a class, even in a column that has a type of its own."""
MISSING_TEXT = MISSING_CODES | {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL"}
"""In a file of text. "None" and "Unknown" may be classes, and "-" the result of a test."""
MISSING_NUMBER = (
    MISSING_TEXT
    | _in_any_case("na", "n.a.", "nan", "null", "unknown", "missing")
    | {"#NV", ".", "-", "–", "—"}
)
"""In a column whose other cells are all numbers."""
