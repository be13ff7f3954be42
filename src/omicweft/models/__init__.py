"""Estimators that follow scikit-learn and take a MuData."""

import lazy_loader

# Some models need torch, which takes longer to import than a saved model takes to predict.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
