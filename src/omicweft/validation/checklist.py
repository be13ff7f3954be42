"""The items of TRIPOD+AI (Collins et al., BMJ 385:e078378, 2024), and where each is answered."""

import csv
from collections.abc import Collection
from importlib.resources import files

import pandas as pd


def items(facts: Collection[str]) -> pd.DataFrame:
    """The items that apply to a study with these `facts`.

    They are ``development``, ``evaluation`` (of a frozen model) and ``subgroups``. Scores of
    held-out patients are an evaluation too, so only the items that need another cohort are left out
    of a development study.
    """
    with files(__package__).joinpath("checklist.csv").open(encoding="utf-8") as file:
        items = [item for item in csv.DictReader(file) if item["for"] in ("", *facts)]
    for item in items:
        if item["needs"] and item["needs"] not in facts:
            item["where"], item["author_adds"] = "", item["otherwise"]
    table = pd.DataFrame(items)[["item", "topic", "where", "author_adds"]]
    answered, open_ = table["where"] != "", table["author_adds"] != ""
    table.insert(2, "from", "author")
    table.loc[answered, "from"] = open_[answered].map({True: "both", False: "omicweft"})
    return table
