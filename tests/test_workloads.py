"""What holds for every built-in workload."""
import json
import subprocess

import pytest

from support import PLAIN, ROOT, kernelgate

WORKLOADS = sorted(path.name for path in (ROOT / "kernels").iterdir() if path.is_dir())


def listed(*options):
    return json.loads(kernelgate("list", "--device=cpu", "--format=json", *options).stdout)["cases"]


def test_every_folder_is_listed_and_has_a_known_answer():
    assert sorted({entry["workload"] for entry in listed()}) == WORKLOADS
    assert sorted({entry["workload"] for entry in listed("--all")
                   if entry["kind"] == "known answer"}) == WORKLOADS


def test_every_workload_is_in_the_docs():
    table = (ROOT / "kernels/README.md").read_text()
    assert [name for name in WORKLOADS if f"| `{name}` |" not in table] == []


@pytest.mark.parametrize("workload", WORKLOADS)
def test_checks_pass_and_reject_corrupted_nan_and_unwritten_outputs(device, workload):
    done = kernelgate("check", "--device", device, "--filter", workload, "--small", "--prove")
    assert " 0 failed" in done.stdout


@pytest.mark.sanitized
def test_every_timed_case_is_clean_under_asan_and_ubsan():
    """Known answers run the same code at sizes of their own, which take half a minute here."""
    filters = [f"--filter={entry['name']}" for entry in listed()]
    assert " 0 failed" in kernelgate("check", "--device=cpu", "--small", "--prove", *filters).stdout


@pytest.mark.gpu
def test_full_sizes_pass_on_the_gpu():
    assert " 0 failed" in kernelgate("check", "--device", "cuda").stdout


@pytest.mark.gpu
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_compute_sanitizer_finds_nothing(workload, tool):
    # Known answers run the same kernels at sizes of their own, too large for racecheck.
    patterns = ([entry["name"] for entry in listed("--filter", workload)] if tool == "racecheck"
                else [workload])
    done = subprocess.run(
        ["compute-sanitizer", "--tool", tool, "--error-exitcode=9", "--target-processes=all", PLAIN,
         "check", "--device=cuda", "--small", "--no-guards", "--timeout=600",
         *(f"--filter={pattern}" for pattern in patterns)],
        capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "SUMMARY: 0 " in done.stdout + done.stderr
