"""Which features drive a model's predictions."""

import numpy as np
from anndata import AnnData
from mudata import MuData
from scipy import sparse

from ..data.cohort import feature_keys, modalities
from ..errors import InputError, check_choice, check_number
from ..explain import ranking
from ..explain.attribution import Attribution, attribute_held_out
from ..explain.candidates import Candidates
from ..explain.fitted import HeldOutModel
from ..explain.gradients import STEPS
from ..explain.markers import Markers
from ..explain.relevance import network_relevance
from ..get.records import decisions
from ..pp.layers import Data, writable
from ._enrich import record_default_enrichment
from ._fitted import fitted_of
from ._markers import record_markers
from .record import _indexed

METHODS = ("shared", "integrated_gradients", "ablation", "f1")
_DENSE_FEATURES = 20_000


def attribute(
    data: Data,
    key: str = "ensemble",
    *,
    method: str = "shared",
    n_steps: int = STEPS,
    n_jobs: int | None = None,
    copy: bool = False,
) -> Data | None:
    """Rank the features as biomarkers, and share out each patient's prediction among them.

    Nothing is refitted, and no patient is explained by a fit that saw that patient: a training
    patient is explained by the inner fit that left it out, anyone else by the whole model. Effects
    and q-values come from the training patients, and honour their groups. If a layer is of human
    genes, :func:`enrich` is run with the bundled gene sets.

    Parameters
    ----------
    data
        A MuData, or the AnnData of a single layer.
    key
        The ``key_added`` of :func:`ensemble`, :func:`teminet` or :func:`psn`.
    method
        ``"shared"`` ranks a feature by how closely it follows the outcome and the model's held-out
        predictions, so that correlated features share their credit; it also finds pairs that
        matter only together. The others rank by the model alone, and replicate less well.
        ``"integrated_gradients"`` ranks by the mean size of the attribution: over the test
        patients if there is a split, else over the training patients. ``"ablation"`` does so with
        one feature at a time set to its mean, in place of gradients. ``"f1"`` is TEMINET's
        published ranking: the fall in F1 on ablation in the training patients, with ties broken by
        the rise in log loss.
    n_steps
        Points on the path of Integrated Gradients.
    n_jobs
        Processes to share the patients among, as in joblib. The result does not depend on it.
    copy
        Write to a copy of `data`, and return it.

    Returns
    -------
    The copy if `copy`, else None. In each layer these fields are written:

    ``var[key + "_importance"]``, ``var[key + "_effect"]`` and so on
        The columns of :func:`omicweft.get.biomarkers`. With more than two classes, ``varm`` has
        each class's values under the same names.
    ``layers[key + "_attribution"]``
        With two classes, the push on the log-odds of the second. With more, on those of the
        patient's predicted class. For numbers, on the value; for survival, on the log hazard.
        Sparse in a layer of over 20,000 features.
    ``layers[key + "_attribution_0"]``, ``…_1`` and so on
        With more than two classes, the push towards each, in the order of the classes.

    ``uns[key]`` gets ``attribution`` (the settings), ``marker_pairs``, ``layer_shares`` and, for a
    PSN, ``network_relevance``.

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
    record_attribution(data, key, fitted_of(data, key), method, n_steps, n_jobs)
    return data if copy else None


def record_attribution(
    data: MuData | AnnData,
    key: str,
    fitted: HeldOutModel,
    method: str = "shared",
    steps: int = STEPS,
    n_jobs: int | None = None,
) -> None:
    result, classes = data.uns[key], fitted.model.fit_.score_names
    if method == "f1" and fitted.model.task_ != "classification":
        raise InputError(f"F1 is for classes: for {fitted.model.task_}, use another method.")
    layers = Candidates.of(fitted.training, fitted.model.preprocessing)
    if method == "shared" and not layers:  # only test patients are left, whose labels are not read
        method = "integrated_gradients"
    found = attribute_held_out(
        fitted, ablate=method in ("ablation", "f1"), steps=steps, n_jobs=n_jobs
    )
    among = ranking.reference_patients(fitted, found)
    by_model = ranking.summarise(found, among)
    by_model["reliance"] = by_model["importance"]
    if method == "f1":
        fitted.training.outcome.check_learnable(1, "for F1")
        names = [str(label) for label in classes]
        positive = names.index(result["positive"]) if "positive" in result else None
        by_model = by_model.assign(**ranking.fall_in_f1(fitted, found, positive))
    scores = ranking.omics_scores(fitted, found)
    markers = Markers.of(layers, fitted.training, scores) if layers else None
    record_markers(data, key, fitted.training, layers, markers, by_model, method == "shared")

    predicted = decisions(data, key)
    for name, mod in modalities(data).items():
        rows = data.obs_names.get_indexer(mod.obs_names)
        toward = {"": predicted[rows] if len(classes) > 2 else 1}
        toward |= {f"_{k}": k for k in range(len(classes)) if len(classes) > 2}
        for suffix, codes in toward.items():
            mod.layers[f"{key}_attribution{suffix}"] = _matrix(found, name, mod, rows, codes)

    shares = ranking.layer_shares(found, among).reindex(list(modalities(data)), fill_value=0.0)
    result["layer_shares"] = _indexed(shares.rename_axis("layer").reset_index(name="share"))
    if len(relevance := network_relevance(fitted)):
        result["network_relevance"] = _indexed(relevance)
    patients = "test" if fitted.tested.any() and method != "f1" else "out-of-fold"
    result["attribution"] = {"method": method, "n_steps": steps, "patients": patients}
    record_default_enrichment(data, key)


def _matrix(
    found: Attribution, name: str, mod: AnnData, rows: np.ndarray, classes: np.ndarray | int
) -> np.ndarray | sparse.csr_matrix:
    """The attributions of the patients at `rows` towards a class each, in the shape of `mod`."""
    values, columns = np.zeros((mod.n_obs, 0), np.float32), np.empty(0, int)
    if name in found.values:
        columns = feature_keys(mod.var_names).get_indexer(found.features[name])
        values, columns = (
            found.values[name][rows, :, classes][:, columns >= 0],
            columns[columns >= 0],
        )
    if mod.n_vars > _DENSE_FEATURES:
        cells = sparse.coo_matrix(values)
        return sparse.csr_matrix((cells.data, (cells.row, columns[cells.col])), mod.shape)
    matrix = np.zeros(mod.shape, np.float32)
    matrix[:, columns] = values
    return matrix
