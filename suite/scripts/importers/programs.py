"""Keeps apart the benchmarks that several programs have under one name."""
from __future__ import annotations

from collections import Counter, defaultdict

from .model import Case, Program, Run


def _tails(programs: list[Program]) -> dict[Program, Program]:
    """For files of one name, the ends of their paths that tell them apart. A folder that no two
    rounds share is a round's own checkout, and so does not count."""
    counts = Counter(programs)
    best = 1
    for depth in range(2, min(map(len, counts)) + 1):
        tails = {program[-depth:] for program in counts}
        if len({program[-best:] for program in counts}) < len(tails) < len(programs):
            best = depth
    return {program: program[-best:] for program in counts}


def _labels(cases: list[Case]) -> dict[Program, str]:
    by_file: dict[str, list[Program]] = defaultdict(list)
    for case in cases:
        if case.program:
            by_file[case.program[-1]].append(case.program)
    return {program: "/".join(filter(None, tail))
            for programs in by_file.values() for program, tail in _tails(programs).items()}


def separate_programs(runs: list[Run]) -> None:
    """Renames those cases, and no others."""
    namesakes: dict[str, list[Case]] = defaultdict(list)
    for run in runs:
        for name, case in run.cases.items():
            namesakes[name].append(case)
    labels = {name: _labels(cases) for name, cases in namesakes.items()
              if len({case.program for case in cases} - {()}) > 1}
    for run in runs:
        cases, run.cases = run.cases, {}
        for name, case in cases.items():
            if name in labels and case.program:
                if len(set(labels[name].values())) > 1:
                    case.note("another program has a benchmark of this name, so the program is "
                              "part of it")
                    name = f"{name} ({labels[name][case.program]})"
                else:
                    case.note("programs of one name in several folders are taken to be the same")
            run.add_case(name, case)
