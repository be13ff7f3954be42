"""Options and functions as the command line calls them."""

from ..errors import Function, Name

_FLAGS = {
    "covariates": "covariate",
    "groups": "group",
    "layers": "layer",
    "models": "model",
    "n_jobs": "jobs",
    "random_state": "seed",
    "times": "at",
}
_COMMANDS = {
    "run": "run",
    "Model.fit": "fit",
    "Model.adapt": "adapt",
    "Model.predict": "predict",
    "tl.check": "inspect",
    "tl.validate": "validate",
}


def spell(name: Name) -> str:
    if isinstance(name, Function):
        return f"`omicweft {_COMMANDS[name.path]}`" if name.path in _COMMANDS else str(name)
    flag = "--" + _FLAGS.get(name.name, name.name).replace("_", "-")
    return flag if name.value is None or name.value is True else f"{flag} {_word(name.value)}"


def _word(value: object) -> str:
    return repr(value) if value in (".", ",") else str(value)
