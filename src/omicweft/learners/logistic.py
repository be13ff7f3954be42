"""Logistic regression by the inverse of its penalty, which is a prior's variance."""

from typing import Any

from sklearn.linear_model import LogisticRegression

LASSO_SOLVER = "newton-cd"


def logistic(inverse_penalty: float, **settings: Any) -> LogisticRegression:
    return LogisticRegression(alpha=1 / inverse_penalty, **settings)
