"""How far a piece's scores fall when one feature at a time is set to its training mean."""

import numpy as np
import torch
from captum.attr import FeatureAblation

from ..nn.training import tensor
from .pieces import Piece

_PATIENTS_AT_ONCE = 32
# A network is fastest on what fits the cache; other code has a cost for each call.
_ROWS_IN_TORCH = 256
_VALUES_ELSEWHERE = 4_000_000


def falls(piece: Piece) -> np.ndarray:
    """Patients × features × classes."""
    shares = piece.attribute()
    return _by_captum(piece) if shares is None else shares


def _by_captum(piece: Piece) -> np.ndarray:
    in_torch = piece.differentiable()
    width, ablation = len(piece.baseline), FeatureAblation(in_torch or piece.forward)
    rows = _ROWS_IN_TORCH if in_torch else _VALUES_ELSEWHERE // width
    values, baseline, present = (
        tensor(array) if in_torch else torch.from_numpy(array.astype(float))
        for array in (piece.values, piece.baseline[None], piece.present)
    )
    blocks = []
    for x, has in zip(*(t.split(_PATIENTS_AT_ONCE) for t in (values, present)), strict=True):
        # Without a target, Captum gives a row for each patient and class from the same passes.
        fall = ablation.attribute(
            x,
            baseline,
            additional_forward_args=(has,),
            perturbations_per_eval=max(1, rows // len(x)),
        )
        blocks.append(fall.view(len(x), -1, width).transpose(1, 2))
    return torch.cat(blocks).numpy()
