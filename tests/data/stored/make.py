"""Write the samples of the current format. Run it once for a new format; never for an old one."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import pandas as pd
from cohorts import frames, mudata, quick_teminet

import omicweft as ow
from omicweft.storage import FORMAT

folder = Path(__file__).parent / f"format-{FORMAT}"
folder.mkdir()
layers, y = frames(patients=30, features=22, classes="abc", effect=3)
layers = {"protein": layers["protein"].iloc[3:, :5], "rna": (2 ** (layers["rna"] + 7)).round()}
data = mudata(layers, y)
shared = {"inner_folds": 2, "backend": "python"}
ow.tl.ensemble(data, "y", folds=2, teminet=quick_teminet(power=3), **shared)
ow.tl.attribute(data)
ow.tl.panel(data, sizes=[3, 6], folds=2)
signal = data["rna"].to_df().rank()
data.obs["days"], data.obs["died"] = signal["rna0"], signal["rna5"] > 8
data.obs["size"], data.obs["stage"] = signal["rna1"] / 4, ["I", "II", None] * 10
few = {"folds": 2, "covariates": ["stage"], **shared}
ow.tl.ensemble(data, "died", time="days", key_added="survival", teminet=quick_teminet(), **few)
ow.tl.teminet(data, "size", key_added="regression", epochs=3, hidden=(8,), **few)
ow.io.write_h5mu(data, folder / "results.h5mu")

models = {
    "teminet": quick_teminet(power=3, fusion="concatenate", **shared).fit(data, "y"),
    "psn": ow.models.PSN(epochs=5, **shared).fit(data, "y"),
    "psn-forest": ow.models.PSN(classifier="random_forest", fusion="network", **shared).fit(
        data, "y"
    ),
    # It meets each patient twice, and with such ties rounding would decide one centrality.
    "psn-transductive": ow.models.PSN(
        features="modularity", classifier="logistic", transductive=True, **shared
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
