"""Edits to tests alone pass, and hide no loss in the code under test."""
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from projects import edit
from support import ROOT, by_name, commit_all, kernelgate
from traced import gate, judge

sys.path.append(str(ROOT / "suite/scripts/tracing"))
from kernelgate_values import with_values  # noqa: E402

PYTEST = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--assert=plain")
QUICK = ("--preload=pytest", "--base=HEAD", "--rounds=7")
TESTS = """import pytest
from lib import *
@pytest.mark.parametrize("shape", [(4, 5), (6, 7)])
def test_op(shape): op(shape[0])
def test_exact(): op(1); launch("reference", 50000, 1)
def test_old(): op(2)
"""


@pytest.fixture
def project(fake_gpu):
    Path("lib.py").write_text('from gpu import *\ndef op(size): launch("op", 9000 * size)\n')
    Path("test_s.py").write_text(TESTS)
    Path(".gitignore").write_text("build\n")
    commit_all()


def verdicts(comparison):
    return {case["name"].removeprefix("test_s.py::"): case["verdict"]
            for case in comparison["cases"] if "/kernel/" not in case["name"]}


def edit_the_tests():
    edit("test_s.py", "[(4, 5), (6, 7)]", "[(1, 5), (4, 5)]")
    edit("test_s.py", "50000, 1", "50000, 2")
    edit("test_s.py", "test_old", "test_renamed")


@pytest.mark.sanitized
def test_edits_to_tests_alone_pass(project):
    edit_the_tests()
    edit("test_s.py", "def test_exact", "def test_added(): op(3)\ndef test_exact")
    comparison = judge(*QUICK, "--strict", "--sanitize=none", program=PYTEST)
    assert verdicts(comparison) == {"test_op[shape0]": "new", "test_op[shape1]": "same",
                                    "test_exact": "new", "test_added": "new", "test_renamed": "new"}
    assert [line for line in comparison["gate_edits"] if "deleted" in line] == [
        "test deleted: test_s.py::test_op[shape1], whose name has passed to another",
        "test deleted: test_s.py::test_old"]
    kernelgate("compare", "build/report/base.json", "build/report/results.json")


def test_neither_a_new_name_nor_a_shifted_one_hides_a_loss(project):
    edit_the_tests()
    edit("lib.py", "9000 * size", "(9000 if size == 1 else 11000) * size")
    found = verdicts(judge("--base=HEAD", program=PYTEST, status=1))
    assert found == {"test_op[shape0]": "new", "test_op[shape1]": "slower", "test_exact": "new",
                     "test_renamed": "slower"}


@pytest.mark.parametrize("new_import, cost, status, renamed", [
    ("from lib import op, fused", 9000, 0, "new"),
    ("from newer import fused", 11000, 1, "slower"),
    ("import newer as new; fused = new.fused", 9000, 0, "new")])
def test_a_new_import_keeps_only_its_own_tests_off_the_bases_code(project, new_import, cost,
                                                                  status, renamed):
    edit_the_tests()
    edit("test_s.py", "from lib import *",
         f"from lib import *\n{new_import}\ndef test_fused(): op(1); fused()")
    Path("newer.py").write_text('from gpu import *\ndef fused(): launch("fused", 7000)\n')
    edit("lib.py", "9000 * size)\n", f"({cost} if size == 2 else 9000) * size)\n"
                                     "from newer import fused\n")
    found = verdicts(judge(*QUICK, program=PYTEST, status=status))
    assert (found["test_exact"], found["test_fused"], found["test_renamed"]) == (
        "new", "new", renamed)


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_test_that_moves_to_a_new_function_answers_to_the_true_base(project, is_stored):
    if is_stored:
        gate("baseline", program=PYTEST)
    edit("lib.py", "def op", 'def op2(size): launch("op", 9900 * size)\ndef op')
    edit("test_s.py", "def test_old(): op(2)", "from lib import op2\ndef test_old(): op2(2)")
    found = verdicts(judge(*(() if is_stored else QUICK), program=PYTEST, status=1))
    assert found["test_old"] == "slower"


def test_a_test_may_be_deleted_though_the_baselines_commit_was_squashed_away(project):
    gate("baseline", program=PYTEST)
    commit_all()
    path, = Path("baselines").glob("*/baseline.json")
    path.write_text(path.read_text().replace(json.loads(path.read_text())["commit"], "f" * 40))
    commit_all()
    edit("test_s.py", "def test_old(): op(2)", "")
    assert "test deleted: test_s.py::test_old" in judge(program=PYTEST)["gate_edits"]


def test_a_test_that_is_still_there_must_run(project):
    Path("test_ignored.py").write_text("from lib import *\ndef test_a(): op(1)\n")
    Path("test_gone.py").write_text("from lib import *\ndef test_b(): op(1)\n")
    commit_all()
    Path("test_gone.py").unlink()
    Path("conftest.py").write_text('collect_ignore = ["test_ignored.py"]\n')
    Path("pytest.ini").write_text("[pytest]\naddopts = -k 'not shape0'\n")
    edit("test_s.py", "op(2)", "pass")
    comparison = judge(*QUICK, "--rounds=1", program=PYTEST, status=3)
    assert {name for name, verdict in verdicts(comparison).items() if verdict == "missing"} == {
        "test_op[shape0]", "test_old", "test_ignored.py::test_a"}
    assert "test deleted: test_gone.py::test_b" in comparison["gate_edits"]


def test_a_test_that_the_library_takes_away_is_missing_and_one_that_it_moves_is_not(project):
    edit("test_s.py", "[(4, 5), (6, 7)]", "SHAPES")
    edit("lib.py", "def op", "SHAPES = [(4, 5), (6, 7), (8, 9)]\ndef op")
    commit_all()
    edit("lib.py", "(4, 5), (6, 7), (8, 9)", "(6, 7), (4, 5)")
    assert verdicts(judge(*QUICK, "--filter=*shape0]", program=PYTEST)) == {
        "test_op[shape0]": "same"}
    found = verdicts(judge(*QUICK, "--rounds=1", program=PYTEST, status=3))
    assert [name for name in found if found[name] == "missing"] == ["test_op[shape2]"]


def test_a_baseline_follows_shifted_names_and_one_without_values_still_serves(project):
    def stored():
        path, = Path("baselines").glob("*/baseline.json")
        return path, json.loads(path.read_text())

    options = ("--preload=pytest", "--filter=*test_op*")
    gate("baseline", *options, program=PYTEST)
    path, baseline = stored()
    path.write_text(json.dumps({**baseline, "cases": [
        {key: value for key, value in case.items() if key not in ("kin", "problem")}
        for case in baseline["cases"]]}))
    assert set(verdicts(judge(*options, program=PYTEST)).values()) == {"same"}
    path.write_text(json.dumps(baseline))
    commit_all()
    edit("test_s.py", "[(4, 5), (6, 7)]", "[(6, 7), (1, 5)]")
    comparison = judge(*options, program=PYTEST)
    assert verdicts(comparison) == {"test_op[shape0]": "same", "test_op[shape1]": "new"}
    assert by_name(comparison)["test_s.py::test_op[shape1]"]["change"] == pytest.approx(0, abs=1e-3)
    assert not any("could not be had" in note for note in comparison["notes"])
    commit_all()
    gate("baseline", *options, program=PYTEST)
    cases = by_name(stored()[1])
    assert [round(cases[f"test_s.py::test_op[shape{n}]"]["median_ns"] / 9000)
            for n in range(2)] == [6, 1]


class Array:
    shape, dtype = (2, 3), "float16"


@pytest.mark.parametrize("value, spelt", [
    ((40, [50, None]), "x=(40,(50,None))"), ({"b": 1, "a": 2}, "x=(('a',2),('b',1))"),
    (Array(), "x=(2, 3) of float16"), ([Array, len], "x=(Array,len)"), (object(), "x1"),
    (["/tmp/here"], "x1"), ([0.123456789], "x1"), (list(range(999)), "x1")])
def test_only_what_is_the_same_in_every_run_stands_for_a_position(value, spelt):
    assert with_values("x1.py::t[x1-fp16]", {"x": value}) == f"x1.py::t[{spelt}-fp16]"


def test_only_plain_imports_are_stood_in_for_and_any_use_of_one_fails():
    Path("test_s.py").write_text("""import pytest
import json.newer
from newer import *
from json import (
    loads,
    newer as fresh, FLAG)
try: from json import optional
except ImportError: optional = None
def test_old(): assert loads("1") == json.loads("1") and optional is None
def test_flag(): assert FLAG or True
def test_mode(): assert fresh.MODE != 1 or True
def test_late(): from json import newer
@pytest.mark.parametrize("read", [loads, fresh], ids=["old", "fresh"])
def test_each(read): read("1")
""")
    done = subprocess.run([*PYTEST, "-p", "kernelgate_absent", "-rp"], capture_output=True,
                          text=True, env={"PYTHONPATH": ROOT / "suite/scripts/tracing",
                                          "PYTHONDONTWRITEBYTECODE": "1",
                                          "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert re.findall(r"PASSED test_s.py::(.*)", done.stdout) == ["test_old", "test_each[old]"]
    assert "4 failed, 2 passed" in done.stdout
