"""No file takes more memory to import than the stated limits allow."""
import json
import resource
import statistics
import subprocess
import sys
from pathlib import Path

import pytest

from peer_files import write
from support import PLAIN, ROOT, case


def refusal_within(megabytes, path):
    done = subprocess.run(
        [PLAIN, "import", path, "-o", "out.json"], capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2))
    assert done.returncode == 2 and not Path("out.json").exists()
    return done.stderr


def test_an_endless_stream_is_refused_at_the_size_limit():
    assert "/dev/zero: larger than the limit of 256 MiB" in refusal_within(400, "/dev/zero")


def test_a_file_that_outgrows_the_memory_is_refused_by_name():
    Path("in.json").write_text("[" + "1," * 8_000_000 + "1]")
    assert "in.json: too much to read in the memory" in refusal_within(200, "in.json")


@pytest.fixture
def import_within(monkeypatch):
    """Imports 3 cases of 2 rounds of 101 samples, with one limit lowered to suit them."""
    monkeypatch.syspath_prepend(ROOT / "suite/scripts")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    from importers import command
    rounds = [{"samples_ns": [index ** 2 for index in range(1, 102)]}] * 2
    write("in.json", {"format": 1, "cases": [case(name, [], rounds=rounds) for name in "abc"]})

    def run(limit, value):
        monkeypatch.setattr(f"importers.{limit}", value)
        return json.loads(command._answer(["in.json"], None, False))
    return run


@pytest.mark.parametrize("limit, enough", [
    ("combine.MOST_CASES", 3), ("combine.MOST_ROUNDS_IN_ALL", 6)])
def test_more_than_the_runner_can_hold_is_refused(import_within, limit, enough):
    assert len(import_within(limit, enough)["cases"]) == 3
    assert "import fewer" in import_within(limit, enough - 1)["refusal"]


def test_many_samples_in_all_are_thinned_and_keep_their_medians(import_within):
    cases = import_within("combine.MOST_SAMPLES_IN_ALL", 60)["cases"]
    rounds = [taken["samples_ns"] for entry in cases for taken in entry["rounds"]]
    assert [(len(times), statistics.median(times)) for times in rounds] == [(9, 51 ** 2)] * 6
