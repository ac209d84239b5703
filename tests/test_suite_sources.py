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
def test_it(model): run()
def test_other(): other()
def helper(): return 1
""",
    "test_more.py": "import torch\ntorch.seed(1)\ndef test_more(): pass\nLIMIT = 1\n",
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
    kernel[STEPS](config.LIMIT, getattr(config, "BY_NAME"), vars(config)["Sizes"].WIDE)
def other(): return UNUSED
@register
def dispatched(): return 'dispatched'
if __name__ == "__main__":
    other('main')
''',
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


def digest(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text.encode())
    ran = {(name, number) for name, text in files.items()
           for number, line in enumerate(text.splitlines(), 1)
           if line.startswith(("def test_it", "@register"))}
    return Sources({name: File(name, name) for name in files}).digest("test_ops.py", ran, ["model"])


def changes(old, new):
    assert sum(text.count(old) for text in PROJECT.values()) == 1
    return digest(PROJECT) != digest({name: text.replace(old, new)
                                      for name, text in PROJECT.items()})


@pytest.mark.parametrize("old, new", [
    ("BASE = 5", "BASE = 6"), ("LIMIT = 7", "LIMIT = 8"), ("BY_NAME = 8", "BY_NAME = 9"),
    ("WIDE = 3", "WIDE = 4"),
    ("warps=4", "warps=8"), ("'inner'", "1"), ("'slow'", "1"), ("block=64", "block=32"),
    ("TURNS as", "UNUSED as"), ("'dispatched'", "1"), ('"on"', '"off"'), ('"quick"', "1"),
    ("'built'", "1"), ("'hook'", "1"), ("UNUSED = 9", "UNUSED = 9\nBASE += 1"),
    ("UNUSED = 9", "UNUSED = 9\nLIMIT = 1"), ("def helper", "seed(2)\ndef helper")])
def test_what_a_test_may_depend_on_counts(old, new):
    assert changes(old, new)


@pytest.mark.parametrize("old, new", [
    ("UNUSED = 9", "UNUSED = 10"), ("return UNUSED", "return 1"), ('"""Kernels."""', "import os"),
    ("other('main')", "other(1)"), ("return 1", "return 2"), ("seed(1)", "seed(2)"),
    ("LIMIT = 1", "LIMIT = 2"), ("def test_other", "def test_new(): run()\ndef test_other")])
def test_what_it_cannot_does_not(old, new):
    assert not changes(old, new)


@given(strategies.randoms(use_true_random=False), strategies.sampled_from(["\n", "\r\n"]))
def test_comments_blank_lines_and_line_ends_do_not_count(random, end):
    def padded(text):
        return "".join(line + random.choice(["", "  # why", end]) + end
                       for line in text.splitlines())

    assert digest({name: padded(text) for name, text in PROJECT.items()}) == digest(PROJECT)
