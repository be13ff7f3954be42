"""The checks of ``inspect --target``."""

import textwrap
from collections.abc import Mapping
from typing import Any

from mudata import MuData

from .. import get, tl
from . import _inputs


def checks_made(data: MuData, options: Mapping[str, Any]) -> str:
    target = options["target"]
    _inputs.settle_columns(data, options)
    outcome = {name: value for name, value in _inputs.outcome(options).items() if name != "times"}
    design = {name: options[name] for name in ("split", "group", "batch")}
    tl.check(data, target, **design, **outcome)
    lines = (
        textwrap.fill(
            row.finding, 96, initial_indent=f"  {row.level:<9}", subsequent_indent=" " * 11
        )
        for row in get.checks(data).itertuples()
    )
    return "\n".join([f"Checks for {target}", *lines])
