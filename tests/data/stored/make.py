"""Write the samples of the current format. Run it once for a new format; never for an old one."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import numpy as np
import pandas as pd
from cohorts import frames, mudata, quick_teminet

import omicweft as ow
from omicweft.storage import FORMAT

folder = Path(__file__).parent / f"format-{FORMAT}"
folder.mkdir()
layers, y = frames(patients=42, features=22, classes="abc", effect=3)
protein = layers["protein"].iloc[3:, :5]
layers = {"protein": protein.mask(protein < -1.5), "rna": (2 ** (layers["rna"] + 7)).round()}
data, shared = mudata(layers, y), {"inner_folds": 2}
ow.run(data, "y", models=["ensemble", "ridge"], folds=2, panel=True, n_jobs=1, **shared)
signal = data["rna"].to_df().rank()
data.obs["days"], data.obs["joined"] = signal["rna0"] + 5, [0, 1, 4] * 14
data.obs["status"] = (signal["rna5"] > 8) * (1 + (signal["rna6"] > 34))
data.obs["size"], data.obs["stage"] = signal["rna1"] / 4, ["I", "II", None] * 14
data.obs["grade"] = pd.qcut(signal["rna2"], 3, labels=["z", "a", "m"])
data.obs["site"] = ["north"] * 21 + ["south"] * 21
few = {"folds": 2, "covariates": ["stage"], **shared}
follow_up = {"time": "days", "event": 1, "entry": "joined"}
ow.tl.ensemble(data, "status", key_added="survival", **follow_up, **few)
ow.tl.teminet(data, "size", key_added="regression", epochs=3, hidden=(8,), **few)
ow.io.write_h5mu(data, folder / "results.h5mu")

elsewhere = mudata({"protein": 3 * layers["protein"] + 9, "rna": np.log(layers["rna"] + 1)}, y)
tabular = [("ridge", ow.learners.Ridge()), ("boosting", ow.learners.Boosting(rounds=5))]
models = {
    "batches": ow.models.Ensemble(**shared).fit(data, "y", batch="site"),
    "adapted": ow.models.Ensemble(**shared).fit(elsewhere, "y").adapt(data, "y"),
    "grades": ow.models.Ensemble(learners=tabular, **shared).fit(data, "grade"),
    "teminet": quick_teminet(power=3, fusion="concatenate", **shared).fit(data, "y"),
    "psn": ow.models.PSN(**shared).fit(data, "y"),
    "psn-network": ow.models.PSN(epochs=5, fusion="network", propagate=False, **shared).fit(
        data, "y"
    ),
    # It meets each patient twice, and with such ties rounding would decide one centrality.
    "psn-transductive": ow.models.PSN(
        features="modularity", classifier="tree", fusion="feature", transductive=True, **shared
    ).fit(data, "y"),
}
for name, model in models.items():
    model.save(folder / f"{name}.omicweft")
models |= {key: ow.get.model(data, key) for key in ("ensemble", "survival", "regression")}
models["panel"] = ow.get.panel_model(data)
tables = {
    name: model.predict_table(data).set_index("sample").select_dtypes("number")
    for name, model in models.items()
}
pd.concat(tables, names=["model"]).to_csv(folder / "expected.csv")
