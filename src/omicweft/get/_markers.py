"""The ranked features, their modules and their pairs."""

import numpy as np
import pandas as pd
from anndata import AnnData

from ..data.cohort import feature_keys, feature_name, modalities
from ..errors import InputError, Option, check_choice
from ..explain.effects import mirrored
from .records import Data, class_names, entry, ranked_by, remembered, symbols, table

_OF_A_TEST = ["effect", "low", "high", "p", "q"]
_COLUMNS = [
    *("importance", "stability", "higher_in", "false_discovery"),
    *("class", "measure", *_OF_A_TEST),
    *(f"adjusted_{field}" for field in _OF_A_TEST),
    *("batches", "batches_agreeing", "patients", "module", "reliance", "tested", "log_loss_rise"),
]
_PAIR = ["layer", "feature", "partner_layer", "partner", "kind", "p"]


@remembered
def biomarkers(
    data: Data, key: str = "ensemble", *, layer: str | None = None, of_class: object = None
) -> pd.DataFrame:
    """A row for each feature, the best marker first, with its effect and how far to trust it.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.attribute`.
    key
        The model's key.
    layer
        Only this layer's features.
    of_class
        Give the effects of this class against the rest. With more than two classes the importance,
        the order and the q-values are then that class's too.

    Returns
    -------
    ``layer``, ``feature``, ``symbol``
        The symbol is ``var["symbol"]`` or the bundled map's; empty for no known gene.
    ``importance``
        What the rows are ranked by: by default, how closely the feature follows the outcome and
        the model's predictions, on the scale of a z-score. It is no test.
    ``stability``
        The share of halves of the patients in which it ranks high, after
        :func:`omicweft.tl.stability`.
    ``higher_in``
        The class that high values go with; None for an untested feature.
    ``false_discoveries``
        How many features down to this row are expected to be unrelated to the outcome.
    ``class``, ``measure``, ``effect``, ``low``, ``high``
        The effect, with its 95% interval: a fold change, difference or odds ratio of ``class``
        against the rest, a change in the outcome, or a hazard ratio.
    ``p``, ``q``
        Of the feature alone; q is Benjamini and Hochberg's, over all layers.
    ``adjusted_effect`` to ``adjusted_q``
        The same, adjusted for the covariates and the batch, if there are any.
    ``batches``, ``batches_agreeing``
        In how many batches it could be tested, and in how many it points the same way.
    ``patients``
        The training patients in whom it was measured.
    ``module``, ``partner``
        See :func:`marker_modules` and :func:`marker_pairs`; empty for none.
    ``reliance``
        How far it moves the model's log-odds, value or log hazard, on average.
    ``tested``
        False for a feature that was constant, mostly missing or nearly always zero.

    The ranking by F1 adds ``log_loss_rise``.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 20}, n_markers=2, effect=3)
    >>> ow.tl.teminet(data, "outcome", folds=2, epochs=10, backend="python", verbose=False)
    >>> ow.tl.attribute(data, "teminet")
    >>> markers = ow.get.biomarkers(data, "teminet", of_class="class_1")
    >>> int((markers["q"] < 0.001).sum())
    2
    """
    fields, names = ranked_by(data, key), class_names(data, key)
    mods = {n: mod for n, mod in modalities(data).items() if f"{key}_importance" in mod.var}
    if layer is not None:
        check_choice("layer", layer, mods)
        mods = {layer: mods[layer]}
    code = None
    if of_class is not None:
        if not all(f"{key}_class" in mod.var for mod in mods.values()):
            raise InputError(t"The markers of {key!r} have no classes: omit {Option('of_class')}.")
        check_choice("of_class", str(of_class), names)
        code = names.index(str(of_class))
    pairs = data.uns[key].get("marker_pairs")
    frames = [_of_layer(name, mod, key, code, pairs) for name, mod in mods.items()]
    frame = pd.concat(frames, ignore_index=True)
    if "stability" not in data.uns[key] and "tested" not in frame:  # left by an earlier fit
        frame[["stability", "false_discovery"]] = np.nan
    if code is not None:
        label = list(entry(data, key, "classes"))[code]
        if len(names) == 2 and (frame["class"].dropna() != label).any():
            frame = mirrored(frame)
        frame["class"] = frame["class"].mask(frame["tested"], label)
    order = [*fields, *(["tested"] if "tested" in frame else [])]
    frame = frame.sort_values(
        [*order, "layer", "feature"],
        ascending=[False] * len(order) + [True, True],
        ignore_index=True,
    )
    frame["false_discovery"] = frame["false_discovery"].cumsum()
    return frame.rename(columns={"false_discovery": "false_discoveries"})


def _of_layer(
    name: str, mod: AnnData, key: str, code: int | None, pairs: pd.DataFrame | None
) -> pd.DataFrame:
    var = mod.var.reset_index(drop=True)
    columns = {"layer": name, "feature": mod.var_names.to_numpy(object), "symbol": symbols(mod)}
    for field in _COLUMNS:
        if code is not None and f"{key}_{field}" in mod.varm:
            columns[field] = mod.varm[f"{key}_{field}"][:, code]
        elif field in ("stability", "false_discovery") or f"{key}_{field}" in var:
            columns[field] = var.get(f"{key}_{field}", np.nan)
        if field == "module" and field in columns:
            partners = {} if pairs is None else _partners(pairs, name)
            numbers = var[f"{key}_module"].to_numpy()
            columns["module"] = np.where(numbers > 0, "M" + numbers.astype("T"), "").astype(object)
            columns["partner"] = [partners.get(own, "") for own in feature_keys(mod.var_names)]
    frame = pd.DataFrame(columns)
    for field in frame.columns.intersection(["higher_in", "class", "measure"]):
        frame[field] = frame[field].astype(object).where(frame[field].notna(), None)
    return frame


def _partners(pairs: pd.DataFrame, layer: str) -> dict[str, str]:
    partners = {}
    for pair in pairs.itertuples():
        if pair.layer == layer:
            partners[pair.feature] = feature_name(pair.partner)
        if pair.partner_layer == layer:
            partners[pair.partner] = feature_name(pair.feature)
    return partners


def marker_modules(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """A row for each group of leading markers that vary together, and so stand in for each other.

    The 200 leading features are clustered by average linkage, at a correlation of 0.6 or -0.6.

    Parameters
    ----------
    data, key
        As in :func:`biomarkers`.

    Returns
    -------
    ``module``, its ``size``, its ``layers``, the ``lead`` (best ranked) of its ``features``, and
    ``reliance``: its share of all that the model relies on. Lists are joined by ``|``.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 20}, n_markers=2, effect=5)
    >>> ow.tl.teminet(data, "outcome", folds=2, epochs=10, backend="python", verbose=False)
    >>> ow.tl.attribute(data, "teminet")
    >>> int(ow.get.marker_modules(data, "teminet")["size"][0])
    2
    """
    entry(data, key, "marker_tests")
    markers = biomarkers(data, key)
    total, markers = markers["reliance"].sum() or 1, markers[markers["module"] != ""]
    grouped = markers.groupby("module", sort=False, as_index=False)
    return grouped.agg(
        size=("feature", "size"),
        layers=("layer", lambda names: "|".join(names.unique())),
        lead=("feature", "first"),
        features=("feature", "|".join),
        reliance=("reliance", lambda values: values.sum() / total),
    )


def marker_pairs(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """A row for each pair of features that go with the outcome together, though neither does alone.

    Parameters
    ----------
    data, key
        As in :func:`biomarkers`.

    Returns
    -------
    ``layer``, ``feature``, ``partner_layer`` and ``partner``; the ``kind``, which is ``product``
    where one turns the other's effect round, and ``difference`` where one cancels the other's
    noise; and ``p``, which allows for all the pairs that were searched. Most cohorts have no row.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(160, {"rna": 20}, effect=0)
    >>> data.obs["alike"] = data["rna"].X[:, 0] * data["rna"].X[:, 1] > 0
    >>> ow.tl.teminet(data, "alike", folds=2, epochs=10, backend="python", verbose=False)
    >>> ow.tl.attribute(data, "teminet")
    >>> ow.get.marker_pairs(data, "teminet")[["feature", "partner"]].to_numpy().tolist()
    [['rna_01', 'rna_02']]
    """
    entry(data, key, "marker_tests")
    if "marker_pairs" not in data.uns[key]:
        return pd.DataFrame(columns=_PAIR).astype({"p": float})
    pairs = table(data, key, "marker_pairs")[_PAIR]
    return pairs.assign(**{name: pairs[name].map(feature_name) for name in ("feature", "partner")})
