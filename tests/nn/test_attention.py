import numba
import numpy as np
import pytest
import torch
from torch_geometric.nn import GATConv

from omicweft import threads
from omicweft.nn import attention, lanes
from omicweft.nn.attention import GraphAttention, by_patient, in_blocks
from omicweft.nn.graph import Graph


def random_adjacency(nodes, density, seed):
    upper = np.triu(np.random.default_rng(seed).random((nodes, nodes)) < density, 1)
    adjacency = upper | upper.T
    adjacency[0] = adjacency[:, 0] = False  # an isolated node
    return adjacency


def run_layer(layer, x, upstream):
    """The level's two outputs, and the gradients of its input and of every parameter."""
    x, reduction = x.clone().requires_grad_(), reduction_of(layer, torch.float32)
    level, reduced = layer(in_blocks(x), reduction)
    outputs = by_patient(level)[: len(x)], reduced[: len(x)]
    inputs = x, layer.weight, layer.bias, reduction, layer.scoring
    *grads, d_scoring = torch.autograd.grad(outputs, inputs, upstream)
    return *outputs, *grads, *d_scoring.transpose(1, 2)


def reduction_of(layer, dtype):
    return torch.linspace(-1, 2, len(layer.bias), dtype=dtype, requires_grad=True)


def run_gatconv(layer, adjacency, x, upstream, dtype):
    """The oracle: a GATConv of its own, one patient at a time."""
    conv = GATConv(layer.inputs, layer.channels, layer.heads, negative_slope=layer.slope).to(dtype)
    att_dst, att_src = layer.scoring.transpose(1, 2)
    own = {"lin.weight": layer.weight, "att_dst": att_dst, "att_src": att_src, "bias": layer.bias}
    conv.load_state_dict(own)
    x, reduction = x.to(dtype, copy=True).requires_grad_(), reduction_of(layer, dtype)
    edges = torch.as_tensor(np.array(adjacency.nonzero()))
    level = torch.nn.functional.elu(torch.stack([conv(patient, edges) for patient in x]))
    outputs = level, level @ reduction
    inputs = x, conv.lin.weight, conv.bias, reduction, conv.att_dst, conv.att_src
    return *outputs, *torch.autograd.grad(outputs, inputs, [own.to(dtype) for own in upstream])


def make_case(nodes, density, inputs, heads, channels, patients, slope=0.7, use_pyg=False):
    generator = torch.Generator().manual_seed(nodes + patients)
    adjacency = random_adjacency(nodes, density, nodes)
    layer = GraphAttention(Graph.of(adjacency), inputs, heads, channels, slope, generator, use_pyg)
    layer.bias.data.normal_(generator=generator)
    shapes = (patients, nodes, inputs), (patients, nodes, heads * channels), (patients, nodes)
    x, *upstream = (torch.randn(shape, generator=generator) for shape in shapes)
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
    layer, _, x, upstream = make_case(23, 0.3, 3, 2, 4, 8)
    wild = x.clone()
    wild[0] *= 1e6
    torch.testing.assert_close(*(run_layer(layer, own, upstream)[0][1:] for own in (wild, x)))


def test_the_thread_count_changes_no_bit(monkeypatch):
    layer, _, x, upstream = make_case(40, 0.3, 6, 3, 8, 32)
    serial = run_layer(layer, x, upstream)
    monkeypatch.setattr(attention, "_PRODUCTS_A_THREAD", 1)
    monkeypatch.setattr(threads, "count", lambda: 5)
    threaded = run_layer(layer, x, upstream)
    assert all(torch.equal(a, b) for a, b in zip(threaded, serial, strict=True))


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
