"""A long run says where it is and where its time went, and an interrupted one keeps its rounds."""
import fcntl
import json
import os
import pty
import re
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

from backends import install_backend
from peer_files import FRESH, google, repetition, write
from support import BUILD, PLAIN, by_name, case, compare, kernelgate, steady, write_results

COPY = "cp times.json {out}" + FRESH
UNREACHED = {"partial": True, "unmeasured": {"b": "the run was interrupted"}}


@pytest.fixture(autouse=True)
def times(isolated):
    write("times.json", google(repetition("a", 1000), repetition("b", 2000)))


def run(command, rounds, *options, status=0):
    return kernelgate("run", "--device=cpu", "--rounds", rounds, "--exec", command, *options,
                      status=status)


def interrupting(number, in_round):
    """Has written its results by then, so a round that was cut short could be taken for whole.
    The command's parent is the observer, whose parent is the runner."""
    return (f"{COPY}; echo >> rounds; test $(wc -l < rounds) -lt {in_round} || "
            f"{{ kill -{number} $(cut -d' ' -f4 /proc/$PPID/stat); sleep 100; }}")


def test_a_log_gets_a_few_lines_with_the_round_and_the_time_left():
    lines = run(f"sleep 0.3; {COPY}", 12).stderr.splitlines()
    rounds = [line for line in lines if line.startswith("Round")]
    assert 0 < len(rounds) < 8 and "\033" not in "".join(lines)
    assert re.fullmatch(r"Round \d+ of 12; about \d+ s left in this stage", rounds[-1])


def read_until(terminal, words):
    said = b""
    while words not in said:
        assert select.select([terminal], [], [], 60)[0], said
        said += terminal.read(4096)
    return said


def test_waiting_for_the_gpu_is_no_part_of_the_time_left():
    install_backend("tests/pinning_backend.c")
    command = ["./kernelgate", "run", "--device=cuda", "--rounds=60", "--filter=lapses/fake_gpu",
               f"--load={BUILD}/fixtures/cpu/lapses.so"]
    ours, theirs = pty.openpty()
    with open("/tmp/kernelgate-pinning.lock", "a") as lock, open(ours, "rb", 0) as terminal:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with subprocess.Popen(command, stderr=theirs) as runner:
            said = read_until(terminal, b"waiting for its turn")
            time.sleep(2.5)
            fcntl.flock(lock, fcntl.LOCK_UN)
            said += read_until(terminal, b"Round 3 ")
            runner.kill()
    os.close(theirs)
    assert b"min left" not in said


def seconds_by_name(rows):
    return {name: float(seconds) for seconds, name in re.findall(r"(\S+) s +\d+%  (.*)", rows)}


def timings(stderr):
    total, activities, cases = re.search(
        r"Where the (\S+) s went:\n(.*?)(?:The costliest cases:\n(.*))?\Z", stderr, re.S).groups("")
    return float(total), seconds_by_name(activities), seconds_by_name(cases)


def test_a_commands_time_is_put_down_to_it():
    total, activities, cases = timings(run(f"sleep 0.2; {COPY}", 3, "--timings").stderr)
    assert activities["running the command"] >= 0.6 and not cases
    assert sum(activities.values()) == pytest.approx(total, abs=0.01 * len(activities))


def test_the_gates_time_adds_up_and_names_the_costliest_cases(device):
    done = kernelgate("regress", "--device", device, "--small", "--filter=sobel/*", "--budget=0",
                      "--timings", "--format=json", status=None)
    total, activities, cases = timings(done.stderr)
    assert {"checking against the references", "taking samples, each with its check",
            "writing the report"} < set(activities)
    assert min(activities.values()) >= 0
    assert sum(activities.values()) == pytest.approx(total, abs=0.01 * len(activities))
    assert cases and set(cases) <= set(by_name(json.loads(done.stdout)))


def test_the_time_is_accounted_for_only_on_request():
    assert "went" not in run(COPY, 1).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_keeps_the_rounds_that_it_finished(number):
    done = run(interrupting(int(number), 4), 10, "-o", "r.json", status=-number)
    results = json.loads(Path("r.json").read_text())
    assert results["partial"] is True and "unmeasured" not in results
    assert [len(entry["rounds"]) for entry in results["cases"]] == [3, 3]
    assert "r.json, marked as partial" in done.stderr and "Measured 2 of 2" in done.stdout


def test_a_whole_run_is_not_partial():
    run(COPY, 2, "-o", "r.json")
    assert "partial" not in json.loads(Path("r.json").read_text())


def interrupt_at(name, pattern):
    """A terminal is told of each case as it starts."""
    reader, terminal = pty.openpty()
    with subprocess.Popen([PLAIN, "run", "--device=cpu", "--load", BUILD / "fixtures/cpu/faults.so",
                           "--set=fault=endless", "--filter", pattern, "-o", "r.json"],
                          stderr=terminal, stdout=subprocess.DEVNULL) as runner:
        os.close(terminal)
        seen = b""
        while name.encode() not in seen:
            seen += os.read(reader, 1000)
        runner.terminate()
        assert runner.wait() == -signal.SIGTERM
    os.close(reader)


def test_the_case_that_was_cut_short_has_not_failed():
    interrupt_at("faults/faulty", "*")
    results = json.loads(Path("r.json").read_text())
    assert [(entry["name"], entry["status"]) for entry in results["cases"]] == [
        ("faults/before", "ok")]
    assert set(results["unmeasured"]) == {"faults/faulty", "faults/faulty_no_graph", "faults/after"}


def test_an_earlier_file_stays_if_nothing_was_measured():
    earlier = Path(write_results("r.json", [])).read_text()
    interrupt_at("faults/faulty", "faults/faulty")
    assert Path("r.json").read_text() == earlier


def test_partial_results_are_judged_as_far_as_they_go():
    cases = [case("a", steady(1000))]
    notes = compare(cases, cases, status=0, partial=True)["notes"]
    assert sum("is partial" in note for note in notes) == 2


@pytest.mark.parametrize("base, candidate", [
    ("whole", "cut"), ("cut", "whole"), ("older", "cut")])
def test_a_case_that_was_not_reached_is_neither_missing_nor_a_pass(base, candidate):
    first, second = case("a", steady(1000)), case("b", steady(2000))
    write_results("whole", [first, second])
    write_results("older", [first])
    write_results("cut", [first], **UNREACHED)
    assert "partial" in kernelgate("compare", base, candidate, status=2).stdout


def test_one_partial_shard_makes_the_whole_partial():
    write_results("1.json", [case("a", steady(1000))], shard={"index": 1, "count": 2})
    write_results("2.json", [case("c", steady(1000))], shard={"index": 2, "count": 2}, **UNREACHED)
    kernelgate("merge", "1.json", "2.json", "-o", "all.json")
    assert UNREACHED.items() <= json.loads(Path("all.json").read_text()).items()
