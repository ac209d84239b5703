"""Google Benchmark: a row for each repetition, mixed with rows computed from those."""
from __future__ import annotations

from collections import Counter
from pathlib import Path

from .document import Node
from .model import NS_PER_S, Run

TOOL = "Google Benchmark"
NS_PER_UNIT = {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": NS_PER_S}
CENTRES = ("median", "mean")  # in order of preference
SPREADS = ("stddev", "cv")
COMPLEXITIES = ("BigO", "RMS")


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


def read(root: Node, path: Path) -> Run:
    run = Run(host=root["context"]["host_name"].text(""), time=root["context"]["date"].text(""))
    rows = root["benchmarks"].elements()
    names = Counter(row["name"].text() for row in rows)
    centres: dict[str, dict[str, list[float]]] = {}
    for row in rows:
        name, statistic = _statistic(row, names)
        if row["error_occurred"].value is True:
            run.case(name).end("failed", row["error_message"].text("it reported an error"))
        elif row["skipped"].value is True:
            run.case(name).end("skipped", row["skip_message"].text("no reason was given"))
        elif not statistic:
            run.case(name).add_samples([_time_ns(row)])
        elif statistic in CENTRES:
            centres.setdefault(name, {}).setdefault(statistic, []).append(_time_ns(row))
    for name, found in centres.items():
        best = min(found, key=CENTRES.index)
        if not run.case(name).rounds:
            for time_ns in found[best]:
                run.case(name).add_summary(best, time_ns)
    return run
