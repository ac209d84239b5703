"""Which imported benchmarks are the same case, and what a change of their tool says."""
import json
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from pytest import approx

from peer_files import aggregate, cold, google, hyperfine_2, nvbench, pytest_file, repetition, state
from support import by_name, kernelgate
from test_import import compared, imported, rounds


def google_of(program, time=1, *others, **context):
    document = google(repetition("fill", time), *others)
    document["context"].update(executable=program, **context)
    return document


def nvbench_with(**meta):
    document = nvbench(state(cold("mean", 1)))
    return {**document, "meta": {**document["meta"], **meta}}


def pytest_of(project):
    return {**pytest_file(data=[1]), "commit_info": {"project": project}}


def test_another_programs_namesake_cannot_hide_a_slowdown():
    for side, time in (("base.json", 100), ("new.json", 300)):
        said = imported(*[google_of("./small", time, repetition("own", 7)),
                          google_of("./large", 5000)] * 8, output=side)["said"]
    cases = by_name(json.loads(
        kernelgate("compare", "base.json", "new.json", "--format=json", status=1).stdout))
    assert {name: entry["change"] for name, entry in cases.items()} == {
        "fill (small)": approx(2), "fill (large)": 0, "own": 0}
    assert "another program" in said


@pytest.mark.parametrize("programs, names", [
    (["./bench", "/ci/build/bench", "..\\build\\bench"] * 2, ["fill"]),
    ([f"/ci/job{job}/build/bench" for job in range(4)], ["fill"]),
    (["/ci/a/bin/bench", "/ci/b/bin/bench"] * 2, ["fill (a/bin/bench)", "fill (b/bin/bench)"]),
    ([f"/ci/job{job}/{part}/bench" for job in range(2) for part in "ab"],
     ["fill (a/bench)", "fill (b/bench)"]),
    (["bench", None, 7], ["fill"])])
def test_a_program_is_known_by_the_end_of_its_path(programs, names):
    assert list(rounds(imported(*map(google_of, programs)))) == names


@pytest.mark.parametrize("make, name", [
    (lambda program: nvbench_with(argv=[program, "--json"]), "copy/N=4"),
    (pytest_of, "a.py::test_x"),
    (lambda program: hyperfine_2([1], command=program, name="sort"), "sort")])
def test_the_other_tools_programs_stay_apart(make, name):
    assert rounds(imported(*map(make, "abab"))) == {f"{name} (a)": [[1e9]] * 2,
                                                    f"{name} (b)": [[1e9]] * 2}


def test_two_programs_files_that_were_joined_into_one():
    rows = [repetition("a", time, family_index=0, repetition_index=index)
            for index, time in [(0, 1), (1, 2), (0, 7), (1, 8)]]
    assert rounds(imported(google(*rows))) == {"a": [[1, 2]], "a #2": [[7, 8]]}


@pytest.mark.parametrize("given_name, repetitions, name", [
    ("a/8/repeats:3", 3, "a/8"), ("a/repeats:3", None, "a"),
    ("a/min_time:0.500/min_warmup_time:0.100/repeats:9/process_time/real_time/threads:4", 9,
     "a/process_time/real_time/threads:4"),
    ("a/iterations:5/repeats:3/manual_time", 3, "a/iterations:5/manual_time"),
    ("a/repeats:3", 1, "a/repeats:3"), ("a/repeats:3/size:8", 3, "a/repeats:3/size:8")])
def test_how_long_to_measure_is_no_part_of_a_name(given_name, repetitions, name):
    for row in repetition(given_name, 5), aggregate(given_name, "mean", 5):
        assert rounds(imported(google({**row, "repetitions": repetitions}))) == {name: [[5]]}


def test_benchmarks_that_differ_only_in_that_keep_their_names():
    assert rounds(imported(google(repetition("a/repeats:2", 1), repetition("a/repeats:3", 2)))) == {
        "a/repeats:2": [[1]], "a/repeats:3": [[2]]}


@pytest.mark.parametrize("version, is_clue", [("v1.9.1", True), ("v1.8.5", False), (None, False)])
def test_another_version_of_the_library_is_a_clue(version, is_clue):
    entry, = compared(google_of("b", 25, library_version="v1.8.5"),
                      google_of("b", 100, library_version=version), status=1)["cases"]
    assert any("Google Benchmark" in clue for clue in entry["clues"]) == is_clue


@pytest.mark.parametrize("make, tool", [
    (lambda version: nvbench_with(version={"nvbench": {"string": version}}), "nvbench"),
    (lambda version: {**pytest_file(data=[1]), "version": version}, "pytest-benchmark"),
    (lambda version: {**hyperfine_2([1]), "metadata": {"hyperfine_version": version}},
     "hyperfine")])
def test_each_tools_version_is_kept(make, tool):
    results = imported(make("2"), make("1"))
    assert results["cases"][0]["build"] == {"system": {tool: "1 + 2"}}
    assert "several versions" in results["said"]


def parametrised(*rows):
    return {**pytest_file(), "benchmarks": [
        {"fullname": f"a.py::t[{label}]", "params": params, "stats": {"data": [time]}}
        for label, params, time in rows]}


@pytest.mark.parametrize("label, params, spelt", [
    ("shape0", {"shape": [40, 50]}, "shape=(40,50)"),
    ("8-dtype1-x10",
     {"n": 8, "dtype": "UNSERIALIZABLE[torch.float16]", "x1": {"b": 1.5, "a": None}},
     "8-dtype=torch.float16-x1=(a=null,b=1.5)"),
    ("small", {"shape": [4]}, "small"), ("layer0", {"layer": "layer0"}, "layer0"),
    ("0", None, "0")])
def test_a_parameters_value_replaces_its_position(label, params, spelt):
    results = imported(parametrised((label, params, 1)))
    assert list(rounds(results)) == [f"a.py::t[{spelt}]"] and not results["said"]


@pytest.mark.parametrize("values", [
    ["UNSERIALIZABLE[<a.Model object at 0x7f00beef>]"], ["UNSERIALIZABLE[PosixPath('/a')]"],
    ["UNSERIALIZABLE[{'a', 'b'}]"], [[0.123456789]], [list(range(500))], [[1], [1]]])
def test_a_value_that_cannot_name_a_case_leaves_its_position_and_a_note(values):
    results = imported(parametrised(*[(f"x{at}", {"x": x}, 1) for at, x in enumerate(values)]))
    assert list(rounds(results)) == [f"a.py::t[x{at}]" for at in range(len(values))]
    assert "give it an id" in results["said"]


@settings(max_examples=10)
@given(st.lists(st.lists(st.integers(-9, 9999), max_size=3), min_size=2, max_size=5, unique_by=str),
       st.randoms())
def test_any_order_of_parameters_gives_each_its_own_time(shapes, random):
    def named(timed):
        return rounds(imported(parametrised(*[(f"shape{at}", {"shape": shape}, time)
                                              for at, (time, shape) in enumerate(timed)])))

    timed = list(enumerate(shapes, 1))
    assert named(timed) == named(random.sample(timed, len(timed)))


def test_the_real_pytest_benchmark_has_its_parameters_spelt_out():
    pytest.importorskip("pytest_benchmark")
    Path("bench.py").write_text("import pytest\n"
                                "@pytest.mark.parametrize('shape', [(1, 5), (4, 5)])\n"
                                "@pytest.mark.parametrize('rows', [range(3)])\n"
                                "def test_x(benchmark, shape, rows):\n"
                                "    benchmark.pedantic(sum, (shape,))\n")
    kernelgate("run", "--device=cpu", "--rounds=1", "-o", "out.json", "--exec",
               f"{sys.executable} -m pytest -q bench.py --benchmark-json={{out}}")
    assert list(by_name(json.loads(Path("out.json").read_text()))) == [
        f"bench.py::test_x[rows=range(0, 3)-shape=({first},5)]" for first in (1, 4)]
