import struct
from pathlib import Path

import pytest

from support import check, kernelgate


@pytest.mark.parametrize("request_cycles", [1, 20011])
def test_a_spin_stops_at_the_first_reading_past_its_request(device, request_cycles):
    kernelgate("check", "--device", device, "--filter", "clock/spin",
               f"--set=cycles={request_cycles}", "--dump", "dump")
    raw = Path("dump/clock/spin/spins.bin")
    cycles, short_of_it, _, steps, total, _ = struct.unpack("6Q", raw.read_bytes())
    assert short_of_it < request_cycles <= cycles
    a, b = 6, 4
    for _ in range(steps):
        a = (a + b) % 2**32
        b = (b + a) % 2**32
    assert steps > 0 and total == b


@pytest.mark.parametrize("case, name, value", [("spin", "cycles", 0), ("spin", "cycles", "2G"),
                                               ("counter_read", "pairs", 0)])
def test_a_bad_parameter_is_rejected_by_name(case, name, value):
    assert name in check("cpu", f"clock/{case}", status=2, **{name: value}).stderr
