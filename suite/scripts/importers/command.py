"""Answers each line of the runner's with one of JSON: the results, or {"refusal": MESSAGE}.

A request is "BOUND ONE_ROUND PATH...": host, device or nothing; 1 or 0; and each path in base 64.
The arguments are the keys of the measures that a round may hold beside its samples."""
from __future__ import annotations

import json
import os
import resource
import sys
from binascii import a2b_base64
from pathlib import Path
from typing import Any, Sequence

from . import google_benchmark, hyperfine, kernelgate, nvbench, pytest_benchmark
from .combine import combine, thin
from .document import Refusal, load
from .model import Run

READERS = (nvbench, pytest_benchmark, google_benchmark, hyperfine, kernelgate)
REQUEST_FD, REPLY_FD = 3, 4
MEMORY_LIMIT_GIB = 2
OUTPUT_LIMIT_MIB = 100
LONGEST_COMPLAINT = 10_000


def _read(path: Path, measures: Sequence[str]) -> Run:
    root = load(path)
    reader = next((reader for reader in READERS if reader.recognises(root)), None)
    if not reader:
        raise Refusal("not the JSON of a known tool; give that of " +
                      ", ".join(reader.TOOL for reader in READERS))
    run: Run = reader.read(root, path)
    if not run.cases:
        raise Refusal("holds no benchmark; check the tool's own filter")
    if reader is kernelgate:
        kernelgate.read_measures(root, run, measures)
    run.tool = reader.TOOL
    return run


def _import(paths: list[str], bound: str | None, one_round: bool,
            measures: Sequence[str]) -> dict[str, Any]:
    runs = []
    for path in paths:
        try:
            runs.append((path, _read(Path(path), measures)))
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


def _answer(paths: list[str], bound: str | None, one_round: bool,
            measures: Sequence[str] = ()) -> bytes:
    try:
        return _encode(_import(paths, bound, one_round, measures))
    except Refusal as refusal:
        complaint = str(refusal)[:LONGEST_COMPLAINT]
    except MemoryError:
        complaint = ""  # worded below, once the exception has let go of the data
    files = paths[0] + (f" and {len(paths) - 1} more" if paths[1:] else "")
    return _encode({"refusal": complaint or f"{files}: too much to read in the memory that there "
                    f"is, at most {MEMORY_LIMIT_GIB} GiB; have the tool write fewer samples"})


def main() -> None:
    _limit_memory()
    with open(REQUEST_FD) as requests, open(REPLY_FD, "wb") as replies:
        for request in requests:
            bound, one_round, *words = request.rstrip("\n").split(" ")
            paths = [os.fsdecode(a2b_base64(word)) for word in words]
            replies.write(_answer(paths, bound or None, one_round == "1", sys.argv[1:]))
            replies.write(b"\n")
            replies.flush()
