"""Code can reach a test without the test's naming it. Each loss here is within the wide margin, so
only the test's fingerprint can show it."""
import sys
from pathlib import Path

import pytest

from projects import edit
from support import BUILD, commit_all
from traced import judge

NEWER_PYTHON = BUILD / "pytest/bin/python"
LIBRARY = """from gpu import *
SIZES = {}
def shift(size=None): launch("shift", size or SIZES["shift"])
"""
ROUTES = {
    "a fixture that an earlier test set up": {
        "sizes.py": "def built(): return 9000\n",
        "test_s.py": """import importlib, lib, pytest
@pytest.fixture(scope="module")
def size(): return vars(importlib.import_module("sizes"))["bu" + "ilt"]()
def test_first(size): lib.launch("other", 5000)
def test_it(size): lib.shift(size)
"""},
    "a table that a decorator fills": {
        "sizes.py": """import lib
def enter(sizes): lib.SIZES[sizes.__name__] = sizes.size
@enter
class shift: size = 9000
""",
        "test_s.py": "import lib, sizes\ndef test_it(): lib.shift()\n"},
    "a function that another thread runs": {
        "sizes.py": "import lib\ndef built(): lib.SIZES['shift'] = 9000\n",
        "test_s.py": """import lib, sizes, threading
def test_it():
    thread = threading.Thread(target=sizes.__dict__["bu" + "ilt"])
    thread.start()
    thread.join()
    lib.shift()
"""},
    "a constant of another test file": {
        "test_sizes.py": "SIZE = 9000\n",
        "test_s.py": "import lib, test_sizes\ndef test_it(): lib.shift(test_sizes.SIZE)\n",
        "kernelgate.ini": "[general]\nharness = none/\n"},
    "a doctest": {
        "sizes.py": '"""\n>>> import lib; lib.shift(9000)\n"""\n'},
}


@pytest.fixture(params=[sys.executable, NEWER_PYTHON], ids=["own", "newer"])
def command(request, fake_gpu):
    if not Path(request.param).exists():
        pytest.skip("needs the Python that .ci/run installs")
    return request.param, "-m", "pytest", "-p", "no:cacheprovider", "--assert=plain"


def write(files):
    for name, text in {"lib.py": LIBRARY, ".gitignore": "build\n", **files}.items():
        Path(name).write_text(text)
    commit_all()


@pytest.mark.parametrize("route", ROUTES)
def test_an_edit_counts_however_it_reaches_a_test(command, route):
    write(ROUTES[route])
    edit(next(iter(ROUTES[route])), "9000", "9270")
    judge("--base=HEAD", program=(*command, "--doctest-modules"), status=1)


def test_a_module_counts_for_a_process_that_finds_it_compiled_by_this_run(command):
    write({"sizes.py": "SIZE = 9000\n", "test_s.py": """import sizes, subprocess, sys
def test_first(): import lib; lib.launch("other", sizes.SIZE and 5000)
def test_it(): subprocess.run([sys.executable, "-c", "import lib, sizes; lib.shift(sizes.SIZE)"])
"""})
    edit("sizes.py", "9000", "9270")
    judge("--base=HEAD", program=command, status=1, PYTHONDONTWRITEBYTECODE="")


def test_a_floor_on_coverage_fails_no_round_that_leaves_tests_out(command):
    if command[0] != NEWER_PYTHON:
        pytest.skip("pytest-cov is in the Python that .ci/run installs")
    write({"ops.py": "import lib\ndef one():\n    lib.shift(9000)\ndef two():\n    lib.shift(50)\n",
           "test_s.py": "import ops\ndef test_one(): ops.one()\ndef test_two(): ops.two()\n"})
    edit("ops.py", "9000", "9000 + 0")
    judge("--base=HEAD", program=(*command, "-p", "pytest_cov", "--cov=ops", "--cov-fail-under=99"))
