"""Tables that no one tool writes, and omicweft's own results."""

from .._columns import is_text
from .._layout import FEATURE_HEADING, PATIENT_HEADING, Body
from .._numbers import NUMBER
from ._entry import Format, Quantity, first_or_last, position

_PATIENT = "(sample|patient|subject|participant|case|donor|individual)( id| name)?"
_FEATURE = (
    "(feature|gene|probe|protein|transcript|mirna|metabolite|compound|cpg|analyte|marker|"
    "biomarker|variable|peptide|lipid|ensembl( gene)?|symbol)( id| name| symbol)?"
)
_TAXON = "(taxon|taxa|otu|asv|species|genus|clade)( id| name)?"
_LONG_PATIENT = ("primary", "sample( id| name)?", _PATIENT, "id", "var1")
_LONG_FEATURE = ("rowname", _FEATURE, _TAXON, "name|assay|var2|key")
_VALUES = (
    Quantity("value", "values?"),
    Quantity("count", "(raw |read )?counts?", "counts"),
    Quantity("TPM", "tpm", "abundances"),
    Quantity("FPKM", "[fr]pkm", "abundances"),
    *(
        Quantity(word, f"(\\w+ )?{word}( value)?")
        for word in (
            *("expression", "expr", "abundance", "intensity", "concentration", "beta", "level"),
            *("measurement", "signal", "area"),
        )
    ),
)
_ANY_VALUE = "|".join(quantity.heading for quantity in _VALUES)


def _names_its_features(body: Body) -> bool:
    """Whether the features are a column's cells, and not the headings of a wide table."""
    patient = position(body.header, *_LONG_PATIENT)
    feature = position(body.header, *_LONG_FEATURE)
    if patient is None or feature is None or patient == feature or len(body.header) > 60:
        return False
    ids, names = body.column(patient), body.column(feature)
    numbered = all(map(str.isdigit, names)) and body.header[feature].lower().endswith("id")
    if not (numbered or is_text(names)):
        return False
    return len(set(ids)) < len(ids) or len(set(names)) == 1 < len(ids)


def _is_three_columns(body: Body) -> bool:
    """Whether two columns of names, one of them the patients', come with one of numbers."""
    used = [at for at, heading in enumerate(body.header) if heading]
    if len(used) != 3 or position(body.header, _PATIENT) not in used[:2]:
        return False
    first, second, values = map(body.column, used)
    ids, names = (first, second) if position(body.header, _PATIENT) == used[0] else (second, first)
    repeats = len(set(ids)) < len(ids) or len(set(names)) == 1 < len(ids) // 100
    named = all(
        is_text(body.column(at)) or PATIENT_HEADING.fullmatch(body.header[at]) for at in used[:2]
    )
    distinct = len(set(zip(first, second, strict=True))) == len(first)
    return repeats and named and distinct and any(map(NUMBER.fullmatch, values))


def _is_one_patient(body: Body) -> bool:
    """Whether the table's one column of values is headed by a quantity, or as the file is named."""
    path = body.table.path
    if path is None or len(body.header) != 2 or PATIENT_HEADING.fullmatch(body.header[0]):
        return False
    own = FEATURE_HEADING.fullmatch(body.header[0]) and body.header[1] in path.name
    return bool(own) or position(body.header[1:], _ANY_VALUE) is not None


PLAIN = Format(
    name="a table",
    known_by="any other table",
    taken="patients in rows or in columns; columns such as `Length` or `gene_name` go to `var`",
)
RESULTS = Format(
    name="omicweft's own results",
    known_by="their headings, or the `job.json` beside them",
    taken="never a layer",
    role="result",
    opening=r"\A(sample,(.*,)?prediction,.*\buncertainty\b|(.*,)?model,(.*,)?metric,|"
    r"(.*,)?layer,feature,(.*,)?importance\b|check,layer,level,finding|column,level,patients,)",
)

FORMATS = (
    Format(
        name="a long table of taxa",
        known_by="columns such as `sample`, `taxon`, `count`",
        taken="as a long table, but what is not listed is 0",
        headings=(_TAXON, _ANY_VALUE),
        test=_names_its_features,
        layout="long",
        patient=_LONG_PATIENT,
        names=(_TAXON,),
        quantities=_VALUES,
        about=".+",
        lists_found_only=True,
    ),
    Format(
        name="a long table",
        known_by="columns such as `sample`, `feature`, `value`",
        taken="a row for each value; a column `layer`, `view` or `assay` makes several layers; "
        "columns that are constant for a patient go to the sheet",
        headings=(_ANY_VALUE,),
        test=_names_its_features,
        layout="long",
        patient=_LONG_PATIENT,
        names=_LONG_FEATURE,
        quantities=_VALUES,
        about=".+",
        layers="layer|view|assay|omics?|modality|data type",
    ),
    Format(
        name="a long table of three columns",
        known_by="`sample`, a column of names, a column of numbers",
        taken="the same",
        test=_is_three_columns,
        layout="long",
        patient=(_PATIENT,),
        quantities=(Quantity("value", ".+"),),
    ),
    Format(
        name="a column of taxa",
        known_by="several files with two columns, such as `taxon` and `count`",
        taken="a file for each patient; what is not listed is 0",
        headings=(_TAXON,),
        test=_is_one_patient,
        layout="sample",
        fewest_files=3,
        quantities=(*_VALUES, Quantity("value", ".+")),
        lists_found_only=True,
        layer="taxa",
    ),
    Format(
        name="a column of values",
        known_by="several files with two columns, such as `gene` and `count`",
        taken="a file for each patient",
        test=_is_one_patient,
        layout="sample",
        fewest_files=3,
        quantities=(*_VALUES, Quantity("value", ".+")),
    ),
    Format(
        name="a table of taxa",
        known_by="a first heading such as `#OTU ID` or `taxon`",
        taken="counts or shares; `taxonomy` describes the features",
        headings=(_TAXON,),
        test=first_or_last(_TAXON),
        names=(_TAXON,),
        kind="counts or shares",
        lists_found_only=True,
    ),
)
