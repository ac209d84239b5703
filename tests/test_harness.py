"""A longer benchmark is no regression, and a library that does more is one."""
import sys
from pathlib import Path

import pytest

from projects import NVCC, edit, shell
from support import by_name, commit_all, kernelgate
from traced import gate, judge

PROGRAM = (sys.executable, "-B", "bench/run.py")
LIBRARY = 'from gpu import *\ndef solve(size): launch("sweep", 9000 * size, 10)\n'
BENCH = """import sys; sys.path.append(".")
from lib import *
for _ in range(2):
    solve(1)
launch("fill", 5000, 10)
"""


@pytest.fixture(autouse=True)
def project(fake_gpu):
    Path("bench").mkdir()
    Path("bench/run.py").write_text(BENCH)
    Path("lib.py").write_text(LIBRARY)
    Path(".gitignore").write_text("build\n")
    commit_all()


def verdicts(*options, status):
    comparison = judge("--rounds=6", *options, program=PROGRAM, status=status)
    cases = by_name(comparison)
    return [cases[name]["verdict"] for name in ("kernel/sweep", "kernel/fill", "total")], comparison


@pytest.mark.parametrize("old, new", [("range(2)", "range(4)"), ("solve(1)", "solve(2)")])
def test_a_loss_that_the_harness_alone_causes_is_an_edit_to_the_gate(old, new):
    edit("bench/run.py", old, new)
    found, comparison = verdicts("--base=HEAD", status=0)
    assert found == ["new", "same", "new"]
    assert "harness edited: bench/run.py" in comparison["gate_edits"][0]
    kernelgate("compare", "build/report/base.json", "build/report/results.json")


def test_a_run_passes_though_all_its_cases_are_new_by_their_harness():
    edit("bench/run.py", "range(2)", "range(4)")
    judge("--rounds=6", "--base=HEAD", "--filter=kernel/sweep", program=PROGRAM)


def test_what_remains_is_the_librarys():
    gate("baseline", program=PROGRAM)
    commit_all()
    edit("bench/run.py", "range(2)", "range(4)")
    edit("lib.py", "size, 10", "size, 12")
    found, comparison = verdicts(status=1)
    assert found == ["slower", "same", "slower"]
    assert by_name(comparison)["kernel/sweep"]["change"] == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize("launches, verdict, status", [(12, "slower", 1), (8, "faster", 0)])
def test_a_shorter_benchmark_hides_no_change_in_the_library(is_stored, launches, verdict, status):
    if is_stored:
        gate("baseline", program=PROGRAM)
        commit_all()
    edit("bench/run.py", "range(2)", "range(1)")
    edit("lib.py", "size, 10", f"size, {launches}")
    found, comparison = verdicts(*() if is_stored else ["--base=HEAD"], status=status)
    assert found == [verdict, "same", verdict]
    assert by_name(comparison)["kernel/sweep"]["change"] == pytest.approx(launches / 10 - 1, 0.01)


def test_a_kernel_in_the_harness_is_held_against_the_true_base():
    edit("bench/run.py", "5000", "9000")
    assert verdicts("--base=HEAD", status=1)[0] == ["same", "slower", "slower"]


def test_a_tests_own_kernel_is_held_and_its_longer_loop_is_not():
    Path("test_it.py").write_text("""from lib import *
def test_own(): launch("fill", 5000, 10)
def test_loop(): [solve(1) for _ in range(2)]
""")
    commit_all()
    edit("test_it.py", "5000", "9000")
    edit("test_it.py", "range(2)", "range(4)")
    cases = by_name(judge("--rounds=6", "--base=HEAD", "--preload=pytest", status=1,
                          program=(sys.executable, "-m", "pytest")))
    assert [cases[f"test_it.py::test_{name}"]["verdict"] for name in ("own", "loop")] == [
        "slower", "new"]


@pytest.mark.skipif(not NVCC, reason="no nvcc")
def test_a_kernel_that_the_harness_only_names_is_told_by_its_machine_code():
    shell(f"echo 'extern \"C\" __global__ void fill(int *x) {{ *x = 1; }}' >fill.cu;"
          f"{NVCC} -arch=sm_90 -cubin fill.cu")
    edit("bench/run.py", "for _", 'code = open("fill.cubin", "rb").read()\n'
         "cuda.fake_load(code, len(code))\nfor _")
    commit_all()
    edit("bench/run.py", "5000", "9000")
    assert verdicts("--base=HEAD", status=0)[0] == ["same", "new", "new"]


def test_the_default_excuses_nothing_where_all_code_is_harness():
    Path("lib.py").rename("bench/lib.py")
    commit_all()
    edit("bench/lib.py", "size, 10", "size, 20")
    verdicts("--base=HEAD", status=1)
    Path("kernelgate.ini").write_text("[general]\nharness = bench/l*.py\n")
    verdicts("--base=HEAD", status=0)


@pytest.mark.skipif(not NVCC, reason="no nvcc")
@pytest.mark.parametrize("symbol, status", [("sweep", 0), ("_Z5sweepPi", 1)])
def test_other_machine_code_from_the_harness_is_a_variant_only_under_a_jit(symbol, status):
    linkage = "" if symbol.startswith("_Z") else 'extern "C"'
    Path("k.cu").write_text(f"{linkage} __global__ void sweep(int *x) {{ *x = SIZE; }}")
    shell(f"for n in 1 2; do {NVCC} -arch=sm_90 -cubin -DSIZE=$n k.cu -o $n.cubin; done")
    edit("lib.py", 'launch("sweep",', 'code = open(f"{size}.cubin", "rb").read(); '
         f'cuda.fake_load(code, len(code)); launch("{symbol}",')
    commit_all()
    edit("bench/run.py", "solve(1)", "solve(2)")
    judge("--rounds=6", "--base=HEAD", program=PROGRAM, status=status)
