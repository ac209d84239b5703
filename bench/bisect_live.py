"""Plants a slowdown among 16 commits, one of which does not build, and times the real bisect.

    python3 bench/bisect_live.py [--device cuda] [--percent 3] [--runs 1]

Run it after `make runner`. Every commit has other code, so no fingerprint spares a measurement.
It exits 0 if every run names the planted commit within the time allowed beside its builds.
"""
import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gating import KERNELGATE, ROOT, commit_all, copy_starter, replace_in

# The broken one is the first that the search tries.
COMMITS, BROKEN, CULPRIT = 16, 8, 11
ALLOWED_S = 90


def make_history(project: Path, percent: float) -> list[str]:
    """The starter project with the tests' steady workload, whose time follows its `work`."""
    copy_starter(ROOT / "tests/workloads/scripted", project)
    commits = []
    for index in range(COMMITS + 1):
        (project / "revision.c").write_text(
            "#error This commit does not build\n" if index == BROKEN
            else f"const int revision = {index};\n")
        if index == CULPRIT:
            replace_in(project / "scripted.c", '{"work", "100"', f'{{"work", "{100 + percent:g}"')
        commits.append(commit_all(project, f"Change {index}"))
    return commits


def bisect(project: Path, commits: list[str], device: str) -> bool:
    start = time.monotonic()
    done = subprocess.run(
        [KERNELGATE, "bisect", "--good", commits[0], "--filter", "scripted/single", "--device",
         device, "--build", "make -s -j modules", "--timings", "--format", "json"],
        cwd=project, text=True, capture_output=True,
        env={**os.environ, "KERNELGATE": str(KERNELGATE), "DEVICE": device,
             "KERNELGATE_CACHE": str(project.parent / "cache")})
    total_s = time.monotonic() - start
    print(done.stderr, end="", file=sys.stderr)
    builds_s = sum(map(float, re.findall(r"([\d.]+) s +\d+%  building other", done.stderr)))
    answer = json.loads(done.stdout)
    is_right = answer["commit"] == commits[CULPRIT]
    print(f"{'Right' if is_right else 'Not found'}: {answer['outcome']}, {answer['subject']}, "
          f"change {answer['change']} in {answer['interval']}, {len(answer['skipped'])} stepped "
          f"over; {total_s - builds_s:.1f} s on top of {builds_s:.1f} s of builds", flush=True)
    return is_right and total_s - builds_s <= ALLOWED_S


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--percent", type=float, default=3)
    parser.add_argument("--runs", type=int, default=1, help="the later ones reuse the builds")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder) / "project"
        commits = make_history(project, arguments.percent)
        passed = [bisect(project, commits, arguments.device) for _ in range(arguments.runs)]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
