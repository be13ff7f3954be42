"""The cohort itself: who has which layer, and what a model made of each layer."""

import warnings

import pandas as pd

from ..data.cohort import Cohort
from ..errors import DataWarning
from ..preprocessing.settings import Preprocessing
from ._results import predictions
from .records import Data


def layer_presence(data: Data) -> pd.DataFrame:
    """A row for each patient and a column for each layer: whether it has any value for them."""
    cohort = _cohort(data)
    present = {name: layer.present for name, layer in cohort.layers.items()}
    return pd.DataFrame(present, index=cohort.patients.rename("sample"))


def overview(data: Data, key: str, preprocessing: Preprocessing) -> pd.DataFrame:
    """:meth:`Preprocessing.overview` for the training patients of the model under `key`."""
    # The table ends with the sheet's patients that no layer has.
    cohort, trained = _cohort(data), predictions(data, key)["role"][: data.n_obs] == "out-of-fold"
    return preprocessing.overview(cohort, cohort.take(trained.to_numpy(bool)))


def _cohort(data: Data) -> Cohort:
    with warnings.catch_warnings():
        # Whatever is odd about the layers is said when a model uses them.
        warnings.simplefilter("ignore", DataWarning)
        return Cohort.of(data)
