"""What the checks cost code that is right, and that it passes them."""
import argparse
from pathlib import Path

from bench.gating import (EXIT_FAILED, ONE_ROUND, Json, build, copy_checkout, measured_cases,
                          show_regress)

FULL_RUN_LIMIT_S, SANITIZING_LIMIT_S, FULL_RUNS = 20, 30, 3


def run_unchanged(tree: Path, arguments: argparse.Namespace) -> bool:
    if arguments.device == "cpu":  # none is shipped
        build(tree, "baseline", *arguments.make)
    runs = []
    for _ in range(arguments.runs or FULL_RUNS):
        runs.append(show_regress(tree, *arguments.make))
        if any("memcheck" in case.get("checks", {}) for case in measured_cases(tree)):
            print("  it sanitized cases, so the baseline is of other code; run `make baseline`")
            return False
    passed = sum(run["exit_status"] == 0 and run["mode"] == "stored" for run in runs)
    longest_s: float = max(run["seconds"] for run in runs)
    print(f"  {passed} of {len(runs)} unchanged runs pass against the baseline, in at most "
          f"{longest_s:.1f} s; the limit is {FULL_RUN_LIMIT_S} s", flush=True)
    return passed == len(runs) and longest_s <= FULL_RUN_LIMIT_S


def edit(workload: Path) -> None:
    """Changes its fingerprint, and nothing that it computes."""
    with (workload / f"{workload.name}.c").open("a") as source:
        source.write("const int edited = 1;\n")


def is_clean(case: Json) -> bool:
    """A tool that is absent or out of time costs little, and has not shown that."""
    return all(case.get("checks", {}).get(tool) == "passed" for tool in ("memcheck", "racecheck"))


def run_edited(tree: Path, arguments: argparse.Namespace) -> bool:
    """A whole run's time bounds its sanitizing. So only the longest, and any beyond the limit, are
    repeated without it."""
    def run(workload: str, *variables: str) -> Json:
        comparison = show_regress(tree, f"FILTER={workload}", f"ARGS={ONE_ROUND}", *variables,
                                  *arguments.make)
        return {**comparison, "is_clean": all(map(is_clean, measured_cases(tree)))}

    workloads = arguments.workloads or sorted(path.name for path in tree.glob("kernels/*")
                                              if path.is_dir())
    for workload in workloads:
        edit(tree / "kernels" / workload)
    build(tree, *arguments.make)
    runs = {workload: run(workload) for workload in workloads}
    longest_s = max(each["seconds"] for each in runs.values())
    added_s = {workload: each["seconds"] - run(workload, "SANITIZE=none")["seconds"]
               for workload, each in runs.items()
               if each["seconds"] >= min(longest_s, SANITIZING_LIMIT_S)}
    clean = [workload for workload, each in runs.items()
             if each["exit_status"] != EXIT_FAILED and each["is_clean"]]
    print(f"  {len(clean)} of {len(runs)} edited workloads were sanitized in full and pass; "
          f"sanitizing adds, at a limit of {SANITIZING_LIMIT_S} s:",
          *(f"{workload} {seconds:.1f} s" for workload, seconds in added_s.items()))
    return len(clean) == len(runs) and max(added_s.values()) <= SANITIZING_LIMIT_S


def unchanged(arguments: argparse.Namespace, scratch: Path) -> bool:
    tree = scratch / "tree"
    copy_checkout(tree)
    build(tree, *arguments.make)
    return all([run_unchanged(tree, arguments), run_edited(tree, arguments)])
