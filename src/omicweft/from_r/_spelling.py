"""Options and functions as the R package calls them."""

import json

from ..errors import Function, Message, Name

_FUNCTIONS = {"Model.fit": "ow_train", "Model.predict": "predict"}


def in_r_words(message: object) -> str:
    return message.spelled(_spell) if isinstance(message, Message) else str(message)


def _spell(name: Name) -> str:
    if isinstance(name, Function):
        short = name.path.rpartition(".")[2]
        if short.startswith("study_"):
            short = "study"
        return _FUNCTIONS.get(name.path, f"ow_{short}") + "()"
    if name.otherwise or name.value is None:
        return str(name)
    value = str(name.value).upper() if isinstance(name.value, bool) else json.dumps(name.value)
    return f"{name.name} = {value}"
