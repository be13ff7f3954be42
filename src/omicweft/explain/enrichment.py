"""Gene sets among the top of a ranking, against the measured features."""

import gzip
import os
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path

import pandas as pd
from scipy import stats

from ..errors import InputError

GeneSets = str | os.PathLike[str] | Mapping[str, Iterable[str]]
_SETS_AT_ONCE = 100
"""decoupler searches all that it is given for each set, which is slow for a large collection."""


def read_sets(source: GeneSets) -> dict[str, set[str]]:
    """The members of each set, from a GMT file or a mapping."""
    if isinstance(source, Mapping):
        return {str(name): set(map(str, members)) for name, members in source.items()}
    path, sets = Path(source), dict[str, set[str]]()
    if not path.is_file():
        raise InputError(f"There is no GMT file {str(path)!r}.")
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    # decoupler's own reader splits at spaces, which names and descriptions may hold.
    for line in content.decode("utf-8-sig", "replace").splitlines():
        fields = [field.strip() for field in line.split("\t")]
        if members := set(fields[2:]) - {""}:
            sets.setdefault(fields[0], set()).update(members)
    if not sets:
        raise InputError(
            f"{str(path)!r} holds no gene set: a GMT line has a name, a description and the "
            "members, with tabs between."
        )
    return sets


def over_representation(
    top: list[str], measured: set[str], sets: Mapping[str, set[str]]
) -> pd.DataFrame:
    """Fisher's one-sided test of each set, which holds only `measured` names, among the `top`."""
    try:
        import decoupler
    except ImportError as error:
        raise ImportError("Enrichment needs decoupler: pip install decoupler.") from error

    remaining, tests = iter(sets.items()), []
    while batch := list(islice(remaining, _SETS_AT_ONCE)):
        pairs = [(name, member) for name, members in batch for member in members]
        net = pd.DataFrame(pairs, columns=["source", "target"])
        tests.append(decoupler.mt.query_set(top, net, n_bg=len(measured), tmin=1))
    found = pd.concat(tests).set_index("source").loc[list(sets)]
    hits = [[name for name in top if name in members] for members in sets.values()]
    return pd.DataFrame(
        {
            "gene_set": list(sets),
            "size": [len(members) for members in sets.values()],
            "overlap": [len(own) for own in hits],
            "expected": [len(members) * len(top) / len(measured) for members in sets.values()],
            "log_odds_ratio": found["stat"].to_numpy(),
            "p": found["pval"].to_numpy(),
            "q": stats.false_discovery_control(found["pval"].clip(0, 1)),
            "features": ["|".join(own) for own in hits],
        }
    )
