"""Python's docstrings as help for R."""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any

from .. import datasets, get, io, models, pp, tl
from ..errors import InputError
from ..models.registry import STORABLE, resolve
from ..workflow import job
from ._calls import defaults_of

_R_NAMES = {"ow_cohort": "omicweft.read", "ow_train": "Model.fit", "ow_adapt": "Model.adapt"}


def manual(name: str) -> str:
    """The settings of a step, a table or a model, by Python's name for it or by R's."""
    topics: dict[str, Any] = {"omicweft.run": job.run, "omicweft.read": io.read}
    topics |= {
        f"Model.{own}": value for own, value in vars(models.Model).items() if callable(value)
    }
    name = _R_NAMES.get(name, name)
    for module in (pp, tl, get, models, datasets):
        prefix = module.__name__.removeprefix("omicweft.")
        topics |= {f"{prefix}.{own}": getattr(module, own) for own in module.__all__}
    if name not in topics:
        # The steps come first: "ow_panel" is tl.panel, not get.panel.
        short = name.removeprefix("ow_").lower()
        found = [own for own in topics if own[0].islower() and own.lower().endswith(f".{short}")]
        if not found:
            raise InputError(
                f"There is no help on {name!r}: name a step, such as 'ow_evaluate' or "
                "'tl.study_layers', or a table, such as 'get.biomarkers'."
            )
        name = found[0]
    pages = [_page(name, topics[name])]
    if (model := name.removeprefix("tl.")) in STORABLE:
        pages.append(_page(f"The model's own settings: {model}", type(resolve(model))))
    return "\n\n".join(pages)


def _page(title: str, topic: Callable[..., Any]) -> str:
    settings = [
        own if default is inspect.Parameter.empty else f"{own}={default!r}"
        for own, default in defaults_of(topic).items()
    ]
    signature = textwrap.fill(f"{title}({', '.join(settings)})", 96, subsequent_indent="    ")
    # What follows the parameters is about Python's objects; R's help pages say what R returns.
    text = re.split(r"\n\n(?:Returns|Attributes|Examples)\n-", inspect.getdoc(topic) or "")[0]
    text = re.sub(r":\w+:`~?(?:omicweft\.)?([^`]+)`", r"\1", text).replace("``", "`")
    return f"{signature}\n\n{text}"
