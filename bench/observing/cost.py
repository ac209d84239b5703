"""What observing costs: against the same runner where ptrace is refused, in alternation."""
import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench.checks.overhead import measure, report
from bench.gating import KERNELGATE, must

MOST_ADDED = 0.05


def runners(scratch: Path) -> dict[str, Path]:
    """Each notes how long it ran."""
    must(scratch, "cc", "-o", "no-ptrace", Path(__file__).with_name("no_ptrace.c"))
    for side, prefix in ("before", scratch / "no-ptrace"), ("after", ""):
        (scratch / side).write_text(f'#!/bin/bash\nTIMEFORMAT=%R\n'
                                    f'{{ time {prefix} {KERNELGATE} "$@" 2>&1; }} 2>>{side}.s\n')
        (scratch / side).chmod(0o755)
    return {side: scratch / side for side in ("before", "after")}


def show(what: str, plain: list[float], observed: list[float]) -> bool:
    added = statistics.median(observed) / statistics.median(plain) - 1
    print(f"  {what}: {statistics.median(plain):.3f} s ({min(plain):.3f} to {max(plain):.3f}), "
          f"observed {statistics.median(observed):.3f} s: {added:+.1%}", flush=True)
    return added <= MOST_ADDED


def modules(arguments: argparse.Namespace, scratch: Path) -> bool:
    measure(runners(scratch), [f"--device={arguments.device}", f"--rounds={arguments.rounds}",
                               *(f"--filter={name}" for name in arguments.workloads)], scratch)
    done = subprocess.run([KERNELGATE, "compare", "before.json", "after.json", "--format=json"],
                          cwd=scratch, capture_output=True, text=True)
    on_device = {case["name"] for case in json.loads((scratch / "after.json").read_text())["cases"]
                 if case["bound"] == "device" or arguments.device == "cpu"}
    are_still = report([case for case in json.loads(done.stdout)["cases"]
                        if case["name"] in on_device])
    seconds = ([float(line) for line in (scratch / f"{side}.s").read_text().split()]
               for side in ("before", "after"))
    return show(f"{arguments.rounds} rounds", *seconds) and are_still


def imports(arguments: argparse.Namespace, scratch: Path) -> bool:
    """A fresh Python that only imports is the worst case: it does little but look for files."""
    command = [sys.executable, "-c", f"import {arguments.module}"]
    plans = {"plain": "", "alone": "a/dev\0a/proc\0a/sys\0", "paired": "a/dev\0a/proc\0a/sys\0b\0"}
    seconds: dict[str, list[float]] = {name: [] for name in plans}
    must(scratch, *command)
    for name in arguments.rounds * list(plans):
        (scratch / "plan").write_text(plans[name])
        start = time.monotonic()
        subprocess.run([KERNELGATE, "--observer", *command] if plans[name] else command, check=True,
                       env={**os.environ, "KERNELGATE_OBSERVER": str(scratch)})
        seconds[name].append(time.monotonic() - start)
    return all([show(f"import {arguments.module}, {name}", seconds["plain"], seconds[name])
                for name in ("alone", "paired")])
