"""Builds one mutant in a copy of the unmutated tree, and has the gate judge it."""
import contextlib
import json
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.gating import EXIT_FAILED, KERNELGATE, ONE_ROUND, Failure, Json, make_regress, must
from bench.mutants.sites import Site

# The gate's options. Each stage makes all the checks of the one before it, so a rejection is final.
GATE_STAGES = {"quick": f"{ONE_ROUND} --sanitize=none --timeout=20", "sanitized": ONE_ROUND,
               "plain": ""}
STAGES = ["build", *GATE_STAGES]
# The first that fits a failure's reason is its check.
CHECKS = {"output under a sanitizer": r"right without the tool",
          "memcheck": r"sanitizer's memcheck", "racecheck": r"sanitizer's racecheck",
          "small size": r"at the small size", "timeout": r"timed out",
          "crash": r"its process|CUDA error|illegal|misaligned", "every launch": r"timed launch",
          "timed size": r""}


def failed_cases(comparison: Json) -> list[Json]:
    """Those that exit 3 stands for. A mutant that is only slower, or not judged, has none. Nor does
    a sanitizer's finding count if the unmutated code may have it too."""
    return [case for case in comparison["cases"]
            if comparison["exit_status"] == EXIT_FAILED and case["verdict"] == "failed"
            and "base has this too is not known" not in case["reason"]]


def checks_that_failed(comparison: Json) -> dict[str, str]:
    """The cheapest first, each with a reason that it gave."""
    reasons = {next(name for name, words in CHECKS.items() if re.search(words, case["reason"])):
               f"{case['name']}: {case['reason']}" for case in failed_cases(comparison)}
    return {name: reasons[name] for name in reversed(CHECKS) if name in reasons}


@dataclass
class Trials:
    original: Path
    variables: list[str]  # for every make
    turns: threading.Semaphore
    deadline: float  # by time.monotonic()

    @contextlib.contextmanager
    def copy(self) -> Iterator[Path]:
        self.check_time()
        with tempfile.TemporaryDirectory(dir=self.original.parent) as scratch:
            yield shutil.copytree(self.original, Path(scratch, "tree"), symlinks=True)

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError

    def fingerprint(self, tree: Path, workload: str) -> str:
        """The runner also loads a CUDA module without a GPU."""
        side = "cpu" if "DEVICE=cpu" in self.variables else "cuda"
        options = ("--device=cpu", "--small", f"--load=build/modules/{side}")
        listed = json.loads(must(tree, KERNELGATE, "list", "--format=json", *options,
                                 f"--filter={workload}"))
        results = tree / f"build/{workload}.json"
        done = subprocess.run([KERNELGATE, "run", *options, "--rounds=1", "-o", results, "--filter",
                               listed["cases"][0]["name"]], cwd=tree, capture_output=True)
        if not results.exists():  # a case that is wrong or disturbed has a fingerprint too
            raise Failure(done.stderr.decode(errors="replace"))
        case, = json.loads(results.read_text())["cases"]
        return str(case["provenance"]["fingerprint"])

    def regress(self, tree: Path, workloads: list[str], stage: str) -> Json:
        filters = " ".join(f"--filter={workload}" for workload in workloads)
        with self.turns:
            self.check_time()
            comparison = make_regress(tree, f"ARGS={filters} {GATE_STAGES[stage]}", *self.variables)
        if comparison["mode"] == "self-check":
            raise Failure("this device has no baseline: run `make baseline`, or add "
                          "--make BASE=HEAD")
        return comparison

    def faults_without_mutation(self, workloads: list[str]) -> dict[str, str]:
        """By workload, since all its mutants would count as rejected. The gate itself holds a
        sanitizer's findings against the unmutated code's."""
        with self.copy() as tree:
            comparison = self.regress(tree, workloads, "quick")
        return {case["name"].split("/")[0]: f"unmutated, {case['name']} fails: {case['reason']}"
                for case in failed_cases(comparison)}

    def judge(self, tree: Path, workload: str, stage: str) -> Json:
        try:
            comparison = self.regress(tree, [workload], stage)
        except Failure as failure:
            return {"outcome": "not judged", "output": failure.code}
        facts = {"exit_status": comparison["exit_status"], "warnings": comparison["warnings"],
                 "seconds": round(comparison["seconds"], 1)}
        if checks := checks_that_failed(comparison):
            return {"outcome": "rejected", "checks": checks, **facts}
        return {"outcome": "survived", "output": comparison["output"], **facts}

    def run(self, site: Site, unmutated_fingerprint: str, stage: str) -> Json:
        with self.copy() as tree:
            (tree / "kernels" / site.file).write_text(site.mutated)
            try:
                must(tree, "nice", "make", "modules", *self.variables)
                if self.fingerprint(tree, site.workload) == unmutated_fingerprint:
                    return {"outcome": "same machine code"}
            except Failure as failure:
                return {"outcome": "does not build", "output": failure.code}
            if stage == "build":
                return {"outcome": "built"}
            return self.judge(tree, site.workload, stage)
