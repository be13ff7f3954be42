"""How far a piece's scores fall when one feature at a time is set to its training mean."""

import numpy as np
import torch
from captum.attr import FeatureAblation

from ..learners.boosting import Trees
from ..learners.psn.learner import PlacingMember
from ..learners.tabular import Part, TabularMember
from ..nn.training import tensor
from ..preprocessing.settings import Inputs
from . import placement
from .estimators import linear_weights
from .pieces import Piece

_PATIENTS_AT_ONCE = 32
# A network is fastest on what fits the cache; other code has a cost for each call.
_ROWS_IN_TORCH = 256
_VALUES_ELSEWHERE = 4_000_000


def falls(piece: Piece) -> np.ndarray:
    """Patients × features × classes."""
    if isinstance(piece.member, TabularMember):
        part = piece.member.parts[piece.part]
        if isinstance(part.scorer, Trees):
            return _in_all_classes(
                _of_trees(part.scorer, piece.values, piece.baseline), part, piece
            )
        if (weights := linear_weights(part.scorer)) is not None:
            change = (piece.values - piece.baseline).astype(np.float32)
            return _in_all_classes(change[..., None] * weights.astype(np.float32), part, piece)
    if isinstance(piece.member, PlacingMember) and piece.member.atlas.fusion == "feature":
        inputs = Inputs(piece.split(piece.values), piece.present)
        return placement.falls(piece.member, inputs, piece.split(piece.baseline, 0))
    return _by_captum(piece)


def _by_captum(piece: Piece) -> np.ndarray:
    width, ablation = len(piece.baseline), FeatureAblation(piece.forward())
    in_torch = piece.differentiable() is not None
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


def _of_trees(trees: Trees, values: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Only the few features on a patient's path through a tree can change that tree's score."""
    values, baseline = values.astype(np.float32), baseline.astype(np.float32)
    shape = (*values.shape, trees.roots.shape[1])
    patient, of_class = np.arange(len(values))[:, None, None], np.arange(shape[2])

    def descend(node: np.ndarray, ablated: np.ndarray | int) -> np.ndarray:
        feature = trees.feature[node]
        value = np.where(feature == ablated, baseline[feature], values[patient, feature])
        return trees.children[(value >= trees.value[node]).astype(np.intp), node]

    path = [np.broadcast_to(trees.roots, (len(values), *trees.roots.shape))]
    for _ in range(trees.depth):
        path.append(descend(path[-1], -1))
    asked = [trees.feature[node] for node in path[:-1]]
    total = np.zeros(np.prod(shape))
    for depth, feature in enumerate(asked):
        node = path[depth]
        for _ in range(depth, trees.depth):
            node = descend(node, feature)
        fall = trees.value[path[-1]] - trees.value[node]
        for earlier in asked[:depth]:
            fall[earlier == feature] = 0  # counted where the path first met it
        cell = (patient * shape[1] + feature) * shape[2] + of_class
        total += np.bincount(cell.ravel(), fall.ravel(), len(total))
    return total.reshape(shape).astype(np.float32)


def _in_all_classes(own: np.ndarray, part: Part, piece: Piece) -> np.ndarray:
    """A class that the part never saw follows the patient's least likely other one."""
    if part.seen.all():
        return own
    least = part.scorer.scores(piece.values).argmin(axis=1)
    every = np.repeat(own[np.arange(len(own)), :, least][..., None], len(part.seen), axis=2)
    every[..., part.seen] = own
    return every
