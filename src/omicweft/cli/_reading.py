"""The options that say what to read. This loads nothing heavy, so that ``--help`` is quick."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ..errors import InputError, examples

OPTIONS = (
    click.argument("data", nargs=-1, type=click.Path(path_type=Path)),
    click.option(
        "--layer",
        multiple=True,
        metavar="NAME=FILE",
        help="A layer's file, or a folder with a file for each patient; repeatable.",
    ),
    click.option(
        "--samples", multiple=True, metavar="FILE", help="The sample sheet, if not in DATA."
    ),
    click.option("--only", multiple=True, metavar="LAYER", help="Read just these; repeatable."),
    click.option("--skip", multiple=True, metavar="LAYER", help="Leave out a layer or a file."),
    click.option(
        "--where",
        multiple=True,
        metavar="CONDITION",
        help="Keep patients with sex=F, stage=I,II or 'age>=50'; repeatable.",
    ),
    click.option(
        "--quantity",
        multiple=True,
        metavar="LAYER=NAME",
        help="What to read of a file that has several, as rna=TPM or taxa=genus.",
    ),
    click.option(
        "--ids", multiple=True, metavar="LAYER=COL", help="The sheet's column of a layer's own IDs."
    ),
    click.option(
        "--sample-type",
        multiple=True,
        metavar="TYPE",
        help="Keep tumour or normal samples, or those with a TCGA code such as 01.",
    ),
    click.option(
        "--replicates",
        type=click.Choice(["mean", "first"]),
        help="What to take of several samples of one patient.",
    ),
    click.option(
        "--patients-in",
        type=click.Choice(["auto", "rows", "columns"]),
        default="auto",
        help="Which way round the plain tables are.",
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if unclear."),
)
classes = click.option(
    "--classes",
    multiple=True,
    metavar="A,B",
    help="The target's classes to keep; Lum=LumA,LumB joins some. Repeatable.",
)
_AS_GIVEN = ("samples", "where", "replicates", "patients_in", "decimal")
_LISTS = ("only", "skip", "sample_type")
_PAIRS = ("layer", "quantity", "ids")


def reading_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of :func:`omicweft.read`."""
    layers, quantity, ids = (pairs(f"--{name}", options[name]) for name in _PAIRS)
    return {
        "path": options["data"],
        "layers": layers,
        "quantity": quantity,
        "ids": ids,
        "classes": _classes(options),
        **{name: options[name] for name in _AS_GIVEN},
        **{name: [word for text in options[name] for word in _words(text)] for name in _LISTS},
    }


def input_paths(options: Mapping[str, Any]) -> list[Path]:
    layers = pairs("--layer", options["layer"]).values()
    return [Path(path) for path in (*options["data"], *options["samples"], *layers)]


def as_typed(options: Mapping[str, Any], *others: str) -> str:
    """The reading options, and these others, as a shell takes them."""
    words = list(map(str, options["data"]))
    for name in (*_PAIRS, *_AS_GIVEN, *_LISTS, *others):
        value = options.get(name)
        for own in value if isinstance(value, tuple | list) else [value]:
            if own not in (None, "auto"):
                words += [f"--{name.replace('_', '-')}", own]
    return shlex.join(words)


def pairs(option: str, texts: Sequence[str]) -> dict[str, str]:
    if bad := [text for text in texts if "=" not in text]:
        raise InputError(f"{option} takes NAME=VALUE, not {examples(bad)}.")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts)}


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _classes(options: Mapping[str, Any]) -> dict[str, list[str]]:
    if not options.get("classes"):
        return {}
    if not options["target"]:
        raise InputError("--classes are those of the target: add --target.")
    return {options["target"]: list(options["classes"])}
