"""How a runner's rounds vary, and whether those that start together are alike."""
import statistics
from bisect import bisect_left, bisect_right

from bench.gating import Json


def spread(medians: list[float]) -> float:
    """The interquartile range, as a share of the median."""
    low, middle, high = statistics.quantiles(medians, n=4)
    return (high - low) / middle


def likeness(medians: list[float], size: int) -> float:
    """The intraclass correlation of their ranks: 0 for independent rounds, and up to 1."""
    ordered = sorted(medians)
    ranks = [(bisect_left(ordered, value) + bisect_right(ordered, value)) / 2 for value in medians]
    batches = [ranks[first:first + size] for first in range(0, len(ranks), size)]
    between = size * statistics.variance(map(statistics.fmean, batches))
    within = statistics.fmean(map(statistics.variance, batches))
    return (between - within) / (between + (size - 1) * within) if between or within else 0


def describe(results: Json, turns: int, size: int) -> str:
    """Over the device-bound cases that had all their rounds. A turn's rounds start together."""
    cases = [[statistics.median(one["samples_ns"]) for one in case["rounds"]]
             for case in results["cases"]
             if case.get("bound") == "device" and len(case["rounds"]) == turns * size]
    if len(cases) < 2 or size < 2:
        return "too few device-bound cases or rounds to tell their spread"
    alike = [likeness(medians, size) for medians in cases]
    return (f"{len(cases)} device-bound cases: their median spread is "
            f"{statistics.median(map(spread, cases)):.3%}, and a turn's rounds correlate by "
            f"{statistics.fmean(alike):+.3f} ± {statistics.stdev(alike) / len(alike) ** 0.5:.3f}")
