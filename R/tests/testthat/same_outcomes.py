"""Python's side of the test that R and Python agree on survival and on numbers."""

import sys
from pathlib import Path

import omicweft as ow

folder = Path(sys.argv[1])
data = ow.read(folder / "cohort")
quick = {"epochs": 10, "hidden": (8,), "learning_rate": 0.02, "inner_folds": 2}
quick |= {"folds": 2, "backend": "python", "verbose": False}
clinical = ["age", "stage", "smoker", "site"]
ow.tl.teminet(
    data, "died", time="days", times=[100, 300], covariates=clinical, key_added="survival", **quick
)
ow.tl.teminet(data, "size", covariates=["age"], key_added="regression", **quick)
for key in ("survival", "regression"):
    ow.get.predictions(data, key).to_csv(folder / f"{key}.csv", index=False)
ow.get.model(data, "survival").predict_survival(data, [50, 200]).to_csv(folder / "new.csv")
