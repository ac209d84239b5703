"""`regress` runs a traced program's changed kernels under compute-sanitizer's stand-in."""
import json
import subprocess
import sys
from pathlib import Path

import pytest

import traced
from projects import edit
from support import ROOT, by_name, commit_all

PYTHON = (sys.executable, "-BS")
PROGRAM = (*PYTHON, "program.py")
# A quick stand-in, whose name is enough to be asked for some tests only.
SUITE = (*PYTHON, "tests/pytest.py")
PYTEST = (sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", "test_ops.py")
ADAPTER = f"""import ctypes, os, sys
sys.path += [".", {str(ROOT / "suite/scripts/tracing")!r}]
from kernelgate_suite import choose, tell
import ops
tracer = ctypes.CDLL(os.environ["KERNELGATE_TRACER"])
sizes = {{f"t{{size}}": size for size in (4096, 256, 1000, 512)}}
for name in filter(choose(list(sizes), {{}}).__contains__, sizes):
    tell(begin=name)
    tracer.kernelgate_trace_scope(name.encode())
    try:
        ops.work(sizes[name])
        tell(test=name, status="ok", scope=name, repeats=1)
    except RuntimeError as error:
        tell(test=name, status="failed", message=str(error), assertion=True)
"""
BLUR = 'run("blur", "old", blocks)'


@pytest.fixture(autouse=True)
def project(fake_gpu, monkeypatch, tmp_path):
    monkeypatch.setenv("KERNELGATE_SANITIZER", str(ROOT / "tests/fake_sanitizer.py"))
    monkeypatch.setenv("SANITIZER_CALLS", str(tmp_path / "calls"))
    Path("project/tests").mkdir(parents=True)
    monkeypatch.chdir("project")
    Path(".gitignore").write_text("build/\n")
    Path("kernels.cu").write_text("namespace ops { void blur(); void fill(); }\n")
    Path("ops.py").write_text(f"""import checked
from checked import run
def work(size):
    blocks = -(-size // 256)
    {BLUR}
    run("fill", "old", 100)
    run("".join(["ven", "dor_gemm"]), "1.0", 100)
""")
    Path("program.py").write_text("import ops\nops.work(1000)\n")
    Path("tests/pytest.py").write_text(ADAPTER)
    commit_all()


def record_baseline():
    commit_all()
    traced.gate("baseline", program=PROGRAM)


def gate(*options, program=SUITE, status=0, **variables):
    """A run that is to fail needs no verdict on its times."""
    rounds = ("--rounds=1", "--budget=0") if status else ("--threshold=1000",)
    report = traced.judge(*rounds, *options, program=program, status=status, **variables)
    return report, {name: case["reason"] for name, case in by_name(report).items()
                    if case["exit_status"]}


def calls():
    """For each run of a tool, the kernels and grids that it checked."""
    path = Path("../calls")
    made = sorted(path.read_text().splitlines()) if path.exists() else []
    path.unlink(missing_ok=True)
    return made


def blur(arguments):
    edit("ops.py", BLUR, f'run("blur", "new", blocks, {arguments})')


def test_only_the_projects_changed_kernels_are_checked_and_in_one_process():
    edit("ops.py", "    run(\"fill", "    run(\"copy\")\n    run(\"fill")
    commit_all()
    edit("ops.py", '"1.0"', '"2.0"')
    blur("ns=4000")
    edit("ops.py", '"fill", "old"', '"fill", "new"')
    report, _ = gate("--base=HEAD")
    memcheck, *racechecks = calls()
    assert memcheck == "memcheck blur:16 fill:100 blur:1 blur:4 blur:2"
    assert {"racecheck", "blur:1", "fill:100"} <= set(" ".join(racechecks).split())
    assert report["warnings"] == [] and "found nothing" in " ".join(report["notes"])


@pytest.mark.sanitized
def test_a_lost_mask_fails_the_one_test_whose_size_shows_it_under_pytest():
    Path("test_ops.py").write_text("import ops, pytest\n"
                                   "@pytest.mark.parametrize('size', [256, 512, 1000, 1024])\n"
                                   "def test_it(size): ops.work(size)\n")
    commit_all()
    blur("overrun=size % 256 and 12")
    report, findings = gate("--base=HEAD", program=PYTEST, status=3)
    name = "test_ops.py::test_it[1000]/kernel/blur"
    assert findings == {name: "compute-sanitizer's memcheck: Invalid __global__ read of size 4 "
                              "bytes in blur at kernels.cu:12"}
    assert [(line["file"], line["line"]) for line in by_name(report)[name]["lines"]] == [
        ("kernels.cu", 12)]


def test_a_lost_barrier_that_is_faster_is_one_finding_under_ctest():
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(suite NONE)\nenable_testing()\n" + "".join(
            f'add_test(NAME t{size} COMMAND {" ".join(PYTHON)} -c "import ops; ops.work({size})" '
            f"WORKING_DIRECTORY ${{CMAKE_SOURCE_DIR}})\n" for size in (512, 256)))
    subprocess.run(["cmake", "-B", "build"], check=True, capture_output=True)
    program = ("ctest", "--test-dir", "build")
    commit_all()
    blur("ns=4000, race=7")
    _, findings = gate("--base=HEAD", "--build=cmake -B build", program=program, status=3)
    assert list(findings.values()) == [
        "compute-sanitizer's racecheck: a write in blur at kernels.cu:7 races with a read in blur "
        "at kernels.cu:7"]


def test_a_test_that_racecheck_upsets_fails_unless_it_upsets_the_bases():
    upset = "if checked.TOOL and checked.TOOL['tool'] == 'racecheck' and size == 256"
    edit("ops.py", BLUR, f'run("blur", "new", blocks)\n    {upset}: raise RuntimeError("wrong")')
    reason, = gate("--base=HEAD", status=3)[1].values()
    assert "t256 stopped under it: wrong" in reason and reason.endswith("for a race in blur")
    commit_all()
    edit("ops.py", '"new"', '"newer"')
    warning, = gate("--base=HEAD", "--strict")[0]["warnings"]
    assert "checked blur in other tests only: t256 stopped under it: wrong" in warning


def test_an_old_fault_is_a_warning_and_hides_no_other_kernels():
    edit("ops.py", BLUR, 'run("blur", "old", blocks, overrun=12)')
    commit_all()
    edit("ops.py", '"old", blocks, overrun=12', '"new", blocks, overrun=15')
    edit("ops.py", '"fill", "old", 100', '"fill", "new", 100, overrun=30')
    report, findings = gate("--base=HEAD", status=3)
    (name, reason), = findings.items()
    assert name.endswith("/kernel/fill") and reason.endswith("in fill at kernels.cu:30")
    warning, = report["warnings"]
    assert "in the base too: Invalid __global__ read of size 4 bytes in blur" in warning


def test_an_old_fault_that_a_new_test_brings_out_is_the_bases():
    edit("ops.py", BLUR, 'run("blur", f"for {size % 2}", blocks, overrun=size % 2 and 12)')
    commit_all()
    edit("tests/pytest.py", "512)", "512, 7)")
    gate("--base=HEAD")
    assert calls() == []
    edit("ops.py", 'f"for', 'f"new for')
    assert "in the base too" in gate("--base=HEAD")[0]["warnings"][0]


def test_against_a_baseline_a_suites_old_fault_is_found_in_the_baselines_code():
    edit("ops.py", BLUR, 'run("blur", "old", blocks, race=7)')
    commit_all()
    traced.gate("baseline", program=SUITE)
    edit("ops.py", '"old", blocks', '"new", blocks')
    assert "in the base too: a write in blur" in gate()[0]["warnings"][0]
    assert not any("fill" in call for call in calls())


def test_variants_are_one_kernel_and_a_race_in_a_shared_function_finds_its_caller():
    symbol = "_ZN3ops43_GLOBAL__N__0a1b2c3d_10_kernels_cu_4e5f6a7b4blurILi{blocks}EEEvv"
    edit("ops.py", BLUR, f'run(f"{symbol}", "old", function="ops::<unnamed>::load")')
    commit_all()
    edit("ops.py", '"old", function', '"new", race=9, function')
    edit("ops.py", '"fill", "old"', '"fill", "new"')
    (name, reason), = gate("--base=HEAD", status=3)[1].items()
    assert "/kernel/ops::blur<" in name and "a write in ops::load at kernels.cu:9" in reason
    assert "not known" not in reason


def test_a_tiny_kernel_is_checked_against_a_baseline_with_digests_or_not():
    edit("ops.py", '"old", 100', '"old", 100000')
    record_baseline()
    edit("ops.py", "import checked", "import checked  # edited")
    gate(program=PROGRAM)
    assert calls() == []
    blur("race=7")
    assert "blur at kernels.cu:7" in gate(program=PROGRAM, status=3)[1]["total"]
    made = calls()
    path, = Path("baselines").glob("*/baseline.json")
    baseline = json.loads(path.read_text())
    for case in baseline["cases"]:
        case.pop("build", None)
    path.write_text(json.dumps(baseline))
    gate(program=PROGRAM, status=3)
    assert calls() == made == ["memcheck blur:4", "racecheck blur:4", "racecheck blur:4"]


def test_a_kernel_that_only_the_projects_installed_extension_names_is_its_own():
    packages = Path("../site-packages").resolve()
    (packages / "ops-1.dist-info").mkdir(parents=True)
    (packages / "ops.so").write_bytes(b"\x7fELF\0vendor_gemm\0")
    (packages / "ops-1.dist-info/RECORD").write_text("ops.so,,\n")
    (packages / "ops-1.dist-info/direct_url.json").write_text(
        json.dumps({"url": Path.cwd().as_uri(), "dir_info": {}}))
    edit("ops.py", '"1.0", 100)', f'"1.0", 100, race=3); open("{packages}/ops.so", "rb")')
    assert list(gate("--sanitize=all", program=PROGRAM, status=3)[1]) == ["kernel/vendor_gemm"]


def test_among_very_many_launches_those_of_the_smallest_shape_are_found():
    edit("ops.py", BLUR, f'run("blur", code, 64, count=20000); {BLUR}')
    edit("ops.py", "def work", 'code = "old"\ndef work')
    commit_all()
    blur("overrun=12")
    gate("--base=HEAD", "--rounds=2", program=PROGRAM, status=3)
    assert set(calls()) == {"memcheck blur:4", "memcheck blur:64", "racecheck blur:4"}


@pytest.mark.parametrize("needs, status, words", [
    ("IS_UNCACHED", 3, "kernels.cu:12"), ("IS_UNCACHED or checked.IS_IN_STREAM", 0, "caching")])
def test_a_graph_that_needs_another_allocator_gets_it(needs, status, words):
    edit("ops.py", "blocks =", f"if checked.{needs}: raise RuntimeError('capture')\n    blocks =")
    commit_all()
    blur("overrun=12")
    report, findings = gate("--base=HEAD", status=status)
    said, = [*findings.values(), *report["warnings"]]
    assert words in said


@pytest.mark.parametrize("variables, code, words", [
    ({"KERNELGATE_SANITIZER": "/no/such/tool"}, "", "it comes with the CUDA toolkit"),
    ({"TROUBLE": "hangs"}, "", "it timed out; raise sanitize_budget"),
    ({}, "raise RuntimeError('no room')", "t4096 stopped under it: no room"),
    ({}, "exit()", "did not reach its end")])
def test_a_new_kernel_that_was_not_checked_cannot_pass_if_strict(variables, code, words):
    Path("kernelgate.ini").write_text(f"[general]\nsanitize_budget = {1 if variables else 25}\n")
    commit_all()
    edit("ops.py", BLUR, f'if checked.TOOL: {code or "pass"}\n    {BLUR}; run("sharpen", ns=1)')
    report, _ = gate("--base=HEAD", "--strict", status=2, **variables)
    assert words in report["warnings"][0] and "`sanitize = none`" in " ".join(report["notes"])


def test_kernels_that_were_not_checked_give_their_program_one_warning():
    edit("ops.py", BLUR, f'{BLUR}; run("sharpen", ns=1); run("soften", ns=1)')
    report, _ = gate("--base=HEAD", program=PROGRAM, KERNELGATE_SANITIZER="/no/such/tool")
    assert [warning.partition(":")[0] for warning in report["warnings"]] == ["total"]


def test_the_settings_choose_the_kernels():
    edit("ops.py", '"1.0", 100', '"1.0", 100, race=3')
    blur("race=7")
    gate("--sanitize=all", program=PROGRAM, status=3)
    assert calls() == ["memcheck blur:4 fill:100", "racecheck blur:4 fill:100"]
    Path("kernelgate.ini").write_text(
        "[general]\nsanitize = all\nkernels = ven*, blur\n[kernel/blur]\nsanitize = none\n")
    assert list(gate(program=PROGRAM, status=3)[1]) == ["kernel/vendor_gemm"]
    assert calls() == ["memcheck vendor_gemm:100", "racecheck vendor_gemm:100"]
