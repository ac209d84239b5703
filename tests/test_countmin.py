"""The countmin workload's reader and its parameters."""
from array import array
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from support import check, kernelgate

CASE = "countmin/shared_tables"


def count(device, text, query="a"):
    """The tokens that were read, and the query's estimate."""
    Path("words.txt").write_bytes(text)
    kernelgate("check", "--device", device, "--filter", CASE, "--dump", "out",
               "--set=file=words.txt", f"--set=query={query}")
    packed, offsets, estimates = (Path("out", CASE, f"{name}.bin").read_bytes()
                                  for name in ("text", "offsets", "estimates"))
    offsets = array("I", offsets)
    return [packed[start:end] for start, end in zip(offsets, offsets[1:])], array("I", estimates)[0]


def test_tokens_of_every_length_and_alignment(device):
    tokens = [bytes(range(255, 255 - length, -1)) for length in range(1, 42)] * 4
    assert count(device, b" ".join(tokens))[0] == tokens


@pytest.mark.parametrize("text", [b"a A #a a\n", b"\xef\xbb\xbfa\tA\r\n\r\n #a\r\na"])
def test_tokens_keep_their_case_and_hash_signs(device, text):
    assert count(device, text) == ([b"a", b"A", b"#a", b"a"], 2)


def test_long_tokens_differ_by_their_last_byte(device):
    stem = "Donaudampfschifffahrtskapitän"
    assert count(device, f"{stem}e {stem}s x {stem}s".encode(), f"{stem}s")[1] == 2


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(b"aab \t\n\r\v\f\x1f\x85\xa0\xff"), max_size=60).map(bytes))
def test_any_text_splits_at_ascii_white_space(tail):
    text = b"a" + tail
    assert count("cpu", text) == (text.split(), text.split().count(b"a"))


@pytest.mark.parametrize("text, message", [
    (b"one\ntwo\0", "words.txt: line 2: a NUL byte"),
    ("a b".encode("utf-16"), "save it as UTF-8"),
    (b"\xef\xbb\xbf \r\n", "words.txt has no tokens"),
])
def test_a_file_without_text_is_rejected(text, message):
    Path("words.txt").write_bytes(text)
    assert message in check("cpu", CASE, 2, file="words.txt").stderr


@pytest.mark.parametrize("parameters, message", [
    ({"query": "two words"}, "give exactly one"),
    ({"overestimate_rate": 0}, "overestimate_rate"),
    ({"error_rate": 1}, "error_rate"),
])
def test_bad_parameters_are_rejected(parameters, message):
    assert message in check("cpu", CASE, 2, **parameters).stderr


@pytest.mark.parametrize("parameters", [
    {"tokens": 1, "halves": 1, "overestimate_rate": 1, "error_rate": 0.99},
    {"overestimate_rate": 0.01062, "error_rate": 1e-6, "vocabulary": "16M"},  # 14 rows of 256
])
def test_extreme_shapes_pass(device, parameters):
    check(device, "countmin/*", **parameters)
