"""Reading large layers with ow.read, against the bare parsers. Times are CPU seconds.

python benchmarks/reading.py [rows] [columns] [series] [files] [--scale S]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import peak_gib, show
from pyarrow import csv

from omicweft.io import read

PATIENTS, FEATURES, PROBES = 1_000, 60_000, 125_000
STAR_ROWS = ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"]


def write_rows(file, rows, n_columns, separator):
    """Log-normal values with six significant digits, as expression tables have."""
    rng = np.random.default_rng(0)
    # Formatting every value would take longer than the benchmark, so they are drawn from a pool.
    pool = [f"{value:.6g}" for value in rng.lognormal(2, 2, 200_000)]
    for name in rows:
        start = rng.integers(len(pool) - n_columns)
        file.write(separator.join([name, *pool[start : start + n_columns]]) + "\n")


def plain(folder, patients, features, transposed):
    rows, columns = (features, patients) if transposed else (patients, features)
    with (path := folder / "rna.csv").open("w") as file:
        file.write(",".join(["", *columns]) + "\n")
        write_rows(file, rows, len(columns), ",")
    return "pandas", lambda: pd.read_csv(path)


def series(folder, patients, features):
    with (path := folder / "GSE1_series_matrix.txt").open("w") as file:
        ids = "\t".join(f'"{patient}"' for patient in patients)
        file.write(f'!Series_title\t"x"\n!Sample_geo_accession\t{ids}\n')
        file.write(f'!series_matrix_table_begin\n"ID_REF"\t{ids}\n')
        write_rows(file, (f'"{name}"' for name in features), len(patients), "\t")
        file.write("!series_matrix_table_end\n")
    tabs = csv.ParseOptions(delimiter="\t", invalid_row_handler=lambda row: "skip")
    return "pyarrow", lambda: csv.read_csv(path, csv.ReadOptions(skip_rows=3), tabs)


def files(folder, patients, features):
    """STAR's counts, a file for each patient."""
    rng, names = np.random.default_rng(0), STAR_ROWS + features
    counts = [rng.negative_binomial(0.3, 0.001, (len(names), 3)) for _ in range(5)]
    texts = [pd.DataFrame(own, names).to_csv(sep="\t", header=False) for own in counts]
    paths = [folder / f"{patient}ReadsPerGene.out.tab" for patient in patients]
    for at, path in enumerate(paths):
        path.write_text(texts[at % len(texts)])
    options = csv.ReadOptions(autogenerate_column_names=True), csv.ParseOptions(delimiter="\t")
    return "pyarrow", lambda: sum(len(csv.read_csv(path, *options)) for path in paths)


CASES = {
    "rows": lambda *given: plain(*given, transposed=False),
    "columns": lambda *given: plain(*given, transposed=True),
    "series": series,
    "files": files,
}


def cpu_seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def imports_only():
    """The memory of a process that has loaded the libraries and read nothing."""


def measure(case, folder, scale):
    patients = [f"P{i:04}" for i in range(int(PATIENTS * scale))]
    features = [f"ENSG{i:011}" for i in range(PROBES if case == "series" else FEATURES)]
    pd.DataFrame({"sample": patients, "class": "A"}).to_csv(folder / "samples.csv", index=False)
    parser, parse = CASES[case](folder, patients, features)
    ours, theirs = cpu_seconds(lambda: read(folder)), cpu_seconds(parse)
    matrix = 8 * len(patients) * len(features) / 2**30
    return {
        "case": case,
        "GB": sum(path.stat().st_size for path in folder.iterdir()) / 1e9,
        "ow.read s": ours,
        "against": parser,
        "its s": theirs,
        "ratio": ours / theirs,
        "matrix GiB": matrix,
        "peak / matrix": (peak := peak_gib(read, folder)) / matrix,
        "without imports": (peak - peak_gib(imports_only)) / matrix,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--scale", type=float, default=1, help="a share of the 1,000 patients")
    args = parser.parse_args()
    results = []
    for case in args.cases:
        with tempfile.TemporaryDirectory() as name:
            results.append(measure(case, Path(name), args.scale))
    show(results)


if __name__ == "__main__":
    main()
