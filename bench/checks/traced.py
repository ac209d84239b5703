"""Faults that a suite's own assertions miss, in CUDA C++ under ctest and in Triton under pytest."""
import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from bench.gating import EXIT_FAILED, KERNELGATE, Failure, Json, commit_all, git, replace_in
from bench.toolkit import cuda_home

TOOLS = ("memcheck", "racecheck")
SANITIZING_LIMIT_S = 30
# Even the base may add to a file that is there.
RECORDER = """#!/bin/sh
start=$(date +%s.%N)
{tool} "$@"
status=$?
end=$(date +%s.%N)
printf 'run %s %s status %s: %s\\n%s\\n' "$start" "$end" $status "$*" "$(cat "$4")" >>{log}
exit $status
"""


class Row(NamedTuple):
    project: str
    file: str
    old: str
    new: str
    tool: str = ""  # that must find it; none for an edit that does no harm
    line: str = ""  # what the line that it must name holds
    tests: str = "plain"


TRITON_MASK = Row("gated", "gating_ops.py", "gates + offsets, mask=inside", "gates + offsets",
                  "memcheck", "tl.load(gates")
ROWS = {
    "cuda-harmless": Row("signals", "signals.cu", "factor * from[index]",
                         "fmaf(factor, from[index], count < 0)"),
    "cuda-barrier": Row("signals", "signals.cu", "__syncthreads(); /*", "/*", "racecheck",
                        "tile[threadIdx.x] = "),
    "cuda-mask": Row("signals", "signals.cu", "if (index < count)", "", "memcheck", "to[index] = "),
    "triton-harmless": Row("gated", "gating_ops.py", "value * tl.sigmoid(gate)",
                           "tl.where(count > 0, value, gate) * tl.sigmoid(gate)"),
    "triton-mask": TRITON_MASK,
    "triton-graph": TRITON_MASK._replace(tests="graph")}


def start_project(name: str, scratch: Path) -> Path:
    project = scratch / name
    if not project.exists():
        shutil.copytree(Path(__file__).with_name(name), project)
        (project / ".gitignore").write_text("build/\n__pycache__/\n")
        commit_all(project)
    git(project, "checkout", ".")
    return project


def command_for(row: Row, arguments: argparse.Namespace) -> list[str]:
    if row.project == "gated":
        return ["--", arguments.python, "-m", "pytest", "-p", "no:cacheprovider", "-k", row.tests]
    nvcc = shlex.quote(str(cuda_home() / "bin/nvcc"))
    return ["--build", f"cmake -B build -DCMAKE_CUDA_COMPILER={nvcc} -DCMAKE_CUDA_ARCHITECTURES="
            f"{os.environ.get('CUDA_ARCH', '90')} && cmake --build build -j",
            "--", "ctest", "--test-dir", "build"]


def write_recorder(scratch: Path, log: Path) -> Path:
    tool = shutil.which(os.environ.get("KERNELGATE_SANITIZER", "compute-sanitizer"))
    recorder = scratch / "recorder"
    recorder.write_text(RECORDER.format(
        tool=shlex.quote(tool or str(cuda_home() / "bin/compute-sanitizer")),
        log=shlex.quote(str(log))))
    recorder.chmod(0o755)
    log.write_text("")
    return recorder


def is_found(row: Row, project: Path, comparison: Json) -> bool:
    """It must be the only failure: any other would be a test's own assertion."""
    lines = (project / row.file).read_text().splitlines()
    number, = [index + 1 for index, line in enumerate(lines) if row.line in line]
    failed = [case["reason"] for case in comparison["cases"] if case["verdict"] == "failed"]
    return (len(failed) == 1 and failed[0].startswith(f"compute-sanitizer's {row.tool}: ")
            and bool(re.search(rf"{re.escape(row.file)}:{number}\b", failed[0]))
            and "is not known" not in failed[0])


def is_clean(report: Path) -> bool:
    cases = json.loads((report / "results.json").read_text())["cases"]
    outcomes = [case["checks"].get(tool) for case in cases if "checks" in case for tool in TOOLS]
    return set(outcomes) == {"passed"}


def run_row(name: str, arguments: argparse.Namespace, scratch: Path) -> bool:
    row, kept = ROWS[name], (arguments.keep or scratch).resolve() / name
    kept.mkdir(parents=True, exist_ok=True)
    project = start_project(row.project, scratch)
    replace_in(project / row.file, row.old, row.new)
    recorder = write_recorder(scratch, kept / "sanitizer.log")
    start = time.monotonic()
    with (kept / "gate.log").open("w") as log:
        status = subprocess.call(
            [KERNELGATE, "regress", "--base=HEAD", "-o", kept / "report",
             *command_for(row, arguments)], cwd=project, stdout=log, stderr=log,
            env={**os.environ, "KERNELGATE_SANITIZER": str(recorder)})
    if not (kept / "report/results.json").exists():
        raise Failure(f"  {name}: no verdict:\n{(kept / 'gate.log').read_text()[-2000:]}")
    comparison = json.loads((kept / "report/comparison.json").read_text())
    recorded = (kept / "sanitizer.log").read_text(errors="replace")
    runs = re.findall(r"^run (\S+) (\S+)", recorded, re.M)
    times = [float(each) for run in runs for each in run] or [0]
    sanitizing_s = max(times) - min(times)
    holds = (status == EXIT_FAILED and is_found(row, project, comparison) if row.tool else
             status == 0 and is_clean(kept / "report") and sanitizing_s <= SANITIZING_LIMIT_S)
    print(f"  {name} {'holds' if holds else 'DOES NOT HOLD'}: exit {status} in "
          f"{time.monotonic() - start:.0f} s, of which {sanitizing_s:.1f} s for {len(runs)} runs "
          "of the tools", *(f"\n    {warning}" for warning in comparison.get("warnings", ())),
          *(f"\n    {case['name']} {case['verdict']}: {case['reason']}"
            for case in comparison["cases"] if case["exit_status"]), flush=True)
    return holds


def traced(arguments: argparse.Namespace, scratch: Path) -> bool:
    held = []
    for name in arguments.rows or ROWS:
        try:
            held.append(run_row(name, arguments, scratch))
        except Failure as failure:
            print(failure.code, flush=True)
            held.append(False)
    return all(held)
