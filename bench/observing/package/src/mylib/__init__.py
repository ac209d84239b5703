"""One Triton kernel, and one from a compiled extension."""
# mypy: ignore-errors
import ctypes
import pathlib

import triton
import triton.language as tl

SWEEPS = 2
BLOCK = 256
extension = ctypes.CDLL(next(str(path) for folder in __path__  # noqa: F821
                             for path in pathlib.Path(folder).glob("libsettle.so")))


@triton.jit
def triton_settle(values, block: tl.constexpr):
    places = values + tl.program_id(0) * block + tl.arange(0, block)
    value = tl.load(places)
    for _ in range(20000):
        value = value * 0.5 + 0.25
    tl.store(places, value)


def solve(values):
    for _ in range(SWEEPS):
        triton_settle[(len(values) // BLOCK,)](values, BLOCK)
        extension.settle(ctypes.c_void_p(values.data_ptr()), len(values))
