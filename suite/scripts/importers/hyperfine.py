"""hyperfine 1 and 2. Each run is a process, and so a round."""
from __future__ import annotations

import json
from pathlib import Path

from .document import Node
from .model import NS_PER_S, Case, Run

TOOL = "hyperfine"
NEWEST_SCHEMA = 2


def recognises(root: Node) -> bool:
    return root.has("results") and isinstance(root["results"].value, list) and all(
        result.has("command") for result in root["results"].elements())


def _in_seconds(quantity: Node) -> Node:
    if quantity["unit"].text("second").lower() != "second":
        raise quantity["unit"].refusal('must be "second"')
    return quantity


def _take(case: Case, times: list[Node], exit_codes: list[Node], summary: Node) -> None:
    for code in exit_codes:
        if code.value is None:
            case.end("failed", "a signal ended the command")
        elif code.number() != 0:
            case.end("failed", f"the command exited with status {code.number():g}")
    for time in times:
        if time.number() == 0:
            case.end("failed", "a run took no time beyond its shell's; use hyperfine --shell=none")
        case.add_round([time.number() * NS_PER_S])
    if not times:
        statistic = "median" if summary.has("median") else "mean"
        case.add_round([])
        case.add_summary(statistic, summary[statistic].number() * NS_PER_S)


def _read_result(result: Node, case: Case) -> None:
    if not result.has("measurements") and not result.has("summary"):
        _take(case, result["times"].elements(), result["exit_codes"].elements(), result)
        return
    runs = result["measurements"].elements()
    _take(case, [_in_seconds(run["time_wall_clock"])["value"] for run in runs],
          [run["exit_code"] for run in runs if run.has("exit_code")],
          _in_seconds(result["summary"]["time_wall_clock"]))


def _names(results: list[Node]) -> list[str]:
    """A parameter that only --prepare uses gives different benchmarks the same command."""
    pairs = [(result["name"].text(result["command"].text()),
              json.dumps(result["parameters"].value, sort_keys=True, ensure_ascii=False))
             for result in results]
    latest = dict(pairs)
    shared = {name for name, parameters in pairs if parameters != latest[name]}
    return [f"{name} {parameters}" if name in shared else name for name, parameters in pairs]


def _command(result: Node) -> str:
    parameters = result["parameters"].value
    return result["command"].text() + (
        f" {json.dumps(parameters, sort_keys=True, ensure_ascii=False)}" if parameters else "")


def read(root: Node, path: Path) -> Run:
    if root["schema_version"].number() > NEWEST_SCHEMA:
        raise root["schema_version"].refusal(f"must be {NEWEST_SCHEMA} at most")
    run = Run(time=root["metadata"]["start_time"].text(""),
              version=root["metadata"]["hyperfine_version"].remark())
    results = root["results"].elements()
    for name, result in zip(_names(results), results):
        case = run.new_case(name)
        case.program = (_command(result),)
        _read_result(result, case)
    return run
