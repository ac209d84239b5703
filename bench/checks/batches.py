"""How a runner's rounds vary, and whether those that start together are alike."""
import statistics
from bisect import bisect_left, bisect_right

from bench.gating import Json

CLOCK_JITTER = 0.002  # half of an H100's step of 15 MHz is 0.4%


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


def at_usual_clock(rounds: list[Json], size: int) -> list[float]:
    """The medians of whole turns. A step in the card's clock moves all rounds from then on, and so
    makes a turn's rounds alike however they were started."""
    usual = statistics.median_low(one.get("sm_clock_mhz", 0) for one in rounds)
    turns = [rounds[first:first + size] for first in range(0, len(rounds), size)]
    return [statistics.median(one["samples_ns"]) for turn in turns
            if all(abs(one.get("sm_clock_mhz", 0) - usual) <= CLOCK_JITTER * usual for one in turn)
            for one in turn]


def describe(results: Json, turns: int, size: int) -> str:
    """Over the device-bound cases that had all their rounds. A turn's rounds start together."""
    complete = [at_usual_clock(case["rounds"], size) for case in results["cases"]
                if case.get("bound") == "device" and len(case["rounds"]) == turns * size]
    cases = [medians for medians in complete if len(medians) >= 2 * size]
    if len(cases) < 2 or size < 2:
        return "too few device-bound cases or rounds at one clock to tell their spread"
    alike = [likeness(medians, size) for medians in cases]
    return (f"{len(cases)} device-bound cases: their median spread is "
            f"{statistics.median(map(spread, cases)):.3%}, and a turn's rounds correlate by "
            f"{statistics.fmean(alike):+.3f} ± {statistics.stdev(alike) / len(alike) ** 0.5:.3f}, "
            f"in the {sum(map(len, cases)) / (len(complete) * turns * size):.0%} of turns that "
            "had the usual clock")
