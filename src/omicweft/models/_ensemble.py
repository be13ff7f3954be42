"""The default model: TEMINET with two unlike methods."""

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn.base import clone

from ..errors import InputError
from ..graphs.rbridge import Backend
from ..learners.base import Learner
from ..learners.boosting import Boosting
from ..learners.ridge import Ridge
from ..learners.tabular import TabularLearner
from ..preprocessing.selection import Anova
from ..storage import stored
from ..tasks.study import Study
from ._base import Model
from ._teminet import TEMINET

RIDGE_FEATURES = 5000
BOOSTING_FEATURES = 1000


@stored("ensemble")
@dataclass(eq=False, repr=False, kw_only=True)
class Ensemble(Model):
    """TEMINET, ridge regression and boosted trees on each layer, pooled on the log scale.

    Every part sees one layer, so any pattern of missing layers works, in training and later. The
    weights of the methods and of the layers come from held-out scores, shrunk towards equal. The
    fitted model holds no patient's ID or row. It also takes the parameters of :class:`Model`.

    Parameters
    ----------
    teminet
        A :class:`TEMINET` whose method settings to use; None for its defaults.
    backend
        For WGCNA, as in :func:`omicweft.pp.coexpression`.
    device
        Where TEMINET trains, if not where `teminet` says.

    Examples
    --------
    >>> import omicweft as ow
    >>> cohort = ow.datasets.simulate(n_patients=60, n_features=30)
    >>> quick = ow.models.TEMINET(epochs=5)
    >>> model = ow.models.Ensemble(teminet=quick, backend="python").fit(cohort[:50], "outcome")
    >>> model.predict_set(cohort[50:]).shape
    (10, 2)
    """

    name = "ensemble"
    weighs_layers = True
    teminet: TEMINET | None = None
    backend: Backend = "auto"
    device: str | None = None

    def learners(self) -> Sequence[Learner]:
        return [
            *self._teminet().learners(),
            TabularLearner(Ridge(), self._preprocessing, Anova.top(RIDGE_FEATURES), True),
            TabularLearner(Boosting(), self._preprocessing, Anova.top(BOOSTING_FEATURES), True),
        ]

    def check(self, training: Study) -> None:
        super().check(training)
        if not isinstance(self.teminet, TEMINET | None):
            raise InputError("teminet must be None or an omicweft.models.TEMINET.")
        self._teminet().check(training)

    def _teminet(self) -> TEMINET:
        own = TEMINET() if self.teminet is None else clone(self.teminet)
        own.preprocessing = self.preprocessing or own.preprocessing
        own.backend = own.backend if self.backend == "auto" else self.backend
        own.device = self.device or own.device
        return own
