"""How the block model's two noise constants fare on simulated correlation graphs.

Prints the shares of graphs in which it finds the planted number of groups (1 to 5), and too few.
Run: python benchmarks/block_model.py [--seeds N]
"""

import argparse
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from omicweft.graphs.block_model import _select, block_model
from omicweft.graphs.patient_network import patient_network

SHARES = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0)


def graphs(seeds: int) -> Iterator[tuple[int, np.ndarray]]:
    """Gaussian groups whose centres lie about 5 or 8 standard deviations apart."""
    settings = product(range(seeds), (1, 2, 3, 5), (60, 200), (50, 500), (2, 6, 12))
    for index, (_, groups, patients, features, power) in enumerate(settings):
        rng = np.random.default_rng(index)
        centres = rng.normal(size=(groups, features)) * rng.choice([5, 8]) / np.sqrt(2 * features)
        values = centres[np.arange(patients) % groups] + rng.normal(size=(patients, features))
        yield groups, patient_network(values, power=power, backend="python").weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    rows = []
    for groups, weights in graphs(parser.parse_args().seeds):
        for first, later in product(SHARES, SHARES):
            _select._SHARED_IN_FIRST_SPLIT, _select._SHARED_IN_LATER_SPLITS = first, later
            rows.append((groups > 1, first, later, block_model(weights).n_blocks - groups))
    table = pd.DataFrame(rows, columns=["grouped", "first", "later", "surplus"])
    table = table.assign(right=table["surplus"] == 0, too_few=table["surplus"] < 0)
    print(
        table.pivot_table(["right", "too_few"], ["grouped", "first"], "later").round(2).to_string()
    )


if __name__ == "__main__":
    main()
