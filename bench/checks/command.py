"""Measures what the gate's checks cost and catch. docs/method.md holds the figures.

    python3 bench/checks [PART...] [--before REV|DIR] [--device cpu]

    unchanged  unchanged code passes within 20 s, and one edited workload adds at most 30 s of
               sanitizing
    overhead   no median is more than 0.3% from that of the runner --before. It also prints the
               rounds' spread, and how alike those of one batch are
    sometimes  output that is wrong in one launch of ten fails 20 of 20 runs
    power      a GEMM at the power limit gets a baseline, passes 5 of 5 unchanged runs, and with 3%
               more work is slower in 5 of 5
    traced     a lost barrier and a lost bounds mask that the tests miss exit 3 with their lines,
               under ctest and under pytest with Triton; a harmless edit passes, with at most 30 s
               of sanitizing

It builds this tree, and works on copies. It prints each run as it ends, and exits 0 if every part
holds. The limits are for an H100; --device cpu only tries the scripts out.
"""
import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.checks.overhead import overhead
from bench.checks.projects import power, sometimes
from bench.checks.traced import ROWS, traced
from bench.checks.unchanged import unchanged
from bench.gating import ROOT, Failure, build

PARTS = {part.__name__: part for part in (unchanged, overhead, sometimes, power, traced)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python3 bench/checks", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", default=list(PARTS))
    add("--before", metavar="REV|DIR", help="the sources of an earlier runner")
    add("--device", choices=["cpu", "cuda"], default="cuda")
    add("--workload", action="append", default=[], dest="workloads", metavar="NAME",
        help="only this one is edited, or measured for the overhead; can be repeated")
    add("--runs", type=int, help="in place of each part's own number")
    add("--rounds", type=int, default=4, help="in each of the overhead's four turns a side")
    add("--percent", type=int, default=3, help="more work for the GEMM")
    add("--row", action="append", choices=ROWS, dest="rows", help="of `traced`; can be repeated")
    add("--python", default=sys.executable, help="for `traced`: with PyTorch, Triton and pytest")
    add("--keep", type=Path, metavar="DIR", help="for the reports and tools' logs of `traced`")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(PARTS):
        parser.error(f"choose parts among {', '.join(PARTS)}")
    if "overhead" in arguments.parts and not arguments.before:
        parser.error("overhead needs --before: an earlier revision, or a folder with its sources")
    for name in arguments.workloads:
        if not (ROOT / "kernels" / name / f"{name}.c").exists():
            parser.error(f"--workload: kernels/ has no '{name}'")
    if min(arguments.rounds, 1 if arguments.runs is None else arguments.runs) < 1:
        parser.error("--runs and --rounds must be 1 or more")
    if not 1 <= arguments.percent <= 75:
        parser.error("--percent must be from 1 to 75")
    arguments.make = [f"DEVICE={arguments.device}"]
    return arguments


def run_part(part: Callable[[argparse.Namespace, Path], bool],
             arguments: argparse.Namespace) -> bool:
    name = part.__name__
    print(name, flush=True)
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KERNELGATE_CACHE"] = f"{scratch}/cache"
        try:
            holds = part(arguments, Path(scratch))
        except Failure as failure:
            print(failure.code)
            holds = False
    print(f"{name} {'holds' if holds else 'DOES NOT HOLD'} ({time.monotonic() - start:.0f} s)",
          flush=True)
    return holds


def main() -> None:
    arguments = parse_arguments()
    build(ROOT, "runner" if arguments.parts == ["traced"] else "all", *arguments.make)
    sys.exit(not all([run_part(PARTS[name], arguments) for name in arguments.parts]))


if __name__ == "__main__":
    main()
