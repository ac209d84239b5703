"""Bad input gets a message that names the place, and exit status 2."""
import json
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from support import MACHINE, case, kernelgate, steady, write_results

GOOD = case("a/x", steady(1000))
DOCUMENT = {"format": 1, "machine": MACHINE, "cases": [GOOD]}


def document(**fields):
    return json.dumps({**DOCUMENT, **fields}).encode()


def with_case(**fields):
    return document(cases=[{**GOOD, **fields}])


def compare_with(contents, status):
    Path("bad.json").write_bytes(contents)
    return kernelgate("compare", write_results("good.json", [GOOD]), "bad.json", status=status)


@pytest.mark.parametrize("contents, message", [
    (b"", "is empty"),
    (document()[:-40], "truncated"),
    (b"<<<<<<< HEAD\n{}", "line 1"),
    (b'{"benchmarks": []}', "kernelgate import"),
    (b"[1]", "not a kernelgate results file"),
    (document(format=3), "upgrade kernelgate"),
    (document().decode().encode("utf-16"), "save it as UTF-8"),
    (document(machine={"backend": "cuda"}), "machine.device"),
    (document(cases=[GOOD, GOOD]), "cases[1].name: 'a/x' is a duplicate"),
    (document(timer_floor_ns=-1), "timer_floor_ns"),
    (with_case(rounds=[{"samples_ns": [5, 0]}]), "cases[0].rounds[0].samples_ns[1]"),
    (with_case(rounds=[{"samples_ns": [-5]}]), "must be positive"),
    (with_case(rounds=[{"samples_ns": ["5"]}]), "must be positive"),
    (with_case(rounds=[{"samples_ns": [float("nan")]}]), "not valid JSON"),
    (with_case(rounds=[{"samples_ns": []}]), "at least one time"),
    (with_case(rounds=[]), "at least one round"),
    (with_case(status="fine"), "cases[0].status"),
    (with_case(bound=3), "cases[0].bound"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_results_file(contents, message):
    stderr = compare_with(contents, 2).stderr
    assert "bad.json: " in stderr and message in stderr
    assert "0 cases judged" in stderr.splitlines()[-1]


def test_a_file_as_windows_saves_it():
    text = "\ufeff" + json.dumps(DOCUMENT, indent=1).replace("\n", "\r\n").replace("ok", "OK")
    assert "1 same" in compare_with(text.encode(), 0).stdout


def test_a_file_past_the_limit_is_refused_unread():
    with open("huge.json", "wb") as huge:
        huge.truncate(1 << 40)
    assert "limit of 256 MiB" in kernelgate("compare", "huge.json", "huge.json", status=2).stderr


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 5000) | st.floats(allow_nan=False)
    | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(
        st.sampled_from(["name", "kind", "unit", "amount", "kernels", "samples_ns", "system",
                         "libraries", "set", "absolute", "small"]), inner),
    max_leaves=6)
CASE_KEYS = ["name", "status", "bound", "rounds", "message", "problem", "looks", "confirm_from",
             "machine", "parameters", "figures", "build", "disturbed", "outputs", "checks",
             "warnings", "provenance"]


@given(st.sampled_from(CASE_KEYS), JSON_VALUES)
@settings(max_examples=60)
def test_no_value_in_a_case_crashes_the_reader(key, value):
    slower = case("a/x", steady(2000))
    assert compare_with(document(cases=[{**slower, key: value}]), None).returncode in (1, 2, 3)


@pytest.mark.sanitized
@pytest.mark.parametrize("arguments, message", [
    (["frobnicate"], "unknown command"),
    (["run", "--frobnicate"], "--frobnicate"),
    (["run", "extra"], "unexpected argument"),
    (["compare", "good.json"], "too few arguments"),
    (["compare", "good.json", "absent.json"], "absent.json: cannot read"),
    (["compare", "good.json", "."], "not a regular file"),
    (["compare", "good.json", "good.json", "--format=yaml"], "--format"),
    *((["compare", "good.json", "good.json", f"--threshold={value}"], "--threshold")
      for value in ("abc", "-1", "0", "nan", "inf", "2,5", "", "1e9", "0x2", "2%%")),
    *((["run", f"--rounds={value}"], "--rounds") for value in ("0", "-1", "2.5", "99999")),
    *((["run", f"--shard={value}"], "--shard") for value in ("0/2", "3/2", "1", "a/b")),
    (["baseline", "--rounds=5"], "20 or more"),
    (["run", "--device=tpu"], "--device"),
    (["run", "--device=cuda:99"], "no GPU"),
    (["run", "--device=cpu", "--filter=histogram", "--filter=typo*"], "'typo*' matches no case"),
    (["run", "--device=cpu", "--set=nonsense=1"], "no selected case has a parameter"),
    (["run", "--device=cpu", "--set=nonsense"], "NAME=VALUE"),
    (["run", "--device=cpu", "--load=absent.so"], "absent.so: no such module"),
    (["run", "--device=cpu", "--load=good.json"], "cannot load it"),
    (["run", "--device=cpu", "-o", "good.json/run.json"], "cannot write"),
    (["regress", "--device=cpu", "-o", "good.json/report"], "cannot write"),
    (["baseline", "--device=cpu", "--baselines=good.json"], "cannot write"),
    (["regress", "--device=cpu", "--base=HEAD"], "not a revision"),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_bad_usage_is_refused_before_any_measuring(arguments, message):
    write_results("good.json", [GOOD])
    stderr = kernelgate(*arguments, status=2).stderr
    assert message in stderr and "Measuring" not in stderr
