# mypy: ignore-errors
import torch.nn.functional as F

import ops
from common import check, every_shape, sample


@every_shape
def test_add_relu(shape, dtype):
    x = sample(shape, dtype)
    check(ops.add_relu(x, x * x), F.relu(x.float() + (x * x).float()))


@every_shape
def test_swiglu(shape, dtype):
    x = sample(shape, dtype)
    check(ops.swiglu(x, x), F.silu(x.float()) * x.float())


@every_shape
def test_gelu(shape, dtype):
    x = sample(shape, dtype)
    check(ops.gelu(x), F.gelu(x.float()))


@every_shape
def test_root(shape, dtype):
    x = sample(shape, dtype).abs() + 1
    square = expected = x.double()
    for _ in range(300):
        expected = 0.5 * (expected + square / expected)
    check(ops.root(x), expected)
