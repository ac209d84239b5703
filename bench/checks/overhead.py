"""Whether this runner measures the same modules as an earlier one does."""
import argparse
import json
import statistics
import subprocess
from pathlib import Path

from bench.checks import batches
from bench.gating import KERNELGATE, ROOT, Failure, Json, build, git, must

LIMIT = 0.003
TOO_NOISY = "too noisy to tell"
# Each side starts as often as it ends, so a steady drift cancels.
TURNS = 2 * ("before", "after", "after", "before")


def build_earlier_runner(before: str, scratch: Path, variables: list[str]) -> Path:
    tree = Path(before).resolve()
    if not (tree / "Makefile").exists():
        tree = scratch / "before"
        tree.mkdir()
        git(ROOT, "archive", f"--output={tree}.tar", before)
        must(tree, "tar", "-xf", f"{tree}.tar")
    build(tree, "runner", *variables)
    return tree / "build/kernelgate"


def measure(runners: dict[str, Path], options: list[str], scratch: Path) -> None:
    """Leaves before.json and after.json, each with the rounds of all its turns."""
    results: dict[str, Json] = {}
    for number, side in enumerate(TURNS, 1):
        must(scratch, runners[side], "run", *options, "-o", "turn.json")
        turn = json.loads((scratch / "turn.json").read_text())
        quiet = {case["name"]: case["rounds"] for case in turn["cases"]
                 if case["status"] == "ok" and "disturbed" not in case}
        print(f"  turn {number} of {len(TURNS)}, {side}: {len(quiet)} quiet cases", flush=True)
        for case in results.setdefault(side, turn)["cases"]:
            if results[side] is not turn and case["status"] == "ok":
                case["rounds"] += quiet.get(case["name"], [])
    for side, merged in results.items():
        (scratch / f"{side}.json").write_text(
            json.dumps({**merged, "paired": True, "pairing": "overhead"}))


def standing(case: Json) -> str:
    """Noise alone takes some medians beyond the limit. So `moved` rests on the interval that holds
    over all cases, and `within` on the 95% interval."""
    if case["change"] is None:
        return "not compared"
    if case["verdict_ci"] and (case["verdict_ci"][0] > LIMIT or case["verdict_ci"][1] < -LIMIT):
        return "moved"
    if case["change_ci"] and all(abs(end) <= LIMIT for end in case["change_ci"]):
        return "within"
    return TOO_NOISY


def report(cases: list[Json]) -> bool:
    """The aim is about every median, so one that is not known to be within the limit misses it."""
    standings = [standing(case) for case in cases]
    for case, word in zip(cases, standings):
        if case["change"] is None:
            print(f"  {case['name']} was not compared, as it is {case['verdict']}")
        elif word != "within":
            low, high = case["change_ci"] or 2 * [float("nan")]
            print(f"  {case['name']:46} {case['base']['median_ns'] / 1000:10.2f} µs "
                  f"{case['change']:+7.2%} ({low:+.2%} to {high:+.2%}) {word}")
    changes = [case["change"] for case in cases if case["change"] is not None]
    print(f"  of {len(cases)} cases, at a limit of {LIMIT:.1%}:",
          *(f"{standings.count(word)} {word};" for word in sorted(set(standings))),
          f"the median change is {statistics.median(changes):+.3%}")
    if TOO_NOISY in standings:
        print("  measure the noisy ones again, with --workload and more --rounds")
    return set(standings) == {"within"}


def overhead(arguments: argparse.Namespace, scratch: Path) -> bool:
    runners = {"before": build_earlier_runner(arguments.before, scratch, arguments.make),
               "after": KERNELGATE}
    measure(runners, [f"--device={arguments.device}", f"--load={KERNELGATE.parent}/modules",
                      f"--rounds={arguments.rounds}",
                      *(f"--filter={name}" for name in arguments.workloads)], scratch)
    for side in runners:
        print(f"  {side},", batches.describe(json.loads((scratch / f"{side}.json").read_text()),
                                             TURNS.count(side), arguments.rounds))
    done = subprocess.run([KERNELGATE, "compare", "before.json", "after.json", "--format=json"],
                          cwd=scratch, capture_output=True, text=True)
    cases = json.loads(done.stdout or "{}").get("cases", [])
    if all(case["change"] is None for case in cases):
        raise Failure(f"no case was compared:\n{done.stdout}{done.stderr}")
    return report(cases)
