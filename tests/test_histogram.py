from pathlib import Path

import numpy
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support import check, kernelgate


def counts(device, case, *settings):
    kernelgate("check", "--device", device, "--filter", f"histogram/{case}", "--dump", "dump",
               *(f"--set={setting}" for setting in settings))
    return numpy.fromfile(f"dump/histogram/{case}/counts.bin", "u4")


@pytest.mark.parametrize("case", ["256_uniform", "64_warp_tables"])
@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(pattern=st.binary(min_size=1), repeats=st.integers(1, 5000))
def test_a_file_is_counted_as_numpy_counts_it(device, case, pattern, repeats):
    Path("in.bin").write_bytes(pattern * repeats)
    expected = repeats * numpy.bincount(list(pattern), minlength=256)
    assert counts(device, case, "file=in.bin", "bins=256").tolist() == expected.tolist()
    coarse = expected.reshape(64, 4).sum(axis=1)
    assert counts(device, case, "file=in.bin", "bins=64").tolist() == coarse.tolist()


def test_a_file_that_looks_like_text_is_counted_as_it_is():
    Path("in.txt").write_bytes(b"\xef\xbb\xbf# a\r\n")
    assert counts("cpu", "256_uniform", "file=in.txt")[[0xEF, ord("#"), 13]].tolist() == [1, 1, 1]


@pytest.mark.parametrize("case, share", [("256_uniform", 1 / 256), ("256_skewed", (7 / 8) ** 8),
                                         ("256_constant", 1)])
def test_each_input_has_its_share_in_the_fullest_bin(case, share):
    assert counts("cpu", case, "bytes=1M").max() / 2**20 == pytest.approx(share, rel=0.06)


def test_an_empty_file_is_rejected_by_name():
    Path("empty.bin").touch()
    assert "empty.bin" in check("cpu", "histogram/256_uniform", status=2, file="empty.bin").stderr


@pytest.mark.parametrize("name, value", [("bytes", 0), ("bytes", "2G"), ("bins", 128),
                                         ("input", "normal")])
def test_a_bad_parameter_is_rejected_by_name(name, value):
    assert name in check("cpu", "histogram/256_uniform", status=2, **{name: value}).stderr
