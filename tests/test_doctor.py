import re
from pathlib import Path

import pytest

import traced
from installed import use_fake_driver
from projects import program, shell
from support import commit_all

TOPICS = ["driver", "GPU", "CUPTI", "sanitizer", "counters", "gnuplot", "git history"]


@pytest.fixture(autouse=True)
def driver(fake_gpu, monkeypatch):
    use_fake_driver(monkeypatch)


def doctor(status=0, **variables):
    """Each topic's lines. Every gap must have its cost and its remedy."""
    said = traced.gate("doctor", program=(), status=status, **variables).stdout
    entries = {entry[5:17].strip(): entry for entry in re.split(r"\n(?=\S)", said)}
    assert list(entries) == TOPICS
    for entry in entries.values():
        assert entry.startswith("ok ") or re.match(r"gap .+\n +Cost: .+\n +Remedy: .+", entry)
    return entries


@pytest.mark.sanitized
def test_a_machine_with_all_that_it_needs():
    commit_all()
    said = doctor(KERNELGATE_SANITIZER=str(program("tool", "")))
    assert "13.0" in said["driver"] and "Fake GPU, at 1500 MHz and 3000 GB/s" in said["GPU"]
    assert all(said[topic].startswith("ok") for topic in ("CUPTI", "sanitizer", "git history"))


def test_a_driver_without_a_gpu():
    said = doctor(status=2, FAKE_NO_DEVICE="1")
    assert said["driver"].startswith("ok") and "no CUDA-capable device" in said["GPU"]


def test_gaps_that_leave_a_gate_name_the_extra_for_this_driver():
    said = doctor(FAKE_CUDA_12="1", KERNELGATE_CUPTI="/absent.so", PATH=str(Path.cwd()),
                  KERNELGATE_SANITIZER=str(program("tool", "echo it is broken >&2; exit 1")))
    assert "/absent.so" in said["CUPTI"] and "[cu12]" in said["CUPTI"]
    assert "it is broken" in said["sanitizer"]
    assert said["gnuplot"].startswith("gap") and said["git history"].startswith("gap")


def test_a_shallow_clone(monkeypatch):
    commit_all()
    commit_all()
    shell('git clone -q --depth=1 "file://$PWD" shallow')
    monkeypatch.chdir("shallow")
    assert "git fetch --unshallow" in doctor()["git history"]
