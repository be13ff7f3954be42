"""Reading one large layer with ow.read and with pandas.read_csv, either way round.

python benchmarks/reading.py [--patients N] [--features P] [--repeats R]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import peak_gib, seconds, show

from omicweft.io import read


def write_table(path, corner, rows, columns):
    """Log-normal values with six significant digits, as expression tables have."""
    rng = np.random.default_rng(0)
    # Formatting every value would take longer than the benchmark, so they are drawn from a pool.
    pool = np.array([f"{value:.6g}" for value in rng.lognormal(2, 2, 200_000)], dtype=object)
    with path.open("w") as file:
        file.write(",".join([corner, *columns]) + "\n")
        for name in rows:
            file.write(",".join([name, *rng.choice(pool, len(columns))]) + "\n")


def imports_only():
    """The memory of a process that has loaded the libraries and read nothing."""


def measure(folder, n_values, repeats):
    ours = seconds(lambda: read(folder), repeats, warm_up=False)
    theirs = seconds(lambda: pd.read_csv(folder / "rna.csv"), repeats, warm_up=False)
    peak = peak_gib(read, folder)
    matrix = 8 * n_values / 2**30
    return {
        "ow.read s": ours,
        "read_csv s": theirs,
        "speed-up": theirs / ours,
        "matrix GiB": matrix,
        "peak GiB": peak,
        "peak / matrix": peak / matrix,
        "without imports": (peak - peak_gib(imports_only)) / matrix,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=1_000)
    parser.add_argument("--features", type=int, default=60_000)
    parser.add_argument("--repeats", type=int, default=1)
    args = parser.parse_args()
    patients = [f"P{i:04}" for i in range(args.patients)]
    features = [f"ENSG{i:011}" for i in range(args.features)]
    results = []
    for way, rows, columns in (("rows", patients, features), ("columns", features, patients)):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            pd.DataFrame({"sample": patients, "class": "A"}).to_csv(
                folder / "samples.csv", index=False
            )
            write_table(folder / "rna.csv", "", rows, columns)
            n_values = len(patients) * len(features)
            results.append({"patients in": way} | measure(folder, n_values, args.repeats))
    show(results)


if __name__ == "__main__":
    main()
