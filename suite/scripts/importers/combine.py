"""Several files' runs as one document in the results format."""
from __future__ import annotations

import statistics
from collections import Counter
from datetime import datetime, timezone
from typing import Any

from .document import Refusal
from .model import Case, Run
from .programs import separate_programs

MOST_ROUNDS = 2000  # what a results file can hold
# Odd, so that the middle quantile is the median. Rounds of --exec go into committed baselines.
MOST_SAMPLES, MOST_EXEC_SAMPLES = 10001, 41
# Of all cases together. These bound the memory that the runner needs for the document.
MOST_CASES, MOST_ROUNDS_IN_ALL, MOST_SAMPLES_IN_ALL = 100_000, 500_000, 4_000_000


def _condense(times_ns: list[float], most: int) -> list[float]:
    """Evenly spaced quantiles keep the median and the shape."""
    if len(times_ns) <= most:
        return times_ns
    return statistics.quantiles(times_ns, n=most + 1, method="inclusive")


def thin(run: Run) -> None:
    """At once, so that only one file at a time is in memory whole."""
    for case in run.cases.values():
        if case.status == "ok":
            case.rounds = [_condense(times, MOST_SAMPLES) for times in case.rounds]


def _pool(case: Case) -> None:
    given = case.measures.values()
    case.measures = {0: {key: statistics.median(own[key] for own in given if key in own)
                         for key in {key for own in given for key in own}}}
    case.rounds = [_condense([time for times in case.rounds for time in times], MOST_EXEC_SAMPLES)]


def _drop_rounds(case: Case) -> None:
    case.note(f"only {MOST_ROUNDS} rounds were kept, evenly spread")
    kept = [index * len(case.rounds) // MOST_ROUNDS for index in range(MOST_ROUNDS)]
    case.measures = {new: case.measures.get(old, {}) for new, old in enumerate(kept)}
    case.rounds = [case.rounds[old] for old in kept]


def _fit(cases: list[Case], one_round: bool) -> None:
    for case in cases:
        if case.status != "ok":
            case.rounds = []
        elif one_round:
            _pool(case)
        elif len(case.rounds) > MOST_ROUNDS:
            _drop_rounds(case)
    rounds = sum(len(case.rounds) + len(case.details.get("figures", ())) for case in cases)
    if len(cases) > MOST_CASES or rounds > MOST_ROUNDS_IN_ALL:
        raise Refusal(f"{len(cases):,} cases with {rounds:,} rounds and figures, but the limits "
                      f"are {MOST_CASES:,} and {MOST_ROUNDS_IN_ALL:,}; import fewer at a time")
    if sum(len(times) for case in cases for times in case.rounds) > MOST_SAMPLES_IN_ALL:
        most = (MOST_SAMPLES_IN_ALL // rounds - 1) | 1
        for case in cases:
            case.rounds = [_condense(times, most) for times in case.rounds]


def _build(case: Case) -> dict[str, Any] | None:
    """The tool is a library of the benchmark's, and another version may measure otherwise."""
    system = {tool: " + ".join(sorted(version for own, version in case.libraries if own == tool))
              for tool, _ in sorted(case.libraries)}
    return {"system": system} if system else None


def _case(name: str, case: Case, bound: str | None) -> dict[str, Any]:
    return {"name": name, "status": case.status, "bound": bound or case.bound,
            "message": case.reason or "; ".join(case.notes) or None, **case.details,
            "build": _build(case),
            # Twelve digits drop only what the change of unit added.
            "rounds": [{"samples_ns": [float(f"{time:.12g}") for time in times],
                        **case.measures.get(index, {})}
                       for index, times in enumerate(case.rounds)]}


def _machine(runs: list[tuple[str, Run]]) -> dict[str, str | None]:
    gpus = {run.gpu: path for path, run in runs if run.gpu}
    if len(gpus) > 1:
        raise Refusal(" and ".join(f"{path} is from {gpu}" for gpu, path in gpus.items()) +
                      "; import each model's files on their own")
    facts = [{"host": run.host, "cpu": run.cpu, **run.machine} for _, run in runs]
    machine = {key: " + ".join(sorted({own[key] for own in facts if own.get(key)})) or None
               for key in sorted({key for own in facts for key in own})}
    return {**machine, "backend": "cuda" if gpus else "cpu",
            "device": next(iter(gpus), machine.get("device") or "unknown")}


def _utc(text: str) -> str:
    """A time without a zone is taken as UTC; one in another form is left out."""
    try:
        time = datetime.fromisoformat(text.replace("Z", "+00:00"))
        time = time.astimezone(timezone.utc) if time.tzinfo else time
    except (ValueError, OverflowError):
        return ""
    return time.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _notes(runs: list[tuple[str, Run]], cases: dict[str, Case]) -> list[str]:
    counts = Counter(note for case in cases.values() for note in case.notes)
    notes = [f"{count} of {len(cases)} cases: {note}" for note, count in counts.items()]
    notes += [f"{path} was given {count} times, and copies of a round are no new evidence"
              for path, count in Counter(path for path, _ in runs).items() if count > 1]
    processors = {(run.tool, run.cpu) for _, run in runs if run.cpu}  # each tool has its own words
    versions = {(run.tool, run.version) for _, run in runs if run.version}
    for fact, differ in (("hosts", len({run.host for _, run in runs} - {""}) > 1),
                         ("processors", len(processors) > len(dict(processors))),
                         ("versions of a tool", len(versions) > len(dict(versions))),
                         ("commits", len({run.commit for _, run in runs} - {""}) > 1)):
        if differ:
            notes.append(f"the files come from several {fact}, but are taken as rounds of one run")
    return notes


def _gather(runs: list[tuple[str, Run]]) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for path, run in runs:
        for name, case in run.cases.items():
            known = cases.setdefault(name, Case(case.bound))
            old, new = known.details.get("problem"), case.details.get("problem")
            if old and new and old != new:
                raise Refusal(f'{path}: the problem of {name} is "{new}", but was "{old}" in an '
                              "earlier file; import each problem's files on their own")
            known.absorb(case)
            if run.version:
                known.libraries.add((run.tool, run.version))
    return cases


def combine(runs: list[tuple[str, Run]], bound: str | None, one_round: bool) -> dict[str, Any]:
    separate_programs([run for _, run in runs])
    cases = _gather(runs)
    _fit(list(cases.values()), one_round)
    tools = sorted({run.tool for _, run in runs})
    entries = [_case(name, case, bound) for name, case in cases.items()]
    commits = {run.commit for _, run in runs if run.commit}
    return {"format": 1, "machine": _machine(runs),
            "commit": commits.pop() if len(commits) == 1 else None,
            "time": max(_utc(run.time) for _, run in runs) or None,
            "timer_floor_ns": max(run.timer_floor_ns for _, run in runs),
            "imported": {"tools": tools, "notes": _notes(runs, cases)}, "cases": entries}
