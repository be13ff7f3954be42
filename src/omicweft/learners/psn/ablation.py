"""Ablation in a PSN, where each feature moves a patient among the training patients."""

import numpy as np

from ...graphs.patient_network import Reference
from ...preprocessing.pipeline import Inputs
from .classifier import Classifier
from .graphs import HEAVIEST
from .placement import Placement, fuse, neighbour_means


def falls(
    placement: Placement, classifier: Classifier, inputs: Inputs, baselines: list[np.ndarray]
) -> np.ndarray:
    """Patients × features × classes, for fusion by features: only one layer's graph changes."""
    ablations = [_Ablation(*own) for own in zip(placement.references, baselines, strict=True)]
    widths = [len(baseline) for baseline in baselines]
    result = np.zeros((len(inputs.present), sum(widths), len(classifier.part.seen)), np.float32)
    by_layer = np.split(result, np.cumsum(widths)[:-1], axis=1)
    for i, present in enumerate(inputs.present):
        placed = [np.full((1, own.values.shape[1]), np.nan) for own in placement.nodes]
        for m in np.flatnonzero(present):
            similarity = np.clip(ablations[m].similarity(inputs.values[m][i]), 1e-300, HEAVIEST)
            placed[m] = neighbour_means(
                similarity, placement.nodes[m].values, placement.n_neighbors
            )
        for m in np.flatnonzero(present):
            by_graph = [own[:1].repeat(len(placed[m]), axis=0) for own in placed]
            by_graph[m] = placed[m]
            scores = classifier.decision_function(
                classifier.standardise(fuse(by_graph, placement.nodes))
            )
            by_layer[m][i] = scores[0] - scores[1:]
    return result


class _Ablation:
    def __init__(self, reference: Reference, baseline: np.ndarray) -> None:
        self.reference, self.baseline = reference, baseline
        centred = reference.values - reference.values.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(centred, axis=1)
        self.directions = np.ascontiguousarray(centred.T / np.where(lengths > 0, lengths, np.inf))

    def similarity(self, values: np.ndarray) -> np.ndarray:
        """To the training patients: of one patient, and of that patient without each feature."""
        reference, width = self.reference, len(values)
        if reference.power is None:
            ablated = np.where(np.eye(width + 1, width, -1), self.baseline, values)
            return reference.similarity(ablated)
        # One feature changes a correlation by one term, so no product needs to be taken again.
        x = (values - reference.mean) / reference.sd
        x -= x.mean()
        shift = (self.baseline - values) / reference.sd
        squares = x @ x + np.append(0, shift * (2 * x + shift * (1 - 1 / width)))
        products = np.zeros((width + 1, self.directions.shape[1]))
        np.multiply(shift[:, None], self.directions, out=products[1:])
        products += x @ self.directions
        products /= 2 * np.sqrt(np.where(squares > 1e-12, squares, np.inf))[:, None]
        products += 0.5
        return np.power(products.clip(0, 1, out=products), reference.power, out=products)
