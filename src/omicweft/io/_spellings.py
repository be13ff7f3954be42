"""How tools respell a patient's ID, and which IDs therefore stand for each other."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

NONE, SEVERAL = -1, -2

_EXTENSIONS = (
    "bam|cram|sam|raw|d|wiff2?|mzml|mzxml|dia|htrms|cel|idat|f(ast)?q|txt|tsv|csv|tab|sf|gz|results"
)
_TOOL_ENDINGS = re.compile(
    rf"(?i)(\.({_EXTENSIONS})|[._]?(Aligned|ReadsPerGene)\..*|[._-](sorted|dedup|markdup|trimmed|"
    r"quant|htseq|counts?|genes|isoforms|(taxonomic_)?profile|profiled_metagenome|metaphlan\d?|bugs_list|"
    r"bracken|rna_seq\..*|"
    r"(Abundance|Coverage)([-._](RPKs|CPM|RELAB))?|S\d+(_L\d{3})?_R[12](_001)?|L\d{3}_R[12]))$"
)
_FOLDERS = re.compile(r"(?s)^(.*[/\\](?=.*\.\w+$)|([A-Za-z]:)?[/\\].*[/\\])")
_BARCODE = re.compile(
    r"(?i)(TCGA|TARGET)[-._](\w\w)[-._]([A-Z0-9]{4,6})(?:[-._](\d\d)([A-Z]?)([-._][-.\w]*)?)?"
)
_TISSUE = re.compile(r"(?i).*[-._](?:(t|tumou?r)|n|nat|normal)\d?")


class Barcode(NamedTuple):
    """The parts of an ID from TCGA or TARGET. Those that it stops short of are empty."""

    patient: str
    sample_type: str
    vial: str
    aliquot: str


def barcode(name: str) -> Barcode | None:
    if not (match := _BARCODE.fullmatch(name)):
        return None
    *patient, sample_type, vial, aliquot = (part.upper() for part in match.groups(""))
    return Barcode("-".join(patient), sample_type, vial, re.sub(r"[._]", "-", aliquot))


def tissue(name: str) -> str:
    """Whether the ID says that it is of a "tumour" or a "normal" sample; else empty."""
    if code := barcode(name := stem(name)):
        return {"0": "tumour", "1": "normal"}.get(code.sample_type[:1], "")
    if match := _TISSUE.fullmatch(name):
        return "tumour" if match[1] else "normal"
    return ""


def stem(name: str) -> str:
    """A name without the folders and endings that pipelines put around an ID."""
    name = _FOLDERS.sub("", name).removeprefix("profiled_") or name
    while (shorter := _TOOL_ENDINGS.sub("", name)) and shorter != name:
        name = shorter
    return name


def is_file_name(name: str) -> bool:
    return bool(re.search(rf"(?i)\.({_EXTENSIONS})$", name) or _FOLDERS.match(name))


def loosely(name: str) -> tuple[str, ...]:
    """An ID without its case, punctuation and leading zeros. Too loose to join by."""
    return tuple(part.lstrip("0") for part in _words(name.casefold()))


def match(own: Sequence[str], known: Sequence[str]) -> np.ndarray:
    """For each of `own`, its position in `known`, or `NONE`, or `SEVERAL`."""
    found = _match(own, known)
    # A tool changes the case of all IDs. One ID in another case may be another patient.
    if (found == NONE).all():
        return _match([name.upper() for name in own], [name.upper() for name in known])
    return found


def _match(own: Sequence[str], known: Sequence[str]) -> np.ndarray:
    found = np.full(len(own), NONE)
    for way in (_exactly, _as_r_does, _by_stem, _by_barcode, _within_file_name):
        if not len(left := np.flatnonzero(found == NONE)):
            break
        candidates = way(known)
        for at in left.tolist():
            if own[at] and (positions := candidates(own[at])):
                found[at] = positions[0] if len(positions) == 1 else SEVERAL
    return found


type _Lookup = Callable[[str], list[int]]


def _by_key(known: Sequence[str], key: Callable[[str], Hashable]) -> _Lookup:
    positions = defaultdict(list)
    for at, name in enumerate(known):
        if name:
            positions[key(name)].append(at)
    return lambda name: positions.get(key(name), [])


def _exactly(known: Sequence[str]) -> _Lookup:
    return _by_key(known, str)


def _without_x(name: str) -> str:
    """R puts X before a name that does not start with a letter."""
    return re.sub(r"^X(?=[\W\d_])", "", name)


def _as_r_does(known: Sequence[str]) -> _Lookup:
    """R writes punctuation as dots, and other tools as underscores. "A+" is still not "A-"."""
    alike = _by_key(known, lambda name: re.sub(r"[\W_]", ".", _without_x(name)))

    def respelled(name: str, other: str) -> bool:
        pairs = zip(_without_x(name), _without_x(other), strict=True)
        return all(a == b or a in "._" or b in "._" for a, b in pairs)

    return lambda name: [at for at in alike(name) if respelled(name, known[at])]


def _by_stem(known: Sequence[str]) -> _Lookup:
    stems = [stem(name) for name in known]
    exact, alike = _exactly(stems), _as_r_does(stems)
    return lambda name: exact(stem(name)) or alike(stem(name))


def _by_barcode(known: Sequence[str]) -> _Lookup:
    codes = [barcode(stem(name)) for name in known]
    of_patient = _exactly([code.patient if code else "" for code in codes])

    def lookup(name: str) -> list[int]:
        if not (own := barcode(stem(name))):
            return []
        others = {at: code for at in of_patient(own.patient) if (code := codes[at])}
        fits = [at for at, code in others.items() if _agree(own.sample_type, code.sample_type)]
        for part in (1, 2, 3):
            fits = [at for at in fits if others[at][part] == own[part]] or fits
        return fits

    return lookup


def _agree(one: str, other: str) -> bool:
    return one == other or not (one and other)


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", name))


def _within_file_name(known: Sequence[str]) -> _Lookup:
    """An ID that stands whole in a path, as in ``/runs/2024_P7_rerun.raw``."""
    positions = defaultdict(list)
    for at, name in enumerate(known):
        # Short numbers are in any path.
        if not re.fullmatch(r"\d{0,3}", name) and not is_file_name(name):
            positions[_words(name)].append(at)
    lengths = sorted({len(words) for words in positions} - {0}, reverse=True)

    def lookup(name: str) -> list[int]:
        for text in (stem(name), name) if is_file_name(name) else ():
            words = _words(text)
            for length in lengths:
                runs = (words[at : at + length] for at in range(len(words) - length + 1))
                if found := {at for run in runs for at in positions.get(run, ())}:
                    return list(found)
        return []

    return lookup
