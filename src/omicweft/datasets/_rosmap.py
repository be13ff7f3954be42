"""ROSMAP, downloaded from where MOGONET's authors published it."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..errors import InputError
from ..io.join import join

_COMMIT = "32d9066b7fe289b3f7cdb496a5668834079c274c"
_URL = f"https://raw.githubusercontent.com/txWang/MOGONET/{_COMMIT}/ROSMAP/"
_LAYERS = {"methylation": 2, "mirna": 3, "mrna": 1}
_SHA256 = {
    "1_featname.csv": "1df5c536e47eb0d532abbb8bea6a9361bba01a913e03cd03b8ef06fb7849a660",
    "1_tr.csv": "37bfcc58da320bf6c37b22617ed821dcfa96ca4abd334adf4d42c8e3375d972b",
    "1_te.csv": "d9d9daf05915556fd13008fb6ad7d88e0c5a8a57e5a985548640d4cd1563712b",
    "2_featname.csv": "7431418fb193e02a1c1431f9446ccc227c8818a4d40c1cb72a2b640a0d8d38b7",
    "2_tr.csv": "b1d1d20f8793e5f11248218f19493d9a7be366ee5bbbaff585058401976f8a21",
    "2_te.csv": "546e9d7f640e54c4c1d6540ed2c1a3adb10497635e7d6b8d4099b4930271ac76",
    "3_featname.csv": "2b0b3451af16597ae34342a6abc99e397482fef30a61821a8e8fe7cb69276bae",
    "3_tr.csv": "fd8708bc0c41f774209f9e6a49a74c5a9acd510dd62eadc299a18d49ccd9e862",
    "3_te.csv": "c0d9efd6c35e8c5768b759238c95c64674d7e1e7f76ed07fca6f168d67e676f4",
    "labels_tr.csv": "5859aa107dbf406937938ebefbec122d01fea5d41a9bd0292199f4406749e45d",
    "labels_te.csv": "20d728c6f51f79ff5fa7719b960daf22074a0e6e1f3028869042b02ca4e3f68d",
}


def rosmap(cache: str | os.PathLike[str] | None = None) -> MuData:
    """Alzheimer's disease and controls from ROSMAP: 351 patients, three layers of 200 features.

    Evaluate with ``split="split"``. The features were chosen on the training patients, using the
    diagnosis, so any other split or cross-validation gives scores that are too good.

    The data are as prepared for MOGONET (https://github.com/txWang/MOGONET, MIT licence). The
    first call downloads 5 MB, and every call verifies the files' checksums.

    Parameters
    ----------
    cache
        The folder for the files. By default, ``omicweft/rosmap`` in the user's cache folder.

    Returns
    -------
    A MuData with the layers ``methylation``, ``mirna`` and ``mrna``, ``obs["diagnosis"]`` (``AD``
    or ``Control``) and ``obs["split"]`` (``train`` or ``test``). The source has no patient IDs,
    so they are row numbers.
    """
    files = _fetch(cache)

    def halves(stem: str) -> list[np.ndarray]:
        return [np.loadtxt(files[f"{stem}_{h}.csv"], delimiter=",", ndmin=2) for h in ("tr", "te")]

    train, test = halves("labels")
    labels = np.concatenate([train, test]).ravel()
    obs = pd.DataFrame(
        {
            "diagnosis": np.where(labels == 1, "AD", "Control"),
            "split": ["train"] * len(train) + ["test"] * len(test),
        },
        index=[f"S{row:03}" for row in range(1, len(labels) + 1)],
    )
    layers = {}
    for name, number in _LAYERS.items():
        features = files[f"{number}_featname.csv"].read_text(encoding="utf-8").splitlines()
        values = np.concatenate(halves(str(number)))
        layers[name] = AnnData(values, obs=obs[[]], var=pd.DataFrame(index=features))
    return join(layers, obs)


def _fetch(cache: str | os.PathLike[str] | None) -> dict[str, Path]:
    import pooch  # Slow to import, and only this cohort needs it.

    folder = pooch.os_cache("omicweft") / "rosmap" if cache is None else Path(cache).expanduser()
    source = pooch.create(folder, _URL, registry=_SHA256)
    files = {}
    for name in _SHA256:
        try:
            files[name] = Path(source.fetch(name))
        except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError.
            raise InputError(
                f"ROSMAP's {name} could not be downloaded intact: check the connection, or save "
                f"{_URL}{name} in {folder} yourself."
            ) from error
    return files
