"""What a file's name tells: its kind of container, its layer, and whether it is data at all."""

import glob
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from ..errors import InputError, Option

type StrPath = str | os.PathLike[str]

SAMPLES = "samples"
_PACKED = r"(\.(gz|bz2|zst))?"
_CONTAINERS = {
    "text": rf"\.(csv|tsv|tab|txt|gct|cct|cbt|tsi|maf|adat|raw|traw|sf|results|soft|"
    rf"counts?){_PACKED}",
    "workbook": r"\.(xlsx|xlsm|xlsb|xls|ods)",
    "parquet": r"\.(parquet|pq)",
    "store": r"\.(h5mu|h5ad|zarr)",
    "own": r"\.(biom(\.gz)?|qza|rds)",
    # Most likely a layer, so going on without it would lose data.
    "refused": r"\.((csv|tsv|txt)\.(zip|xz)|rdata|rda|feather|mtx|loom|h5|numbers|gctx)(\.gz)?",
    "unread": r"\.(zip|tar|tgz|7z|rar|xz|vcf|bcf|bed|bim|fam|pgen|seg|sav|dta|sas7bdat|mat|npy|"
    rf"npz|pkl|pickle|mztab|idat|cel|h5seurat|qs|fst|arrow){_PACKED}",
    "no data": r"(\.(png|jpe?g|gif|svg|tiff?|pdf|md|rst|rmd|qmd|html?|json|ya?ml|toml|ini|cfg|xml|"
    r"log|err|py|ipynb|r|rproj|sh|docx?|pptx?|rtf|bib|bak|old|orig|tmp|part|lock|md5|sha\d*|"
    r"omicweft|graphml|gmt|gtf|gff3?|fa|fasta|f(ast)?q|[bs]am|bai|cram|mzml|qzv|nwk|tre|tree|db|"
    rf"probemap){_PACKED}|~)",
}
NOT_DATA = re.compile(
    r"(?i)[.~].*|_.*|(read[ _]?me|licen[cs]e|changelog|citation|md5sums?|sha\d+sums?)([\W_].*)?|"
    r"(notes?|legend|info|about|contents|manifest|makefile|snakefile|dockerfile)(\..*)?|"
    r"gdc_manifest.*|annotations\.txt"
)
SHEET_NAME = re.compile(
    r"(?i)(.*[\W_])?(samples?[\W_]?(sheet|info\w*|table|data|annot\w*|meta[\W_]?data)|meta[\W_]?data|"
    r"clinical(matrix|[\W_]?(data|info\w*|patients?|samples?))?|clin\.merged(\.picked)?|"
    r"pheno(types?|data)?|col[\W_]?data|survival|patients)|data_clinical.*|sample|labels|outcomes?"
)
_FEATURE_SHEET = re.compile(
    r"(?i)(feature|gene|probe|taxa|var|row)s?[\W_]?(meta|info|annot|data).*"
)


def split_name(path: Path) -> tuple[str, str | None]:
    """A file's name without its endings, and its container if that is a known one."""
    for container, ending in _CONTAINERS.items():
        if match := re.fullmatch(f"(?is)(.+?){ending}", path.name):
            return match[1], container
    return re.sub(r"(?i)\.(gz|bz2|zst)$", "", path.name), None


def names_an_outcome(name: str) -> bool:
    return bool(re.search(r"(?i)^samples$|survival|outcome|label|pheno|meta.?data|data_clin", name))


def is_sheet_name(name: str, file: str = "") -> bool:
    named = name.lower() == SAMPLES or SHEET_NAME.fullmatch(name) or file.lower().endswith(".tsi")
    return bool(named) and not describes_features(name)


def describes_features(name: str) -> bool:
    return bool(_FEATURE_SHEET.fullmatch(name))


def existing(path: StrPath) -> Path:
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist: check the path.")
    return path


def matching(path: StrPath) -> list[Path]:
    """The file, or those that a pattern such as ``counts/*.txt`` stands for."""
    path = Path(path).expanduser()
    found = [] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    return [Path(file) for file in found] or [existing(path)]


def with_worksheet(path: StrPath) -> tuple[StrPath, str | None]:
    """Split ``book.xlsx:Sheet``."""
    match = re.fullmatch(rf"(?i)(.+{_CONTAINERS['workbook']}):(.+)", str(path))
    return (match[1], match[3]) if match and not Path(path).exists() else (path, None)


def results_in(folder: Path) -> set[str]:
    """The files that a run wrote here, by its own list."""
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        job = json.loads((folder / "job.json").read_text("utf-8"))
        if job["fingerprint"]:
            return {Path(name).parts[0] for name in job.get("files", ["results.h5mu"])}
    return set()


def unknown_format(name: str) -> InputError:
    return InputError(
        t"{name} is not in a format that can be read: unpack it, or save it as text, .xlsx, "
        t".parquet or .h5ad, or leave it out with {Option('skip')}."
    )
