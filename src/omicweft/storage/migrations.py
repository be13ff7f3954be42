"""From each stored format to the next.

A migration works on plain data, and spells out the values of its own time: it must never ask
today's code for a default.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Node:
    """A stored object, before it is built."""

    kind: str
    fields: dict[str, Any]


def rebuilt(value: Any, change: Callable[[Node], Any]) -> Any:
    """`value` with each of its nodes changed, the innermost first."""
    match value:
        case Node():
            return change(Node(value.kind, rebuilt(value.fields, change)))
        case dict():
            return {key: rebuilt(item, change) for key, item in value.items()}
        # Lists of feature names are long, and hold no node.
        case list() | tuple() if not all(type(item) is str for item in value):
            return type(value)(rebuilt(item, change) for item in value)
    return value


_KINDS_2 = {
    "calibration": "stacking",
    "judge.classes": "calibrator.classes",
    "judge.numbers": "calibrator.numbers",
    "judge.times": "calibrator.times",
    "psn.atlas": "psn.placement",
}
_FIELDS_2 = {
    "atlas": "placement",
    "calibration": "stacking",
    "faintest": "min_total",
    "judge": "calibrator",
    "preprocessors": "pipelines",
}
_TEMINET_2 = {"max_neighbors": None, "steps": 200, "draw_blanks": False, "prior_weight": 1.0}
_ADDED_2: dict[str, dict[str, Any]] = {
    "ensemble": {"task": "auto", "learners": None},
    "teminet": {"task": "auto", **_TEMINET_2},
    "teminet.learner": _TEMINET_2,
    "trees": {"cover": np.empty(0, np.float32)},
    "psn": {"propagate": False, "task": "auto"},
    "stacking": dict.fromkeys(("mixing", "subsets", "subset_slopes", "subset_doubts")),
    "conformal": {"holds_top": False},
    "calibrator.numbers": {"subset_widths": None},
    "panel": {"task": "auto"},
    "preprocessing": {"missing": "mean"},
    "transform": {
        "depth_by_total": False,
        "missing_codes": (),
        "lists_found_only": False,
        "floor_features": (),
        "floors": None,
    },
    "labels": {"order": ""},
    "times": {"entry": None, "entry_name": "", "competing": None, "competing_names": ()},
    "calibrator.times": {"entry_name": "", "competing_names": ()},
    "fit": {
        "origin": "",
        "version": "0.1.0",
        "alignment": None,
        "offsets": None,
        "adaptation": None,
    },
}
"""By kind: the fields that format 2 added, with the values that keep a model as it was."""
_TEMINET_1: dict[str, Any] = {
    "preprocessing": None,
    "n_features": 1000,
    "max_features": 1200,
    "power": None,
    "threshold": 0.08,
    "network": "signed",
    "correlation": "pearson",
    "backend": "auto",
    "epochs": None,
    "batch_size": 32,
    "learning_rate": 1e-3,
    "weight_decay": 1e-2,
    "averaged": 0.5,
    "annealing": 1.0,
    "gamma": 1.0,
    "device": "cpu",
}
_PREPROCESSING_1 = {
    "transform": "auto",
    "max_missing": 0.5,
    "min_nonzero": 0.05,
    "min_sd": 0.0,
    "scale": "standard",
    "use": True,
}


def _to_format_2(root: dict[str, Node]) -> Any:
    """Format 2 names a model's learners, and splits its preprocessing into steps."""
    model, fit = root["model"], root["fit"].fields
    committees = fit.pop("committees")
    members = [committee.fields["members"][0] for committee in committees]
    learners = [(*named, "omics") for named in _learners_1(model, members)]
    if fit["covariates"]:
        learners.append(("clinical", Node("clinical.learner", {}), "covariates"))
    fit["learners"] = [
        Node("fitted_learner", {"name": name, "role": role, "learner": learner, **committee.fields})
        for (name, learner, role), committee in zip(learners, committees, strict=True)
    ]
    changed = rebuilt(root, _node_2)
    state = changed["fit"].fields
    every = [m.fields for fitted in state["learners"] for m in fitted.fields["members"]]
    for name, expectation in state["expectations"].items():
        pipelines = [m["pipelines"][name].fields for m in every if name in m.get("pipelines", ())]
        expectation.fields = _expectation_2(expectation.fields, pipelines)
    return changed


def _expectation_2(old: dict[str, Any], pipelines: list[dict[str, Any]]) -> dict[str, Any]:
    """Format 2 keeps the training range without a margin, and a profile of the training data.

    Of that, format 1 has each feature's mean and spread, so its limits are fixed and wide.
    """
    low, high, features = old["low"], old["high"], old["features"]
    margin = (high - low) / 4
    ends = (low * 10, high / 10) if np.isfinite(old["min_total"]) else (low + margin, high - margin)
    new: dict[str, Any] = old | {
        "low": ends[0],
        "high": ends[1],
        "most_blank": (0.5, 0.5),
        "listed": [],
    }
    if not pipelines:
        return new | {"profile": None}
    count, column = len(features), {key: at for at, key in enumerate(features)}
    knots = np.full((3, count), np.nan, np.float32)
    for pipeline in pipelines:
        scaler = pipeline["steps"][-1].fields
        mean, standard = scaler["mean"], np.array_equal(scaler["origin"], scaler["mean"])
        at = [column[key] for key in pipeline["feature_names_in"][: len(mean)]]
        knots[:, at] = mean + np.outer([-2, 0, 2], scaler["unit"] / (1 if standard else 4))
    transform, none, wide = pipelines[0]["steps"][0], np.zeros((count, 0), np.float32), np.inf
    scores = {"features": features, "transform": transform, "knots": knots, "reach": 2.0}
    limits = {
        "low": np.array([-wide, -wide, -2, -wide]),
        "high": np.array([np.log(6), wide, 2, wide]),
        "median": np.zeros(4),
        "edges": np.outer([-1, 1], [wide, wide, 0.75, wide]),
    }
    profile = {
        "scores": Node("normal_scores", scores),
        "centre": np.zeros(count, np.float32),
        "weights": np.full(count, 1 / count, np.float32),
        "watched": np.arange(count),
        "emphasis": np.ones(count, np.float32),
        "variance": 1.0,
        "unexplained": (1.0, 1e-9),
        "factors": Node("factors", {"axes": none, "variances": np.zeros(0), "noise": 1.0}),
        "limits": Node("limits", limits),
        "outcome_axes": none,
        "outcome_range": np.zeros((2, 0)),
        # One class of a layer of chosen markers can lie this far from the mean of all.
        "allowance": 1.3,
    }
    return new | {"profile": Node("profile", profile)}


def _node_2(node: Node) -> Node:
    fields = {_FIELDS_2.get(name, name): value for name, value in node.fields.items()}
    if node.kind == "preprocessor":
        features, transform = fields["features"], fields["transform"]
        names = list(dict.fromkeys([*features, *transform.fields["depth_features"]]))
        subset = Node("subset", {"positions": np.arange(len(features))})
        steps = [transform, subset, fields["scaler"]]
        return Node("pipeline", {"feature_names_in": names, "steps": steps})
    if node.kind == "tabular.member":
        del fields["per_layer"]
    kind = _KINDS_2.get(node.kind, node.kind)
    return Node(kind, _ADDED_2.get(kind, {}) | fields)


def _learners_1(model: Node, members: list[Node]) -> list[tuple[str, Node]]:
    """The learners that 0.1.0 made from a model's settings."""
    given = model.fields
    preprocessing = given["preprocessing"] or Node("preprocessing", _PREPROCESSING_1)
    if model.kind == "teminet":
        return [("teminet", _teminet_1(given, members[0]))]
    if model.kind == "psn":
        return [("psn", _psn_1(given, preprocessing))]
    if model.kind == "panel":
        fields = {"features": given["features"], "preprocessing": preprocessing}
        return [("panel", Node("panel.learner", fields))]
    teminet = dict(given["teminet"].fields if given["teminet"] else _TEMINET_1)
    teminet |= {name: given[name] for name in ("preprocessing", "device") if given[name]}
    if given["backend"] != "auto":
        teminet["backend"] = given["backend"]
    shared = {"preprocessing": preprocessing, "per_layer": True}
    boosting = {"n_features": 1000, "rounds": 100, "depth": 3, "learning_rate": 0.08}
    grid = [_teminet_1(teminet, member) for member in members if member.kind == "teminet.member"]
    names = [f"teminet_{one.fields['threshold']}" for one in grid] if grid[1:] else ["teminet"]
    return [
        *zip(names, grid, strict=True),
        ("ridge", Node("ridge", {"n_features": 5000, "variance": 8.0, **shared})),
        ("boosting", Node("boosting", boosting | shared)),
    ]


def _teminet_1(given: dict[str, Any], member: Node) -> Node:
    fields = {name: given[name] for name in _TEMINET_1}
    fields["selection"] = Node("anova", {n: fields.pop(n) for n in ("n_features", "max_features")})
    fields["preprocessing"] = fields["preprocessing"] or Node("preprocessing", _PREPROCESSING_1)
    fields["architecture"] = member.fields["architecture"]
    if not isinstance(fields["threshold"], dict | float | int):  # of a grid, one was kept
        fields["threshold"] = member.fields["graphs"][0].fields["threshold"]
    return Node("teminet.learner", fields)


def _psn_1(given: dict[str, Any], preprocessing: Node) -> Node:
    def some(*names: str) -> dict[str, Any]:
        return {name: given[name] for name in names}

    def listed(name: str) -> tuple[Any, ...]:
        return tuple(np.ravel(given[name]).tolist())

    graphs = some("fusion", "kernel", "power", "exact_up_to", "backend")
    graphs |= {"centrality": given["features"] != "modularity"}
    graphs |= {"modularity": given["features"] != "centrality"}
    shorten = given["eliminate"] or given["features"] == "abridged"
    method = Node("psn.classical", {"name": given["classifier"], "eliminate": shorten})
    if given["classifier"] == "network":
        several = np.iterable(given["hidden"]) and any(map(np.ndim, given["hidden"]))
        hidden = given["hidden"] if several else [given["hidden"]]
        tuning = {
            "hidden": tuple(tuple(np.ravel(widths).tolist()) for widths in hidden),
            "learning_rates": listed("learning_rate"),
            "batch_sizes": listed("batch_size"),
            "abridge": shorten,
        }
        method = Node("psn.tuning", tuning | some("epochs", "dropout", "weight_decay"))
    parts = {
        "preprocessing": preprocessing,
        "selection": Node("psn.rank_sum", some("fdr", "min_features", "max_features")),
        "graphs": Node("psn.graphs", graphs),
        "method": method,
    }
    return Node("psn.learner", parts | some("n_neighbors", "transductive"))


MIGRATIONS: list[Callable[[Any], Any]] = [_to_format_2]
"""The first takes format 1 to format 2, and so on."""
