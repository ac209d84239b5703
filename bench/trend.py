"""How well and how fast `kernelgate trend` finds steps. Run it after `make runner`.

A history's runs are drawn from the rounds of one recording. Each case in it is one trial.
"""
import argparse
import datetime
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, Callable, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "build" / "kernelgate"
STEADY = ("copy_256M", "histogram_64M", "fma", "stencil_4k", "gather", "atomics")
START = datetime.datetime(2026, 1, 1, tzinfo=datetime.timezone.utc)
Json = dict[str, Any]


class Scenario(NamedTuple):
    name: str
    runs: int
    places: range  # where the change may begin
    factor: Callable[[int], float]  # by runs since then
    is_right: Callable[[Json, int], bool]


def step(size: float) -> Callable[[int], float]:
    return lambda since: 1 + size if since >= 0 else 1


def is_flat(found: Json, _: int) -> bool:
    return not found["steps"] and not found["creep"]


def is_placed(found: Json, place: int) -> bool:
    return [abs(int(each["commit"][1:]) - place) <= 1 for each in found["steps"]] == [True]


def is_creep(found: Json, _: int) -> bool:
    return not found["steps"] and any(each["change"] > 0.01 for each in found["creep"])


SCENARIOS = [
    Scenario("flat: nothing", 200, range(1), step(0), is_flat),
    Scenario("2% step: placed within one", 200, range(2, 199), step(0.02), is_placed),
    Scenario("0.5% step: nothing", 200, range(2, 199), step(0.005), is_flat),
    Scenario("one run +30%: nothing", 200, range(200), lambda n: 1 if n else 1.3, is_flat),
    Scenario("0.1% x 50: creep, no step", 200, range(151),
             lambda n: 1.001 ** min(max(n, 0), 50), is_creep),
    Scenario("flat: nothing", 15, range(1), step(0), is_flat),
    Scenario("2% step: placed within one", 15, range(2, 14), step(0.02), is_placed),
    Scenario("30% gain: placed within one", 15, range(2, 14), step(-0.3), is_placed),
]


def read_kernels(recording: Path) -> list[Json]:
    return [{"name": case["name"].split("/")[-1], "bound": case["bound"],
             "medians": [statistics.median(each["samples_ns"]) for each in case["rounds"]]}
            for case in json.loads(recording.read_text())["cases"]]


def record(folder: Path, index: int, cases: list[Json]) -> None:
    results = {"format": 1, "machine": {"backend": "cuda", "device": "GPU"}, "commit": f"r{index}",
               "time": (START + datetime.timedelta(hours=index)).isoformat(),
               "timer_floor_ns": 100, "cases": cases}
    (folder / "run.json").write_text(json.dumps(results))
    subprocess.run([PROGRAM, "record", "run.json", "--history", "history"], cwd=folder, check=True,
                   stdout=subprocess.DEVNULL)


def draw_case(name: str, kernel: Json, rounds: int, factor: float) -> Json:
    """Consecutive rounds, so that a run keeps whatever drift the recording had."""
    first = random.randrange(len(kernel["medians"]) - rounds + 1)
    return {"name": name, "bound": kernel["bound"], "problem": name,
            "rounds": [{"samples_ns": [median * factor]}
                       for median in kernel["medians"][first:first + rounds]]}


def try_scenario(scenario: Scenario, kernels: list[Json], trials: int, rounds: int) -> str:
    plans = {f"{kernel['name']}/{index}/{trial}": (kernel, random.choice(scenario.places))
             for index, kernel in enumerate(kernels) for trial in range(trials)}
    with tempfile.TemporaryDirectory() as folder:
        for run in range(scenario.runs):
            record(Path(folder), run, [draw_case(name, kernel, rounds, scenario.factor(run - place))
                                       for name, (kernel, place) in plans.items()])
        output = subprocess.check_output([PROGRAM, "trend", "--history=history", "--format=json"],
                                         cwd=folder)
    outcomes = defaultdict(list)
    for found in json.loads(output)["cases"]:
        kernel, place = plans[found["name"]]
        outcomes[kernel["name"] in STEADY].append(scenario.is_right(found, place))
    return " | ".join(f"{sum(outcomes[steady])} of {len(outcomes[steady])}"
                      for steady in (True, False))


def time_trend(runs: int, kernels: list[Json]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for run in range(runs):
            record(Path(folder), run, [
                draw_case(f"workload{index}/variant", kernels[index % len(kernels)], 5,
                          1.02 ** ((run + 7 * index) // 250)) for index in range(100)])
        start = time.monotonic()
        child = subprocess.Popen([PROGRAM, "trend", "--history=history"], cwd=folder,
                                 stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        elapsed = time.monotonic() - start
        size = sum(path.stat().st_size for path in Path(folder, "history").iterdir())
    assert status == 0
    return (f"{elapsed:.2f} s | {usage.ru_utime + usage.ru_stime:.2f} s | "
            f"{usage.ru_maxrss / 1024:.0f} MiB | {size / runs / 1000:.1f} kB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("--trials", type=int, default=20, help="for each kernel and recording")
    parser.add_argument("--rounds", type=int, default=5, help="in each run")
    options = parser.parse_args()
    random.seed(1)
    kernels = [kernel for recording in sorted((ROOT / "tests" / "recordings").glob("*.json"))
               for kernel in read_kernels(recording)]
    if options.what == "speed":
        print("| Runs of 100 cases | Time | CPU time | Memory | A run's file |")
        for runs in (500, 5000):
            print(f"| {runs} | {time_trend(runs, kernels)} |", flush=True)
        return
    print("| History: expected | Runs | Steady kernels | Noisy kernels |")
    for scenario in SCENARIOS:
        outcome = try_scenario(scenario, kernels, options.trials, options.rounds)
        print(f"| {scenario.name} | {scenario.runs} | {outcome} |", flush=True)


if __name__ == "__main__":
    main()
