"""The cohort that ships with the package."""

from pathlib import Path

from mudata import MuData

from ..io import read

FOLDER = Path(__file__).parent / "data" / "miniacc"


def miniacc() -> MuData:
    """Adrenocortical carcinoma from TCGA: 92 patients and five raw layers, available offline.

    The data are ``miniACC`` from Bioconductor's MultiAssayExperiment 1.24.0, under the Artistic
    License 2.0. Only 43 patients have every layer.

    Returns
    -------
    A MuData with the layers ``cnv``, ``mirna``, ``mutations``, ``protein`` and ``rna``.
    ``obs["C1A.C1B"]`` is the molecular subtype, unknown for 14 patients. The survival time is
    ``days_to_death``, or else ``days_to_last_followup``, and ``vital_status`` is 1 for death.

    Examples
    --------
    >>> miniacc().n_obs
    92
    """
    return read(FOLDER)
