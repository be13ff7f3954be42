from .boosting import Boosting
from .estimator import Estimator
from .ridge import LinearScorer, Ridge
from .tabular import Learner, Scorer

__all__ = ["Boosting", "Estimator", "Learner", "LinearScorer", "Ridge", "Scorer"]
