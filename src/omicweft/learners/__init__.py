"""The methods that an :class:`~omicweft.models.Ensemble` pools, and the base for your own."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
