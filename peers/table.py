"""Shows comparisons as a Markdown table and as JSON."""
import json
import math

from peers.compare import Comparison
from peers.rows import Row
from peers.runner import Timing

HEADINGS = ["Workload", "Case", "Reference", "Ours, µs", "Theirs, µs", "Ratio", "Target", "Result"]
NUMERIC = range(3, 7)
LIMIT_UNITS = {"fp32": "GFLOP/s", "special": "G results/s", "texture": "G bilinear fetches/s"}


def result_of(comparison: Comparison) -> str:
    if comparison.ratio is None:
        return comparison.decisive.status
    return "met" if comparison.ratio >= comparison.row.target else "missed"


def microseconds(timing: Timing) -> str:
    return f"{timing.time_ns / 1000:.1f}" if timing.status == "ok" else "-"


def cells_of(comparison: Comparison) -> list[str]:
    row, ratio = comparison.row, comparison.ratio
    # Rounded down, so that a miss never shows as its target.
    shown = "-" if ratio is None else f"{math.floor(ratio * 1000) / 1000:.3f}"
    return [row.workload, row.variant, row.reference.replace("|", "\\|"),
            microseconds(comparison.ours), microseconds(comparison.theirs), shown,
            f"{row.target:g}", result_of(comparison)]


def table(comparisons: list[Comparison]) -> list[str]:
    rows = [HEADINGS, *map(cells_of, comparisons)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * (width - 1) + (":" if index in NUMERIC else "-")
                    for index, width in enumerate(widths)])
    return ["| " + " | ".join(cell.rjust(width) if index in NUMERIC else cell.ljust(width)
                              for index, (cell, width) in enumerate(zip(cells, widths))) + " |"
            for cells in rows]


def limit_lines(timings: dict[str, Timing]) -> list[str]:
    return [f"{name}: {timing.numbers['rate'] / timing.time_ns:.1f} "
            + LIMIT_UNITS.get(name.removeprefix("limits/").partition("_")[0], "GB/s")
            for name, timing in timings.items()
            if name.startswith("limits/") and timing.status == "ok"]


def report(comparisons: list[Comparison], timings: dict[str, Timing], device: str) -> str:
    notes = [f"{entry.row.workload}, {entry.row.reference}: {entry.decisive.message}"
             for entry in comparisons if entry.decisive.message]
    measured = sum(entry.ratio is not None for entry in comparisons)
    met = sum(result_of(entry) == "met" for entry in comparisons)
    summary = f"{device}: measured {measured} of {len(comparisons)} rows; {met} met their target"
    parts = [table(comparisons), limit_lines(timings), notes, [summary]]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def listing(rows: list[Row]) -> str:
    return "\n".join(f"{row.case}: {row.reference} ({row.method} {row.rival}), "
                     f"target {row.target:g}" for row in rows)


def as_json(comparisons: list[Comparison]) -> str:
    return json.dumps([
        {"workload": entry.row.workload, "case": entry.row.case, "reference": entry.row.reference,
         "ratio": entry.ratio, "target": entry.row.target, "result": result_of(entry),
         "time_ns": entry.ours.time_ns or None, "reference_ns": entry.theirs.time_ns or None,
         "message": entry.decisive.message} for entry in comparisons], indent=1) + "\n"
