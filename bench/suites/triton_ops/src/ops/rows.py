# mypy: ignore-errors
import torch
import triton
import triton.language as tl

EPSILON = tl.constexpr(1e-5)


@triton.jit
def load_row(x, width, other, BLOCK: tl.constexpr):
    inside = tl.arange(0, BLOCK) < width
    at = tl.program_id(0) * width + tl.arange(0, BLOCK)
    return at, inside, tl.load(x + at, mask=inside, other=other).to(tl.float32)


@triton.jit
def softmax_kernel(out, x, width, BLOCK: tl.constexpr):
    at, inside, row = load_row(x, width, -1e4, BLOCK)
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, powers / tl.sum(powers, 0), mask=inside)


@triton.jit
def rms_norm_kernel(out, x, width, BLOCK: tl.constexpr):
    at, inside, row = load_row(x, width, 0.0, BLOCK)
    tl.store(out + at, row * tl.rsqrt(tl.sum(row * row, 0) / width + EPSILON), mask=inside)


@triton.jit
def layer_norm_kernel(out, x, width, BLOCK: tl.constexpr):
    at, inside, row = load_row(x, width, 0.0, BLOCK)
    row = tl.where(inside, row - tl.sum(row, 0) / width, 0.0)
    tl.store(out + at, row * tl.rsqrt(tl.sum(row * row, 0) / width + EPSILON), mask=inside)


@triton.jit
def row_sum_kernel(out, x, width, BLOCK: tl.constexpr):
    _, _, row = load_row(x, width, 0.0, BLOCK)
    tl.store(out + tl.program_id(0), tl.sum(row, 0))


def by_row(kernel, out, x):
    kernel[(x.shape[0],)](out, x, x.shape[1], triton.next_power_of_2(x.shape[1]))
    return out


def softmax(x):
    return by_row(softmax_kernel, torch.empty_like(x), x)


def rms_norm(x):
    return by_row(rms_norm_kernel, torch.empty_like(x), x)


def layer_norm(x):
    return by_row(layer_norm_kernel, torch.empty_like(x), x)


def row_sum(x):
    return by_row(row_sum_kernel, x.new_empty(x.shape[0]), x)
