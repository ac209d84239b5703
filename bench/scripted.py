"""How often whole runs of the real gate are right, on 80 scripted cases with recorded noise.

    python3 bench/scripted.py [SCENARIO...] [--runs N] [--jobs N] [--noise RESULTS]

Run it from the repository's root, after `make test-programs`. docs/method.md holds the figures.
With --noise, the cases and their noise are those of a file that `kernelgate run` wrote.
"""
import argparse
import functools
import json
import os
import statistics
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("KERNELGATE_BUILD", ROOT / "build")) / "scripted-gate"
COPIES, FEWEST_RECORDED_ROUNDS = 8, 48
STEADY = {"copy_256M", "histogram_64M", "fma", "stencil_4k", "gather", "atomics"}
# What a pass costs on an H100: the start of a process, and then each case.
PROCESS_S, CASE_S = 0.5, 0.02
TICK_NS, TICKS_IN_FLOOR, CLOCK_MHZ = 32, 3, 1995


def read_recordings() -> list[Json]:
    return [json.loads(path.read_text())
            for path in sorted((ROOT / "tests/recordings").glob("h*.json"))]


def measures_of(rounds: list[Json]) -> Json:
    means = [one.get("mean_ns") or statistics.fmean(one["samples_ns"]) for one in rounds]
    return {"medians_ns": [statistics.median(one["samples_ns"]) for one in rounds],
            "measures": {"mean": means}}


@functools.cache
def recorded_cases() -> list[Json]:
    """Each of the ten recorded kernels eight times, from the three recordings in turn."""
    recordings = read_recordings()
    return [{"name": f"{case['name'].split('/')[-1]}/{copy}", "bound": case["bound"],
             "recorded": True, **measures_of(case["rounds"])}
            for copy in range(COPIES) for case in recordings[copy % len(recordings)]["cases"]]


@functools.cache
def cases_of(results: Path) -> list[Json]:
    return [{"name": case["name"], "bound": case["bound"], "recorded": True,
             **measures_of(case["rounds"])}
            for case in json.loads(results.read_text())["cases"]
            if len(case["rounds"]) >= FEWEST_RECORDED_ROUNDS]


def margin(case: Json) -> float:
    floor: float = TICKS_IN_FLOOR * TICK_NS / statistics.median(case["medians_ns"])
    return max(0.1 if case["bound"] == "host" else 0.01, floor)


def unedited(_: Json) -> Json:
    return {}


def in_one_case(edit: Json) -> Callable[[Json], Json]:
    return lambda case: edit if case["name"] == "stencil_4k/0" else {}


def a_few_edits(case: Json) -> Json:
    """A quarter of the cases have new code, and a third of those are slower."""
    place = recorded_names().index(case["name"])
    if place >= 20:
        return {"fingerprint": "old"}
    return {"scale": 1 + margin(case) * [0, 1.5, 0.3, 0, 20, -1][place % 6]}


def recorded_names() -> list[str]:
    return [case["name"] for case in recorded_cases()]


def every_third_launch_slow(case: Json) -> Json:
    if case["name"] != "stencil_4k/0":
        return {}
    recorded, = (each for each in read_recordings()[0]["cases"] if "stencil_4k" in each["name"])
    return measures_of([{"samples_ns": [time * (10 if index % 3 == 2 else 1)
                                        for index, time in enumerate(one["samples_ns"])]}
                        for one in recorded["rounds"]])


@dataclass
class Scenario:
    candidate: Callable[[Json], Json] = unedited
    every_side: Callable[[Json], Json] = unedited
    clock_step: float = 0
    tick_ns: int = TICK_NS
    card: str = "first"
    noise: Path | None = None

    def side(self, fingerprint: str, is_today: bool,
             edit: Callable[[Json], Json] = unedited) -> Json:
        step = 1 + self.clock_step * is_today
        cases: list[Json] = [
            {**case, "fingerprint": fingerprint, **self.every_side(case), **edit(case)}
            for case in (cases_of(self.noise) if self.noise else recorded_cases())]
        return {"machine": {"backend": "cuda", "device": "Scripted",
                            "device_uuid": self.card if is_today else "first"},
                "timer_floor_ns": TICKS_IN_FLOOR * self.tick_ns,
                "tick_ns": 0 if self.tick_ns == TICK_NS else self.tick_ns,
                "sm_clock_mhz": CLOCK_MHZ / step,
                "cases": [{**case, "scale": case.get("scale", 1) * step} for case in cases]}

    def script(self) -> Json:
        return {"process_s": PROCESS_S, "case_s": CASE_S, "baseline": self.side("old", False),
                "base": self.side("old", True), "candidate": self.side("new", True, self.candidate)}


SCENARIOS = {
    "unchanged": Scenario(),
    "same-code": Scenario(card="second", candidate=lambda _: {"fingerprint": "old"}),
    "a-few-edits": Scenario(card="second", candidate=a_few_edits),
    "other-card": Scenario(card="second"),
    "clock-step": Scenario(clock_step=0.008),
    "coarse-ticks": Scenario(tick_ns=1024),
    "two-modes": Scenario(every_side=in_one_case({"slow_share": 0.2, "slow_factor": 1.13})),
    "half-margin": Scenario(candidate=lambda case: {"scale": 1 + margin(case) / 2}),
    "twice-margin": Scenario(candidate=lambda case: {"scale": 1 + 2 * margin(case)}),
    "some-processes": Scenario(candidate=in_one_case({"slow_share": 0.3, "slow_factor": 2})),
    "some-launches": Scenario(candidate=every_third_launch_slow),
}


@dataclass
class Tally:
    statuses: Counter[int] = field(default_factory=Counter)
    verdicts: Counter[str] = field(default_factory=Counter)
    steady_verdicts: Counter[str] = field(default_factory=Counter)
    statuses_after_a_slow_process: Counter[int] = field(default_factory=Counter)
    red_runs_by_measure: Counter[str] = field(default_factory=Counter)
    spent: Counter[str] = field(default_factory=Counter)

    def add(self, run: Json) -> None:
        self.spent.update(processes=run["processes"], seconds=round(run["seconds"]))
        self.statuses[run["exit_status"]] += 1
        self.red_runs_by_measure.update(
            {case["measure"] for case in run["cases"].values() if case["exit_status"]})
        if run["slow_rounds"]:
            self.statuses_after_a_slow_process[run["exit_status"]] += 1
        for name, case in run["cases"].items():
            self.verdicts[case["verdict"]] += 1
            if name.split("/")[0] in STEADY:
                self.steady_verdicts[case["verdict"]] += 1


def play(name: str, runs: int, seed: int, noise: Path | None = None) -> Tally:
    tally = Tally()
    script = replace(SCENARIOS[name], noise=noise).script()
    with tempfile.TemporaryDirectory() as empty:
        done = subprocess.run([PROGRAM], cwd=empty, text=True, check=True, capture_output=True,
                              input=json.dumps({**script, "runs": runs, "seed": seed}))
    for line in done.stdout.splitlines():
        tally.add(json.loads(line))
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=", ".join(SCENARIOS))
    parser.add_argument("--runs", type=int, default=10000)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--noise", type=Path)
    arguments = parser.parse_args()
    batch = 100
    sizes = [min(batch, arguments.runs - first) for first in range(0, arguments.runs, batch)]
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for name in arguments.scenarios or SCENARIOS:
            tallies = list(pool.map(functools.partial(play, name, noise=arguments.noise), sizes,
                                    range(len(sizes))))
            print(f"{name}:")
            for key in vars(Tally()):
                total: Counter[Any] = sum((getattr(each, key) for each in tallies), Counter())
                if total:
                    print(f"  {key.replace('_', ' ')}: {dict(sorted(total.items()))}", flush=True)


if __name__ == "__main__":
    main()
