"""Any program can report to --exec and `import` in kernelgate's own results format."""
import json
import socket
from pathlib import Path

import pytest

from peer_files import FRESH, write
from support import MACHINE, by_name, case, kernelgate

EXEC = ("--device", "cpu", "--exec", "cp own.json {out}" + FRESH)
GOOD = case("a", [5])


def document(*cases, **fields):
    return {"format": 1, "cases": list(cases), **fields}


def imported(*documents):
    paths = [write(f"in{index}.json", entry) for index, entry in enumerate(documents)]
    kernelgate("import", *paths, "-o", "out.json")
    return json.loads(Path("out.json").read_text())


def measured(*cases, status=0):
    write("own.json", document(*cases))
    kernelgate("run", *EXEC, "--rounds", 2, "-o", "out.json", status=status)
    return json.loads(Path("out.json").read_text())


def verdict(entry, status):
    write("own.json", document(entry))
    done = kernelgate("regress", *EXEC, "--format", "json", status=status)
    return json.loads(done.stdout)["cases"][0]["verdict"]


def test_each_run_of_the_program_is_one_round_on_this_machine():
    results = measured({"name": "a", "rounds": [{"samples_ns": [5, 6.5]}, {"samples_ns": [7]}]})
    entry, = results["cases"]
    assert [taken["samples_ns"] for taken in entry["rounds"]] == [[5, 6.5, 7]] * 2
    assert (entry["bound"], results["machine"]["host"]) == ("device", socket.gethostname())


def test_a_program_reports_its_own_failures_and_skips():
    cases = by_name(measured(GOOD, {"name": "b", "status": "FAILED", "message": "wrong sum"},
                             {"name": "c", "status": "skipped", "message": "no FP8"}, status=3))
    assert [(entry["status"], entry.get("message")) for entry in cases.values()] == [
        ("ok", None), ("failed", "wrong sum"), ("skipped", "no FP8")]


def test_a_program_is_gated():
    write("own.json", document(case("a", [1000], problem="n=1")))
    kernelgate("baseline", *EXEC)
    assert verdict(case("a", [1000], problem="n=1"), 0) == "same"
    assert verdict(case("a", [3000], problem="n=1"), 1) == "slower"
    assert verdict(case("a", [3000], problem="n=3"), None) == "new"


def test_a_program_that_doubles_its_memory_is_larger():
    def holding(megabytes):
        return {"name": "a", "rounds": [{"samples_ns": [1000], "memory_bytes": megabytes << 20}]}

    write("own.json", document(holding(64)))
    kernelgate("baseline", *EXEC)
    assert verdict(holding(64), 0) == "same"
    assert verdict(holding(128), 1) == "larger"


def test_measures_stay_with_their_rounds_and_a_case_with_its_parent():
    full = {"samples_ns": [5], "mean_ns": 6, "elapsed_ns": 7.5, "memory_bytes": 1 << 40, "waits": 0,
            "launches": 3, "allocations": 4, "copied_bytes": 9}
    child = {"name": "a/b", "parent": "a", "rounds": [{**full, "sm_clock_mhz": 1}]}
    results = imported(document(GOOD, case("a/b", [4])), document(GOOD, child))
    entry = by_name(results)["a/b"]
    assert (entry["parent"], entry["rounds"]) == ("a", [{"samples_ns": [4]}, full])


def test_the_rounds_of_one_run_give_the_median_of_a_measure():
    rounds = [{"samples_ns": [5], "waits": waits} for waits in (9, 1, None, 2)]
    entry, = measured({"name": "a", "rounds": rounds})["cases"]
    assert [taken["waits"] for taken in entry["rounds"]] == [2, 2]


@pytest.mark.parametrize("machine", [MACHINE, {"backend": "cpu", "device": "Z", "toolkit": "13"}])
def test_import_joins_rounds_and_keeps_what_decides_a_verdict(machine):
    details = {"problem": "n=1", "bound": "host", "disturbed": "hot",
               "figures": [{"kind": "rate", "amount": 8, "unit": "B"}]}
    results = imported(document(case("a", [1, 2], **details), machine=machine, timer_floor_ns=32),
                       document(case("a", [3], bound="host"), machine=machine))
    entry, = results["cases"]
    assert [taken["samples_ns"] for taken in entry["rounds"]] == [[1], [2], [3]]
    assert {key: entry[key] for key in details} == details
    assert (results["machine"], results["timer_floor_ns"]) == (machine, 32)


def test_a_file_as_windows_saves_it():
    text = json.dumps(document(case("a", [5], bound="Host")), indent=1).replace("\n", "\r\n\r\n")
    Path("in.json").write_bytes(text.encode("utf-8-sig"))
    kernelgate("import", "in.json", "-o", "windows.json")
    assert json.loads(Path("windows.json").read_text()) == imported(
        document(case("a", [5], bound="host")))


def test_files_of_different_problems_are_not_joined():
    paths = [write(f"{size}.json", document(case("a", [5], problem=size))) for size in "12"]
    said = kernelgate("import", *paths, "-o", "out.json", status=2).stderr
    assert '2.json: the problem of a is "2", but was "1"' in said


@pytest.mark.parametrize("bad, complaint", [
    ({"cases": [GOOD]}, "format: must be 1"),
    (document(GOOD, format=3), "format: must be 1"),
    (document(), "holds no benchmark"),
    (document(cases={"a": 1}), "cases: must be a list"),
    (document(GOOD, GOOD), "cases[1].name: must differ"),
    (document(case("", [5])), "cases[0].name: must not be empty"),
    (document(case("a", [])), "cases[0].rounds: must hold a round"),
    (document(case("a", [], rounds=[[5]])), "cases[0].rounds[0]: must be an object"),
    (document(case("a", [], rounds=[{}])), "cases[0].rounds[0].samples_ns: must be a list"),
    *[(document(case("a", [5, time])), "cases[0].rounds[1].samples_ns[0]: must be")
      for time in (0, -1, "5", True, None, float("nan"), float("inf"))],
    *[(document(case("a", [], rounds=[{"samples_ns": [5], key: value}])), f"rounds[0].{key}: must")
      for key, value in (("waits", -1), ("memory_bytes", "1M"), ("elapsed_ns", 0))],
    (document(case("a", [5], parent=1)), "cases[0].parent: must be text"),
    (document(case("a", [5], status="fine")), "cases[0].status: must be ok, skipped or failed"),
    (document(case("a", [5], bound="gpu")), "cases[0].bound: must be device or host"),
    (document(case("a", [5], figures=[{"kind": "rate", "unit": "B"}])), "figures[0].amount"),
    (document(GOOD, machine={"backend": "cuda"}), "machine.device: must be text"),
    (document(GOOD, timer_floor_ns=-1), "timer_floor_ns: must be"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_file_is_refused_with_the_place(bad, complaint):
    said = kernelgate("import", write("bad.json", bad), "-o", "out.json", status=2).stderr
    assert "bad.json: " in said and complaint in said


def test_a_bad_file_under_exec_names_the_command_and_the_place():
    write("own.json", document(case("a", [0])))
    said = kernelgate("run", *EXEC, status=2).stderr
    assert "cp own.json" in said and "cases[0].rounds[0].samples_ns[0]: must be positive" in said
