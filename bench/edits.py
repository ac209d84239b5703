"""How long a verdict on ordinary tuning edits takes. docs/method.md holds the figures.

    python3 bench/edits.py --before REV

Run it on a GPU, in a clean checkout that has a baseline. It undoes its edits.
It builds REV too, so it needs that revision's libraries.
"""
import argparse
import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gating import ROOT, Json, build, git, make_regress, replace_in

Edits = list[tuple[str, str, str]]
EDITS = [("histogram/kernels.cu", "LOADS_IN_FLIGHT = 4", "LOADS_IN_FLIGHT = 2"),
         ("sobel/bytes.cu", "WARPS = 4", "WARPS = 8"),
         ("fir/kernels.cu", "(TILE_THREADS, 8)", "(TILE_THREADS, 10)"),
         ("stereo/aggregate.cu", " THREADS = 128", " THREADS = 256"),
         ("life/kernels.cu", "BLOCK_HEIGHT = 8", "BLOCK_HEIGHT = 16"),
         ("volume/kernels.cu", "CAST_THREADS = 128", "CAST_THREADS = 256")]


@contextlib.contextmanager
def edited(edits: Edits, tree: Path) -> Iterator[None]:
    originals = {name: (tree / "kernels" / name).read_text() for name, _, _ in edits}
    try:
        for name, old, new in edits:
            replace_in(tree / "kernels" / name, old, new)
        build(tree)
        yield
    finally:
        for name, text in originals.items():
            (tree / "kernels" / name).write_text(text)


def wait_for(tree: Path, edits: Edits, variables: list[str]) -> Json:
    """As on a fresh machine, the base is not yet built."""
    with edited(edits, tree), tempfile.TemporaryDirectory() as cache:
        return make_regress(tree, f"KERNELGATE_CACHE={cache}", "ARGS=--timings", *variables)


def largest_costs(run: Json) -> str:
    table = run["output"].partition("Where the ")[2].partition("The costliest cases")[0]
    return "; ".join(f"{seconds} {what}" for seconds, what in
                     re.findall(r"([\d.]+) s +\d+%  (.*)", table) if float(seconds) >= 0.5)


def waiting(before: str) -> None:
    """The time to a verdict, as a ratio to an earlier revision's on the same machine."""
    rows: list[tuple[str, Edits, list[str]]] = [
        ("unchanged", [], []), ("one workload", EDITS[1:2], ["CHANGED=1"]),
        ("six edits", EDITS, [])]
    with tempfile.TemporaryDirectory() as folder:
        earlier = Path(folder)
        git(ROOT, "clone", "--no-checkout", ".", folder)
        git(earlier, "checkout", git(ROOT, "rev-parse", before))
        if os.environ.get("DEVICE") == "cpu":  # no CPU's baseline is committed
            build(earlier, "baseline")
        for label, edits, variables in rows:
            old, new = (wait_for(tree, edits, variables) for tree in (earlier, ROOT))
            print(f"{label}: {old['seconds']:.1f} s, exit {old['exit_status']} -> "
                  f"{new['seconds']:.1f} s, exit {new['exit_status']}; "
                  f"ratio {new['seconds'] / old['seconds']:.2f}",
                  f"\n  before: {largest_costs(old)}\n  now: {largest_costs(new)}", flush=True)
            verdicts = {case["name"]: case["verdict"] for case in old["cases"]}
            for case in new["cases"]:
                if verdicts.get(case["name"]) != case["verdict"]:
                    print(f"  {case['name']}: {verdicts.get(case['name'])} -> {case['verdict']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--before", metavar="REV", default="HEAD")
    waiting(parser.parse_args().before)


if __name__ == "__main__":
    main()
