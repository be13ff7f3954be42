"""Feature networks to GraphML."""

import os
import re
from collections.abc import Iterable
from xml.etree import ElementTree

import pandas as pd
from pandas.api.types import infer_dtype

from ..atomic import replacing
from ..errors import InputError

_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_TYPES = {"floating": "double", "integer": "long", "boolean": "boolean"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write_graphml(
    edges: pd.DataFrame, path: str | os.PathLike[str], *, nodes: pd.DataFrame | None = None
) -> None:
    """Write a directed network as GraphML, which Cytoscape, Gephi and igraph open.

    Parameters
    ----------
    edges
        ``source``, ``target`` and any other columns, as from :func:`omicweft.get.attention`.
    path
        The file, which is replaced only on success.
    nodes
        ``feature`` and any other columns, such as one layer's rows of
        :func:`omicweft.get.biomarkers`. Only features with an edge are written.
    """
    if not {"source", "target"} <= set(edges) or (nodes is not None and "feature" not in nodes):
        raise InputError("edges needs the columns 'source' and 'target', and nodes 'feature'.")
    names = pd.Index(pd.unique(edges[["source", "target"]].to_numpy().ravel()))
    known = pd.DataFrame({"feature": names}) if nodes is None else nodes
    about = known.drop_duplicates("feature").set_index("feature").reindex(names).assign(name=names)
    sources, targets = (names.get_indexer(edges[end]) for end in ("source", "target"))

    root = ElementTree.Element("graphml", xmlns=_NAMESPACE)
    graph = ElementTree.Element("graph", edgedefault="directed")
    _add(root, graph, "node", ({"id": f"n{at}"} for at in range(len(names))), about)
    ends = ({"source": f"n{s}", "target": f"n{t}"} for s, t in zip(sources, targets, strict=True))
    _add(root, graph, "edge", ends, edges.drop(columns=["source", "target"]))
    root.append(graph)
    with replacing(path) as scratch:
        ElementTree.ElementTree(root).write(scratch, "UTF-8", xml_declaration=True)


def _add(
    root: ElementTree.Element,
    graph: ElementTree.Element,
    tag: str,
    identities: Iterable[dict[str, str]],
    table: pd.DataFrame,
) -> None:
    """Declare the table's columns, and add an element for each of its rows."""
    elements = [ElementTree.SubElement(graph, tag, own) for own in identities]
    for at, (name, column) in enumerate(table.items()):
        kind = _TYPES.get(infer_dtype(column), "string")
        key = {"id": f"{tag}{at}", "for": tag, "attr.name": str(name), "attr.type": kind}
        ElementTree.SubElement(root, "key", key)
        for element, value in zip(elements, column, strict=True):
            if pd.notna(value):
                cell = ElementTree.SubElement(element, "data", key=key["id"])
                cell.text = _text(value, kind)


def _text(value: object, kind: str) -> str:
    """GraphML's values are Java's, which Cytoscape and Gephi parse as such."""
    if kind == "double":
        return str(value).replace("inf", "Infinity")
    return str(value).lower() if kind == "boolean" else _NOT_IN_XML.sub("\ufffd", str(value))
