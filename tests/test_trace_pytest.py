"""A traced pytest suite: one case for each test."""
import json
import os
import re
import sys
from pathlib import Path

import pytest

from projects import shell, write_example
from support import BUILD, by_name
from traced import gate, judge, launches, measure, write_program

pytestmark = pytest.mark.usefixtures("fake_gpu")
PYTEST = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider")
QUICK = ("--preload", "pytest")
NEWER_PYTHON = BUILD / "pytest/bin/python"
needs_plugins = pytest.mark.skipif(not NEWER_PYTHON.exists(),
                                   reason="needs the pytest and tox that .ci/run installs")


def suite(text):
    write_program(f"import pytest, subprocess, sys\n{text}", "test_s.py")


def short(cases):
    return {name.removeprefix("test_s.py::"): case for name, case in cases.items()
            if "/kernel/" not in name}


@pytest.mark.sanitized
def test_a_test_counts_its_own_launches_and_its_childrens():
    write_program('launch("k", 7000, 4)')
    suite("""
@pytest.fixture
def data():
    launch("k", 7000, 100)
@pytest.mark.parametrize("n", [1, 2], ids=["a b", "c"])
def test_sized(data, n):
    launch("k", 7000, n)
def test_child():
    subprocess.run([sys.executable, "program.py"], check=True)
def test_host():
    pass""")
    assert launches(short(measure(program=PYTEST))) == {
        "test_sized[a b]": 1, "test_sized[c]": 2, "test_child": 4}


def test_the_fixture_times_one_cold_call_and_returns_its_first_result():
    suite("""
def test_call(kernelgate):
    seen = []
    def call():
        launch("k", 8500, 2)
        seen.append(count("evictions").value)
        return len(seen)
    launch("setting_up", 500000)
    assert kernelgate(call) == 1 and seen == list(range(21))
    launch("checking", 500000)""")
    case, = short(measure(program=PYTEST)).values()
    assert case["median_ns"] == pytest.approx(17000, rel=3e-4)


@pytest.mark.parametrize("breakage, message", [
    ("assert 1 == 2, 'off by one'", "off by one"), ("os.abort()", "signal 6"),
    ("flag('spoilt').value = True", "illegal memory access"),
    ("count('dropped').value = 1", "dropped 1 records"),
    ("subprocess.run([sys.executable, 'program.py'])", "before its records were flushed")])
def test_a_broken_test_fails_alone(breakage, message):
    write_program('launch("k", 7000); os.kill(os.getpid(), 9)')
    suite(f"""
def test_before(): launch("k", 7000)
def test_broken(): launch("k", 7000); {breakage}
def test_after(): launch("k", 7000)
def test_skipped(): pytest.skip("needs FP8")""")
    cases = short(measure(*QUICK, program=(*PYTEST, "-x"), rounds=2, status=3))
    assert {name: case["status"] for name, case in cases.items()} == {
        "test_before": "ok", "test_broken": "failed", "test_after": "ok", "test_skipped": "skipped"}
    assert message in cases["test_broken"]["message"] and "FP8" in cases["test_skipped"]["message"]


def test_further_rounds_run_only_the_open_tests():
    text = """
def note(mark):
    with open("runs", "a") as runs:
        runs.write(mark)
def test_steady(): note("s"); launch("k", 90000)
def test_varied(): note("v"); launch("k", %d)"""
    suite(text % 50000)
    gate("baseline", *QUICK, program=PYTEST)
    suite(text.replace('launch("k", %d)', 'launch("k", 50500 + 900 * (size() % 4 - 1))')
          + "\ndef size(): return open('runs').read().count('v')")
    Path("runs").unlink()
    cases = short(by_name(judge(*QUICK, "--budget=2", program=PYTEST)))
    assert [cases[f"test_{name}"]["verdict"] for name in ("steady", "varied")] == [
        "same", "unresolved"]
    assert re.fullmatch("(sv)+v+", Path("runs").read_text())


def test_a_test_has_all_its_waits_its_own_memory_and_its_forks_work():
    suite("""
import multiprocessing
def test_fork():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply(launch, ("k", 7000, 3))
@pytest.fixture
def data():
    allocate(100, 50); wait()
def test_counts(data):
    allocate(200, 8); launch("k", 7000); wait(); allocate(200, -8)""")
    cases = short(measure(program=PYTEST))
    counts = cases["test_counts"]["rounds"][0]
    assert launches(cases)["test_fork"] == 3
    assert (counts["waits"], counts["memory_bytes"]) == (2, 8 << 20)


def test_what_the_first_test_pays_for_a_library_is_not_charged_to_one_that_runs_alone():
    suite("""
import functools
@functools.cache
def start_library(): allocate(100, 32); wait()
def test_first(): start_library(); launch("k", 7000)
def test_second(): start_library(); launch("k", 7000); wait()""")
    case, = short(measure(*QUICK, "--filter", "*second", rounds=3, program=PYTEST)).values()
    assert [(taken["memory_bytes"], taken["waits"]) for taken in case["rounds"]] == [(0, 1)] * 3


def test_a_file_that_cannot_be_imported_fails_alone_and_says_so_once():
    suite('def test_good(): launch("k", 7000)')
    Path("test_bad.py").write_text("import no_such_module\n")
    done = gate("run", "--rounds=2", "-o", "run.json", *QUICK, program=PYTEST, status=3)
    cases = by_name(json.loads(Path("run.json").read_text()))
    assert len(cases["test_s.py::test_good"]["rounds"]) == 2
    assert cases["command"]["message"] == ("test_bad.py could not be collected: "
                                           "ModuleNotFoundError: No module named 'no_such_module'")
    assert (done.stdout + done.stderr).count("no_such_module") == 1


def test_the_timeout_is_for_each_test():
    suite("""
import time
@pytest.mark.parametrize("n", range(4))
def test_slow(n): launch("k", 7000); time.sleep(0 if os.path.exists("hung") else 1.1)
def test_hangs():
    is_first = not os.path.exists("hung")
    open("hung", "a").close()
    time.sleep(600 * is_first)
def test_after(): launch("k", 7000)""")
    cases = short(measure("--timeout=4", *QUICK, program=PYTEST, status=3))
    assert "did not end within 4 s" in cases.pop("test_hangs")["message"]
    assert {case["status"] for case in cases.values()} == {"ok"} and "test_after" in cases


def test_workers_in_addopts_do_not_share_the_gpu():
    Path("pytest.ini").write_text("[pytest]\naddopts = -p xdist.plugin -n 2 --dist loadfile\n")
    suite('def test_alone(): launch("k", 7000); '
          'assert os.getenv("PYTEST_XDIST_WORKER") == "no"')
    cases = measure(*QUICK, program=PYTEST, PYTEST_XDIST_WORKER="no")
    assert cases["test_s.py::test_alone"]["status"] == "ok"


def test_the_fixtures_of_unittest_do_not_count():
    suite("""
import unittest
class Case(unittest.TestCase):
    def setUp(self): launch("k", 7000, 10); self.addCleanup(launch, "k", 7000, 100)
    def tearDown(self): launch("k", 7000, 1000)
    def test_one(self): launch("k", 7000)
    def test_two(self): launch("k", 7000, 2)""")
    counts = launches(short(measure(*QUICK, program=PYTEST)))
    assert (counts["Case::test_one"], counts["Case::test_two"]) == (1, 2)


@needs_plugins
def test_subtests_reruns_and_forks_end_as_under_pytest_itself():
    suite("""
import unittest
@pytest.mark.forked
def test_forked(kernelgate): kernelgate(lambda: launch("k", 7000, 3))
@pytest.mark.forked
def test_forked_fails(): launch("k", 7000); assert False
@pytest.mark.forked
def test_forked_loses(): launch("k", 7000); count("dropped").value = 1
def test_sub(subtests):
    for n in range(3):
        with subtests.test(n=n):
            launch("k", 7000) if n else pytest.skip()
def test_sub_fails(subtests):
    with subtests.test():
        assert False
class Case(unittest.TestCase):
    def test_sub(self):
        for n in range(3):
            with self.subTest(n=n):
                launch("k", 7000) if n else self.skipTest("no FP8")
tries = []
@pytest.mark.flaky(reruns=2)
def test_flaky(): launch("k", 7000); tries.append(1); assert len(tries) > 1
@pytest.mark.flaky(reruns=1)
def test_never_passes(): assert False""")
    cases = short(measure(*QUICK, status=3, program=(
        NEWER_PYTHON, *PYTEST[1:], "-p", "pytest_forked", "-p", "pytest_rerunfailures")))
    assert {name: case["rounds"][0]["launches"] if case["status"] == "ok" else case["status"]
            for name, case in cases.items()} == {
        "test_forked": 3, "test_forked_fails": "failed", "test_forked_loses": "failed",
        "test_sub": 2, "test_sub_fails": "failed", "Case::test_sub": 2, "test_flaky": 1,
        "test_never_passes": "failed"}


@needs_plugins
def test_each_environment_of_tox_has_its_own_tests():
    suite('def test_k(): launch("k", 7000, len(os.environ["TOX_ENV_NAME"]))')
    Path("tox.ini").write_text(f"""[tox]
env_list = a, bb
[testenv]
skip_install = true
env_dir = {{work_dir}}/shared
allowlist_externals = *
pass_env = FAKE_*, PYTEST_DISABLE_PLUGIN_AUTOLOAD
set_env = PYTHONPATH = {os.environ["PYTHONPATH"]}
commands = {NEWER_PYTHON} -m pytest
""")
    cases = measure("--filter=bb", rounds=2, program=(NEWER_PYTHON, "-m", "tox"),
                    VIRTUALENV_NO_SEED="1", VIRTUALENV_OVERRIDE_APP_DATA="app-data")
    assert launches(cases) == {"bb/test_s.py::test_k": 2, "bb/test_s.py::test_k/kernel/k": 2}


def test_a_suite_that_does_not_run_or_uses_no_gpu_never_passes():
    suite("def test_host(): pass")
    assert "launched no kernel" in gate("run", program=PYTEST, status=2).stderr
    assert "status 4" in gate("run", program=(*PYTEST, "absent.py"), status=3).stdout


def test_the_documented_stand_in_serves_only_where_kernelgate_is_absent():
    write_example("getting-started.md", "conftest.py")
    suite('def test_call(kernelgate): assert kernelgate(lambda: launch("k", 7000) or 5) == 5; '
          'launch("checking", 90000)')
    assert "1 passed" in shell(" ".join(PYTEST))
    case, = short(measure(program=PYTEST)).values()
    assert case["median_ns"] == pytest.approx(7000, rel=1e-3)
