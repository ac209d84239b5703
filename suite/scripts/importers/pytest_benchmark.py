"""pytest-benchmark. What it calls rounds share a process, so they are our samples."""
from __future__ import annotations

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from .document import Node
from .model import NS_PER_S, Case, Run

TOOL = "pytest-benchmark"
LONGEST_VALUE = 100
OBJECT = re.compile(r"UNSERIALIZABLE\[(.*)\]", re.DOTALL)  # holds its repr
# Addresses, paths, the order of a set and random numbers differ between runs.
FLEETING = re.compile(r"\b0x[0-9a-fA-F]{4}|[/\\{]|\.\d{4}")


def recognises(root: Node) -> bool:
    return root.has("benchmarks") and (
        root.has("machine_info") or any(row.has("stats") for row in root["benchmarks"].elements()))


def _read_stats(stats: Node, case: Case) -> None:
    entries = stats["data"].value
    times_ns = [entry.number() * NS_PER_S for entry in stats["data"].each()
                if not isinstance(entry.value, str)]
    if entries and len(times_ns) == len(entries):
        case.add_samples(times_ns)
        return
    if entries:  # someone has shortened the list, and left a remark in place of the rest
        case.note("stats.data holds text among its times, and was not used")
        case.check_times(times_ns)
    statistic = "median" if stats.has("median") else "mean"
    case.add_summary(statistic, stats[statistic].number() * NS_PER_S)


def _spell(value: Any) -> str:
    if isinstance(value, list):
        return f"({','.join(map(_spell, value[:LONGEST_VALUE]))})"
    if isinstance(value, dict):
        return _spell([f"{key}={_spell(value[key])}" for key in sorted(value)])
    if isinstance(value, str):
        wrapped = OBJECT.fullmatch(value)
        return Node(wrapped[1] if wrapped else value).remark()
    return f"{value:.15g}" if isinstance(value, float) else json.dumps(value)


def _by_parameters(name: str, parameters: Node) -> tuple[str, bool]:
    """pytest calls a tuple or an object by its position, as in test[shape0], and so gives its name
    to whatever is put before it. Returns the name with values, and whether a position is left."""
    stem, bracket, rest = name.partition("[")
    parts, has_position = rest[:-1].split("-"), False
    for key, value in parameters.value.items() if isinstance(parameters.value, dict) else ():
        if not (OBJECT.fullmatch(value) if isinstance(value, str) else
                isinstance(value, (list, dict))):
            continue
        text = _spell(value)
        for index, part in enumerate(parts):
            if not (part.startswith(key) and part[len(key):].isdecimal()):
                continue
            if len(text) > LONGEST_VALUE or FLEETING.search(text):
                has_position = True
            else:
                parts[index] = f"{key}={text}"
    return stem + bracket + "-".join(parts) + rest[-1:], has_position


def _add_cases(rows: list[Node], run: Run) -> None:
    given = [row["fullname"].text("") or row["name"].text() for row in rows]
    spelt = [_by_parameters(name, row["params"]) for name, row in zip(given, rows)]
    counts = Counter(name for name, _ in spelt)
    for row, own, (name, has_position) in zip(rows, given, spelt):
        case = run.new_case(name if counts[name] == 1 else own)
        if has_position or (counts[name] > 1 and name != own):
            case.note("a parameter is known only by its position in its list; give it an id")
        _read_stats(row["stats"], case)


def read(root: Node, path: Path) -> Run:
    machine, commit = root["machine_info"], root["commit_info"]["id"].text("")
    run = Run(host=machine["node"].text(""),
              cpu=machine["cpu"]["brand_raw"].text(machine["cpu"]["brand"].text("")),
              commit="" if commit in ("unversioned", "unknown") else commit,
              time=root["datetime"].text(""), version=root["version"].remark())
    project = root["commit_info"]["project"].remark()
    run.program = (project, "") if project else ()  # a folder, which may be one round's own
    _add_cases(root["benchmarks"].elements(), run)
    return run
