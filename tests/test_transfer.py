from pathlib import Path

import pytest

from support import check, kernelgate


@pytest.mark.parametrize("size", [3, 4097])
@pytest.mark.parametrize("case", ["pinned", "pageable", "reallocating", "duplex",
                                  "device_to_device"])
def test_every_byte_arrives(device, case, size):
    kernelgate("check", "--device", device, "--filter", f"transfer/{case}", f"--set=bytes={size}",
               "--dump", "dump")
    source, copy = (Path(f"dump/transfer/{case}/{name}.bin").read_bytes()
                    for name in ("source", "copy"))
    assert copy == source and len(copy) == size and len(set(copy)) > 1


@pytest.mark.parametrize("name, value", [("bytes", 2), ("bytes", "2G"), ("host", "managed")])
def test_a_bad_parameter_is_rejected_by_name(name, value):
    assert name in check("cpu", "transfer/pinned", status=2, **{name: value}).stderr
