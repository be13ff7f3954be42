"""How firm a model's ranking of the features is."""

from dataclasses import replace

from anndata import AnnData
from mudata import MuData

from ..errors import check_number
from ..explain.candidates import Candidates
from ..explain.fitted import HeldOutModel
from ..explain.refits import refit_halves
from ..explain.stability import PAIRS, default_top, in_halves, share_in_top
from ..pp.layers import Data, writable
from ..seeds import Seed, as_seed
from ._attribute import record_attribution
from ._fitted import by_feature, fitted_of


def stability(
    data: Data,
    key: str = "ensemble",
    *,
    n_pairs: int = PAIRS,
    top: int | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: bool = True,
    copy: bool = False,
) -> Data | None:
    """Rank the features again in disjoint halves of the patients, to see which rank high each time.

    The training patients are split into two stratified halves, with groups kept together. For the
    default ranking, a half is ranked by its own outcomes alone, since the model's predictions have
    learned from the other half; that needs no fit. For the other methods of :func:`attribute`, the
    model is refitted on each half and explained on the other. :func:`attribute` is run first, if
    it has not been.

    Parameters
    ----------
    data, key, copy
        As in :func:`attribute`.
    n_pairs
        How many times to split.
    top
        How many features of all layers together rank high in a half. None takes √(0.8 p) of p.
    random_state
        Seeds the halves and their fits.
    n_jobs
        Processes to refit with, as in joblib. The result does not depend on it.
    verbose
        Show a progress bar.

    Returns
    -------
    The copy if `copy`, else None. These fields are written:

    ``var[key + "_stability"]``, in each layer
        The share of the halves in which the feature ranks high.
    ``var[key + "_false_discovery"]``, in each layer
        After refits, the estimated chance that the feature is unrelated to the outcome. The default
        ranking has that from :func:`attribute` already.
    ``uns[key]["stability"]``
        The settings.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 20}, n_markers=2, effect=3)
    >>> ow.tl.teminet(data, "outcome", folds=2, epochs=10, backend="python", verbose=False)
    >>> ow.tl.stability(data, "teminet", n_pairs=1, verbose=False)
    >>> float(ow.get.biomarkers(data, "teminet")["stability"][0])
    1.0
    """
    data = writable(data, copy)
    check_number("n_pairs", n_pairs, 1, whole=True)
    check_number("top", 1 if top is None else top, 1, whole=True)
    fitted = fitted_of(data, key)
    fitted.training.outcome.check_learnable(2, "to be in both halves")
    if "attribution" not in data.uns[key]:
        record_attribution(data, key, fitted)
    record_stability(data, key, fitted, n_pairs, top, as_seed(random_state), n_jobs, verbose)
    return data if copy else None


def record_stability(
    data: MuData | AnnData,
    key: str,
    fitted: HeldOutModel,
    pairs: int,
    top: int | None,
    seed: int,
    n_jobs: int | None,
    progress: bool,
) -> None:
    result, training = data.uns[key], fitted.training
    if refitted := result["attribution"]["method"] != "shared":
        prepared = replace(training, cohort=fitted.cohort.take(fitted.trained))
        refits = refit_halves(fitted.model, prepared, pairs, seed, n_jobs, progress)
        importance = refits.importance
        for mod, values in by_feature(data, refits.false_discovery(), 1.0):
            mod.var[f"{key}_false_discovery"] = values
    else:
        layers = Candidates.of(training, fitted.model.preprocessing)
        importance = in_halves(layers, training, result.get("marker_pairs"), pairs, seed)
    top = top or default_top(len(importance))
    for mod, values in by_feature(data, share_in_top(importance, top), 0.0):
        mod.var[f"{key}_stability"] = values
    result["stability"] = {"n_pairs": pairs, "top": top, "seed": seed, "refitted": refitted}
