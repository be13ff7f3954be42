from .boosting import Boosting
from .estimator import Estimator
from .gaussian_process import GaussianProcess
from .random_boosting import RandomBoosting
from .ridge import LinearScorer, Ridge
from .tabular import Learner, Scorer

__all__ = [
    "Boosting",
    "Estimator",
    "GaussianProcess",
    "Learner",
    "LinearScorer",
    "RandomBoosting",
    "Ridge",
    "Scorer",
]
