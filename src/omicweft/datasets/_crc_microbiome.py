"""The bundled cohort of several studies."""

from pathlib import Path

from mudata import MuData

from ..io import read

FOLDER = Path(__file__).parent / "data" / "crc_microbiome"


def crc_microbiome() -> MuData:
    """Stool metagenomes from five studies of colorectal cancer: 551 patients, available offline.

    The data are ``CRC_abd`` from Bioconductor's MMUPHin, under the MIT licence, and come from
    curatedMetagenomicData.

    Returns
    -------
    A MuData with the layer ``species``, of relative abundances. ``obs`` has the ``diagnosis``
    (``CRC`` or ``control``), the study as ``cohort``, the ``country`` and, for three studies,
    ``age``, ``sex`` and ``bmi``.

    Examples
    --------
    >>> crc_microbiome().obs["cohort"].nunique()
    5
    """
    return read(FOLDER)
