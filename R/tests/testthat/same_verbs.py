"""Python's side of the test that R and Python agree on run, check, adapt and validate."""

import sys
from pathlib import Path

import omicweft as ow

folder = Path(sys.argv[1])
data, external = ow.read(folder / "cohort"), ow.read(folder / "external")
tables = {"checks": ow.get.checks(ow.tl.check(data, "y", copy=True))}
quick = {"folds": 2, "inner_folds": 2, "stability": 1, "n_jobs": 1, "verbose": False}
ow.run(data, "y", models=["ensemble", "ridge"], batch="site", **quick)
for name in ("metrics", "predictions", "biomarkers", "subgroups"):
    tables[name] = getattr(ow.get, name)(data)
tables["panel"] = ow.get.panel(ow.tl.panel(data, copy=True))
model = ow.get.model(data)
model.adapt(external).save(folder / "python.omicweft")
tables["by_r_model"] = ow.load(folder / "r.omicweft").predict_table(external)
tables["validation"] = ow.get.metrics(ow.tl.validate(external, model, copy=True), "validation")
for name, table in tables.items():
    table.to_csv(folder / f"{name}.csv", index=False)
