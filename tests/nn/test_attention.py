import numba
import numpy as np
import pytest
import torch
from torch_geometric.nn import GATConv

from omicweft import threads
from omicweft.nn import attention, lanes
from omicweft.nn.activation import activate
from omicweft.nn.attention import GraphAttention
from omicweft.nn.graph import Graph


def random_adjacency(nodes, density, seed):
    upper = np.triu(np.random.default_rng(seed).random((nodes, nodes)) < density, 1)
    adjacency = upper | upper.T
    adjacency[0] = adjacency[:, 0] = False  # an isolated node
    return adjacency


def run_layer(layer, x, upstream):
    x = x.clone().requires_grad_()
    layer.zero_grad()
    out = layer(x)
    out.backward(upstream)
    d_dst, d_src = layer.scoring.grad.transpose(1, 2)
    return out, x.grad, layer.weight.grad, d_dst, d_src, layer.bias.grad


def run_gatconv(layer, adjacency, x, upstream, dtype):
    """The oracle: a GATConv of its own, one patient at a time."""
    conv = GATConv(layer.inputs, layer.channels, layer.heads, negative_slope=layer.slope).to(dtype)
    with torch.no_grad():
        conv.lin.weight.copy_(layer.weight)
        conv.att_dst.copy_(layer.scoring[0].transpose(0, 1))
        conv.att_src.copy_(layer.scoring[1].transpose(0, 1))
        conv.bias.copy_(layer.bias)
    x = x.to(dtype, copy=True).requires_grad_()
    edges = torch.as_tensor(np.array(adjacency.nonzero()))
    out = torch.stack([conv(x[..., b].T, edges).T for b in range(x.shape[-1])], dim=-1)
    out.backward(upstream.to(dtype))
    return out, x.grad, conv.lin.weight.grad, conv.att_dst.grad, conv.att_src.grad, conv.bias.grad


def make_case(nodes, density, inputs, heads, channels, patients, slope=0.7, use_pyg=False):
    generator = torch.Generator().manual_seed(nodes + patients)
    adjacency = random_adjacency(nodes, density, nodes)
    layer = GraphAttention(Graph.of(adjacency), inputs, heads, channels, slope, generator, use_pyg)
    layer.bias.data.normal_(generator=generator)
    x = torch.randn(inputs, nodes, patients, generator=generator)
    upstream = torch.randn(heads * channels, nodes, patients, generator=generator)
    return layer, adjacency, x, upstream


def assert_equals_gatconv(layer, adjacency, x, upstream):
    """Equal to GATConv in double precision, within the rounding that it shows itself in single."""
    exact = run_gatconv(layer, adjacency, x, upstream, torch.float64)
    single = run_gatconv(layer, adjacency, x, upstream, torch.float32)
    for ours, theirs, rounded in zip(run_layer(layer, x, upstream), exact, single, strict=True):
        tolerance = 2e-5 * max(1, theirs.abs().max()) + 10 * (rounded - theirs).abs().max()
        torch.testing.assert_close(ours.double(), theirs, rtol=0, atol=tolerance.item())


@pytest.mark.parametrize("use_pyg", [False, True])
@pytest.mark.parametrize("patients", [1, 7, 8, 33])
@pytest.mark.parametrize(("inputs", "heads", "channels"), [(1, 4, 8), (32, 3, 16), (5, 2, 7)])
def test_outputs_and_gradients_equal_gatconv(inputs, heads, channels, patients, use_pyg):
    assert_equals_gatconv(*make_case(23, 0.3, inputs, heads, channels, patients, use_pyg=use_pyg))


@pytest.mark.parametrize("seed", range(15))
def test_random_shapes_equal_gatconv(seed):
    rng = np.random.default_rng(seed)
    nodes, inputs, heads, channels, patients = map(int, rng.integers(1, [30, 4, 4, 10, 20]))
    density, slope = rng.choice([0, 0.2, 1]), float(rng.choice([0, 0.2, 0.7, 1]))
    assert_equals_gatconv(*make_case(nodes, density, inputs, heads, channels, patients, slope))


@pytest.mark.parametrize("inputs", [1, 3])
@pytest.mark.parametrize(
    ("size", "shift"), [(0, 0), (1e-20, 0), (8, 0), (30, 0), (1, 60), (1, -60)]
)
def test_extreme_inputs_equal_gatconv(inputs, size, shift):
    layer, adjacency, x, upstream = make_case(23, 0.3, inputs, 2, 5, 9)
    assert_equals_gatconv(layer, adjacency, x * size + shift, upstream)


@pytest.mark.parametrize("size", [1e4, 1e12])
def test_huge_inputs_attend_to_the_best_neighbour_alone(size):
    layer, adjacency, x, upstream = make_case(12, 0.4, 1, 2, 4, 9)
    # Whole multiples leave no near-tie that float32 would round otherwise than the oracle.
    x = size * (x.argsort(dim=1) - 5.5)
    assert_equals_gatconv(layer, adjacency, x, upstream)


def test_an_extreme_patient_leaves_the_others_alone():
    layer, _, x, _ = make_case(23, 0.3, 3, 2, 4, 8)
    wild = x.clone()
    wild[..., 0] *= 1e6
    torch.testing.assert_close(layer(wild)[..., 1:], layer(x)[..., 1:])


def test_the_thread_count_changes_no_bit(monkeypatch):
    layer, _, x, upstream = make_case(40, 0.3, 6, 3, 8, 32)
    serial = run_layer(layer, x, upstream)
    monkeypatch.setattr(attention, "_PRODUCTS_A_THREAD", 1)
    monkeypatch.setattr(threads, "count", lambda: 5)
    threaded = run_layer(layer, x, upstream)
    assert all(torch.equal(a, b) for a, b in zip(threaded, serial, strict=True))


@pytest.mark.parametrize("used", [(0,), (1,), (0, 1)])
def test_fused_activation_equals_torch(used):
    generator = torch.Generator().manual_seed(0)
    level = 30 * torch.randn(5, 7, 16, generator=generator) ** 3
    reduction = torch.randn(5, generator=generator)
    results = []
    for on_kernel in (True, False):
        inputs = [own.clone().requires_grad_() for own in (level, reduction)]
        outputs = activate(*inputs, on_kernel)
        loss = sum((outputs[i] * level[0].sin()).sum() for i in used)
        results.append([*outputs, *torch.autograd.grad(loss, inputs, materialize_grads=True)])
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)


def test_vector_exp_equals_numpy():
    @numba.njit
    def exp_in_place(values):
        for row in range(len(values)):
            lanes.store(values, (row,), lanes.exp(lanes.load(values, (row,))))

    values = np.linspace(-80, 80, 8000, dtype=np.float32).reshape(-1, lanes.WIDTH)
    expected = np.exp(values.astype(float))
    exp_in_place(values)
    np.testing.assert_allclose(values, expected, rtol=5e-7)


@pytest.mark.parametrize(
    ("indptr", "indices"),
    [([0, 1, 2], [0, 2]), ([0, 1, 2], [-1, 1]), ([0, 0, 2], [0, 1]), ([0, 3, 4], [0, 0, 0, 1])],
)
def test_unsound_graphs_never_reach_the_kernel(indptr, indices):
    with pytest.raises(ValueError, match="not valid"):
        Graph(np.int32(indptr), np.int32(indices))
