"""A kernel that pulls the clock down by itself is sampled with rests, on both sides."""
import json
import subprocess
from pathlib import Path

import pytest

from backends import gate, install_backend
from support import ROOT, commit_all

pytestmark = pytest.mark.usefixtures("no_charts")
GATE = """#include <kernelgate.h>
#include <stdlib.h>
static void setup(kg_run *run) {
    setenv("LAUNCH_NS", "%s", 1);
    kg_output(run, "y", KG_U8, 1, 0, 0);
}
static void write_one(kg_run *run) { *KG_DATA(uint8_t, run, "y") = 1; }
static const struct kg_case cases[] = {{"large", .launch = write_one}};
static const struct kg_workload gemm = {"gemm", .setup = setup, .reference = write_one,
                                        KG_CASES(cases)};
KG_MODULE(&gemm);
"""
BUILD_GATE = f"cc -shared -fPIC -I{ROOT}/suite/include gate.c -o gate.so"


@pytest.fixture(autouse=True)
def project(monkeypatch, quiet_machine):
    install_backend("tests/throttling_backend.c")
    monkeypatch.setenv("THROTTLES_FROM_NS", "10e6")
    Path(".gitignore").write_text("*.so\nkernelgate\nplots\n*.json\nbuild\nreport\n")
    Path("kernelgate.ini").write_text(f"[general]\nload = gate.so\nbuild = {BUILD_GATE}\n")


def write_gate(launch_ns):
    Path("gate.c").write_text(GATE % launch_ns)
    subprocess.run(BUILD_GATE, shell=True, check=True)


def measure(launch_ns, path="run.json", rounds=2):
    write_gate(launch_ns)
    gate("run", "--device=cuda", f"--rounds={rounds}", "-o", path)
    return json.loads(Path(path).read_text())["cases"][0]


def test_it_is_timed_at_the_full_clock():
    case = measure(11e6)
    assert case["provenance"]["rested"] and "disturbed" not in case
    assert [entry["sm_clock_mhz"] for entry in case["rounds"]] == [1980, 1980]
    assert max(max(entry["samples_ns"]) for entry in case["rounds"]) < 11.01e6


def test_a_long_kernel_that_keeps_its_clock_takes_no_rests():
    assert "rested" not in measure(9e6)["provenance"]


def test_a_clock_that_does_not_recover_is_not_the_kernels_doing(monkeypatch):
    monkeypatch.setenv("STUCK", "yes")
    assert "rested" not in measure(11e6)["provenance"]


def test_a_change_that_reaches_the_limit_is_paired_with_a_rested_base():
    write_gate(9.8e6)
    commit_all()
    write_gate(10.1e6)
    judged, = json.loads(gate("regress", "--device=cuda", "--base=HEAD",
                              "--format=json", "-o", "report", status=1))["cases"]
    assert judged["change"] == pytest.approx(10.1 / 9.8 - 1, abs=1e-3)
    for side in ("base", "results"):
        case, = json.loads(Path(f"report/{side}.json").read_text())["cases"]
        assert case["provenance"]["rested"]


def test_a_rested_baseline_serves_code_that_would_not_need_rests():
    write_gate(10.02e6)
    gate("baseline", "--device=cuda", "-o", "report")
    write_gate(9.98e6)
    judged, = json.loads(gate("regress", "--device=cuda", "--format=json",
                              "-o", "report"))["cases"]
    assert (judged["verdict"], judged["basis"]) == ("same", "stored")


def test_times_with_and_without_rests_are_not_compared():
    measure(9.99e6, "base.json", rounds=12)
    measure(10e6, "new.json", rounds=4)
    assert "'events' with rests" in gate("compare", "base.json", "new.json", status=2)
