"""What every reader returns."""
from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any, Tuple

NS_PER_S = 1e9
SHORTEST_NS, LONGEST_NS = 1e-6, 1e18  # what a results file can hold
STATUSES = ("ok", "skipped", "failed")  # the worst comes last, and wins
Program = Tuple[str, ...]  # the parts of its path; empty if the file does not say


def program_at(path: str) -> Program:
    return tuple(part for part in PureWindowsPath(path).parts if part != "..")  # either slash


@dataclass
class Case:
    bound: str = "host"
    status: str = "ok"
    reason: str = ""
    notes: list[str] = field(default_factory=list)
    rounds: list[list[float]] = field(default_factory=list)
    measures: dict[int, dict[str, float]] = field(default_factory=dict)  # by the round's index
    details: dict[str, Any] = field(default_factory=dict)  # further keys of the results format
    program: Program = ()
    libraries: set[tuple[str, str]] = field(default_factory=set)  # the tool, and its version

    def end(self, status: str, reason: str) -> None:
        if STATUSES.index(status) > STATUSES.index(self.status):
            self.status, self.reason = status, reason

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def add_round(self, times_ns: list[float]) -> None:
        self.rounds.append([])
        self.add_samples(times_ns)

    def check_times(self, times_ns: list[float]) -> None:
        """A time that no clock could have read fails the case."""
        for time_ns in times_ns:
            if not SHORTEST_NS <= time_ns <= LONGEST_NS:
                self.end("failed", f"the tool reported a time of {time_ns:g} ns, so it measured "
                                   "nothing")

    def add_samples(self, times_ns: list[float]) -> None:
        """Adds to the latest round."""
        self.check_times(times_ns)
        if not self.rounds:
            self.rounds.append([])
        self.rounds[-1] += times_ns

    def add_summary(self, statistic: str, time_ns: float) -> None:
        self.note(f"there are no samples to use, so the summary's {statistic} is the round's value")
        self.add_samples([time_ns])

    def absorb(self, other: Case) -> None:
        self.end(other.status, other.reason)
        self.measures.update({len(self.rounds) + index: values
                              for index, values in other.measures.items()})
        self.rounds += other.rounds
        self.details.update(other.details)
        for text in other.notes:
            self.note(text)


@dataclass
class Run:
    """One file. A fact that the file does not give is empty."""
    tool: str = ""
    version: str = ""
    program: Program = ()
    gpu: str = ""
    host: str = ""
    cpu: str = ""
    commit: str = ""
    time: str = ""
    timer_floor_ns: float = 0
    machine: dict[str, str] = field(default_factory=dict)  # further keys of the results format
    cases: dict[str, Case] = field(default_factory=dict)
    _numbers: dict[str, int] = field(default_factory=dict)  # the last given to each name

    def add_case(self, name: str, case: Case) -> Case:
        """Benchmarks that share a name are numbered: pooled, one would hide another's change."""
        unique = name
        while unique in self.cases:
            self._numbers[name] = self._numbers.get(name, 1) + 1
            unique = f"{name} #{self._numbers[name]}"
        if unique != name:
            case.note(f"an earlier benchmark is also called {name}, so only their order tells "
                      "them apart; give each its own name")
        self.cases[unique] = case
        return case

    def new_case(self, name: str) -> Case:
        return self.add_case(name, Case(program=self.program))
