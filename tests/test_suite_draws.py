"""What chance or the checkout's place decides in a suite is the same on both sides."""
import sys
from pathlib import Path

import pytest

from projects import edit
from support import by_name, commit_all
from traced import judge

pytestmark = pytest.mark.usefixtures("fake_gpu")
PYTEST = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--assert=plain")


def judge_harmless_edit(text, *options, program=PYTEST):
    """The edit makes every test of `op` take its rounds."""
    Path("lib.py").write_text('from gpu import *\ndef op(size): launch("op", 900 * int(size))\n')
    Path("test_s.py").write_text(f"import lib, pytest, random\n{text}")
    Path(".gitignore").write_text("build\n")
    commit_all()
    edit("lib.py", "900 *", "900.0 *")
    cases = by_name(judge("--base=HEAD", *options, program=program))
    assert {case["verdict"] for case in cases.values()} == {"same"}
    return sorted(name.removeprefix("test_s.py::") for name in cases if "kernel/" not in name)


def test_sizes_that_are_drawn_without_a_seed_are_alike():
    judge_harmless_edit("""import numpy.random
@pytest.fixture
def size(): return numpy.random.randint(10, 999)
def test_fixture(size): lib.op(size)
def test_body(): lib.op(random.randint(10, 999))
@pytest.mark.parametrize("size", [random.randint(10, 999)])
def test_collected(size): lib.op(size)
@pytest.mark.parametrize("word", {(str(n),) for n in range(10, 14)})
def test_set(word): lib.op(word[0])
""")


def test_a_test_that_runs_alone_has_the_numbers_that_it_passed_with():
    judge_harmless_edit("""random.seed(1)
def test_first(): random.random(); lib.launch("other", 9000)
def test_second():
    twin = random.Random(1)
    lib.op(10)
    assert random.random() == [twin.random(), twin.random()][1]
""")


def test_hypothesis_tries_the_same_examples_in_every_round():
    judge_harmless_edit("""from hypothesis import given, settings, strategies
@settings(max_examples=5, deadline=None)
@given(strategies.integers(10, 99))
def test_it(size): lib.op(size)
""", program=(*PYTEST, "-p", "_hypothesis_pytestplugin"))


def test_a_name_holds_neither_the_checkouts_path_nor_an_address():
    assert judge_harmless_edit("""@pytest.mark.parametrize("path", [__file__])
def test_path(path): lib.op(10)
@pytest.mark.parametrize("thing", [object(), object()], ids=repr)
def test_address(thing): lib.op(10)
""") == ["test_address[<object object>]", "test_address[<object object>] #2",
         "test_path[test_s.py]"]
