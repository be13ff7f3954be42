"""Rewrite the table of formats in data.md from the entries: python docs/_formats.py"""

import re
from pathlib import Path

from omicweft.io.formats import FORMATS

PAGE = Path(__file__).with_name("data.md")
HEAD = "| Format | Known by | What is read |\n|---|---|---|\n"


def updated(page):
    rows = "".join(f"| {entry.name} | {entry.known_by} | {entry.taken} |\n" for entry in FORMATS)
    return re.sub(rf"{re.escape(HEAD)}(\|.*\n)*", lambda _: HEAD + rows, page)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
