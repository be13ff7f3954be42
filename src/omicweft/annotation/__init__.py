"""Human gene IDs and gene sets that come with the package; `data/README.md` has their credits."""

from ._gene_sets import COLLECTIONS, GeneSets, read_gene_sets
from ._genes import gene_symbols
from ._matching import match_features

__all__ = ["COLLECTIONS", "GeneSets", "gene_symbols", "match_features", "read_gene_sets"]
