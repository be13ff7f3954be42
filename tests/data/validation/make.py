"""Writes net_benefit.csv with dcurves 1.1.7: python make.py"""

import numpy as np
import pandas as pd
from dcurves import dca

patients = pd.read_csv("patients.csv")
patients["event"] = (patients["status"] == 1).astype(int)
patients["chance"] = 1 / (1 + np.exp(-1.5 * patients["risk"]))
shared = {"outcome": "event", "modelnames": ["chance"], "thresholds": np.arange(1, 9) / 10}
curves = {
    "classes": dca(patients.copy(), **shared),
    "survival": dca(patients.copy(), **shared, time=10, time_to_outcome_col="time"),
}
table = pd.concat(curves, names=["task"]).reset_index()
table[["task", "model", "threshold", "net_benefit"]].to_csv("net_benefit.csv", index=False)
