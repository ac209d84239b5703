# mypy: ignore-errors
import pytest
import torch

from gating_ops import gated


def inputs(count):
    torch.manual_seed(0)
    return torch.randn(count, device="cuda"), torch.randn(count, device="cuda")


# One count is no multiple of the block. It is one of 16, so Triton compiles the same code for all.
@pytest.mark.parametrize("count", [1024, 2048, 4096, 8192, 10000, 65536])
def test_plain(count):
    values, gates = inputs(count)
    torch.testing.assert_close(gated(values, gates), values * gates.sigmoid())


def test_graph():
    values, gates = inputs(10000)
    gated(*inputs(1024))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = gated(values, gates)
    graph.replay()
    torch.testing.assert_close(result, values * gates.sigmoid())
