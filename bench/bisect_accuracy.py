"""How often the real search names the right one of 64 scripted commits, with recorded noise.

    python3 bench/bisect_accuracy.py [SCENARIO...] [--runs N] [--kernel NAME] [--jobs N]

Run it from the repository's root, after `make test-programs`. docs/method.md holds the figures.
Every commit has other code, so no fingerprint spares a measurement.
"""
import argparse
import functools
import json
import os
import random
import statistics
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("KERNELGATE_BUILD", ROOT / "build")) / "scripted-bisect"
COMMITS, STEP = 64, 0.03
# What a pass costs on an H100: the start of a process, and then each case.
PROCESS_S, CASE_S = 0.5, 0.02
TIMER_FLOOR_NS = 96
STRETCH, STRETCHES = 16, 256
GROUPS = {"steady": ["copy_256M", "histogram_64M", "fma", "stencil_4k", "gather", "atomics"],
          "copy_4M": ["copy_4M"], "pipeline_20": ["pipeline_20"],
          "empty": ["empty"], "upload_8M": ["upload_8M"]}
# How many commits add a step each.
SCENARIOS = {"step": 1, "flat": 0, "two-steps": 2}


@functools.cache
def recorded_cases(group: str) -> list[Json]:
    return [{"name": case["name"], "bound": case["bound"], "recorded": True,
             "medians_ns": [statistics.median(one["samples_ns"]) for one in case["rounds"]]}
            for path in sorted((ROOT / "tests/recordings").glob("h*.json"))
            for case in json.loads(path.read_text())["cases"]
            if case["name"].split("/")[-1] in GROUPS[group]]


def long_noise(medians: list[float], chance: random.Random) -> list[float]:
    """Stretches of a recording at random. Played in a loop, it would average out too well."""
    starts = [chance.randrange(len(medians)) for _ in range(STRETCHES)]
    return [medians[(start + index) % len(medians)] for start in starts for index in range(STRETCH)]


def play(scenario: str, group: str, seed: int) -> Json:
    chance = random.Random(seed)
    case = dict(chance.choice(recorded_cases(group)))
    noise = long_noise(case.pop("medians_ns"), chance)
    culprits = chance.sample(range(1, COMMITS + 1), SCENARIOS[scenario])
    commits = [{"machine": {"backend": "cuda", "device": "Scripted"},
                "timer_floor_ns": TIMER_FLOOR_NS,
                "cases": [{**case, "fingerprint": str(index),
                           "scale": (1 + STEP) ** sum(index >= at for at in culprits)}]}
               for index in range(COMMITS + 1)]
    script = {"seed": seed, "process_s": PROCESS_S, "case_s": CASE_S, "commits": commits,
              "medians_ns": noise}
    with tempfile.TemporaryDirectory() as empty:
        done = subprocess.run([PROGRAM], cwd=empty, text=True, check=True, capture_output=True,
                              input=json.dumps(script))
    answer: Json = json.loads(done.stdout)
    if answer["commit"]:
        answer["outcome"] = "right" if int(answer["commit"]) in culprits else "wrong"
    return answer


def describe(answers: list[Json]) -> str:
    outcomes = Counter(answer["outcome"] for answer in answers)
    seconds = statistics.median(answer["seconds"] for answer in answers)
    return f"{dict(outcomes.most_common())}, in a median of {seconds:.0f} scripted seconds"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=", ".join(SCENARIOS))
    parser.add_argument("--kernel", action="append", choices=GROUPS)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="of the first run")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for scenario in arguments.scenarios or SCENARIOS:
            for group in arguments.kernel or GROUPS:
                answers = list(pool.map(functools.partial(play, scenario, group), seeds))
                print(f"{scenario}, {group}: {describe(answers)}", flush=True)


if __name__ == "__main__":
    main()
