from ._centrality import centrality as centrality
from ._evaluate import evaluate as evaluate
from ._modules import modules as modules
from ._predict import ensemble as ensemble
from ._predict import psn as psn
from ._predict import teminet as teminet
