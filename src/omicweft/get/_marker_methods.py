"""How the markers were found, in a paper's words."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..explain import markers, pairs
from ..words import counted, listed
from .records import Data, entry

_BY_MODEL = {
    "integrated_gradients": "their mean absolute attribution",
    "ablation": "the mean absolute change in the score when each was set to its training mean",
    "f1": "the fall in F1 when each was set to its training mean",
}
_OUTCOME = {
    "classification": "the class (each against the rest)",
    "regression": "the outcome",
    "survival": "the outcome's martingale residuals",
}
_GROUPS = {
    "none": "",
    "averaged": " Samples of one group were averaged first.",
    "within": " Samples were compared within their groups.",
    "clustered": " Standard errors allowed for samples of one group.",
}


def biomarker_methods(data: Data, key: str = "ensemble") -> list[str]:
    """Sentences for a paper's Methods, on the ranking and on each step that followed it.

    Parameters
    ----------
    data, key
        As in :func:`biomarkers`.

    Returns
    -------
    The sentences, which name only what was run.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 20}, n_markers=2, effect=3)
    >>> ow.tl.teminet(data, "outcome", folds=2, epochs=10, backend="python", verbose=False)
    >>> ow.tl.attribute(data, "teminet")
    >>> ow.get.biomarker_methods(data, "teminet")[0][:23]
    'Features were ranked by'
    """
    entry(data, key, "attribution")
    return [*_ranking(data.uns[key]), *_later_steps(data.uns[key])]


def _ranking(result: Mapping[str, Any]) -> Iterator[str]:
    method, patients = result["attribution"]["method"], result["attribution"]["patients"]
    tests = result.get("marker_tests")
    if method == "shared":
        within = ", within batches" if result["marker_tests"]["batch"] else ""
        yield (
            "Features were ranked by their association with a weighted sum of the outcome and the "
            f"model's held-out predictions, in the training patients{within}."
        )
    else:
        yield f"Features were ranked by {_BY_MODEL[method]}, in {patients} patients."
    if method in ("shared", "integrated_gradients"):
        yield (
            "Attributions were Integrated Gradients for networks, Shapley values for trees, exact "
            "for linear models, and by ablation otherwise."
        )
    if tests is None:
        return
    yield (
        f"Each feature was regressed on {_OUTCOME[result.get('task', 'classification')]} in the "
        "training patients in whom it was measured; p-values were corrected for skewness and "
        f"kurtosis, and q-values are Benjamini and Hochberg's.{_GROUPS[tests['groups']]}"
    )
    if terms := [*tests["covariates"], *filter(None, [tests["batch"]])]:
        yield f"Adjusted effects also allow for {listed(terms)}."
    yield (
        f"Products and differences of up to {pairs.MOST_SEARCHED:,} features that were not "
        f"significant alone were searched at a family-wise error of {pairs.FAMILY_ERROR:.0%}. The "
        f"{markers.MODULE_FEATURES} leading features were grouped into modules by average linkage, "
        f"at an absolute correlation of {markers.MODULE_CORRELATION}."
    )


def _later_steps(result: Mapping[str, Any]) -> Iterator[str]:
    if stability := result.get("stability"):
        how = "refit" if stability.get("refitted", True) else "association with the outcome"
        yield (
            f"The training patients were split into {counted(stability['n_pairs'], 'pair')} of "
            f"disjoint halves; stability is the share of halves whose {how} put a feature in the "
            f"top {stability['top']}."
        )
    if "enrichment" in result:
        credits = {"hallmark": "MSigDB 7.0's hallmark sets", "reactome": "Reactome's pathways"}
        used = set(result["enrichment"].get("collection", ()))
        named = listed(credits[name] for name in credits if name in used) or "Gene sets"
        yield (
            f"{named} were tested among each layer's leading features by Fisher's one-sided test, "
            "with its measured features as the background."
        )
    if panel := result.get("panel"):
        how = "forward selection" if "panel_score" in result else "the ranking"
        yield (
            f"A panel of {counted(panel['size'], 'feature')} was chosen by {panel['folds']}-fold "
            f"cross-validation, with {how} repeated in each fold."
        )
