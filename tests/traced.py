"""A kernelgate whose GPU, driver and CUPTI are the fakes in tracing/."""
import json
import os
import shutil
import subprocess
import sys
import zlib
from collections import Counter
from pathlib import Path

from support import BUILD, ROOT, SIGNS_OF_A_BUG, by_name, commit_all, runner

FAKE_CUDA = BUILD / "fake/libcuda.so.1"
# Runs on one card take turns, so each checkout's process of tests has cards of its own.
OWNER = f"{zlib.crc32(bytes(BUILD)):x}-{os.environ.get('PYTEST_XDIST_WORKER', 'tests')}"
PROGRAM = (sys.executable, "-B", "program.py")
# The launches of tracing/features.cu.
FEATURES = {"kernel/by_default": 3, "kernel/in_stream": 4, "kernel/in_thread": 5,
            "kernel/in_graph": 6, "kernel/in_child": 7, "kernel/before_reset": 8,
            "kernel/never_awaited": 9, "kernel/memset on device": 1, "total": 43, "range/outer": 12,
            "range/inner µ": 4, "range/replays": 6, "range/loop": 7, "copies/to_device": 1}


def install(home, monkeypatch):
    shutil.copy(runner(), home)
    shutil.copy(BUILD / "tracer.so", home)
    shutil.copy(BUILD / "fake/backend-cuda.so", home)
    (home / "scripts").symlink_to(ROOT / "suite/scripts")
    (home / "plots").symlink_to(ROOT / "plots")
    for name, value in {"FAKE_HOME": home, "FAKE_CUDA": FAKE_CUDA, "KERNELGATE_CUPTI": FAKE_CUDA,
                        "KERNELGATE_NCU": home / "ncu",
                        "FAKE_CARD": "card", "FAKE_OWNER": OWNER,
                        "KERNELGATE_SANITIZER": home / "absent",  # the real one needs a real driver
                        "PYTHONPATH": ROOT / "tests/tracing",
                        "PYTHONDONTWRITEBYTECODE": 1, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}.items():
        monkeypatch.setenv(name, str(value))
    # A real driver's folder is often on this path, which outranks a module's own.
    monkeypatch.setenv("LD_LIBRARY_PATH", str(FAKE_CUDA.parent), prepend=os.pathsep)


def write_program(text, path="program.py"):
    Path(path).write_text(f"from gpu import *\n{text}\n")


def gate(command, *options, status=0, program=PROGRAM, **variables):
    done = subprocess.run(
        [Path(os.environ["FAKE_HOME"], "kernelgate"), command, *map(str, options),
         *(("--", *program) if program else ())], capture_output=True, text=True, timeout=300,
        errors="replace", env={**os.environ, **variables})
    assert not any(map(done.stderr.__contains__, SIGNS_OF_A_BUG)), done.stderr
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def measure(*options, rounds=1, **keywords):
    gate("run", "--rounds", rounds, "-o", "run.json", *options, **keywords)
    return by_name(json.loads(Path("run.json").read_text()))


def replay(text, *options, **keywords):
    """The cases of a trace with this text, beside any others in traces/."""
    Path("traces").mkdir(exist_ok=True)
    Path("traces/a.trace").write_bytes(text)
    return measure(*options, program=("sh", "-c", 'cp traces/*.trace "$KERNELGATE_TRACE_FOLDER"'),
                   **keywords)


def judge(*options, **keywords):
    return json.loads(gate("regress", "--format=json", *options, **keywords).stdout)


def verdicts(*options, **keywords):
    return {name: case["verdict"] for name, case in by_name(judge(*options, **keywords)).items()}


def notes():
    """How often each word was noted since the last time."""
    words = Counter(Path(os.environ["NOTES"]).read_text().split())
    Path(os.environ["NOTES"]).write_text("")
    return words


def launches(cases):
    return {name: case["rounds"][0]["launches"] for name, case in cases.items()}


def commit_suite(**sources):
    """Each is a Python module, by its name."""
    for name, text in sources.items():
        Path(f"{name}.py").write_text(text)
    Path(".gitignore").write_text("build\n")
    commit_all()
