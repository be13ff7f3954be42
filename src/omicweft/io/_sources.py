"""Which files and worksheets are layers, and which are sample sheets."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
from anndata import AnnData

from ..errors import InputError, examples
from ..words import counted
from . import _files as files
from ._guards import reading
from ._layout import Body
from ._stores import load_parquet
from ._tables import Table, frame_table, separated_table, text_table, unpacked, workbook_tables
from ._wide import plan_wide
from .formats import PLAIN, RESULTS, Format, by_name, by_worksheets, recognise

NO_TABLE = "files that hold no table"
_DEPTH = 3
"""How many folders down a patient's own file is looked for."""


@dataclass
class Source:
    """A file or worksheet, or the files of one layer, and what it was taken for."""

    name: str
    where: str
    path: Path
    format: Format = PLAIN
    table: Table | None = None
    body: Body | None = None
    worksheets: Mapping[str, Table] = field(default_factory=dict)
    members: list[Source] = field(default_factory=list)
    """A file for each patient."""
    content: pd.DataFrame | AnnData | None = None
    """What was given in memory, in place of a file."""
    given: bool = False
    is_sheet: bool = False
    passed_over: str = ""
    """Why it is not read, unless the user asks for it."""
    doubtful: bool = False
    """Whether only its content could make it a layer, so that failing to read it is no fault."""
    error: InputError | None = None
    """What stopped it from being opened, which matters only if it is wanted."""


class Opener:
    """Opens files far enough to tell their format."""

    def __init__(self) -> None:
        self._seen: dict[tuple[bytes, ...], Source] = {}

    def open(self, path: Path, where: str | None = None, *, asked: bool = False) -> Source:
        """A file that the user has `asked` for is not passed over."""
        name, container = files.split_name(path)
        source = Source(name, where or path.name, path, doubtful=container is None and not asked)
        try:
            if container in ("refused", "unread"):
                raise files.unknown_format(source.where)
            if container == "own":
                source.format = by_name(path.name) or PLAIN
            elif container == "workbook":
                sheets = workbook_tables(path).items()
                source.worksheets = {own.strip(): table for own, table in sheets}
                source.format = by_worksheets(source.worksheets) or PLAIN
            elif container == "parquet":
                return of_table(source, frame_table(source.where, load_parquet(path)), asked=asked)
            elif container != "store":
                return self._text(source, asked)
        except InputError as error:
            source.error = error
        return source

    def _text(self, source: Source, asked: bool) -> Source:
        """A patient's file that begins as an earlier one does needs no second look."""
        start = _start(source.path)
        if (twin := self._seen.get(start)) and twin.table and twin.body:
            table = separated_table(source.path, source.where, twin.table.separator)
            body = replace(twin.body, table=table)
            return replace(source, format=twin.format, table=table, body=body)
        source = of_table(source, text_table(source.path, source.where), asked=asked)
        if source.format.layout == "sample":
            self._seen[start] = source
        return source


def _start(path: Path) -> tuple[bytes, ...]:
    with reading(path, "CSV in UTF-8"), unpacked(path) as file:
        lines = file.read(2**12).splitlines()
    n_comments = next((at for at, line in enumerate(lines) if line[:1] != b"#"), 0)
    above = (b"%d" % n_comments, *lines[:n_comments][-1:])
    # The first row of a table without a header has the patient's own numbers.
    first = [re.sub(rb"([\t,;])[\d.]+", rb"\1", line) for line in lines[n_comments:][:1]]
    return *above, *first, *(re.split(rb"[\t,;]", line)[0] for line in lines[n_comments:][1:3])


def of_table(source: Source, table: Table, *, asked: bool = False) -> Source:
    source = replace(source, table=table, worksheets={})
    try:
        source.format, source.body = recognise(table, ["other"] if asked else [])
    except InputError as error:
        source.error = error
    return source


def worksheets(source: Source) -> list[Source]:
    """A workbook's sheets of data."""
    return [
        of_table(replace(source, name=name, where=table.where), table)
        for name, table in source.worksheets.items()
        if not files.NOT_DATA.fullmatch(name)
    ]


def one_worksheet(source: Source, name: str, sheet: str | None = None) -> Source:
    """The sheet of a workbook that stands for one table: its only one, or that called `name`."""
    if not source.worksheets or (source.format.load and not sheet):
        return source
    sheets = worksheets(replace(source, format=PLAIN))
    chosen = [own for own in sheets if own.name.lower() == (sheet or name).lower()]
    if len(chosen := chosen or ([] if sheet else sheets)) == 1:
        return replace(chosen[0], name=source.name)
    error = InputError(
        f"{source.where} has {counted(len(sheets), 'sheet')} with data "
        f"({examples((own.name for own in sheets), 8)}): give the one to read as "
        f"'{source.where}:SHEET', or give the workbook itself as the cohort."
    )
    return replace(source, error=error)


def find_sources(paths: Iterable[Path], layers: Collection[str]) -> list[Source]:
    """What is in these folders and files. Files named as a model's `layers` are layers."""
    opener = Opener()
    sources: list[Source] = []
    for path in paths:
        if path.is_dir() and files.split_name(path)[1] not in ("store", "parquet"):
            sources += _in_folder(opener, path)
            continue
        source = opener.open(path, asked=True)
        is_cohort = source.worksheets and not source.format.load
        sources += worksheets(source) if is_cohort else [source]
    _pass_over_companions(sources)
    sources = _with_patients_files_together(sources, layers)
    in_study = any(own.where.startswith(("data_clinical", "meta_study")) for own in sources)
    for source in sources:
        _give_role(source, layers)
        if in_study:
            source.name = source.name.removeprefix("data_")
    return sources


def _give_role(source: Source, layers: Collection[str]) -> None:
    role = source.format.role
    if source.name.lower() == files.SAMPLES:
        source.is_sheet, source.doubtful = True, False
    elif role in ("other", "result") and not source.passed_over:
        source.passed_over = source.format.name
    elif files.describes_features(source.name) and source.name not in layers:
        source.passed_over = "descriptions of features"
    elif not source.members and source.name not in layers:
        is_table = files.split_name(source.path)[1] != "store" and not source.format.load
        by_name = is_table and files.is_sheet_name(source.name, source.where)
        source.is_sheet = role == "sheet" or by_name


def _in_folder(opener: Opener, folder: Path) -> Iterator[Source]:
    results, entries = files.results_in(folder), _entries(folder)
    in_study = any(path.name.startswith("data_") for path in entries)
    for path in entries:
        name, container = files.split_name(path)
        unread = Source(name, path.name, path)
        if path.name in results or (path.is_dir() and files.results_in(path)):
            yield replace(unread, format=RESULTS, passed_over=RESULTS.name)
        elif path.is_dir() and container not in ("store", "parquet"):
            if not (found := list(_patients_files(opener, path, folder, _DEPTH))):
                yield replace(unread, name=path.name, passed_over="folders")
            yield from found
        elif container == "no data" or path.is_fifo() or path.is_socket():
            yield replace(unread, passed_over=NO_TABLE)
        elif in_study and re.fullmatch(r"meta_(?!data).*\.txt|.*\.seg", path.name):
            yield replace(unread, passed_over="cBioPortal's other files")
        else:
            source = opener.open(path)
            source.doubtful |= container == "unread"
            names = map(files.is_sheet_name, source.worksheets)
            if len(source.worksheets) > 1 and not source.format.load and any(names):
                is_sheet = files.is_sheet_name(name)
                yield from [one_worksheet(source, name)] if is_sheet else worksheets(source)
            else:
                yield one_worksheet(source, name)


def _entries(folder: Path) -> list[Path]:
    with reading(folder, "a folder"):
        return sorted(path for path in folder.iterdir() if not files.NOT_DATA.fullmatch(path.name))


def _patients_files(opener: Opener, folder: Path, root: Path, depth: int) -> Iterator[Source]:
    """The files in a subfolder that are one patient's each. Nothing else there is read."""
    for path in _entries(folder):
        if path.is_dir():
            if depth > 1 and not path.is_symlink():
                yield from _patients_files(opener, path, root, depth - 1)
        elif path.is_file() and files.split_name(path)[1] in ("text", None):
            source = opener.open(path, path.relative_to(root).as_posix())
            if _is_one_patient(source):
                yield replace(source, doubtful=False)
            else:
                yield replace(source, passed_over="folders")


def _is_one_patient(source: Source) -> bool:
    entry, body = source.format, source.body
    if source.error or body is None or entry.layout == "sample":
        return not source.error and body is not None
    if entry.layer == PLAIN.layer:
        return False
    if entry.layout == "long":
        at = next(at for at, heading in enumerate(body.header) if "barcode" in heading.lower())
        return len(set(body.column(at))) <= 1
    with suppress(InputError):
        return len(plan_wide(entry, body, None).values_at) == 1
    return False


def _pass_over_companions(sources: list[Source]) -> None:
    """A tool's other files, where its main one is there."""
    for entry in dict.fromkeys(own.format for own in sources if own.format.companions):
        beside = [own for own in sources if re.fullmatch(entry.companions, own.path.name)]
        names = {own.where for own in beside}
        if any(own.format is entry and own.where not in names for own in sources):
            for own in beside:
                own.passed_over = f"other files of {entry.name}"


def _with_patients_files_together(sources: list[Source], layers: Collection[str]) -> list[Source]:
    single = [own for own in sources if not own.passed_over and _is_one_patient(own)]
    in_folder = Counter((own.format, _folder(own)) for own in single)
    groups: dict[tuple[Format, str], list[Source]] = defaultdict(list)
    for own in single:
        # A folder with one such file is the patient's, and one with several is the layer's.
        several = in_folder[own.format, _folder(own)] > 1
        if own.format.fewest_files == 1 or own.name not in layers:
            groups[own.format, _folder(own) if several else ""].append(own)
    stacks = []
    for (entry, folder), members in groups.items():
        if len(members) >= (entry.fewest_files if entry.layout == "sample" else 2):
            stacks.append(stack(folder or entry.layer, members + _strays(sources, members)))
    taken = {id(member) for own in stacks for member in own.members}
    rest = [own for own in sources if id(own) not in taken]
    for own in rest:
        own.format = PLAIN if own.format.fewest_files > 1 else own.format
        if "/" in own.where and own.path.name in own.where and not own.passed_over:
            own.passed_over = "folders"
    return [*rest, *stacks]


def _folder(source: Source) -> str:
    return source.where.partition("/")[0] if source.where.endswith(f"/{source.path.name}") else ""


def _strays(sources: list[Source], members: list[Source]) -> list[Source]:
    """Files that are named as the patients' are, but could not be opened or told."""
    endings = {own.path.name.partition(".")[2] or own.path.name for own in members}
    telling = len(endings) == 1 and not re.fullmatch(r"(txt|tsv|csv|tab)(\.gz)?", min(endings))
    names = Counter(own.path.name for own in members)
    known = {id(own) for own in members}
    return [
        own
        for own in sources
        if id(own) not in known
        and (own.error or own.format is PLAIN)
        and own.passed_over in ("", "folders")
        and (names[own.path.name] > 1 or (telling and own.path.name.partition(".")[2] in endings))
    ]


def stack(name: str, members: list[Source]) -> Source:
    """The files of one layer, which must be of one format."""
    first = members[0]
    where = first.where if len(members) == 1 else f"{first.where} (and {len(members) - 1:,} more)"
    source = Source(name, where, first.path, first.format, members=members)
    for own in members:
        if own.error or own.format is not first.format or not _is_one_patient(own):
            source.error = (
                source.error
                or own.error
                or InputError(
                    f"{own.where} is not one patient's file as {first.where} is: copy it again, or "
                    "move it away from the layer's files."
                )
            )
    return source


def given_layer(name: str, given: files.StrPath | pd.DataFrame | AnnData) -> Source:
    """A layer that the user names: a file, a worksheet, a pattern, or a folder of files."""
    if isinstance(given, pd.DataFrame | AnnData):
        return Source(name, f"Layer {name!r}", Path(), content=given, given=True)
    return replace(_layer_at(name, given), given=True)


def _layer_at(name: str, path: files.StrPath) -> Source:
    path, sheet = files.with_worksheet(path)
    opener, paths = Opener(), files.matching(path)
    if len(paths) > 1:
        return stack(name, [opener.open(own, str(own), asked=True) for own in paths])
    if paths[0].is_dir() and files.split_name(paths[0])[1] not in ("store", "parquet"):
        found = [own for own in find_sources(paths, ()) if not (own.passed_over or own.is_sheet)]
        if len(found) != 1:
            raise InputError(f"{paths[0]} is a folder: give the file that holds {name!r}.")
        return replace(found[0], name=name)
    source = replace(one_worksheet(opener.open(paths[0], asked=True), name, sheet), name=name)
    if source.format.fewest_files > 1:
        source.format = PLAIN
    return stack(name, [source]) if source.format.layout == "sample" else source


def given_sheet(given: files.StrPath | pd.DataFrame) -> Source:
    if isinstance(given, pd.DataFrame):
        return Source("", "the sample sheet", Path(), content=given, given=True, is_sheet=True)
    path, sheet = files.with_worksheet(given)
    source = Opener().open(files.existing(path), asked=True)
    named = next(filter(files.is_sheet_name, source.worksheets), files.SAMPLES)
    source = one_worksheet(
        replace(source, format=PLAIN) if source.worksheets else source, named, sheet
    )
    return replace(source, given=True, is_sheet=True)
