"""The features that go with the outcome, their modules and their gene sets."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from ... import get, pl
from ...pl.formats import number
from ...pl.marker_names import shown_names
from ...words import listed
from .._analysis import Analysis
from .._blocks import Block, Plot, Table, Text
from .._tasks import Task
from .._words import effect, q_value
from .base import Section

MOST_FEATURES = 500
SIGNIFICANT = 0.05


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    if (markers := analysis.markers) is None:
        return
    data, key, result = analysis.data, analysis.key, analysis.result
    count = ""
    if "q" in markers:
        found = (markers["q"] < SIGNIFICANT).sum()
        count = f"Of {len(markers):,} features, {found:,} have a q below {SIGNIFICANT}. "
    yield Text(
        f"{count}A marker need not be a cause, and features that vary together can stand in for "
        "each other."
    )
    yield Plot(
        "markers",
        "The leading features",
        "Stability is how often a feature ranks high in half of the patients."
        if "stability" in result
        else "The Methods say how they were ranked.",
        partial(pl.biomarkers, key=key, n_features=15),
    )
    if len(analysis.layers) > 1:
        yield Plot(
            "layer_shares",
            "What each layer contributes",
            "Its share of what moves the predictions of the patients who have it.",
            partial(pl.layer_shares, key=key),
        )
    gene_sets = get.enrichment(data, key) if "enrichment" in result else None
    if gene_sets is not None and (gene_sets["q"] < SIGNIFICANT).any():
        yield Plot(
            "gene_sets",
            "Pathways among the markers",
            "Gene sets with more members among a layer's leading features than its measured "
            "features would give by chance.",
            partial(pl.enrichment, key=key),
        )
    if "attention" in result:
        yield Plot(
            "attention",
            "Features that the model reads together",
            "The attention between the features of the leading marker's layer.",
            partial(pl.feature_network, layer=markers["layer"].iloc[0], key=key),
        )
    yield _ranking(markers, analysis, task)
    if "marker_tests" in result:
        if len(pairs := get.marker_pairs(data, key)):
            yield _pairs(pairs)
        if len(modules := get.marker_modules(data, key)):
            yield _modules(modules, markers)
    if gene_sets is not None:
        yield _gene_sets(gene_sets)


def _ranking(markers: pd.DataFrame, analysis: Analysis, task: Task) -> Table:
    rows = markers.head(MOST_FEATURES)
    records, names, notes = rows.to_dict("records"), rows["feature"], []
    renamed = (shown_names(rows) == rows["symbol"]) & (rows["symbol"] != names)
    cells = {
        "Feature": names.mask(renamed, rows["symbol"] + " (" + names + ")"),
        **({"Layer": rows["layer"]} if markers["layer"].nunique() > 1 else {}),
        task.direction: [task.end(str(name)) for name in rows["higher_in"]],
    }
    if "module" in rows and (rows["module"] != "").any():
        cells["Module"] = rows["module"]
    words = len(cells)
    if "effect" in rows:
        measures = rows["measure"].dropna().unique()
        named, head = len(measures) > 1, str(measures[0]) if len(measures) == 1 else "effect"
        head, classes = head[0].upper() + head[1:], rows.get("class", rows["q"][:0]).dropna()
        if classes.nunique() == 1:
            head += f" in {classes.iloc[0]}"
        elif len(classes):
            notes.append(
                "An effect is of the class that the feature is higher in, against the rest."
            )
        cells[f"{head} (95% interval)"] = [effect(row, named) for row in records]
        cells["q"] = rows["q"].map(q_value)
    if "adjusted_effect" in rows:
        cells["Adjusted"] = [effect(row, False, "adjusted_") for row in records]
        cells["Adjusted q"] = rows["adjusted_q"].map(q_value)
        tests = analysis.result["marker_tests"]
        terms = [*tests["covariates"], *filter(None, [tests["batch"]])]
        notes.append(f"The adjusted ones allow for {listed(terms)}.")
    if "batches" in rows:
        cells["Batches that agree"] = [
            f"{row['batches_agreeing']:.0f}/{row['batches']:.0f}" for row in records
        ]
    if "patients" in rows:
        cells["Patients"] = [number(count, ",.0f") for count in rows["patients"]]
    else:
        cells["Importance"] = [number(value, "#.3g") for value in rows["importance"]]
    if rows["stability"].notna().any():
        cells["Stability"] = [number(value, ".0%") for value in rows["stability"]]
    if len(rows) < len(markers):
        notes.append(f"The first {len(rows):,} of the {len(markers):,} features are here.")
    return Table("features", "The ranking", " ".join(notes), pd.DataFrame(cells), words, data=rows)


def _pairs(pairs: pd.DataFrame) -> Table:
    how = {"product": "one turns the other's effect round", "difference": "their difference counts"}
    cells = {
        "Feature": pairs["feature"] + " (" + pairs["layer"] + ")",
        "Partner": pairs["partner"] + " (" + pairs["partner_layer"] + ")",
        "How": pairs["kind"].map(how),
        "p": pairs["p"].map(q_value),
    }
    caption = "Neither stands out alone. p allows for all the pairs that were searched."
    title = "Pairs that matter only together"
    return Table("pairs", title, caption, pd.DataFrame(cells), 3, data=pairs)


def _modules(modules: pd.DataFrame, markers: pd.DataFrame) -> Table:
    markers = markers[markers["module"] != ""]
    names, mixed = shown_names(markers), markers.groupby("module")["layer"].transform("nunique") > 1
    members = names.mask(mixed, names + " (" + markers["layer"] + ")").groupby(markers["module"])
    cells = {
        "Module": modules["module"],
        "Features": [listed(members.get_group(name), 6) for name in modules["module"]],
        "Size": modules["size"],
        "Share of what the model relies on": [number(x, ".0%") for x in modules["reliance"]],
    }
    caption = "The markers of a module vary together, so treat them as one finding."
    return Table("modules", "Modules", caption, pd.DataFrame(cells), 2, data=modules, shown=5)


def _gene_sets(every: pd.DataFrame) -> Table:
    rows, found = every.nsmallest(MOST_FEATURES, "q"), (every["q"] < SIGNIFICANT).sum()
    cells = {
        "Gene set": rows["gene_set"],
        "Layer": rows["layer"],
        "Measured": rows["size"],
        "Among the leading features": rows["overlap"],
        "Expected": [number(value, ".1f") for value in rows["expected"]],
        "q": rows["q"].map(q_value),
    }
    title = f"Gene sets: {found or 'none'} of {len(every):,} with a q below {SIGNIFICANT}"
    return Table("gene_sets", title, "", pd.DataFrame(cells), 2, data=rows, shown=0)


def methods(analysis: Analysis, task: Task) -> list[str]:
    return [] if analysis.markers is None else get.biomarker_methods(analysis.data, analysis.key)


SECTION = Section("Markers", blocks, methods=methods, topic="Markers")
