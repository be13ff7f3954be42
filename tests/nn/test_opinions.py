from functools import reduce

import numpy as np
import pytest
import torch
from scipy.special import digamma

from omicweft.nn import opinions
from omicweft.nn.graph import Graph
from omicweft.nn.teminet import Architecture, Network
from omicweft.nn.training import Schedule, train


def opinion(logits):
    evidence = np.log1p(np.exp(logits))
    strength = (evidence + 1).sum()
    return evidence / strength, len(logits) / strength


def dempster(first, second):
    (b1, u1), (b2, u2) = first, second
    conflict = np.outer(b1, b2).sum() - b1 @ b2
    return (b1 * b2 + b1 * u2 + b2 * u1) / (1 - conflict), u1 * u2 / (1 - conflict)


def loss_by_hand(own, truth, kl_weight):
    belief, uncertainty = own
    alpha = belief * len(belief) / uncertainty + 1
    misleading = torch.tensor(truth + (1 - truth) * alpha)
    dirichlet = torch.distributions.Dirichlet
    kl = torch.distributions.kl_divergence(dirichlet(misleading), dirichlet(misleading**0))
    return truth @ (digamma(alpha.sum()) - digamma(alpha)) + kl_weight * kl.item()


@pytest.mark.parametrize("seed", range(10))
def test_fusion_equals_the_pairwise_rule_in_any_order(seed):
    rng = np.random.default_rng(seed)
    logits = 4 * rng.normal(size=(rng.integers(1, 8), rng.integers(2, 7)))
    fused = opinions.fuse(opinions.log_evidence(torch.tensor(logits)))
    belief, uncertainty = opinions.belief_and_uncertainty(fused)
    expected = reduce(dempster, map(opinion, rng.permutation(logits)))
    np.testing.assert_allclose(belief, expected[0], rtol=1e-7)
    np.testing.assert_allclose(uncertainty, expected[1], rtol=1e-7)


def small_network(fusion="trust", use_pyg=False):
    rng = np.random.default_rng(0)
    graphs = [Graph.of(np.triu(rng.random((n, n)) < 0.4, 1)) for n in (9, 5, 7)]
    plan = Architecture((2, 3), (4, 5), 0.7, (8, 6), 0.3, fusion, use_pyg)
    network = Network(graphs, 3, plan, torch.Generator().manual_seed(0)).eval()
    layers = [torch.tensor(3 * rng.normal(size=(5, g.nodes)), dtype=torch.float32) for g in graphs]
    present = torch.tensor([[1, 1, 1], [1, 0, 1], [0, 0, 1], [1, 1, 0], [1, 1, 1]]).float()
    return network, layers, present, torch.eye(3)[[0, 1, 2, 1, 0]]


def test_the_full_loss_equals_its_formula():
    network, layers, present, truth = small_network()
    logits = network(layers, present)[0].detach().double().numpy()
    expected = 0
    for own, has, y in zip(logits, present.bool().numpy(), truth.double().numpy(), strict=True):
        each = [opinion(layer) for layer in own[has]]
        expected += sum(loss_by_hand(o, y, 0.4) for o in [*each, reduce(dempster, each)])
        expected += 2 * sum(np.log(np.exp(layer).sum()) - layer @ y for layer in own[has])
    loss = network.loss(layers, present, truth, kl_weight=0.4, gamma=2)
    assert loss.item() == pytest.approx(expected / 5, rel=1e-5)


@pytest.mark.parametrize("fusion", ["trust", "concatenate"])
def test_an_absent_layer_drops_out_exactly(fusion):
    network, layers, present, truth = small_network(fusion)
    changed = [x + 50 * (1 - has[:, None]) for x, has in zip(layers, present.T, strict=True)]
    assert network.loss(layers, present, truth, 1, 1) == network.loss(changed, present, truth, 1, 1)


def test_the_whole_network_has_the_gradients_of_gatconv():
    gradients = []
    for use_pyg in (False, True):
        network, *batch = small_network(use_pyg=use_pyg)
        gradients.append(
            torch.autograd.grad(network.loss(*batch, 1, 1), list(network.parameters()))
        )
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-6)


def test_training_returns_the_mean_of_the_last_epochs_weights():
    network, seen = torch.nn.Linear(1, 1, bias=False), []

    def note_weight():
        seen.append(network.weight.item())
        return False

    schedule = Schedule(epochs=8, batch_size=2, learning_rate=0.1, weight_decay=0, averaged=0.5)
    train(network, lambda *_: network.weight.sum(), 4, schedule, torch.Generator(), note_weight)
    np.testing.assert_allclose(np.diff(seen), -0.2, rtol=1e-4)  # two Adam steps an epoch
    assert network.weight.item() == pytest.approx(np.mean(seen[4:]))
