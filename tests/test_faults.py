"""A fault fails its own case with a precise message, and the other cases still run."""
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import BUILD, PLAIN, by_name, kernelgate

ANYWHERE = {
    "off_by_one": r"y[999]: expected",
    "nan": "actual nan",
    "never_runs": "never written",
    "overrun": "past the end of buffer 'y'",
    "changed_input": "changed an input",
    "segfault": "signal 11",
    "exits": "exited in the middle",
    "endless": "timed out",
    "out_of_memory": "out of",
}
ON_A_GPU = {
    "illegal_address": "illegal memory access",
    "bad_grid": "invalid",
    "synchronises": "KG_SYNCHRONISES",
    "escapes": "escapes the timed stream",
    "half_escapes": "escapes the timed stream",
}


def arguments(device, fault):
    return ["run", "--device", device, "--load", BUILD / "fixtures" / device / "faults.so",
            "--set", f"fault={fault}", "--rounds", "1", "-o", "run.json"]


def run_with(device, fault, status):
    timeout = ["--timeout", "2"] if fault == "endless" else []
    done = kernelgate(*arguments(device, fault), *timeout, status=status)
    cases = by_name(json.loads(Path("run.json").read_text()))
    assert cases["faults/before"]["status"] == cases["faults/after"]["status"] == "ok"
    return done, [cases["faults/faulty"], cases["faults/faulty_no_graph"]]


def assert_fails_alone(device, fault, message):
    done, faulty = run_with(device, fault, 3)
    for entry in faulty:
        assert entry["status"] == "failed"
        assert message in entry["message"]
    assert f"--set fault={fault} --filter faults/faulty\n" in done.stdout


@pytest.mark.sanitized
def test_without_a_fault_all_pass(device):
    assert [entry["status"] for entry in run_with(device, "none", 0)[1]] == ["ok", "ok"]


@pytest.mark.parametrize("fault", ANYWHERE)
def test_fault(device, fault):
    assert_fails_alone(device, fault, ANYWHERE[fault])


@pytest.mark.gpu
@pytest.mark.parametrize("fault", ON_A_GPU)
def test_cuda_fault(fault):
    assert_fails_alone("cuda", fault, ON_A_GPU[fault])


def test_a_declared_need_beyond_the_device_is_skipped(device):
    for entry in run_with(device, "too_large", 0)[1]:
        assert entry["status"] == "skipped"
        assert "GiB" in entry["message"]


def live_processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(process / "cwd") == str(folder) and int(process.name) != os.getpid():
                found.append(process)
        except OSError:
            pass
    return found


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def start_endless(device):
    runner = subprocess.Popen([PLAIN, *arguments(device, "endless")], stderr=subprocess.PIPE,
                              text=True)
    assert "Measuring" in runner.stderr.readline()
    assert wait_until(lambda: len(live_processes_in(Path.cwd())) == 3)  # with its observer
    return runner


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_worker(device, number):
    with start_endless(device) as runner:
        runner.send_signal(number)
        assert runner.wait() == -number
    assert wait_until(lambda: not live_processes_in(Path.cwd()))


@pytest.mark.gpu
def test_two_runs_on_one_gpu_take_turns():
    with start_endless("cuda") as first:
        with subprocess.Popen([PLAIN, *arguments("cuda", "none")], stderr=subprocess.PIPE,
                              text=True) as second:
            waited = any("waiting for its turn" in line for line in second.stderr)
            first.terminate()
            assert second.wait() == 0
    assert waited
