"""The default model: named learners, pooled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator, clone

from .. import learners
from ..errors import InputError
from ..graphs.rbridge import Backend
from ..learners.base import BaseLearner
from ..learners.gaussian_process import GaussianProcess
from ..learners.random_boosting import RandomBoosting
from ..storage import stored
from ..tasks.study import Study
from ._base import Model
from ._teminet import TEMINET

type Method = BaseLearner | BaseEstimator


def default_learners() -> list[tuple[str, Method]]:
    return [
        ("teminet", TEMINET.small()),
        ("ridge", GaussianProcess()),
        ("boosting", RandomBoosting()),
    ]


@stored("ensemble")
@dataclass(eq=False, repr=False, kw_only=True)
class Ensemble(Model):
    """Several learners, pooled: by default a small TEMINET, a Gaussian process and boosted trees.

    Every default learner sees one layer at a time, so any pattern of missing layers works, in
    training and later. The weights of the learners and of the layers come from held-out scores,
    shrunk towards equal. The default model holds no patient's ID or row. It also takes the
    parameters of :class:`Model`.

    Parameters
    ----------
    learners
        Pairs of a name and a method: a :class:`~omicweft.learners.Learner`, one of our models, or
        a scikit-learn estimator. A method's setting is the parameter ``name__setting``.
    teminet
        A :class:`TEMINET` to take the place of the learner named ``"teminet"``.
    backend
        For WGCNA, as in :func:`omicweft.pp.coexpression`.
    device
        Where TEMINET trains, if not where its own settings say.

    Examples
    --------
    >>> import omicweft as ow
    >>> from sklearn.naive_bayes import GaussianNB
    >>> cohort = ow.datasets.simulate(n_patients=60, n_features=30)
    >>> learners = [("ridge", ow.learners.Ridge()), ("bayes", GaussianNB())]
    >>> model = ow.models.Ensemble(learners=learners).fit(cohort[:50], "outcome")
    >>> model.predict_set(cohort[50:]).shape
    (10, 2)
    """

    name = "ensemble"
    weighs_layers = True
    learners: Sequence[tuple[str, Method]] | None = None
    teminet: TEMINET | None = None
    backend: Backend = "auto"
    device: str | None = None

    def named_learners(self) -> dict[str, BaseLearner]:
        named: dict[str, BaseLearner] = {}
        for name, method in self._methods().items():
            if isinstance(method, Model):
                inner = self._adopted(method).named_learners()
                named |= {key.replace(method.name, name, 1): one for key, one in inner.items()}
            else:
                learner = method if isinstance(method, BaseLearner) else learners.Estimator(method)
                preprocessing = learner.preprocessing or self._preprocessing
                named[name] = learner.with_settings(preprocessing=preprocessing)
        return named

    def prior_weights(self) -> list[float]:
        return [learner.prior_weight for learner in self.named_learners().values()]

    def check(self, training: Study) -> None:
        super().check(training)
        if not isinstance(self.teminet, TEMINET | None):
            raise InputError("teminet must be None or an omicweft.models.TEMINET.")
        if not self._is_named():
            raise InputError(
                "learners must be a list of (name, method) pairs, whose names differ, hold no "
                "'__', and are not 'clinical' or a setting of the ensemble."
            )
        for method in self._methods().values():
            if isinstance(method, Model):
                self._adopted(method).check(training)
        for learner in self.named_learners().values():
            learner.check(training)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings; with `deep`, also the learners', as ``ridge__variance``."""
        params = super().get_params(deep)
        for name, method in self._methods().items() if deep and self._is_named() else ():
            settings = vars(method) if isinstance(method, BaseLearner) else method.get_params()
            params |= {f"{name}__{setting}": value for setting, value in settings.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change some of the settings that :meth:`get_params` gives, and return the model."""
        super().set_params(**{key: params.pop(key) for key in list(params) if "__" not in key})
        methods = self._methods() if params else {}
        for key in [key for key in params if key.partition("__")[0] in methods]:
            name, _, setting = key.partition("__")
            method, change = methods[name], {setting: params.pop(key)}
            if isinstance(method, BaseLearner):
                methods[name] = method.with_settings(**change)
            else:
                methods[name] = clone(method).set_params(**change)
            if name == "teminet" and self.teminet is not None:
                self.teminet = methods[name]  # type: ignore[assignment]
            else:
                self.learners = list(methods.items())
        return super().set_params(**params)

    def _is_named(self) -> bool:
        if self.learners is None:
            return True
        pairs: Any = self.learners if isinstance(self.learners, list | tuple) else [None]
        if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
            return False
        names = {name for name, _ in pairs if isinstance(name, str) and "__" not in name}
        taken = {"clinical", *vars(self)} - {"teminet"}
        known = all(isinstance(method, BaseLearner | BaseEstimator) for _, method in pairs)
        return known and 0 < len(names - taken) == len(pairs)

    def _methods(self) -> dict[str, Method]:
        methods = dict(default_learners() if self.learners is None else self.learners)
        return methods if self.teminet is None else methods | {"teminet": self.teminet}

    def _adopted(self, model: Model) -> Model:
        """One of our models, under those of the ensemble's settings that were given."""
        backend = None if self.backend == "auto" else self.backend
        given = {"preprocessing": self.preprocessing, "backend": backend, "device": self.device}
        return clone(model).set_params(
            **{k: v for k, v in given.items() if v and hasattr(model, k)}
        )
