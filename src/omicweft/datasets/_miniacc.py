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
    ``obs["C1A.C1B"]`` is the molecular subtype, unknown for 14 patients. ``vital_status`` is 1
    for death, at ``os_days``: ``days_to_death``, or else ``days_to_last_followup``.

    Examples
    --------
    >>> miniacc().n_obs
    92
    """
    data = read(FOLDER)
    data.obs["os_days"] = data.obs["days_to_death"].fillna(data.obs["days_to_last_followup"])
    return data
