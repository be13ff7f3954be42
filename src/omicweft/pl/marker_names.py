"""What plots of markers share."""

import pandas as pd

from .. import get
from ..get.records import Data, remembered
from .canvas import label

CUTOFF = 0.3
_TAXON = r"(?:^|[|;]) ?[a-z]__([^|;]+)$"


def clear_links(correlations: pd.DataFrame, cutoff: float = CUTOFF) -> pd.DataFrame:
    """The rows of `get.marker_correlations` that are worth drawing."""
    return correlations[(correlations["correlation"].abs() >= cutoff) & (correlations["q"] < 0.05)]


def shown_names(markers: pd.DataFrame) -> pd.Series:
    """Each marker's gene symbol, a taxon's last rank, or else its own name."""
    names = markers["feature"].astype(object)
    symbols = markers.get("symbol", pd.Series("", names.index)).astype(object)
    taxa = names.str.extract(_TAXON, expand=False).astype(object).str.replace("_", " ")
    # A microRNA is better known by its own name.
    genes = (symbols != "") & ~symbols.str.startswith("MIR")
    return symbols.where(genes, taxa.where(taxa.notna(), names))


def marker_labels(markers: pd.DataFrame, longest: int, layers: bool) -> list[str]:
    """Of at most `longest` characters, with the name of each marker's layer if `layers`."""
    names = shown_names(markers)
    if not layers:
        return [label(name, longest) for name in names]
    tails = [f" · {label(layer, longest // 3)}" for layer in markers["layer"]]
    return [
        label(name, longest - len(tail)) + tail for name, tail in zip(names, tails, strict=True)
    ]


@remembered
def by_marker(data: Data, key: str) -> pd.DataFrame:
    """The ranking, by layer and feature."""
    markers = get.biomarkers(data, key).drop_duplicates(["layer", "feature"])
    return markers.set_index(["layer", "feature"])


def named(data: Data, key: str, markers: pd.DataFrame) -> pd.DataFrame:
    """Add the ``symbol`` and the ``name`` to show to rows with a ``layer`` and a ``feature``."""
    markers = markers.join(by_marker(data, key)["symbol"], on=["layer", "feature"])
    return markers.assign(name=shown_names(markers))
