"""Logistic regression across scikit-learn's releases: 1.10 deprecates ``C`` and liblinear."""

from typing import Any

from sklearn.linear_model import LogisticRegression

_HAS_ALPHA = "alpha" in LogisticRegression().get_params()
LASSO_SOLVER = "newton-cd" if _HAS_ALPHA else "liblinear"


def logistic(inverse_penalty: float, **settings: Any) -> LogisticRegression:
    strength = {"alpha": 1 / inverse_penalty} if _HAS_ALPHA else {"C": inverse_penalty}
    return LogisticRegression(**strength, **settings)
