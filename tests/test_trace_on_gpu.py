"""The tracer with the real driver and CUPTI, which the other tests replace with fakes."""
import json
import subprocess
from pathlib import Path

import pytest

from projects import NVCC, cuda_home
from support import ROOT, by_name, kernelgate
from traced import FEATURES, launches

pytestmark = pytest.mark.gpu
KEYS = {"memory": "memory_bytes", "copied": "copied_bytes"}


def build(source, program, *options):
    subprocess.run([NVCC, "-arch=native", "-ldl", ROOT / "tests/tracing" / source, "-o", program,
                    *options], check=True)
    return program


def build_whole(program, *options):
    return build("whole.cu", program, f"-L{cuda_home()}/lib64/stubs", "-lcuda", *options)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return build_whole(tmp_path_factory.mktemp("whole") / "whole")


def trace(*command, status=0):
    return kernelgate("run", "--device", "cuda", "--rounds", 1, "-o", "run.json", "--", *command,
                      status=status)


def traced_cases():
    return by_name(json.loads(Path("run.json").read_text()))


def test_every_way_of_launching_is_seen():
    trace(build("features.cu", "./features"))
    assert launches(traced_cases()) == FEATURES


@pytest.mark.parametrize("part", ["waits", "memory", "graph", "endings", "domains"])
def test_a_program_has_the_measures_that_it_states(whole, part):
    Path("whole").symlink_to(whole)  # its folder's name has the word that marks a pytest suite
    trace("sh", "-c", f"./whole {part} >stated")
    cases, stated = traced_cases(), [line.split() for line in open("stated")]
    assert stated and [[name, measure, str(cases[name]["rounds"][0][KEYS.get(measure, measure)])]
                       for name, measure, _ in stated] == stated
    assert cases["total"]["memory"] == ("reserved" if part == "graph" else "requested")


@pytest.mark.parametrize("part, complaint", [
    ("taken", "graph was not recorded"), ("detached", "detached CUPTI"),
    ("device", "from the device")])
def test_what_cannot_be_recorded_is_refused(whole, part, complaint):
    assert complaint in trace(whole, part, status=2).stderr


def test_a_kernel_that_launches_others_is_refused():
    program = build_whole("./whole", "-rdc=true")
    assert "from the device" in trace(program, "nested", status=2).stderr
