"""The commands. This file loads nothing heavy, so that ``--help`` answers at once."""

import io
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from .. import startup
from ..errors import DataWarning, InputError
from . import _reading
from ._spelling import spell

type Command = Callable[..., Any]
FILE = click.Path(dir_okay=False, path_type=Path)
PATH = click.Path(path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


class _Command(click.Command):
    """Refuses several columns for an option that takes one, where click would keep the last."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option in self.params:
            if option.metavar == "COL" and not option.multiple and given.count(option) > 1:
                raise click.ClickException(
                    f"{option.opts[-1]} is given {given.count(option)} times: it takes one column."
                )
        return super().parse_args(ctx, args)


class _Commands(click.Group):
    """Shows refusals and warnings as sentences, not tracebacks."""

    command_class = _Command

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            # cp1252, say, has no α for TNF-α.
            if isinstance(stream, io.TextIOWrapper) and stream.encoding != "utf-8":
                stream.reconfigure(errors="backslashreplace")
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        shown = set()

        def show(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
            if isinstance(message, DataWarning) and str(message) not in shown:
                shown.add(str(message))
                over_progress_bar = "\r" if sys.stderr.isatty() else ""
                click.echo(f"{over_progress_bar}Warning: {message.spelled(spell)}", err=True)

        with warnings.catch_warnings():
            warnings.simplefilter("always", DataWarning)
            warnings.showwarning = show
            try:
                return super().invoke(ctx)
            except InputError as error:
                raise click.ClickException(error.spelled(spell)) from None
            except MemoryError:
                raise click.ClickException(
                    "The memory ran out: use fewer --jobs or features; earlier results are intact."
                ) from None
            except BrokenPipeError:
                raise
            except OSError as error:
                raise click.ClickException(f"{error}; earlier results are intact.") from None


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


reading = _options(*_reading.OPTIONS)
jobs = click.option(
    "--jobs", type=click.IntRange(1), help="Processes to use.  [default: the cores, up to 8]"
)
categorical = click.option(
    "--categorical", multiple=True, metavar="COL", help="Take this column's numbers as codes."
)
entry = click.option(
    "--entry", metavar="COL", help="When each patient came under observation, if not at 0."
)
survival = _options(
    click.option(
        "--time",
        multiple=True,
        metavar="COL",
        help="Follow-up times; the target is then the event. Repeat it if they are in two columns.",
    ),
    click.option(
        "--event",
        multiple=True,
        metavar="VALUE",
        help="What means the event, unless 1, true, Y or dead does; repeatable.",
    ),
)
outcome = _options(
    _reading.classes,
    survival,
    entry,
    click.option(
        "--at",
        multiple=True,
        type=float,
        metavar="TIME",
        help="When to give survival; repeatable.  [default: the events' quartiles]",
    ),
    click.option(
        "--task",
        type=click.Choice(["auto", "classification", "regression", "survival"]),
        default="auto",
        help="The kind of outcome, if its values do not make that plain.",
    ),
    click.option(
        "--covariate", multiple=True, metavar="COL", help="A clinical column to use; repeatable."
    ),
    categorical,
    click.option("--split", metavar="COL", help="A column that holds 'train' and 'test'."),
    click.option("--group", metavar="COL", help="Keep patients with equal values together."),
    click.option("--batch", metavar="COL", help="Put each of these cohorts on a common scale."),
    click.option(
        "--label-case",
        type=click.Choice(["merge", "keep"]),
        help="What to do with classes such as 'AD' and 'ad'.",
    ),
)
training = _options(
    click.option("--target", required=True, metavar="COL", help="The column to predict."),
    outcome,
    click.option(
        "--transform",
        multiple=True,
        metavar="LAYER=KIND",
        help="counts, abundances, intensities, proportions, calls or normalised, if not detected.",
    ),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="NAME=VALUE",
        help="A setting for each model that has it, as epochs=50 or decision=balanced.",
    ),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True),
    jobs,
    click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster instead."),
    click.option(
        "--device", metavar="NAME", help="Where TEMINET trains: cpu, cuda or auto.  [default: cpu]"
    ),
    click.option(
        "--backend",
        type=click.Choice(["auto", "r", "python"]),
        default="auto",
        help="What computes WGCNA and SNF; auto is Python, the quicker.",
    ),
)
appraising = _options(
    click.option(
        "--by", multiple=True, metavar="COL", help="Also score within each level; repeatable."
    ),
    click.option(
        "--positive",
        metavar="CLASS",
        help="Whose F1 to give.  [default: the cases, or the rarer of two]",
    ),
    click.option(
        "--threshold",
        type=float,
        help="For sensitivity and specificity.  [default: from the training patients]",
    ),
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace another job's results.")


def output(what: str) -> Callable[[Command], Command]:
    return _options(
        click.option("-o", "--output", type=FILE, required=True, help=f"The {what} to write."),
        click.option(
            "--overwrite", is_flag=True, help="Replace a file that this command did not write."
        ),
    )


def _training_jobs(options: dict[str, Any]) -> ModuleType:
    """The commands that train. Their libraries take seconds to load, so workers load them too."""
    from .. import parallel

    workers = 1 if options.get("scheduler") else parallel.processes(options["jobs"])
    with parallel.starting(workers, "omicweft.models.registry"):
        return startup.load(f"{__name__}._jobs")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="omicweft")
def main() -> None:
    """Predict a patient's outcome from several omics layers.

    DATA is a folder with each layer's files and samples.csv, such files by name, a workbook with
    a sheet for each layer, or an .h5mu file.
    """


@main.command()
@click.option("--out", type=FOLDER, default="omicweft-demo", show_default=True)
@jobs
@overwrite
def demo(**options: Any) -> None:
    """Run the whole job on the bundled miniacc cohort."""
    _training_jobs(options).demo(**options)


@main.command()
@reading
@click.option("--target", metavar="COL", help="Also check the cohort for this outcome.")
@outcome
def inspect(**options: Any) -> None:
    """Show what each file was taken for, what could be predicted, and what to run next."""
    click.echo(startup.load(f"{__name__}._inspect").findings(options))


@main.command()
@reading
@training
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help="Repeatable; predictions are the first one's.  [default: ensemble and its rivals]",
)
@click.option(
    "--folds", type=click.IntRange(2), default=5, show_default=True, help="Of the cross-validation."
)
@click.option(
    "--repeats",
    type=click.IntRange(1),
    default=1,
    show_default=True,
    help="Of the cross-validation.",
)
@click.option(
    "--test", type=PATH, metavar="DATA2", help="Another cohort, to validate the model on."
)
@appraising
@click.option("--permutations", type=click.IntRange(0), default=0, help="Shuffles for a test.")
@click.option(
    "--stability",
    type=click.IntRange(0),
    metavar="PAIRS",
    default=5,
    show_default=True,
    help="Pairs of halves in which to rank the markers again; 0 for none.",
)
@click.option("--panel", is_flag=True, help="Also find a few markers that suffice.")
@click.option("--out", type=FOLDER, default="omicweft-results", show_default=True)
@overwrite
def run(**options: Any) -> None:
    """Score models on held-out patients, predict everyone, and find the markers."""
    _training_jobs(options).run(**options)


@main.command()
@reading
@training
@click.option("--model", default="ensemble", metavar="NAME", show_default=True)
@output("model file")
def fit(**options: Any) -> None:
    """Fit one model, and save it."""
    _training_jobs(options).fit(**options)


@main.command()
@click.argument("model", type=FILE)
@reading
@click.option("--target", metavar="COL", help="Also recalibrate, with this outcome.")
@_reading.classes
@survival
@click.option("--batch", metavar="COL", help="The new site's own batches.")
@output("model file")
def adapt(**options: Any) -> None:
    """Fit a saved model to another lab or platform, from patients measured there."""
    startup.load(f"{__name__}._scoring").adapt(**options)


@main.command()
@click.argument("model", type=FILE)
@reading
@output("CSV file")
@click.option("--adapt", is_flag=True, help="First adapt the model to these patients.")
@click.option("--pages", type=FOLDER, help="Also write a page for each patient to this folder.")
@click.option("--explain", is_flag=True, help="Add the features behind each prediction.")
def predict(**options: Any) -> None:
    """Predict new patients with a saved model."""
    startup.load(f"{__name__}._scoring").predict(**options)


@main.command()
@click.argument("model", type=FILE)
@reading
@click.option("--target", metavar="COL", help="The outcome.  [default: as in training]")
@_reading.classes
@survival
@entry
@click.option("--group", metavar="COL", help="Equal values mark related patients.")
@click.option("--batch", metavar="COL", help="Adapt to each of these sites, and score each.")
@appraising
@click.option(
    "--training",
    type=PATH,
    metavar="DATA0",
    help="The model's training cohort, whose patients are left out.  [default: its run's]",
)
@categorical
@click.option("--out", type=FOLDER, default="omicweft-validation", show_default=True)
@overwrite
def validate(**options: Any) -> None:
    """Score a saved model on a labelled cohort, as it is and adapted."""
    startup.load(f"{__name__}._scoring").validate(**options)


@main.command()
def doctor() -> None:
    """Say what is installed, and how to get the rest."""
    from ..doctor import examine

    findings, sound = examine()
    click.echo(findings)
    if not sound:
        raise SystemExit(1)
