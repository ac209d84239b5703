import pytest
import torch

import layers


@pytest.fixture
def ones() -> torch.Tensor:
    return torch.ones(2048, 2048, device="cuda")


def test_multiply(ones: torch.Tensor) -> None:
    for _ in range(5):
        result = layers.multiply(ones, ones)
    assert result[0, 0] == len(ones)


def test_double(ones: torch.Tensor) -> None:
    for _ in range(5):
        result = layers.double(ones)
    assert result[0, 0] == 2


def test_train(ones: torch.Tensor) -> None:
    assert layers.train(ones, 20) > 0


def test_watch(ones: torch.Tensor) -> None:
    assert len(layers.watch(ones, 20)) == 20
