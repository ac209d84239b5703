"""An editable package with a Triton kernel and a compiled extension, edited in four ways."""
import argparse
import json
import shutil
import subprocess
import time
from pathlib import Path

from bench.gating import KERNELGATE, commit_all, git, make_environment, replace_in

# The file, the edit, the exit status, and a case that must be slower.
EDITS = {
    "triton": ("src/mylib/__init__.py", "range(20000)", "range(24000)", 1, "kernel/triton_settle"),
    "extension": ("src/settle.cu", "TURNS = 20000", "TURNS = 24000", 1, "kernel/compiled_settle"),
    "harness": ("bench/run.py", "ITERATIONS = 20", "ITERATIONS = 40", 0, None),
    "library": ("src/mylib/__init__.py", "SWEEPS = 2", "SWEEPS = 4", 1, "total"),
}


def create(project: Path) -> None:
    shutil.copytree(Path(__file__).parent / "package", project)
    make_environment(project)
    commit_all(project)


def try_edit(project: Path, name: str) -> bool:
    path, old, new, status, slower = EDITS[name]
    replace_in(project / path, old, new)
    start = time.monotonic()
    done = subprocess.run([KERNELGATE, "regress", "--base=HEAD", "--format=json"], cwd=project,
                          capture_output=True, text=True)
    git(project, "checkout", "--", path)
    comparison = json.loads(done.stdout or '{"cases": [], "gate_edits": []}')
    verdicts = {case["name"]: case["verdict"] for case in comparison["cases"]}
    holds = done.returncode == status and (not slower or verdicts.get(slower) == "slower")
    print(f"  {name}: exit {done.returncode} in {time.monotonic() - start:.0f} s")
    for case in comparison["cases"]:
        print(f"    {case['name']}: {case['verdict']}, {case['change'] or 0:+.1%}")
    print(*comparison["gate_edits"], "" if holds else done.stderr[-3000:], sep="\n", flush=True)
    return holds


def editable(arguments: argparse.Namespace, scratch: Path) -> bool:
    create(scratch / "project")
    return all([try_edit(scratch / "project", name) for name in arguments.edits or EDITS])
