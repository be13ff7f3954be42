"""What a fitted model offers for patients from elsewhere."""

import warnings
from typing import TYPE_CHECKING, Any, Self, cast

import pandas as pd
from anndata import AnnData
from mudata import MuData
from sklearn.utils.validation import check_is_fitted

from ..data.cohort import Cohort
from ..data.columns import Column
from ..errors import DataWarning
from ..guard.screening import findings
from . import admission
from .adapting import adapted
from .state import ModelState

type Data = MuData | AnnData


class NewCohorts:
    """The part of `Model` that judges new patients, and adapts to their site."""

    if TYPE_CHECKING:
        fit_: ModelState

        def prepare(self, cohort: Cohort) -> Cohort: ...
        def patients_of(self, X: Data) -> Cohort: ...

    def adapt(
        self,
        X: Data,
        y: Column | None = None,
        groups: Column | None = None,
        *,
        time: Column | None = None,
        event: object = None,
        entry: Column | None = None,
        batch: Column | None = None,
    ) -> Self:
        """Fit the model to another lab or platform, from reference patients measured there.

        Features are matched across gene ID types, put on the training scale by their ranks among
        the reference patients, and inferred from the others where the site lacks them. A layer that
        has not moved is left as it is. The training data are not needed.

        Parameters
        ----------
        X
            The reference patients: at least 10, and best 30 or more, in the site's usual mix of
            outcomes. They may be the patients who are then predicted.
        y
            Their outcome, to recalibrate with. Without it, no label is read.
        groups
            Samples that must stay together when the recalibration is scored.
        time, event, entry
            For survival; by default as in training.
        batch
            The site's own batches; by default the model's batch column, if `X` has it.

        Returns
        -------
        A new, frozen model, which scores each patient alone. Its `adaptation_` says what was done
        to each layer, and `recalibration_` what the labels gained, by cross-fitting.

        Examples
        --------
        >>> import omicweft as ow
        >>> data = ow.datasets.simulate(120, {"rna": 30}, effect=2)
        >>> model = ow.models.Comparator().fit(data[:80], "outcome")
        >>> new = data[80:].copy()
        >>> new["rna"].X = 2 ** (new["rna"].X + 8)
        >>> model.adapt(new).score(new, "outcome") > 0.9
        True
        """
        check_is_fitted(self)
        given = {"time": time, "event": event, "entry": entry}
        survival = {name: value for name, value in given.items() if value is not None}
        return adapted(cast(Any, self), X, y, groups, survival, batch)

    def shift(self, X: Data | Cohort) -> pd.DataFrame:
        """How patients differ from the training ones: a ``level`` and ``finding`` for each layer.

        The level is ``serious`` where :meth:`predict` would refuse them.
        """
        cohort = X if isinstance(X, Cohort) else self.patients_of(X)
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            return findings(admission.judged(self.fit_, cohort, self.prepare(cohort)))

    @property
    def batch_(self) -> str | None:
        """The column that gives a patient's batch, if the model tells batches apart."""
        alignment = admission.alignment_of(self.fit_)
        return None if alignment is None else alignment.column

    @property
    def adaptation_(self) -> pd.DataFrame:
        """For a model from :meth:`adapt`: a row for each layer, with what was done to it."""
        if self.fit_.adaptation is None:
            raise AttributeError("The model was not adapted.")
        return self.fit_.adaptation.table(self.fit_.expectations)

    @property
    def recalibration_(self) -> pd.DataFrame:
        """The labelled reference patients' scores ``before`` and, cross-fitted, ``after``."""
        changes = self.fit_.adaptation.recalibration if self.fit_.adaptation else {}
        rows = [(metric, *values) for metric, values in changes.items()]
        return pd.DataFrame(rows, columns=["metric", "before", "after"])

    def admit(self, X: Data) -> Cohort:
        """The patients as they are predicted: without unfamiliar layers, unless all have moved."""
        given = self.patients_of(X)
        return admission.screened(self.fit_, given, self.prepare(given))
