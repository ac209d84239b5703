"""An edit to tests alone is cleared by one run on the base's code, and nothing else is."""
import json
import sys
from pathlib import Path

import pytest

from projects import edit
from support import commit_all, kernelgate
from traced import commit_suite, gate, judge, notes

PYTEST = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--assert=plain")
LIBRARY = """from gpu import *
from generated import COST
import os
def note(word): os.write(os.open(os.environ["NOTES"], os.O_WRONLY | os.O_APPEND), word + b" ")
def scale(size): launch("scaling", COST * size)
def shift(): launch("shifting", 9000)
def reference(name): launch("by_" + name, 50000)
"""
TESTS = """import pytest
from lib import *
SIZES = [4, 6]
@pytest.mark.parametrize("size", SIZES)
def test_scale(size): note(b"scale%d" % size); scale(size)
def test_shift(): note(b"shift"); shift(); reference("floats")
def test_own(): note(b"own"); shift(); launch("fill", 50000)
"""
both_ways = pytest.mark.parametrize("base", [(), ("--base=HEAD",)], ids=["stored", "paired"])


@pytest.fixture(autouse=True)
def project(fake_gpu, notes_file):
    commit_suite(lib=LIBRARY, generated="COST = 9000\n", test_s=TESTS)


def outcome(base, edits, status=0):
    """The tests' verdicts, and how often each ran."""
    if not base:
        gate("baseline", program=PYTEST)
        commit_all()
    notes()
    for place in edits:
        edit(*place)
    comparison = judge(*base, "--sanitize=none", program=PYTEST, status=status)
    again = json.loads(kernelgate("compare", "--format=json", "build/report/base.json",
                                  "build/report/results.json", status=status).stdout)
    verdicts = [{case["name"]: case["verdict"] for case in each["cases"]}
                for each in (comparison, again)]
    assert verdicts[0] == verdicts[1]
    return ({name.removeprefix("test_s.py::test_"): verdict for name, verdict in verdicts[0].items()
             if "/kernel/" not in name}, notes())


@both_ways
@pytest.mark.sanitized
def test_a_new_row_and_another_reference_take_one_run_a_side(base):
    verdicts, runs = outcome(base, [("test_s.py", "[4, 6]", "[2, 4, 6]"),
                                    ("test_s.py", "floats", "doubles")])
    assert verdicts == {"scale[2]": "new", "scale[4]": "same", "scale[6]": "same", "shift": "new",
                        "own": "same"}
    assert max(runs.values()) <= 3


@both_ways
def test_a_slower_library_is_still_paired_and_the_other_tests_are_not(base):
    verdicts, runs = outcome(base, [("test_s.py", "[4, 6]", "[2, 4, 6]"),
                                    ("test_s.py", "floats", "doubles"),
                                    ("generated.py", "9000", "9400")], status=1)
    assert verdicts == {"scale[2]": "slower", "scale[4]": "slower", "scale[6]": "slower",
                        "shift": "new", "own": "same"}
    assert runs["shift"] <= 3 < runs["scale4"]


@both_ways
def test_a_small_loss_in_a_tests_own_kernel_is_not_cleared(base):
    verdicts, _ = outcome(base, [("test_s.py", '"fill", 50000', '"fill", 53000')], status=1)
    assert verdicts["own"] == "slower"


@both_ways
def test_the_same_launches_with_far_more_to_do_are_new(base):
    verdicts, _ = outcome(base, [("test_s.py", "; scale(size)", "; scale(2 * size)")])
    assert (verdicts["scale[4]"], verdicts["shift"]) == ("new", "same")


def test_an_edit_that_git_does_not_see_is_not_cleared_with_the_tests():
    Path("generated.py").rename("cost.txt")
    Path(".gitignore").write_text("build\ngenerated.py\n")
    Path("kernelgate.ini").write_text(
        "[general]\nbuild = test -e generated.py || cp cost.txt generated.py\n")
    commit_all()
    Path("generated.py").write_text("COST = 9400\n")
    verdicts, _ = outcome(("--base=HEAD",), [("test_s.py", "[4, 6]", "[6, 4]")], status=1)
    assert verdicts["scale[4]"] == "slower"


@both_ways
def test_a_row_that_shifts_the_others_names_takes_one_run_a_side(base):
    """Nor is a copy "on device" a kernel of the tests' own, though they have that word."""
    Path("test_s.py").write_text("""import pytest
from lib import *
SHAPES = [(4, 1), (6, 1)]
@pytest.mark.parametrize("shape", SHAPES)
def test_scale(shape): note(b"scale%d" % shape[0]); scale(shape[0]); copy("device")
def copy(where): cuda.fake_copy(8, 3000)
""")
    commit_all()
    verdicts, runs = outcome(base, [("test_s.py", "= [", "= [(2, 1), ")])
    assert verdicts == {"scale[shape0]": "new", "scale[shape1]": "same", "scale[shape2]": "same"}
    assert max(runs.values()) <= 3
