"""Models by name."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from sklearn.base import BaseEstimator

from ..errors import InputError, check_choice, examples
from ._base import Model
from ._block_pls import DIABLO_FEATURES, BlockPLSDA
from ._comparators import METHODS, Clinical, Comparator
from ._ensemble import Ensemble
from ._mofa import MOFA
from ._psn import PSN
from ._teminet import TEMINET

STORABLE: dict[str, Callable[..., Model]] = {
    "ensemble": Ensemble,
    "teminet": TEMINET,
    "teminet-small": TEMINET.small,
    "teminet-published": TEMINET.published,
    "psn": PSN,
    "psn-published": PSN.published,
}
COMPARATORS: dict[str, Callable[..., Model]] = {
    **{name: partial(Comparator, method=name) for name in METHODS},
    "late_fusion": partial(Comparator, method="ridge", late_fusion=True),
    "block_plsda": BlockPLSDA,
    "block_splsda": partial(BlockPLSDA, keep=DIABLO_FEATURES),
    "mofa": MOFA,
    "clinical": Clinical,
}
DEFAULT_MODELS: tuple[str, ...] = ("ensemble", "teminet", "psn", "ridge", "lasso", "majority")


def resolve(model: str | BaseEstimator, **shared: Any) -> Model:
    """A model from its name, or from any classifier, with those `shared` settings that it takes.

    One of our own models keeps its settings.
    """
    if isinstance(model, Model):
        return model
    if isinstance(model, str):
        known = STORABLE | COMPARATORS
        check_choice("model", model, known)
        made = known[model]()
    else:
        made = Comparator(method=model)
    settings = made.get_params(deep=False)
    return made.set_params(**{k: v for k, v in shared.items() if k in settings and v is not None})


def resolve_all(
    models: Sequence[str | BaseEstimator] | Mapping[str, str | BaseEstimator], **shared: Any
) -> dict[str, Model]:
    """`resolve` for each of several models, under distinct names."""
    if not isinstance(models, Mapping):
        listed = [models] if isinstance(models, str | BaseEstimator) else list(models)
        names = [_name_of(model) for model in listed]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise InputError(
                f"The model {examples(repeated)} is given twice: drop one, or name them in a dict."
            )
        models = dict(zip(names, listed, strict=True))
    if not models:
        raise InputError("There is no model to evaluate: give at least one.")
    if next(iter(models.values())) == "ensemble":
        # Beside the ensemble, TEMINET is that member of it alone, and so needs no fits of its own.
        models = {n: "teminet-small" if m == "teminet" else m for n, m in models.items()}
    return {name: resolve(model, **shared) for name, model in models.items()}


def _name_of(model: str | BaseEstimator) -> str:
    if isinstance(model, Comparator):
        return _name_of(model.method) + "_late" * model.late_fusion
    if isinstance(model, Model):
        return model.name
    return model if isinstance(model, str) else type(model).__name__
