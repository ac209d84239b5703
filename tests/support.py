"""Runs the real program, and builds the files that it reads."""
import atexit
import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy
import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KERNELGATE_BUILD", ROOT / "build"))
SIGNS_OF_A_BUG = ("Sanitizer", "runtime error", "-CRITICAL **")
PLAIN = BUILD / "kernelgate"
SANITIZED = BUILD / "sanitized" / "kernelgate"
MACHINE = {"backend": "cuda", "device": "Test GPU", "device_uuid": "card-1", "host": "host-1"}
MEASURING_COMMANDS = {"check", "run", "baseline", "regress", "bisect"}
test_is_sanitized = False


@functools.cache
def has_gpu():
    if not (BUILD / "backend-cuda.so").exists():
        return False
    try:
        return subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def lasting_folder(name):
    """For what is built once, and serves many tests."""
    folder = Path(tempfile.mkdtemp(prefix=f"kernelgate-{name}-"))
    atexit.register(shutil.rmtree, folder)
    return folder


@functools.cache
def idle_gnuplot():
    folder = lasting_folder("gnuplot")
    (folder / "gnuplot").write_text("#!/bin/sh\n")
    (folder / "gnuplot").chmod(0o755)
    return folder


def leave_out_charts(monkeypatch):
    """For a test that looks at none. Drawing them is a fifth of a short run's work."""
    monkeypatch.setenv("PATH", str(idle_gnuplot()), prepend=os.pathsep)


def runner(sanitized=None):
    """The build under ASan and UBSan, or the plain one. By default the test's mark decides."""
    if sanitized is None:
        sanitized = test_is_sanitized
    return SANITIZED if sanitized and SANITIZED.exists() else PLAIN


def names_an_input_file(argument):
    return argument.startswith("--set=") and os.path.isfile(argument.split("=", 2)[-1])


def only_module(program, arguments):
    """The --load for a check of one built-in workload on the CPU. Listing the others' cases would
    be most of its work."""
    line = " ".join(arguments)
    workloads = re.findall(r" --filter[ =](\w*)", line)
    if (not re.match("check.* --device[ =]cpu ", line) or len(set(workloads)) != 1
            or " --load" in line or Path("kernelgate.ini").exists()):
        return []
    module = program.parent / f"modules/cpu/{workloads[0]}.so"
    return [f"--load={module}"] if module.exists() else []


def kernelgate(*arguments, status=0, env=None, sanitized=None):
    """The sanitizers make each worker cost four times as much. So a command that measures has them
    only if a workload parses a file or the test is marked `sanitized`, and never on the GPU.
    status=None accepts any exit status."""
    arguments = [str(argument) for argument in arguments]
    measures = MEASURING_COMMANDS.intersection(arguments[:1])
    if sanitized is None and (not measures or any(map(names_an_input_file, arguments))):
        sanitized = True
    program = PLAIN if "cuda" in arguments else runner(sanitized)
    done = subprocess.run([program, *arguments, *only_module(program, arguments)],
                          capture_output=True, text=True, timeout=300,
                          env={**os.environ, **(env or {})}, errors="replace")
    assert not any(map(done.stderr.__contains__, SIGNS_OF_A_BUG)), done.stderr
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def check(device, pattern, status=0, **parameters):
    """Checks the matching cases at their small size, with these parameters set."""
    settings = [f"--set={name}={value}" for name, value in parameters.items()]
    return kernelgate("check", "--device", device, "--small", "--filter", pattern, *settings,
                      status=status)


def dump(device, case, *options, **parameters):
    """The folder that holds each of a case's buffers as NAME.bin."""
    kernelgate("check", "--device", device, "--filter", case, "--dump", "dump", *options,
               *(f"--set={name}={value}" for name, value in parameters.items()))
    return Path("dump", case)


def dumped(device, case, buffer, dtype, **parameters):
    """One buffer, at the case's small size."""
    return numpy.fromfile(dump(device, case, "--small", **parameters) / f"{buffer}.bin", dtype)


def public_data(name):
    folder = os.environ.get("KERNELGATE_TEST_DATA")
    if not folder:
        pytest.skip("KERNELGATE_TEST_DATA is not set")
    return Path(folder) / name


def case(name, medians, **fields):
    return {"name": name, "status": "ok", "bound": "device",
            "rounds": [{"samples_ns": [median]} for median in medians], **fields}


def steady(level, count=20):
    """Round medians within 0.1% of a level."""
    return [level * (1 + ((index * 7) % 11 - 5) / 5000) for index in range(count)]


def write_results(path, cases, **fields):
    Path(path).write_text(json.dumps({"format": 1, "machine": MACHINE, "cases": cases, **fields}))
    return path


def by_name(document):
    return {entry["name"]: entry for entry in document["cases"]}


def compare(base, candidate, *options, status, candidate_machine=None, **fields):
    """The comparison of two lists of cases. `fields` go into both files."""
    write_results("base.json", base, **fields)
    write_results("new.json", candidate,
                  **{**fields, **({"machine": candidate_machine} if candidate_machine else {})})
    return json.loads(kernelgate("compare", "base.json", "new.json", "--format=json", *options,
                                 status=status).stdout)


def git(*arguments):
    return subprocess.run(["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid",
                           *arguments], check=True, capture_output=True, text=True).stdout


def commit_all():
    """Commits the working directory, which first becomes a repository on main if it is none."""
    if not Path(".git").exists():
        git("init", "--initial-branch=main")
    git("add", "--all")
    git("commit", "--allow-empty", "--message=A change")
