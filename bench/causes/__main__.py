"""Plants twelve causes of a loss, and scores the first source line of each finding.

    python3 bench/causes [--keep DIR] [--python PATH] [ROW...]

Run it on a GPU after `make runner`. The rows program, solver and python hold the twelve. It exits
0 if ten of them get the right cause and a line within two of the edit or of the access that it
slowed, if no row without counters gives a wrong cause as measured, and if explaining a compiled
program takes at most 10 s.
"""
import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plants import KERNELS, PLANTS, PYTORCH, SOLVER, TRITON, Plant

HERE = Path(__file__).resolve().parent
KERNELGATE = (Path(os.environ.get("KERNELGATE_BUILD", HERE.parents[1] / "build"))
              / "kernelgate").resolve()
NEEDED, MOST_EXPLAINING_S, ROW_LIMIT_S = 10, 10, 240
SCORED = ("program", "solver", "python")
EXPLAINING = re.compile("for the cause|for the call sites")
# It keeps the log and report of each call of the real ncu, which kernelgate would remove.
KEEPER = """#!/bin/sh
{ncu} "$@"; status=$?
for word; do
    case $word in *.log|*.raw|*.source|*.ncu-rep) cp "$word" "$KEPT" 2>/dev/null;; esac
done
exit $status
"""


@dataclass
class Row:
    plants: list[Plant]
    arguments: list[str]
    has_counters: bool = True
    is_compiled: bool = True


@dataclass
class Score:
    right: int = 0
    wrongly_measured: int = 0
    explaining_s: float = 0


def rows_for(python: str) -> dict[str, Row]:
    make = ["--build", "make -s -j"]
    program = [*make, "--", "build/program"]
    pytest = ["--preload", "torch", "--", python, "-m", "pytest", "-p", "no:cacheprovider", "tests"]
    return {
        "program": Row(KERNELS, program),
        "solver": Row(SOLVER, [*make, "--", "build/solver"]),
        "python": Row(TRITON + PYTORCH, pytest, is_compiled=False),
        "program-blind": Row(KERNELS, program, has_counters=False),
        "python-blind": Row(TRITON, [*pytest, "-k", "multiply or double"], False, False),
        "module": Row(KERNELS, [*make, "--load", "build/gate.so"]),
        "one-kernel": Row(KERNELS[:1], ["--filter", "kernel/staged", *program])}


def git(*arguments: str) -> None:
    subprocess.run(["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid",
                    *arguments], check=True, capture_output=True)


def make_project() -> None:
    """Two commits, of which the second has the edits."""
    shutil.copytree(HERE / "project", ".", dirs_exist_ok=True)
    Path(".gitignore").write_text("build\n__pycache__\n")
    git("init")
    git("add", "--all")
    git("commit", "--message", "Add the project")
    for plant in PLANTS:
        plant.apply()
    git("commit", "--all", "--message", "Plant the causes")


def regress(row: Row, kept: Path, ncu: Path) -> float:
    """Keeps its output, and each line of its progress with the time. Returns the seconds from the
    start of explaining to the end, the report included."""
    (kept / "ncu").mkdir(parents=True, exist_ok=True)
    command = ["timeout", str(ROW_LIMIT_S), str(KERNELGATE), "regress", "--base", "HEAD~",
               "--budget", "2", "--sanitize", "none", "-o", str(kept / "report"), *row.arguments]
    variables = {**os.environ, "KEPT": str(kept / "ncu"),
                 "KERNELGATE_NCU": str(ncu) if row.has_counters else "absent"}
    start, since = time.monotonic(), 0.0
    with open(kept / "stdout", "w") as stdout, open(kept / "stderr", "w") as stderr:
        with subprocess.Popen(command, text=True, errors="replace", env=variables, stdout=stdout,
                              stderr=subprocess.PIPE) as process:
            for line in process.stderr or ():
                since = since or (time.monotonic() if EXPLAINING.search(line) else 0)
                stderr.write(f"{time.monotonic() - start:6.2f} {line}")
                if since or line.startswith("kernelgate:"):
                    print(f"  {time.monotonic() - start:6.2f} {line}", end="", flush=True)
    end = time.monotonic()
    print(f"  exit {process.returncode} after {end - start:.1f} s")
    return end - since if since else 0


def finding_of(plant: Plant, cases: dict[str, Any]) -> dict[str, Any]:
    for name, case in cases.items():
        if re.fullmatch(plant.case, name):
            return dict(cases[case["repeats"] or name])
    return {"verdict": "absent", "lines": [], "clues": []}


def run(row: Row, kept: Path, ncu: Path) -> Score:
    score = Score(explaining_s=regress(row, kept, ncu))
    report = kept / "report/comparison.json"
    cases = {case["name"]: case
             for case in (json.loads(report.read_text())["cases"] if report.exists() else [])}
    for plant in row.plants:
        found = finding_of(plant, cases)
        has_cause = any(plant.has_cause(line["cause"]) for line in found["lines"][:1])
        has_place = any(map(plant.has_place, found["lines"][:1]))
        claims = [line["cause"] for line in found["lines"][:1] if line["measured"]]
        claims += [clue for clue in found["clues"][:1] if ", because of " in clue]
        score.right += has_cause and has_place
        score.wrongly_measured += not all(map(plant.has_cause, claims))
        print(f"  {plant.name} ({found['verdict']}): cause {'right' if has_cause else 'MISSED'}, "
              f"line {'right' if has_place else 'MISSED'}", *found["clues"][:2], sep="\n      ")
    print(f"  {score.right} of {len(row.plants)} right, {score.wrongly_measured} wrongly measured; "
          f"explaining took {score.explaining_s:.1f} s", flush=True)
    return score


def conclude(rows: dict[str, Row], scores: dict[str, Score]) -> bool:
    scored = [name for name in SCORED if name in scores]
    right = sum(scores[name].right for name in scored)
    tried = sum(len(rows[name].plants) for name in scored)
    wrong = sum(score.wrongly_measured for name, score in scores.items()
                if not rows[name].has_counters)
    longest_s = max((score.explaining_s for name, score in scores.items()
                     if rows[name].is_compiled), default=0)
    print(f"{right} of {tried} have the right cause and line; without counters, {wrong} name a "
          f"wrong cause as measured; explaining a compiled program took at most {longest_s:.1f} s")
    has_all = all(score.explaining_s for score in scores.values())
    return has_all and right >= NEEDED and not wrong and longest_s <= MOST_EXPLAINING_S


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=", ".join(rows_for("")))
    parser.add_argument("--keep", type=Path, default=Path("build/causes"),
                        help="for each row's report, log and raw counters")
    parser.add_argument("--python", default=sys.executable, help="one with PyTorch and Triton")
    arguments = parser.parse_args()
    rows, keep = rows_for(arguments.python), arguments.keep.resolve()
    if not set(arguments.rows) <= set(rows):
        parser.error(f"choose among {', '.join(rows)}")
    include = subprocess.check_output([KERNELGATE, "--include-dir"], text=True).strip()
    real = os.environ.get("KERNELGATE_NCU") or shutil.which("ncu") or "/usr/local/cuda/bin/ncu"
    scores = {}
    with tempfile.TemporaryDirectory() as project, tempfile.TemporaryDirectory() as cache:
        os.environ.update(KERNELGATE_INCLUDE=include, KERNELGATE_CACHE=cache)
        os.chdir(project)
        make_project()
        keep.mkdir(parents=True, exist_ok=True)
        (keep / "ncu").write_text(KEEPER.format(ncu=shlex.quote(real)))
        (keep / "ncu").chmod(0o755)
        for name in arguments.rows or rows:
            print(f"{name}:", flush=True)
            scores[name] = run(rows[name], keep / name, keep / "ncu")
    sys.exit(not conclude(rows, scores))


if __name__ == "__main__":
    main()
