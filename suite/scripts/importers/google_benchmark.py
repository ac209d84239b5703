"""Google Benchmark: a row for each repetition, mixed with rows computed from those."""
from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import List, Tuple

from .document import Node
from .model import NS_PER_S, Case, Run, program_at

TOOL = "Google Benchmark"
NS_PER_UNIT = {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": NS_PER_S}
CENTRES = ("median", "mean")  # in order of preference
SPREADS = ("stddev", "cv")
COMPLEXITIES = ("BigO", "RMS")
# After the arguments, a name says how long to measure, and then how.
EFFORT = re.compile(r"(?:/min_time:[\d.,]+)?(?:/min_warmup_time:[\d.,]+)?(/iterations:\d+)?"
                    r"(?:/repeats:(\d+))?((?:/(?:process|manual|real)_time)*(?:/threads:\d+)?)$")
Rows = List[Tuple[str, Node]]  # one benchmark's, each with its statistic


def recognises(root: Node) -> bool:
    return root.has("benchmarks") and (
        root.has("context") or any(row.has("real_time") for row in root["benchmarks"].elements()))


def _time_ns(row: Node) -> float:
    unit = row["time_unit"].text("ns").lower()
    if unit not in NS_PER_UNIT:
        raise row["time_unit"].refusal("must be ns, us, ms or s")
    return row["real_time"].number() * NS_PER_UNIT[unit]


def _statistic(row: Node, names: Counter[str]) -> tuple[str, str]:
    """The row's benchmark, and the statistic that it holds: empty for a repetition."""
    name = row["name"].text()
    stem, _, suffix = name.rpartition("_")
    if row.has("run_type"):
        if row["run_type"].text().lower() != "aggregate":
            return name, ""
        return row["run_name"].text(stem or name), row["aggregate_name"].text(suffix)
    # In an old file only its neighbours tell a mean from a benchmark that is called BM_mean.
    was_repeated = names[stem] > 1 or any(names[f"{stem}_{spread}"] for spread in SPREADS)
    if suffix in COMPLEXITIES or (suffix in CENTRES + SPREADS and was_repeated):
        return stem, suffix
    return name, ""


def _benchmarks(rows: list[Node]) -> list[tuple[str, Rows]]:
    """In the order of their families, since repetitions may be shuffled."""
    names = Counter(row["name"].text() for row in rows)
    starts: Counter[tuple[float, str]] = Counter()
    groups: dict[tuple[float, str, int], Rows] = {}
    for row in rows:
        name, statistic = _statistic(row, names)
        if statistic and statistic not in CENTRES:
            continue
        family = 0 if row["family_index"].value is None else row["family_index"].number()
        # In an old file, or in one joined from several, a namesake shows by starting again.
        starts[family, name] += (statistic == "mean" and not names[name]) if statistic else \
            row["repetition_index"].value == 0
        groups.setdefault((family, name, starts[family, name]), []).append((statistic, row))
    return [(key[1], groups[key]) for key in sorted(groups, key=lambda key: key[0])]


def _without_effort(name: str, row: Node) -> str:
    """An argument may be called repeats too, and is then not the number of repetitions."""
    effort = EFFORT.search(name)
    if not effort or (effort[2] and row["repetitions"].value not in (None, float(effort[2]))):
        return name
    return name[:effort.start()] + (effort[1] or "") + effort[3] or name


def _read_rows(rows: Rows, case: Case) -> None:
    centres: dict[str, list[float]] = {}
    for statistic, row in rows:
        if row["error_occurred"].value is True:
            case.end("failed", row["error_message"].text("it reported an error"))
        elif row["skipped"].value is True:
            case.end("skipped", row["skip_message"].text("no reason was given"))
        elif statistic:
            centres.setdefault(statistic, []).append(_time_ns(row))
        else:
            case.add_samples([_time_ns(row)])
    if centres and not case.rounds:
        best = min(centres, key=CENTRES.index)
        for time_ns in centres[best]:
            case.add_summary(best, time_ns)


def _count(node: Node) -> str:
    """Under a locale that groups digits, a whole number arrives as text such as 32,768."""
    text = node.value if isinstance(node.value, str) else f"{node.number():.0f}"
    return text.replace(",", "").replace(".", "")


def _processor(context: Node) -> str:
    """The file names no model. mhz_per_cpu is left out, as it can follow the current clock."""
    if not context.has("num_cpus"):
        return ""
    caches = [f"L{_count(cache['level'])} {cache['type'].text('cache')} {_count(cache['size'])} B"
              for cache in context["caches"].elements()]
    return ", ".join([f"{_count(context['num_cpus'])} CPUs", *caches])


def read(root: Node, path: Path) -> Run:
    context = root["context"]
    run = Run(host=context["host_name"].text(""), cpu=_processor(context),
              time=context["date"].text(""), version=context["library_version"].remark(),
              program=program_at(context["executable"].remark()))
    benchmarks = _benchmarks(root["benchmarks"].elements())
    plain = {name: _without_effort(name, rows[0][1]) for name, rows in benchmarks}
    counts = Counter(plain.values())
    for name, rows in benchmarks:
        _read_rows(rows, run.new_case(plain[name] if counts[plain[name]] == 1 else name))
    return run
