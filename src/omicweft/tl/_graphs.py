"""What the steps on patient graphs share: finding the graphs."""

from anndata import AnnData
from mudata import MuData

from ..data.cohort import modalities
from ..errors import Function, InputError, Option, check_choice, examples


def graph_holders(data: MuData | AnnData, graph: str | None) -> tuple[str, list[MuData | AnnData]]:
    """The graph's key in ``obsp``, and each object that holds one and receives its results."""
    layers, multimodal = modalities(data), isinstance(data, MuData)
    if graph is None:
        graph = "snf" if multimodal else "psn"
    check_choice("graph", graph, ("snf", "psn"))
    if graph == "snf":
        if "snf" in data.obsp:
            return graph, [data]
        if not multimodal:
            raise InputError(
                t"One layer has no fused graph: pass {Option('graph', 'psn')}, or the MuData."
            )
        raise InputError(
            t"There is no obsp['snf']: call {Function('pp.patient_network')}, then "
            t"{Function('pp.snf')}."
        )
    if lacking := [name for name, layer in layers.items() if "psn" not in layer.obsp]:
        where = f" in {examples(lacking)}" if multimodal else ""
        raise InputError(t"There is no obsp['psn']{where}: call {Function('pp.patient_network')}.")
    return graph, list(layers.values())
