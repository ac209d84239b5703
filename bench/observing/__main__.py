"""Measures the observer on a GPU. docs/method.md holds the figures.

    python3 -m bench.observing [PART...]

    editable  an editable package is slower for an edit to its Triton kernel, its extension or its
              count of sweeps, and passes when only its benchmark runs longer
    modules   observing moves no device-bound median by more than 0.3%, and adds at most 5%
    imports   the same 5%, for a round that is one large import

Run it after `make`, with nvcc, CMake, PyTorch, Triton and scikit-build-core at hand.
"""
import argparse
import sys

from bench.checks.command import run_part
from bench.observing.cost import imports, modules
from bench.observing.editable import EDITS, editable

PARTS = {part.__name__: part for part in (editable, modules, imports)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", default=list(PARTS))
    add("--edit", action="append", choices=list(EDITS), dest="edits")
    add("--device", choices=["cpu", "cuda"], default="cuda")
    add("--workload", action="append", default=[], dest="workloads", metavar="NAME")
    add("--rounds", type=int, default=4, help="in each turn of a side")
    add("--module", default="torch", help="what `imports` imports")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(PARTS):
        parser.error(f"choose parts among {', '.join(PARTS)}")
    return not all([run_part(PARTS[name], arguments) for name in arguments.parts])


if __name__ == "__main__":
    sys.exit(main())
