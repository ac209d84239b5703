# mypy: ignore-errors
import pytest
import torch

SHAPES = [(rows, width) for rows in (129, 1024, 2048) for width in (500, 1024, 3000)]
DTYPES = [torch.float32, torch.float16, torch.bfloat16]
# As in most suites, collecting starts CUDA.
needs_ampere = pytest.mark.skipif(torch.cuda.get_device_capability() < (8, 0), reason="no BF16")


def every_shape(test):
    test = pytest.mark.parametrize("dtype", DTYPES)(test)
    return needs_ampere(pytest.mark.parametrize("shape", SHAPES)(test))


def sample(shape, dtype):
    torch.manual_seed(shape[0])
    return torch.randn(shape, device="cuda").to(dtype)


def check(actual, expected):
    torch.testing.assert_close(actual, expected.to(actual.dtype), rtol=0.02, atol=0.02)
