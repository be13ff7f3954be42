from ._centrality import centrality as centrality
from ._modules import modules as modules
