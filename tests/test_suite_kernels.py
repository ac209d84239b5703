"""The kernels within a suite's tests. A stand-in for an adapter runs the tests, which is quick."""
import json
import sys
from pathlib import Path

import pytest

from support import ROOT, by_name, commit_all, kernelgate
from traced import gate, judge, launches, measure, write_program

pytestmark = pytest.mark.usefixtures("fake_gpu")
SUITE = (sys.executable, "-BS", "program.py")


def suite(body, tests):
    write_program(f"""
import sys
sys.path.append({str(ROOT / "suite/scripts/tracing")!r})
from kernelgate_suite import tell
tracer = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"])
for n in range({tests}):
    name = f"tests/kernel/t{{n}}"
    tracer.kernelgate_trace_scope(name.encode())
    {body}
    tell(test=name, status="ok", scope=name, repeats=1)""")


def findings(report):
    return [name for name, case in by_name(report).items() if case["exit_status"]]


def test_a_kernel_and_each_of_its_shapes_is_a_case_within_its_test():
    suite('launch("a", 5000, 2); launch("b", 5000, 1, 4); launch("b", 9000, 3, 8)', tests=1)
    cases = measure(program=SUITE)
    test, kernel = "tests/kernel/t0", "tests/kernel/t0/kernel/b"
    assert [(case.get("parent"), launches(cases)[name]) for name, case in cases.items()] == [
        (None, 6), (test, 4), (kernel, 1), (kernel, 3), (test, 2)]
    assert list(cases)[2].startswith(f"{kernel}:grid=4,")


def compare_suites(before, after, tests):
    for name, body in ("base", before), ("new", after):
        suite(body, tests)
        measure(program=SUITE, rounds=9)
        Path("run.json").rename(f"{name}.json")
    return json.loads(kernelgate("compare", "base.json", "new.json", "--format=json",
                                 status=None).stdout)


@pytest.mark.parametrize("code, ns, count, found", [
    ("old", (736, 1088), 1, []), ("old", (5000, 5500), 1, ["/kernel/k"]),
    ("new", (5000, 5200), 1, ["/kernel/k"]), ("old", (3000, 3100), 100, ["/kernel/k"])])
def test_an_unchanged_launch_may_move_with_its_surroundings(code, ns, count, found):
    body = 'import checked; checked.load("k", "{}"); launch("k", {} + os.getpid() % 9, {})'
    report = compare_suites(body.format("old", ns[0], count), body.format(code, ns[1], count), 1)
    assert findings(report) == [f"tests/kernel/t0{part}" for part in found]


@pytest.mark.parametrize("share", ["own case", "in the rest"])
@pytest.mark.parametrize("code, ns, count, waits, is_slower", [
    ("old", 1021, 552, 0, False), ("old", 1021, 552, 23, True), ("new", 1021, 552, 0, True),
    ("old", 1500, 552, 0, True), ("old", 971, 620, 0, True)])
def test_a_loops_unchanged_launches_move_together_at_another_pace(share, code, ns, count, waits,
                                                                  is_slower):
    """The first row's times are those of a training loop's memsets, as it lost an .item()."""
    body = ('import checked; checked.load("k", "{}"); launch("k", {} + os.getpid() % 3, {})\n'
            f'for step in range(23): launch("big", {4 * 10 ** (6 + (share != "own case"))}); '
            'step < {} and wait()')
    for name, work in ("base", ("old", 971, 552, 23)), ("new", (code, ns, count, waits)):
        write_program(body.format(*work))
        measure(rounds=9)
        Path("run.json").rename(f"{name}.json")
    report = kernelgate("compare", "base.json", "new.json", "--format=json", status=int(is_slower))
    found = "kernel/k" if share == "own case" else "rest"
    assert findings(json.loads(report.stdout)) == [found] * is_slower


@pytest.mark.parametrize("ticks, verdict", [(0, "same"), (3, "slower")])
def test_an_edited_kernel_that_lies_between_two_ticks_gets_a_verdict(ticks, verdict):
    body = ('import checked; checked.load("k", "{}"); open("turns", "a").write("."); '
            'launch("k", 928 + 32 * (os.path.getsize("turns") % 3 > 0) + 32 * {})')
    report = compare_suites(body.format("old", 0), body.format("new", ticks), 1)
    assert by_name(report)["tests/kernel/t0/kernel/k"]["verdict"] == verdict


def test_one_stray_round_of_an_untouched_test_needs_no_more():
    Path(".gitignore").write_text("stray\n")
    suite('import checked; checked.load("k", "old"); '
          'launch("k", 4000 + 1400 * os.path.isfile("stray")); '
          'tell(code={name: ""})', tests=1)
    gate("baseline", program=SUITE)
    Path("stray").touch()
    assert {(case["verdict"], case["candidate"]["rounds"])
            for case in judge(program=SUITE)["cases"]} == {("same", 1)}


def test_the_forms_of_one_template_are_one_finding_once_they_have_its_lines():
    body = 'launch(f"_Z4mineILi{{n}}EEvv", {})'
    assert len(findings(compare_suites(body.format(5000), body.format(9000), 2))) == 2
    new = json.loads(Path("new.json").read_text())
    for case in new["cases"]:
        case["lines"] = [{"file": "mine.cu", "line": 3, "cause": "barriers", "measure": "time",
                          "unit": "count"}] * ("mine" in case["name"])
    Path("new.json").write_text(json.dumps(new))
    assert "slower in 2 tests" in kernelgate("compare", "base.json", "new.json", status=1).stdout


@pytest.mark.sanitized
def test_a_small_kernel_that_is_slower_in_many_tests_is_one_finding():
    body = 'launch("reference", 2000000 if n else 1000); launch("mine", %d * (n + 1))'
    suite(body % 5000, tests=4)
    gate("baseline", program=SUITE)
    suite(body % 5500, tests=4)
    report = judge(program=SUITE, status=1)
    head = "tests/kernel/t3/kernel/mine"
    assert findings(report) == [head] and "slower in 4 tests" in by_name(report)[head]["reason"]
    assert {name for name, case in by_name(report).items() if case["repeats"] == head} == {
        f"tests/kernel/t{n}/kernel/mine" for n in range(3)}
    assert by_name(report)["tests/kernel/t0"]["verdict"] == "same"  # 0.5 µs over two launches


def test_memory_and_waits_are_findings_of_their_tests():
    body = 'allocate(100, %s); launch("k", 50000); allocate(100, -64); %s'
    suite(body % ("8", "pass"), tests=3)
    gate("baseline", program=SUITE)
    suite(body % ("16 if n == 0 else 8", "n == 1 and wait()"), tests=3)
    report = judge(program=SUITE, status=1)
    assert sorted(findings(report)) == ["tests/kernel/t0", "tests/kernel/t1"]


def test_a_retuned_kernel_is_held_against_its_forerunner_in_the_same_test():
    body = 'launch("reference", 9000000); launch("_Z4scanILi%dEEvv", %s)'
    suite(body % (128, "5000 * (n + 1)"), tests=2)
    gate("baseline", program=SUITE)
    suite(body % (256, "[5000, 12000][n]"), tests=2)
    report = judge(program=SUITE, status=1)
    assert findings(report) == ["tests/kernel/t1/kernel/scan<256>"]
    assert by_name(report)["tests/kernel/t0/kernel/scan<256>"]["verdict"] == "same"


def test_the_setting_narrows_the_kernels_and_a_mistyped_one_is_refused():
    body = 'launch("my_a", 100); launch("fused", 5000); launch("other", 900000)'
    suite(body, tests=1)
    Path("kernelgate.ini").write_text("[general]\nkernels = my_*,  fused,\n")
    assert [name.split("/")[-1] for name in measure(program=SUITE)] == ["t0", "fused", "my_a"]
    write_program(body)
    assert set(measure()) == {"total", "kernel/fused", "kernel/my_a", "rest"}
    Path("kernelgate.ini").write_text("[general]\nkernels = my_*, fuzed\n")
    assert "'fuzed' matches no kernel" in gate("run", status=2).stderr


def test_a_shard_has_the_kernels_of_its_own_tests():
    suite('launch("k", 5000)', tests=2)
    assert list(measure("--shard=2/2", program=SUITE)) == [
        "tests/kernel/t1", "tests/kernel/t1/kernel/k"]


def test_a_large_suite_has_a_bounded_number_of_cases_and_loses_no_kernel():
    suite('[launch(f"k{k}", 5000) for k in range(20)]; n == 77 and launch("rare", 100)', tests=300)
    done = gate("run", "--rounds=1", "-o", "run.json", program=SUITE)
    names = by_name(json.loads(Path("run.json").read_text()))
    assert "in at most 204 tests" in done.stderr and len(names) == 300 + 20 * 204 + 1
    assert "tests/kernel/t77/kernel/rare" in names


@pytest.mark.parametrize("edit, measure", [("wait()", "waits"), ("allocate(900, 9 * n)", "memory")])
def test_a_line_that_costs_many_tests_is_one_finding_and_another_line_another(edit, measure):
    library = ('from gpu import *\ndef op(n):\n    launch("op", 9000); pass; allocate(900, -99)\n'
               'def other(n):\n    launch("other", 9000); pass; allocate(900, -99)\n')
    Path("lib.py").write_text(library)
    Path("test_s.py").write_text("import lib, pytest\n" + "".join(
        f'@pytest.mark.parametrize("n", [1, 2])\ndef test_{test}(n): lib.{name}(n)\n'
        for test, name in [("a", "op"), ("b", "op"), ("c", "other")]))
    commit_all()
    Path("lib.py").write_text(library.replace("pass", edit))
    report = judge("--base=HEAD", status=1, program=(sys.executable, "-m", "pytest"))
    heads = [by_name(report)[name] for name in findings(report)]
    assert sorted((head["reason"].partition(" tests")[0], head["lines"][0]["line"])
                  for head in heads) == [("2", 5), ("4", 3)]
    assert all(head["measures"][measure]["verdict"] == "larger" for head in heads)
