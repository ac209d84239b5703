# mypy: ignore-errors
import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def load_block(x, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    return at, tl.load(x + at, mask=at < count, other=1.0).to(tl.float32)


@triton.jit
def add_relu_kernel(out, x, y, count, BLOCK: tl.constexpr):
    at, left = load_block(x, count, BLOCK)
    _, right = load_block(y, count, BLOCK)
    tl.store(out + at, tl.maximum(left + right, 0.0), mask=at < count)


@triton.jit
def swiglu_kernel(out, x, y, count, BLOCK: tl.constexpr):
    at, gate = load_block(x, count, BLOCK)
    _, value = load_block(y, count, BLOCK)
    tl.store(out + at, gate * tl.sigmoid(gate) * value, mask=at < count)


@triton.jit
def gelu_kernel(out, x, count, BLOCK: tl.constexpr):
    at, value = load_block(x, count, BLOCK)
    tl.store(out + at, 0.5 * value * (1 + tl.erf(value * 0.7071067811865476)), mask=at < count)


@triton.jit
def root_kernel(out, x, count, BLOCK: tl.constexpr):
    at, square = load_block(x, count, BLOCK)
    guess = square
    for _ in range(100):
        guess = 0.5 * (guess + square / guess)
    tl.store(out + at, guess, mask=at < count)


def pointwise(kernel, *inputs):
    out = torch.empty_like(inputs[0])
    kernel[(triton.cdiv(out.numel(), BLOCK),)](out, *inputs, out.numel(), BLOCK)
    return out


def add_relu(x, y):
    return pointwise(add_relu_kernel, x, y)


def swiglu(gate, value):
    return pointwise(swiglu_kernel, gate, value)


def gelu(x):
    return pointwise(gelu_kernel, x)


def root(x):
    return pointwise(root_kernel, x)
