# mypy: ignore-errors
import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def gate_kernel(values, gates, result, count, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < count
    value = tl.load(values + offsets, mask=inside)
    gate = tl.load(gates + offsets, mask=inside)
    tl.store(result + offsets, value * tl.sigmoid(gate), mask=inside)


def gated(values, gates):
    result = torch.empty_like(values)
    gate_kernel[(triton.cdiv(values.numel(), BLOCK),)](values, gates, result, values.numel(), BLOCK)
    return result
