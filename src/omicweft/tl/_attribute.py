"""Which features drive a model's predictions."""

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy import sparse

from ..data.cohort import feature_keys, modalities
from ..errors import InputError, check_choice, check_number
from ..explain import ranking
from ..explain.attribution import Attribution, attribute_held_out
from ..explain.fitted import HeldOutModel
from ..explain.gradients import STEPS
from ..explain.relevance import network_relevance
from ..get._results import decisions
from ..pp.layers import Data, writable
from ._fitted import by_feature, fitted_of
from .record import _indexed

METHODS = ("integrated_gradients", "ablation", "f1")
_DENSE_FEATURES = 20_000


def attribute(
    data: Data,
    key: str = "ensemble",
    *,
    method: str = "integrated_gradients",
    n_steps: int = STEPS,
    copy: bool = False,
) -> Data | None:
    """Share out each patient's log-odds among the features, and rank the features.

    Nothing is refitted, and no patient is explained by a fit that saw that patient: a training
    patient is explained by the inner fit that left it out, anyone else by the whole model. The
    baseline is the training mean. A feature that the model does not use scores exactly 0.

    Parameters
    ----------
    data
        A MuData, or the AnnData of a single layer.
    key
        The ``key_added`` of :func:`ensemble`, :func:`teminet` or :func:`psn`.
    method
        ``"integrated_gradients"`` for the parts of the model that have a gradient, with ablation
        for the rest. ``"ablation"`` sets one feature at a time to its mean, in every part. For
        both, importance is the mean size of the attribution: over the test patients if there is
        a split, else over the training patients. ``"f1"`` is TEMINET's published ranking: the
        fall in F1 on ablation, with ties broken by the rise in log loss. It needs labels, so it
        always uses the training patients.
    n_steps
        Points on the path of Integrated Gradients.
    copy
        Write to a copy of `data`, and return it.

    Returns
    -------
    The copy if `copy`, else None. In each layer these fields are written:

    ``var[key + "_importance"]``, ``var[key + "_higher_in"]``
        The importance, and the class that high values point to.
    ``var[key + "_log_loss_rise"]``
        For ``"f1"`` only.
    ``layers[key + "_attribution"]``
        With two classes, the push on the log-odds of the second. With more, on those of the
        patient's predicted class. For numbers, on the value; for survival, on the log hazard.
        Sparse in a layer of over 20,000 features.
    ``layers[key + "_attribution_0"]``, ``…_1`` and so on
        With more than two classes, the push towards each, in the order of the classes.

    ``uns[key]`` gets ``attribution`` (the settings), ``layer_shares`` and, for a PSN,
    ``network_relevance``. See :func:`omicweft.get.biomarkers` and
    :func:`~omicweft.get.explanation`.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 20}, n_markers=2, effect=3)
    >>> ow.tl.teminet(data, "outcome", folds=2, epochs=10, backend="python", verbose=False)
    >>> ow.tl.attribute(data, "teminet")
    >>> best = ow.get.biomarkers(data, "teminet")["feature"][0]
    >>> bool(data["rna"].var.loc[best, "marker"])
    True
    """
    data = writable(data, copy)
    check_choice("method", method, METHODS)
    check_number("n_steps", n_steps, 2, whole=True)
    record_attribution(data, key, fitted_of(data, key), method, n_steps)
    return data if copy else None


def record_attribution(
    data: MuData | AnnData,
    key: str,
    fitted: HeldOutModel,
    method: str = METHODS[0],
    steps: int = STEPS,
) -> None:
    result, classes = data.uns[key], fitted.model.fit_.score_names
    if method == "f1" and fitted.model.task_ != "classification":
        raise InputError(f"F1 is for classes: for {fitted.model.task_}, use another method.")
    found = attribute_held_out(fitted, ablate=method != METHODS[0], steps=steps)
    among = ranking.reference_patients(fitted, found)
    table = ranking.summarise(found, among)
    if method == "f1":
        fitted.training.outcome.check_learnable(1, "for F1")
        names = [str(label) for label in classes]
        positive = names.index(result["positive"]) if "positive" in result else None
        table = table.assign(**ranking.fall_in_f1(fitted, found, positive))

    for mod, codes in by_feature(data, table.pop("higher_in"), -1):
        mod.var[f"{key}_higher_in"] = pd.Categorical.from_codes(codes, pd.Index(list(classes)))
        if f"{key}_log_loss_rise" in mod.var:
            del mod.var[f"{key}_log_loss_rise"]
    for field, column in table.items():
        for mod, values in by_feature(data, column, 0.0):
            mod.var[f"{key}_{field}"] = values
    predicted = decisions(data, key)
    for name, mod in modalities(data).items():
        rows = data.obs_names.get_indexer(mod.obs_names)
        toward = {"": predicted[rows] if len(classes) > 2 else 1}
        toward |= {f"_{k}": k for k in range(len(classes)) if len(classes) > 2}
        for suffix, own in toward.items():
            mod.layers[f"{key}_attribution{suffix}"] = _matrix(found, name, mod, rows, own)

    shares = ranking.layer_shares(found, among).reindex(list(modalities(data)), fill_value=0.0)
    result["layer_shares"] = _indexed(shares.rename_axis("layer").reset_index(name="share"))
    if len(relevance := network_relevance(fitted)):
        result["network_relevance"] = _indexed(relevance)
    patients = "test" if fitted.tested.any() and method != "f1" else "out-of-fold"
    result["attribution"] = {"method": method, "n_steps": steps, "patients": patients}


def _matrix(
    found: Attribution, name: str, mod: AnnData, rows: np.ndarray, classes: np.ndarray | int
) -> np.ndarray | sparse.csr_matrix:
    """The attributions of the patients at `rows` towards a class each, in the shape of `mod`."""
    matrix = sparse.csr_matrix(mod.shape, dtype=np.float32)
    if name in found.values:
        columns = feature_keys(mod.var_names).get_indexer(found.features[name])
        own = sparse.coo_matrix(found.values[name][rows, :, classes][:, columns >= 0])
        matrix = sparse.csr_matrix((own.data, (own.row, columns[columns >= 0][own.col])), mod.shape)
    return matrix if mod.n_vars > _DENSE_FEATURES else matrix.toarray()
