"""Our own results format, which any program can write. See docs/reference.md."""
from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Sequence

from .document import Node
from .model import LONGEST_NS, SHORTEST_NS, STATUSES, Case, Run

TOOL = "kernelgate"
FIGURE_KINDS = ("rate", "cost", "metric", "bytes", "flops", "fp64_flops", "special", "fetches")


def recognises(root: Node) -> bool:
    return root.has("cases")


def _word(node: Node, words: tuple[str, ...], default: str | None = None) -> str:
    word = node.text(default).lower()
    if word not in words:
        raise node.refusal(f"must be {', '.join(words[:-1])} or {words[-1]}")
    return word


def _amount(node: Node) -> float:
    if not 0 <= node.number() < math.inf:
        raise node.refusal("must be a number, 0 or more")
    return node.number()


def _samples_ns(samples: Node) -> list[float]:
    times_ns = []
    for entry in samples.each():
        times_ns.append(entry.number())
        if not SHORTEST_NS <= times_ns[-1] <= LONGEST_NS:
            raise entry.refusal(f"must be positive, from {SHORTEST_NS:g} to {LONGEST_NS:g} ns")
    if not times_ns:
        raise samples.refusal("must be a list of at least one time")
    return times_ns


def _details(entry: Node) -> dict[str, Any]:
    details = {
        "problem": entry["problem"].text(""), "disturbed": entry["disturbed"].text(""),
        "parent": entry["parent"].text(""),
        "figures": [{"kind": _word(figure["kind"], FIGURE_KINDS),
                     "amount": _amount(figure["amount"]), "unit": figure["unit"].text()}
                    for figure in entry["figures"].elements()]}
    return {key: value for key, value in details.items() if value}


def _read_case(entry: Node, case: Case) -> None:
    case.bound = _word(entry["bound"], ("device", "host"), "device")
    case.details = _details(entry)
    status = _word(entry["status"], STATUSES, "ok")
    if status != "ok":
        case.end(status, entry["message"].text("no reason was given"))
        return
    if entry["message"].text(""):
        case.note(entry["message"].text())
    for taken in entry["rounds"].each():
        case.add_round(_samples_ns(taken["samples_ns"]))
    if not case.rounds:
        raise entry["rounds"].refusal("must hold a round, since the case is ok")


def _measure(node: Node, key: str) -> float:
    least = SHORTEST_NS if key.endswith("_ns") else 0
    if not least <= node.number() <= LONGEST_NS:
        raise node.refusal(f"must be a number from {least:g} to {LONGEST_NS:g}")
    return node.number()


def read_measures(root: Node, run: Run, keys: Sequence[str]) -> None:
    """Adds them to what `read` made of the same document."""
    for entry, case in zip(root["cases"].each(), run.cases.values()):
        for index, taken in enumerate(entry["rounds"].each() if case.status == "ok" else ()):
            values = {key: _measure(taken[key], key)
                      for key in keys if taken.value.get(key) is not None}
            if values:
                case.measures[index] = values


def _read_machine(machine: Node, run: Run) -> None:
    run.host, run.cpu = machine["host"].text(""), machine["cpu"].text("")
    run.machine = {key: machine[key].text("") for key in ("device_uuid", "driver", "toolkit")}
    if not machine.has("backend") and not machine.has("device"):
        return
    if _word(machine["backend"], ("cuda", "cpu")) == "cuda":
        run.gpu = machine["device"].text()
    else:
        run.machine["device"] = machine["device"].text()


def read(root: Node, path: Path) -> Run:
    if root["format"].number() not in (1, 2):
        raise root["format"].refusal("must be 1 or 2 for this version of kernelgate")
    run = Run(commit=root["commit"].text(""), time=root["time"].text(""))
    if root["timer_floor_ns"].value is not None:
        run.timer_floor_ns = _amount(root["timer_floor_ns"])
    _read_machine(root["machine"], run)
    for entry in root["cases"].elements():
        if entry["name"].text() in run.cases:
            raise entry["name"].refusal("must differ from the names before it")
        _read_case(entry, run.new_case(entry["name"].text()))
    return run
