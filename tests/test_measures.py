"""Measures other than time, from a results file or a script to the verdict and the history."""
import json
from pathlib import Path

import pytest
from hypothesis import example, given, settings, strategies as st

import waits
from support import MACHINE, by_name, case, commit_all, compare, kernelgate, steady, write_results
from test_bisect import line, search
from test_gate import OTHER_CARD, play, side
from test_history import record, run_file, trend

pytestmark = pytest.mark.usefixtures("no_charts")
MIB = 1 << 20
LEVEL = 50000


def measured(rounds=10, time=LEVEL, name="a/x", fields=None, **measures):
    """A measure is one value for all rounds, or a list."""
    entry = case(name, steady(time, rounds), **fields or {})
    for key, values in measures.items():
        for index, taken in enumerate(entry["rounds"]):
            taken[key] = values[index] if isinstance(values, list) else values
    return entry


def judge(base, candidate, *options, status, **fields):
    return compare([base], [candidate], *options, status=status, **fields)["cases"][0]


def verdicts(judged):
    return {name: measure["verdict"] for name, measure in judged["measures"].items()}


@pytest.mark.parametrize("key, before, after, verdict", [
    ("memory_bytes", 100 * MIB, 106 * MIB, "larger"),
    ("memory_bytes", 100 * MIB, 104 * MIB, "same"),
    ("memory_bytes", MIB, 2 * MIB, "same"), ("memory_bytes", 0, 3 * MIB, "larger"),
    ("memory_bytes", 100 * MIB, 0, "same"), ("waits", 1000, 1001, "larger"),
    ("waits", 0, 1, "larger"), ("waits", 0, 0, "same"), ("waits", 5, 2, "same"),
    ("launches", 1, 100, "same"), ("copied_bytes", 0, 1 << 40, "same")])
@pytest.mark.parametrize("machine", [MACHINE, OTHER_CARD])
def test_an_exact_count_needs_no_statistics_and_holds_on_any_card(key, before, after, verdict,
                                                                  machine):
    judged = judge(measured(**{key: before}), measured(**{key: after}),
                   status=int(verdict == "larger"), candidate_machine=machine)
    assert judged["verdict"] == verdict
    assert judged["change"] == 0, "the case's own keys are of its time"


def test_a_comparison_has_every_measure():
    counts = {"memory_bytes": 64 * MIB, "waits": 2, "launches": 7}
    comparison = compare([measured(**counts)],
                         [measured(fields={"parent": "a"}, **{**counts, "waits": 103},
                                   allocations=3)], status=1)
    judged, = comparison["cases"]
    assert verdicts(judged) == {"time": "same", "memory": "same", "waits": "larger",
                                "launches": None, "allocations": None}
    counted = judged["measures"]["waits"]
    assert [counted[key] for key in ("unit", "base", "candidate", "change")] == [
        "count", 2, 103, pytest.approx(50.5)]
    assert judged["measures"]["allocations"]["base"] is None
    assert (judged["parent"], judged["measure"]) == ("a", "waits")
    assert judged["reason"].startswith("waits 2 -> 103")
    assert comparison["summary"].startswith("Larger: 1 of 1")


def test_a_count_that_varies_is_judged_like_a_time():
    def varying(level):
        return measured(20, waits=[level + index % 3 for index in range(20)])
    assert judge(varying(100), varying(101), status=0)["verdict"] == "same"
    assert judge(varying(100), varying(130), status=1)["verdict"] == "larger"


def test_a_measure_has_the_hosts_margin_if_the_host_bounds_it():
    def elapsed(factor, **fields):
        return measured(fields=fields, elapsed_ns=steady(9e5 * factor, 10))
    assert judge(elapsed(1), elapsed(1.05), status=1)["measure"] == "elapsed"
    judge(elapsed(1, host_bounds=["elapsed"]), elapsed(1.05), status=0)
    judge(elapsed(1), elapsed(1.05, host_bounds=["elapsed"]), status=1)


@pytest.mark.parametrize("elapsed, verdict", [(0.9, "faster"), (1.05, "same"), (1.5, "slower")])
def test_a_case_is_never_faster_while_it_takes_longer(elapsed, verdict):
    host = {"host_bounds": ["elapsed"]}
    judged = judge(measured(fields=host, elapsed_ns=steady(9e5, 10)),
                   measured(time=0.9 * LEVEL, fields=host, elapsed_ns=steady(9e5 * elapsed, 10)),
                   status=None)
    assert (judged["verdict"], verdicts(judged)["time"]) == (verdict, "faster")


def test_stray_launches_on_both_sides_leave_no_doubt():
    def strays(offset):
        return {"name": "a/x", "bound": "host", "rounds": [
            {"samples_ns": [time] * 4 + [time * (1 + (index * 7 + offset) % 11)]}
            for index, time in enumerate(steady(LEVEL))]}
    assert verdicts(judge(strays(0), strays(5), status=0)) == {"time": "same", "mean": "same"}


def test_every_third_launch_slow_fails_the_gate(monkeypatch):
    waits.create(monkeypatch)
    waits.change("/* RUN */", "static int calls; if (++calls % 3 == 0) copy_and_wait(run, 2900);")
    waits.gate("regress", "--base=HEAD", status=1)
    assert verdicts(by_name(waits.report())[waits.SECOND]) == {
        "time": "same", "mean": "slower", "memory": "same"}
    assert waits.outcome(waits.FIRST)[0] == "same"


@pytest.mark.parametrize("text, status", [
    ("[a/x]\nwarn = memory", 1), ("[a/x]\nwarn = Memory, waits", 0), ("[a]\nwarn = yes", 0),
    ("[general]\nwarn = waits memory", 0), ("[general]\nwarn = waits\nmemory_threshold = 60%", 0),
    ("[general]\nwarn = yes\n[a/x]\nwarn = time", 1),
    ("[a/x]\nwarn = waits\nmemory_threshold = 60", 0), ("[a/x]\nwarn = waits\nthreshold = 60", 1),
    ("[a/x]\nwarn = launches", 2)])
def test_settings_reach_the_measures_that_they_name(text, status):
    Path("kernelgate.ini").write_text(text)
    write_results("base.json", [measured(memory_bytes=100 * MIB, waits=1)])
    write_results("new.json", [measured(memory_bytes=150 * MIB, waits=2)])
    kernelgate("compare", "base.json", "new.json", status=status)


@pytest.mark.parametrize("kind, up_to, time, status", [
    ("larger", 60, LEVEL, 0), ("larger", 40, LEVEL, 1), ("slower", 60, LEVEL, 1),
    ("larger", 60, 1.1 * LEVEL, 1)])
def test_a_declaration_excuses_its_own_kind(kind, up_to, time, status):
    commit_all()
    Path("kernelgate-changes.ini").write_text(f"[{kind} a/*]\nup_to = {up_to}\nreason = A cache.")
    judged = judge(measured(memory_bytes=100 * MIB), measured(time=time, memory_bytes=150 * MIB),
                   status=status)
    assert bool(judged["allowed"]) == (status == 0)


@pytest.mark.parametrize("key, value", [("waits", -1), ("memory_bytes", "many"), ("mean_ns", 0)])
def test_a_bad_measure_is_named(key, value):
    write_results("bad.json", [measured(**{key: value})])
    assert f"rounds[0].{key}: must be" in kernelgate("compare", "bad.json", "bad.json",
                                                     status=2).stderr


@given(st.lists(st.integers(0, 1 << 50), min_size=2, max_size=12))
@settings(max_examples=15)
def test_a_count_survives_a_file_and_is_never_larger_than_itself(counts):
    entry = measured(len(counts), waits=counts, memory_bytes=counts)
    assert "larger" not in verdicts(judge(entry, entry, status=None)).values()
    kernelgate("merge", "new.json", "-o", "again.json")
    assert json.loads(Path("again.json").read_text())["cases"][0]["rounds"][0]["waits"] == counts[0]


@given(st.lists(st.floats(1, 1e12), min_size=2, max_size=6))
@example([1000 / 3, 2000 / 3])
@settings(max_examples=10)
def test_a_report_holds_the_very_values_that_it_judged(values):
    entry = measured(len(values), elapsed_ns=values, waits=values)
    for taken, value in zip(entry["rounds"], values):
        taken["samples_ns"] = [value]
    write_results("run.json", [entry])
    kernelgate("report", "run.json", "run.json", "-o", "out", status=None)
    kept, = json.loads(Path("out/results.json").read_text())["cases"]
    assert kept["rounds"] == entry["rounds"]


def test_a_value_that_is_short_in_decimal_is_written_so():
    write_results("run.json", [case("a/x", [1234.56])])
    kernelgate("merge", "run.json", "-o", "again.json")
    assert '"samples_ns":[1234.56]' in Path("again.json").read_text()


def test_a_measure_that_the_baseline_lacks_is_judged_by_pairing():
    run = play(baseline=side("old"), base=side("old", measures={"memory": [64 * MIB]}),
               candidate=side("new", measures={"memory": [128 * MIB]}))
    assert (run["verdict"], run["measure"], run["basis"]) == ("larger", "memory", "paired")
    run = play(baseline=side("old"), candidate=side("old", measures={"memory": [64 * MIB]}))
    assert (run["verdict"], run["builds"]) == ("same", 0)


def test_bisect_follows_a_measure():
    found = search(line(lambda index: {"measures": {"waits": [4 * (index >= 11)]}}))
    assert (found["commit"], found["measure"], found["verdict"]) == ("11", "waits", "larger")


def test_the_history_finds_a_step_in_any_measure_and_names_it_once():
    record(*(run_file(index, [measured(
        6, LEVEL * (1.2 if index >= 4 else 1), mean_ns=LEVEL * (1.2 if index >= 4 else 1),
        waits=3 * (index >= 8), launches=index)]) for index in range(12)))
    found = trend()["a/x"]
    steps = {name: [(step["commit"], step["before"], step["after"]) for step in measure["steps"]]
             for name, measure in found["measures"].items()}
    assert [step["commit"] for step in found["steps"]] == ["r4"]
    assert steps == {"mean": [], "waits": [("r8", 0, pytest.approx(3))], "launches": []}
    assert "a/x (waits)" in kernelgate("trend", "--history=history").stdout
