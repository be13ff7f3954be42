"""What the kind of outcome means for a plot: whether it suits, and how its scale reads."""

from ..errors import InputError, check_choice
from ..get.records import Data, entry
from .canvas import label

_INSTEAD = {"classification": "roc", "regression": "predicted", "survival": "kaplan_meier"}


def check_task(data: Data, key: str, plot: str, *tasks: str) -> str:
    """The task under `key`, or a refusal that names the plot for it."""
    if (task := entry(data, key, "task")) not in tasks:
        raise InputError(
            f"pl.{plot} is for {' and '.join(tasks)}, but {key!r} holds results for {task}: "
            f"use pl.{_INSTEAD[task]}."
        )
    return str(task)


def one_model(data: Data, key: str, model: str | None) -> str:
    """`model` if it is under `key`, or by default the first one there."""
    models = list(entry(data, key, "models"))
    model = models[0] if model is None else model
    check_choice("model", model, models)
    return model


def scale_ends(data: Data, key: str) -> dict[str, str]:
    """For numbers and survival, what a push to each end means; empty for classes."""
    task, classes = entry(data, key, "task"), entry(data, key, "classes")
    if task == "classification":
        return {}
    what = "risk" if task == "survival" else data.uns[key]["target"]
    return dict(zip(classes, (f"lower {what}", f"higher {what}"), strict=True))


def score_name(data: Data, key: str) -> str:
    """What attributions push on."""
    names = {"classification": "the log-odds", "survival": "the log hazard"}
    return names.get(entry(data, key, "task"), label(data.uns[key]["target"], 18))
