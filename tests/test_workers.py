"""No case inherits a slower process from the cases before it, or is blamed for its neighbours."""
import contextlib
import itertools
import os
import subprocess
from pathlib import Path

from backends import install_backend
from support import BUILD, kernelgate

WEAR = {"a": 1, "b": 1, "c": 0, "X": 2, "Y": 2}


def cases_by_worker(rounds):
    install_backend("tests/spoilable_backend.c")
    subprocess.run(["./kernelgate", "run", "--device=cuda", f"--rounds={rounds}", "-o", "run.json",
                    f"--load={BUILD}/fixtures/cpu/spoiling.so"], check=True)
    lines = [line.split() for line in Path("order.log").read_text().splitlines()]
    return ["".join(letter for _, letter in group)
            for _, group in itertools.groupby(lines, key=lambda line: line[0])]


def run_when_spoilt(worker):
    return [letter for index, letter in enumerate(worker)
            if sum(WEAR[earlier] for earlier in worker[:index]) >= 2]


def test_only_cases_that_spoil_a_worker_by_themselves_share_a_spoilt_one():
    workers = cases_by_worker(rounds=8)
    assert workers[:4] == ["X", "ab", "Y", "c"]
    sharers = {letter for worker in workers for letter in run_when_spoilt(worker)}
    assert sharers and sharers <= {"X", "Y"}


def test_busy_cores_do_not_disturb_a_short_case_that_keeps_its_own():
    with contextlib.ExitStack() as stack:
        for _ in range(os.cpu_count()):
            busy = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            stack.callback(busy.kill)
        kernelgate("run", "--device=cpu", f"--load={BUILD}/fixtures/cpu/lapses.so",
                   "--filter=lapses/double", "--rounds=3")
