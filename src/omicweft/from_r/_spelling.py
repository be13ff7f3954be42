"""Options and functions as the R package calls them."""

import json
from collections.abc import Mapping

from .. import io
from ..errors import Function, Message, Name
from ._calls import defaults_of

_FUNCTIONS = {
    "Model.fit": "ow_train",
    "Model.predict": "predict",
    "get.model": "ow_model",
    "get.reasons": "ow_reasons",
    "read": "ow_cohort",
    "report.write": "ow_report",
}


def in_r_words(message: object) -> str:
    return message.spelled(_spell) if isinstance(message, Message) else str(message)


def _spell(name: Name) -> str:
    if isinstance(name, Function):
        return _function(name.path)
    if name.otherwise:
        return name.otherwise
    value = "" if name.value is None else _literal(name.value)
    # Other functions read paths too, but only this one takes the readers' options.
    if name.name in defaults_of(io.read):
        return f"ow_cohort({name.name} = {value})"
    return f"{name.name} = {value}" if value else str(name)


def _function(path: str) -> str:
    module, _, short = path.rpartition(".")
    if path in _FUNCTIONS:
        return f"{_FUNCTIONS[path]}()"
    if module == "get":
        return f'ow_get(x, "{short}")'
    return "ow_study()" if short.startswith("study_") else f"ow_{short}()"


def _literal(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case Mapping():
            return f"list({', '.join(f'{_literal(k)} = {_literal(v)}' for k, v in value.items())})"
        case list() | tuple():
            return f"c({', '.join(map(_literal, value))})"
    return json.dumps(value, ensure_ascii=False, default=str)
