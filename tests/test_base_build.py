"""Waiting for the baseline's code: only the needed workloads are built, beside the sanitizer."""
import json
import shutil
from pathlib import Path

import pytest

import waits
from projects import shell
from support import PLAIN, ROOT, commit_all
from test_sanitizers import CLEAN, both_tools, calls, checks, gate, plant, second
from test_sanitizers import project  # noqa: F401
from waits import FIRST, SECOND, change

# Only the checkout has the file `untracked`.
PATIENT_BUILD = """make modules DEVICE=cpu || exit
[ -e untracked ] || timeout 20 sh -c 'until [ "$(wc -l <"$SANITIZER_CALLS")" -ge 4 ]; do
    sleep 0.1; done' 2>/dev/null
"""


@pytest.fixture
def patient_build(project):  # noqa: F811
    """The base's build fails unless the sanitizer runs before it ends."""
    Path("build.sh").write_text(PATIENT_BUILD)
    Path("kernelgate.ini").write_text("[general]\nload = build/modules/cpu\nthreshold = 100\n"
                                      "host_threshold = 100\nbuild = sh build.sh\n")
    commit_all()
    Path("untracked").touch()
    gate(command="baseline")
    waits.slow_second()


@pytest.mark.sanitized
def test_changed_cases_are_sanitized_once_while_the_base_is_built(patient_build):
    gate(status=1)
    assert waits.outcome() == ("slower", "paired")
    assert calls() == both_tools(FIRST, SECOND) and checks() == CLEAN


def test_what_the_tool_found_meanwhile_is_held_against_the_base(patient_build):
    plant("racecheck blur 12")
    gate(status=3)
    assert "blur at kernels.cu:12" in second()["reason"]
    assert calls() == sorted([*both_tools(FIRST, SECOND), f"racecheck {SECOND}"])


def test_a_run_of_the_tool_that_came_to_nothing_meanwhile_is_repeated(patient_build):
    change("/* RUN */", 'if (getenv("UNDER_SANITIZER") && unlink("build/once") == 0) '
           'kg_fail(run, "too busy");')
    Path("build/once").touch()
    gate(status=1, CI="true")
    assert checks() == CLEAN and len(calls()) == 5


def test_output_that_then_proves_wrong_without_the_tool_is_not_put_down_to_a_race(patient_build):
    change("/* RUN */", 'if (kg_count(run, "to") == 3) ((uint32_t *)kg_data(run, "to"))[1]++;')
    gate(status=3)
    assert "at the small size" in second()["reason"] and "race" not in second()["reason"]


@pytest.fixture
def samples(no_charts, monkeypatch, tmp_path):
    """A repository with two of the sample workloads."""
    monkeypatch.setenv("KERNELGATE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("DEVICE", "cpu")
    for folder in "make", "suite/include", "kernels/sobel", "kernels/life":
        shutil.copytree(ROOT / folder, Path("samples", folder))
    shutil.copy(ROOT / "Makefile", "samples")
    monkeypatch.chdir("samples")
    commit_all()


def modules_in(folder):
    return sorted(path.stem for path in Path(folder).rglob("modules/cpu/*.so"))


def test_a_base_has_only_the_workloads_that_the_run_measures(samples, quiet_machine, tmp_path):
    options = "--device=cpu --filter=sobel/direct"
    shell(f"{PLAIN} baseline {options}")
    baseline = waits.stored()
    baseline["machine"]["host"] = "elsewhere"
    for one in baseline["cases"][0]["rounds"]:
        one["samples_ns"] = [sample / 10 for sample in one["samples_ns"]]
    waits.baseline_path().write_text(json.dumps(baseline))
    shell(f"{PLAIN} regress {options} --rounds=3 --budget=0 || true")
    assert "pair" in waits.report("results")["cases"][0]
    assert modules_in(tmp_path / "cache") == ["sobel"]


def test_a_revision_that_lacks_a_needed_workload_builds_all(samples):
    shell("make -s modules CFLAGS=-O0 GATE_NEEDS='sobel renamed'")
    assert modules_in("build") == ["life", "sobel"]
