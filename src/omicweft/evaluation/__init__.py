"""Folds, metrics and comparisons of models on held-out patients."""
