"""Two Triton kernels, and two loops of PyTorch's own."""
import torch
import triton
import triton.language as tl
from torch import Tensor


@triton.jit  # type: ignore[misc]
def product(a: tl.tensor, b: tl.tensor, c: tl.tensor, N: tl.constexpr, TILE: tl.constexpr) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, N, 32):
        inner = start + tl.arange(0, 32)
        left = tl.load(a + rows * N + inner[None, :])
        right = tl.load(b + inner[:, None] * N + columns)
        total = tl.dot(left, right, total, input_precision="tf32")
    tl.store(c + rows * N + columns, total)


@triton.jit  # type: ignore[misc]
def scale(x: tl.tensor, y: tl.tensor, BLOCK: tl.constexpr) -> None:
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + places, 2 * tl.load(x + places))


def multiply(a: Tensor, b: Tensor) -> Tensor:
    c = torch.empty_like(a)
    product[(len(a) // 64, len(a) // 64)](a, b, c, len(a), 64)
    return c


def double(x: Tensor) -> Tensor:
    y = torch.empty_like(x)
    scale[(x.numel() // 1024,)](x, y, 1024)
    return y


def train(x: Tensor, steps: int) -> float:
    loss = 0.0
    for _ in range(steps):
        x = torch.tanh(x)
        loss += x.mean()
    return loss


def watch(x: Tensor, steps: int) -> list[Tensor]:
    history = []
    for _ in range(steps):
        x = torch.sin(x)
        history.append(x.max())
    return history
