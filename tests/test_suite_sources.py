"""Which edits change the digest of the Python code that a test depends on."""
import sys
from pathlib import Path

import pytest
from hypothesis import given, strategies

from support import ROOT

sys.path.append(str(ROOT / "suite/scripts/tracing"))
from kernelgate_sources import File, Sources  # noqa: E402

PROJECT = {
    "test_ops.py": """from ops import run
import test_utils
pytestmark = mark('marked')
class TestOps(Base):
    size = 'size'
    def test_it(self, model): run(test_utils.SHAPE)
    def test_beside(self): other('beside')
def test_other(): other()
def helper(): return 1
""",
    "test_more.py": "import torch\ntorch.seed(1)\ndef test_more(): pass\nLIMIT = 1\n",
    "test_utils.py": "SHAPE = 'shape'\npytestmark = []\n",
    "conftest.py": "def model(): return 'built'\ndef pytest_configure(): return 'hook'\n",
    "ops/__init__.py": "from .kernels import run, other\n__all__.extend(['run', 'other'])\n",
    "ops/kernels.py": '''"""Kernels."""
from . import config
from .config import TURNS as STEPS, UNUSED
try:
    from fast import exp
except ImportError:
    exp = 'slow'
@jit(warps=4)
def kernel(): inner(exp)
def inner(_): return 'inner'
def run(block=64):
    kernel[STEPS](config.LIMIT, getattr(config, "BY_NAME"), getattr(config, "Sizes").WIDE)
    getattr(tuning, f"FOR_{ARCH}")
def other(): return UNUSED, tuning.FOR_90, effects.Listed, effects.HANDLE
@register
def dispatched(): return 'dispatched'
if __name__ == "__main__":
    other('main')
else:
    environ["MODE"] = 'imported'
''',
    "ops/tuning.py": "FOR_90 = 'tuned'\n",
    "ops/effects.py": """TABLE = {}
def enter(what): TABLE[what] = 'entered'
def plug_in(): TABLE['plugged'] = 1
HANDLE = enter('argument')
@enter
class Listed: tile = 'listed'
class Found(Base): tile = 'unnamed'
def forward(): return 'forward'
def backward(): return 'backward'
library.define(backward)
@forward.variant('cuda')
def on_cuda(): pass
""",
    "ops/config.py": """BASE = 5
TURNS = 2 * BASE
LIMIT = 7
BY_NAME = 8
UNUSED = 9
class Sizes: WIDE = 3
environ["FLAG"] = "on"
_ = configure("quick")
def run(): return 'namesake'
"""}


def digest(files, hears_all_threads=True):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text.encode())

    def places(*starts):
        return {(name, number) for name, text in files.items()
                for number, line in enumerate(text.splitlines(), 1) if line.startswith(starts)}

    sources = Sources({name: File(name, name) for name in files}, places("def plug_in"),
                      hears_all_threads)
    return sources.digest("test_ops.py", "TestOps",
                          places("    def test_it", "def model", "@register"))


def changes(old, new, **keywords):
    assert sum(text.count(old) for text in PROJECT.values()) == 1
    return digest(PROJECT, **keywords) != digest(
        {name: text.replace(old, new) for name, text in PROJECT.items()}, **keywords)


@pytest.mark.parametrize("old, new", [
    ("BASE = 5", "BASE = 6"), ("LIMIT = 7", "LIMIT = 8"), ("BY_NAME = 8", "BY_NAME = 9"),
    ("WIDE = 3", "WIDE = 4"),
    ("warps=4", "warps=8"), ("'inner'", "1"), ("'slow'", "1"), ("block=64", "block=32"),
    ("TURNS as", "UNUSED as"), ("'dispatched'", "1"), ('"on"', '"off"'), ('"quick"', "1"),
    ("'built'", "1"), ("'hook'", "1"), ("UNUSED = 9", "UNUSED = 9\nBASE += 1"),
    ("UNUSED = 9", "UNUSED = 9\nLIMIT = 1"), ("def helper", "seed(2)\ndef helper"),
    *((f"'{word}'", "1") for word in ("marked size shape imported tuned entered plugged argument "
                                      "listed unnamed cuda").split())])
def test_what_a_test_may_depend_on_counts(old, new):
    assert changes(old, new)


@pytest.mark.parametrize("old, new", [
    ("UNUSED = 9", "UNUSED = 10"), ("return UNUSED", "return -UNUSED"), ("return 1", "return 2"),
    ('"""Kernels."""', "import os"), ("other('main')", "other(1)"), ("seed(1)", "seed(2)"),
    ("LIMIT = 1", "LIMIT = 2"), ("def test_other", "def test_new(): run()\ndef test_other"),
    ("'beside'", "1"), ("'forward'", "1"), ("'backward'", "1")])
def test_what_it_cannot_does_not(old, new):
    assert not changes(old, new)


def test_a_registered_function_counts_where_a_thread_could_run_it_unheard():
    assert changes("'backward'", "1", hears_all_threads=False)


@given(strategies.randoms(use_true_random=False), strategies.sampled_from(["\n", "\r\n"]))
def test_comments_blank_lines_and_line_ends_do_not_count(random, end):
    def padded(text):
        return "".join(line + random.choice(["", "  # why", end]) + end
                       for line in text.splitlines())

    assert digest({name: padded(text) for name, text in PROJECT.items()}) == digest(PROJECT)
