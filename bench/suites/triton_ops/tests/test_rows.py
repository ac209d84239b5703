# mypy: ignore-errors
import torch
import torch.nn.functional as F

import ops
from common import check, every_shape, sample


@every_shape
def test_softmax(shape, dtype):
    x = sample(shape, dtype)
    check(ops.softmax(x), torch.softmax(x.float(), 1))


@every_shape
def test_rms_norm(shape, dtype):
    x = sample(shape, dtype)
    check(ops.rms_norm(x), F.rms_norm(x.float(), shape[1:], eps=1e-5))


@every_shape
def test_layer_norm(shape, dtype):
    x = sample(shape, dtype)
    check(ops.layer_norm(x), F.layer_norm(x.float(), shape[1:]))


@every_shape
def test_row_sum(shape, dtype):
    x = sample(shape, dtype)
    check(ops.row_sum(x), x.float().sum(1))
