"""Gates two test suites on a GPU, as their maintainers would.

    python3 -m bench.suites [PART...] [--row ROW]... [--keep DIR]

    triton  216 pytest tests of an editable package. Unchanged, they pass 5 of 5 runs. A kernel
            that is 10% slower, doubled memory and an added .item() are each the one finding, and
            five edits to tests pass. The kernel's verdict takes at most 1.5 plain runs against a
            baseline and 2.5 with --base, plus 30 s
    cmake   three GoogleTest programs. Each test is a case, 10% more in one launch of 5 µs is caught
            in 9 of 10 runs, and an added test passes

Run it after `make runner`, with PyTorch, Triton and pytest, or with nvcc, CMake and GoogleTest.
"""
import argparse
import sys
from pathlib import Path

from bench.checks.command import run_part
from bench.suites.rows import CMAKE_ROWS, TRITON_ROWS, cmake, triton

PARTS = {part.__name__: part for part in (triton, cmake)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", default=list(PARTS))
    add("--row", action="append", choices=[*TRITON_ROWS, *CMAKE_ROWS], dest="rows")
    add("--runs", type=int, help="in place of each row's own number")
    add("--keep", type=Path, metavar="DIR", help="for each run's output and results")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(PARTS):
        parser.error(f"choose parts among {', '.join(PARTS)}")
    return not all([run_part(PARTS[name], arguments) for name in arguments.parts])


if __name__ == "__main__":
    sys.exit(main())
