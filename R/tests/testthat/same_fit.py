"""Python's side of the test that R and Python agree."""

import sys
from pathlib import Path

import numpy as np

import omicweft as ow

folder = Path(sys.argv[1])
data = ow.read(folder / "cohort")
quick = {"epochs": 10, "hidden": (8,), "learning_rate": 0.02, "inner_folds": 2}
ow.tl.teminet(data, "y", folds=2, random_state=7, backend="python", verbose=False, **quick)
ow.get.model(data, "teminet").save(folder / "python.omicweft")
ow.io.write_h5mu(data, folder / "python.h5mu")
np.savetxt(folder / "held_out.csv", data.obsm["teminet_proba"], delimiter=",")
by_r_model = ow.load(folder / "r.omicweft").predict_proba(data)
np.savetxt(folder / "by_r_model.csv", by_r_model, delimiter=",")
