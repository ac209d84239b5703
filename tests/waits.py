"""A user's repository with the two cases of waits.c, timed by a clock that no load disturbs. The
margin is 100% and a slowdown is tenfold."""
import functools
import json
import os
import shutil
from pathlib import Path

import cpu_clock
from projects import edit, shell
from support import BUILD, PLAIN, ROOT, by_name, kernelgate, lasting_folder, leave_out_charts

FIRST, SECOND = "waits/first", "waits/second"


@functools.cache
def template():
    """Committed and built."""
    folder = lasting_folder("waits")
    kernelgate("init", folder)
    for example in folder.glob("series.*"):
        example.unlink()
    shutil.copy(ROOT / "tests/waits.c", folder / "gate.c")
    (folder / ".gitignore").write_text("/build\n/data/\n")
    edit(folder / "kernelgate.ini", "host_threshold = 10%", "host_threshold = 100%")
    edit(folder / "Makefile", "CFLAGS ?= -O2", "CFLAGS ?= -O0")  # it compiles in half the time
    shell("git init -q --initial-branch=main && git add -A && git commit -qm Start && "
          "make -s modules DEVICE=cpu", folder, KERNELGATE=str(PLAIN))
    return folder


def create(monkeypatch):
    """Enters a copy of the template."""
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    monkeypatch.setenv("DEVICE", "cpu")
    cpu_clock.use(monkeypatch)
    leave_out_charts(monkeypatch)
    monkeypatch.chdir(shutil.copytree(template(), "project"))


def build():
    shell("make -s modules DEVICE=cpu")


def change(old, new):
    edit("gate.c", old, new)
    build()


def slow_second():
    change("SECOND_US 100", "SECOND_US 1000")


def gate(command, *options, **keywords):
    return kernelgate(command, "--device=cpu", *options, **keywords)


def report(name="comparison"):
    return json.loads(Path(f"build/report/{name}.json").read_text())


def outcome(name=SECOND):
    judged = by_name(report())[name]
    return judged["verdict"], judged["basis"]


def baseline_path():
    path, = Path("baselines").glob("*/baseline.json")
    return path


def stored():
    return json.loads(baseline_path().read_text())


def move_baseline_to_a_slower_host(factor):
    baseline = stored()
    baseline["machine"]["host"] = "elsewhere"
    for one in (one for case in baseline["cases"] for one in case["rounds"]):
        one["samples_ns"] = [factor * sample for sample in one["samples_ns"]]
    baseline_path().write_text(json.dumps(baseline))
