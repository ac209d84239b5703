"""The stacks that the tracer writes, held against what Python itself says."""
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import BUILD
from traced import write_program

pytestmark = pytest.mark.usefixtures("fake_gpu")
WINDING = '''
import json, sys, threading
expected = []
def note(frame):
    expected.append([])
    while frame:
        expected[-1].append([frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno])
        frame = frame.f_back
def here():
    note(sys._getframe()); wait()
def gerät():
    for _ in range(300):
        yield here()
class Deep:
    def __add__(self, n):
        try:
            return self + (n - 1) if n else 1 / 0
        except ZeroDivisionError:
            return [here() for _ in "a"]
list(gerät())
Deep() + 5
sorted([1], key=lambda _: max(
    0,
    here() or 1,
))
for name in "é.py", "日本.py", "🙂.py", "\\udcff.py":
    exec(compile("\\n" * 5000 + "x = 1\\n" * 300 + "while x:\\n x = 0\\n here()", name, "exec"))
json.dump(expected, open("expected.json", "w"))
'''


def find_python(release):
    paths = [shutil.which(f"python{release}"),
             *Path.home().glob(f".pyenv/versions/{release}.*/bin/python")]
    for path in filter(None, paths):
        if subprocess.run([path, "-c", "import ctypes"], capture_output=True).returncode == 0:
            return path
    pytest.skip(f"Python {release} is not installed")


def trace(text, python=sys.executable, wanted="kwap"):
    """The trace's bytes, and each stack as its Python frames."""
    write_program(text)
    Path("trace").mkdir()
    if wanted:
        Path("trace/stacks").write_text(wanted)
    subprocess.run([python, "program.py"], check=True, timeout=120, env={
        **os.environ, "KERNELGATE_TRACE_FOLDER": os.path.abspath("trace"),
        "CUDA_INJECTION64_PATH": str(BUILD / "tracer.so")})
    written = next(Path("trace").glob("*.trace")).read_bytes()
    lines = [line.split(b"\t") for line in written.split(b"\n")]
    names = [None] + [os.fsdecode(line[1]) for line in lines if line[0] == b"name"]
    return written, [
        [(kind.decode(), names[int(file)], names[int(function)], int(number))
         for kind, file, function, number in map(bytes.split, line[2:]) if kind != b"n"]
        for line in lines if line[0] == b"stack"]


@pytest.mark.parametrize("release", ["3.10", "3.11", "3.12", "3.13", "3.14"])
def test_frames_are_those_that_python_has(release):
    _, stacks = trace(WINDING, find_python(release))
    expected = {tuple(map(tuple, stack)) for stack in json.load(open("expected.json"))}
    assert len(expected) == 7
    assert {tuple(frame[1:] for frame in stack if frame[1] != "<shim>")
            for stack in stacks} == expected


def test_a_round_takes_none():
    written, stacks = trace('launch("k", 9000); wait(); allocate(1, 1)', wanted=None)
    assert not stacks and b"\nc " not in written and b"\nw " in written


def test_errno_is_kept():
    _, stacks = trace('''
library = ctypes.CDLL(os.environ["FAKE_CUDA"], use_errno=True)
launch("k", 9000)
ctypes.set_errno(77); library.fake_wait()
assert ctypes.get_errno() == 77''')
    assert stacks[-1][0][3] == 5


def test_a_thread_may_call_while_the_main_one_holds_the_gil_and_frees_its_code():
    _, stacks = trace('''
import threading
def work():
    for _ in range(3000):
        wait()
launch("k", 9000)
thread = threading.Thread(target=work); thread.start()
while thread.is_alive():
    exec(compile("def f(n): return n and f(n - 1)\\nf(300)", "passing.py", "exec"), {})''')
    assert all(stack[0][::2] == ("p", "work") for stack in stacks[1:])
    assert any(frame[:2] == ("b", "passing.py") for stack in stacks for frame in stack)


def test_there_is_room_for_only_so_many():
    written, stacks = trace('''
inner = compile("wait()\\n" * 200, "inner", "exec")
exec("exec(inner)\\n" * 200)''')
    assert 1000 < len(stacks) <= 32768 and written.count(b"\nunstacked\n") == 1
    assert written.count(b"\nw ") == 40000
