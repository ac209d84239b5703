"""Prints one JSON object for the runner: the results, or {"refusal": MESSAGE}."""
from __future__ import annotations

import argparse
import json
import resource
from pathlib import Path
from typing import Any

from . import google_benchmark, hyperfine, kernelgate, nvbench, pytest_benchmark
from .combine import combine, thin
from .document import Refusal, load
from .model import Run

READERS = (nvbench, pytest_benchmark, google_benchmark, hyperfine, kernelgate)
MEMORY_LIMIT_GIB = 2
OUTPUT_LIMIT_MIB = 100
LONGEST_COMPLAINT = 10_000


def _read(path: Path) -> Run:
    root = load(path)
    reader = next((reader for reader in READERS if reader.recognises(root)), None)
    if not reader:
        raise Refusal("not the JSON of a known tool; give that of " +
                      ", ".join(reader.TOOL for reader in READERS))
    run: Run = reader.read(root, path)
    if not run.cases:
        raise Refusal("holds no benchmark; check the tool's own filter")
    run.tool = reader.TOOL
    return run


def _import(paths: list[str], bound: str | None, one_round: bool) -> dict[str, Any]:
    runs = []
    for path in paths:
        try:
            runs.append((path, _read(Path(path))))
            if not one_round:
                thin(runs[-1][1])
        except Refusal as refusal:
            raise Refusal(f"{path}: {refusal}") from refusal
    return combine(runs, bound, one_round)


def _encode(document: dict[str, Any]) -> bytes:
    # A file's name need not be UTF-8, which the runner's JSON must be.
    text = json.dumps(document, ensure_ascii=False).encode(errors="replace")
    if len(text) > OUTPUT_LIMIT_MIB << 20:
        raise Refusal(f"the results would pass the limit of {OUTPUT_LIMIT_MIB} MiB; import fewer "
                      "benchmarks at a time")
    return text


def _limit_memory() -> None:
    """Then running out is an exception here, and not the kernel's choice of a process to kill."""
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY or soft > MEMORY_LIMIT_GIB << 30:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT_GIB << 30, hard))


def _answer(paths: list[str], bound: str | None, one_round: bool) -> bytes:
    try:
        return _encode(_import(paths, bound, one_round))
    except Refusal as refusal:
        complaint = str(refusal)[:LONGEST_COMPLAINT]
    except MemoryError:
        complaint = ""  # worded below, once the exception has let go of the data
    files = paths[0] + (f" and {len(paths) - 1} more" if paths[1:] else "")
    return _encode({"refusal": complaint or f"{files}: too much to read in the memory that there "
                    f"is, at most {MEMORY_LIMIT_GIB} GiB; have the tool write fewer samples"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bound", choices=("host", "device"))
    parser.add_argument("--one-round", action="store_true", help="pool all runs, as --exec does")
    parser.add_argument("files", nargs="+")
    options = parser.parse_args()
    _limit_memory()
    with open(1, "wb") as output:
        output.write(_answer(options.files, options.bound, options.one_round))
