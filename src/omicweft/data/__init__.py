"""Layers aligned by patient, outcomes, folds, and the preprocessing fitted in each fold."""
