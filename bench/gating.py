"""Scratch repositories, and `make regress` as a user runs it."""
import json
import os
import re
import shutil
import site
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parent.parent
KERNELGATE = (Path(os.environ.get("KERNELGATE_BUILD", ROOT / "build")) / "kernelgate").resolve()
EXIT_SLOWER, EXIT_FAILED = 1, 3
# Every check, with as little timing as the gate allows: no pairing, and no more rounds.
ONE_ROUND = "--rounds=1 --budget=0 --any-device"


class Failure(SystemExit):
    """Unless it is caught, it ends the script with its message."""


def must(folder: Path, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Failure(f"{folder}: `{' '.join(map(str, command))}` failed:\n"
                      f"{done.stdout}{done.stderr}")
    return done.stdout


def build(folder: Path, *words: str) -> None:
    must(folder, "make", f"-j{len(os.sched_getaffinity(0))}", *words)


def git(folder: Path, *arguments: str) -> str:
    return must(folder, "git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid",
                *arguments).strip()


def commit_all(folder: Path, message: str = "Add the base") -> str:
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", message)
    return git(folder, "rev-parse", "HEAD")


def copy_checkout(to: Path) -> None:
    """A repository of this tree as it stands. It keeps the files' times, and so the build."""
    def left_out(folder: str, names: list[str]) -> list[str]:
        if Path(folder) == ROOT:
            return [name for name in names if name in ("shared", "docs", "tests")
                    or name.startswith((".", "build-")) and name not in (".gitignore", ".ci")]
        if Path(folder) == ROOT / "build":
            return [name for name in names if name not in ("obj", "modules", "kernelgate")
                    and not name.endswith(".so")]
        return []

    shutil.copytree(ROOT, to, symlinks=True, ignore=left_out)
    commit_all(to)


def copy_starter(workload: Path, to: Path) -> None:
    """The project that `init` writes, with another workload. Its make needs KERNELGATE."""
    shutil.copytree(workload, to)
    for name in ("Makefile", "kernelgate.ini", ".gitignore"):
        shutil.copy(ROOT / "templates/project" / name, to)


def make_environment(project: Path) -> Path:
    """Its .venv, which sees the packages of the Python that runs this. Returns its Python."""
    must(project, sys.executable, "-m", "venv", "--without-pip", ".venv")
    packages, = project.glob(".venv/lib/*/site-packages")
    (packages / "outer.pth").write_text("\n".join(site.getsitepackages()) + "\n")
    return project / ".venv/bin/python"


def replace_in(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    if old not in text:
        raise Failure(f"{path} no longer has '{old}'; bring the benchmark up to date")
    path.write_text(text.replace(old, new))


def make_regress(folder: Path, *variables: str) -> Json:
    """The comparison, with the gate's own `exit_status`, its `seconds` and its `output`."""
    start = time.monotonic()
    done = subprocess.run(["make", "regress", *variables], cwd=folder, text=True, errors="replace",
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          env={**os.environ, "LANGUAGE": "C"})
    seconds = time.monotonic() - start
    # Make exits 2 for every failure, and prints the recipe's status.
    status = re.search(r"\bregress\] Error (\d+)$", done.stdout, re.M)
    report = folder / "build/report/comparison.json"
    comparison = json.loads(report.read_text()) if report.exists() else {}
    if "cases" not in comparison or done.returncode and not status:
        raise Failure(f"{folder}: `make regress {' '.join(variables)}` gave no verdict:\n"
                      f"{done.stdout}")
    return {"warnings": [], **comparison, "exit_status": int(status[1]) if status else 0,
            "seconds": seconds, "output": done.stdout}


def measured_cases(folder: Path) -> list[Json]:
    """Those of the last `make regress`."""
    cases: list[Json] = json.loads((folder / "build/report/results.json").read_text())["cases"]
    return cases


def show_regress(folder: Path, *variables: str) -> Json:
    """Also prints the outcome, with each case that keeps it from passing."""
    comparison = make_regress(folder, *variables)
    shown = [word for word in variables if not word.startswith(("KERNELGATE=", "LDLIBS="))]
    print(f"  {' '.join(['make regress', *shown])}: {comparison['seconds']:.1f} s, exit "
          f"{comparison['exit_status']},",
          dict(Counter(case["basis"] for case in comparison["cases"])), comparison["summary"],
          *comparison["notes"], *(f"\n    {warning}" for warning in comparison["warnings"]),
          *(f"\n    {case['name']} {case['verdict']}: {case['reason']}"
            for case in comparison["cases"] if case["exit_status"]), flush=True)
    return comparison
