"""From the commands' options to the reader's. This loads no model, and so no torch."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import InputError, examples


def reading_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "path": options["data"],
        "layers": pairs("--layer", options["layer"]) or None,
        **{name: options[name] for name in ("samples", "patients_in", "decimal")},
    }


def pairs(option: str, texts: Sequence[str]) -> dict[str, str]:
    if bad := [text for text in texts if "=" not in text]:
        raise InputError(f"{option} takes NAME=VALUE, not {examples(bad)}.")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts)}
