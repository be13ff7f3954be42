"""MOFA's factors, fitted by mofapy2 on the training patients, with logistic regression."""

import inspect
import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Self

import numpy as np

from ..errors import InputError, check_number
from ..learners.base import BaseLearner, Member
from ..learners.ridge import Ridge
from ..learners.tabular import Part
from ..preprocessing.pipeline import Inputs, Pipeline
from ..preprocessing.selection import N_FEATURES, Anova
from ..preprocessing.settings import NothingToLearnError, Preprocessing
from ..tasks import Outcome
from ..tasks.study import Study
from ._base import Model


@contextmanager
def _contained() -> Iterator[None]:
    """mofapy2 prints, seeds NumPy's global generator and, on import, turns off all warnings."""
    state = np.random.get_state()  # noqa: NPY002
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


def run_mofa(inputs: Inputs, factors: int, iterations: int, seed: int) -> Mapping[str, Any]:
    """The nodes of a trained mofapy2 model, of patients who all have some layer."""
    views = [
        [np.where(has[:, None], values, np.nan)]
        for values, has in zip(inputs.values, inputs.present.T, strict=True)
    ]
    # It starts from a PCA, which has no more components than this.
    factors = min(factors, len(inputs.present) - 1, sum(v.shape[1] for v in inputs.values))
    with _contained():
        from mofapy2.run.entry_point import entry_point

        mofa = entry_point()
        mofa.set_data_matrix(views, likelihoods=["gaussian"] * len(views))
        mofa.set_model_options(factors=factors)
        mofa.set_train_options(iter=iterations, seed=seed, quiet=True)
        mofa.build()
        # Its wrapper would turn an interrupt or an error into a successful exit.
        inspect.unwrap(entry_point.run)(mofa)
    return mofa.model.nodes


@dataclass(frozen=True, eq=False)
class Projection:
    """A patient's expected factors, given the fitted weights and the patient's layers."""

    means: list[np.ndarray]
    weights: list[np.ndarray]
    """For each layer, features × factors, times each feature's precision."""
    information: np.ndarray
    """Layers × factors × factors: what each layer adds to the factors' precision."""

    @classmethod
    def of(cls, nodes: Mapping[str, Any], inputs: Inputs) -> Self:
        weights, information = [], []
        moments, precisions = nodes["W"].getExpectations(), nodes["Tau"].getNodes()
        for moment, precision in zip(moments, precisions, strict=True):
            tau = precision.getExpectation()[0]  # the same in every patient
            weights.append(tau[:, None] * moment["E"])
            gram = moment["E"].T @ weights[-1]
            np.fill_diagonal(gram, tau @ moment["E2"])
            information.append(gram)
        means = [values.mean(axis=0) for values in inputs.observed]
        return cls(means, weights, np.array(information))

    def apply(self, inputs: Inputs) -> np.ndarray:
        layers = zip(inputs.values, self.means, self.weights, inputs.present.T, strict=True)
        pull = np.sum([(x - mean) @ w * has[:, None] for x, mean, w, has in layers], axis=0)
        precision = np.tensordot(inputs.present, self.information, 1) + np.eye(pull.shape[1])
        return np.linalg.solve(precision, pull[..., None])[..., 0]


@dataclass(frozen=True, eq=False)
class MofaMember(Member):
    pipelines: dict[str, Pipeline]
    projection: Projection
    part: Part

    def score_part(self, part: str, inputs: Inputs) -> np.ndarray:
        return self.part.decision_function(self.projection.apply(inputs))


@dataclass(eq=False, kw_only=True)
class MofaLearner(BaseLearner):
    preprocessing: Preprocessing
    selection: Anova
    factors: int
    iterations: int

    def describe(self, outcome: type[Outcome]) -> str:
        return f"{outcome.terms.ridge} on up to {self.factors} factors of MOFA"

    def fit_cohort(self, training: Study, seed: int) -> MofaMember:
        pipelines = self.preprocessing.fit(training, self.selection)
        training = training.take(np.flatnonzero(training.cohort.only(pipelines).measured))
        inputs = Inputs.of(training.cohort, pipelines)
        projection = Projection.of(run_mofa(inputs, self.factors, self.iterations, seed), inputs)
        # Training patients are projected too, so that the regression sees all patients alike.
        part = Part.fit(Ridge(10), projection.apply(inputs), training.outcome, seed)
        if part is None:
            raise NothingToLearnError
        return MofaMember(pipelines, projection, part)


@dataclass(eq=False, repr=False, kw_only=True)
class MOFA(Model):
    """MOFA's factors with ridge logistic regression. For evaluation only.

    Argelaguet et al., Mol. Syst. Biol. 14:e8124 (2018). It needs the ``mofa`` extra. The factors
    are learned from the training patients, and a new patient is projected on them from whichever
    layers that patient has. It also takes the parameters of :class:`Model`.

    Parameters
    ----------
    n_factors
        Lowered to what the patients and features allow.
    max_iter
        Training stops here if it has not converged.
    n_features
        Each layer keeps this many, by ANOVA; or a dict by layer.
    """

    name = "mofa"
    is_comparator = True
    n_factors: int = 15
    max_iter: int = 200
    n_features: int | Mapping[str, int] = N_FEATURES

    def named_learners(self) -> dict[str, BaseLearner]:
        learner = MofaLearner(
            preprocessing=self._preprocessing,
            selection=Anova.top(self.n_features),
            factors=self.n_factors,
            iterations=self.max_iter,
        )
        return {self.name: learner}

    def check(self, training: Study) -> None:
        if find_spec("mofapy2") is None:
            raise InputError("The model 'mofa' needs mofapy2: pip install mofapy2.")
        super().check(training)
        Anova.top(self.n_features).check(training.cohort.layers)
        check_number("n_factors", self.n_factors, 1, whole=True)
        check_number("max_iter", self.max_iter, 2, whole=True)
