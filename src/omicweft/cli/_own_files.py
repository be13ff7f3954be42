"""How a command knows a file that it wrote earlier, and so may replace."""

import csv
import re
import zipfile
from pathlib import Path

_HEADING = re.compile(
    r"sample|prediction(_set)?|uncertainty|low|high|risk|reasons|layers|(p|survival)_.*",
    re.DOTALL,
)


def is_predictions(path: Path) -> bool:
    """Whether the file has the headings of ``predict`` and no other, such as a run's ``role``."""
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        if file.read(len(start := "\ufeffsample,prediction,")) != start:
            return False
        return all(_HEADING.fullmatch(heading) for heading in next(csv.reader(file), ()))


def is_model(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return {"format.npy", "json.npy"} <= set(archive.namelist())
