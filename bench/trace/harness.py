"""A scratch project, and kernelgate as its user runs it."""
from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
HERE, ROOT = Path(__file__).resolve().parent, Path.cwd()
NVCC = ["nvcc", "-O3", "-arch=native"]


@dataclass
class Bench:
    folder: Path
    runs: int
    edits_each_run: bool = True

    def call(self, *command: object, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([str(word) for word in command], cwd=self.folder, text=True,
                              capture_output=True, env={**os.environ, **variables})

    def must(self, *command: object, **variables: str) -> str:
        done = self.call(*command, **variables)
        if done.returncode:
            raise RuntimeError(f"{command}: {done.stdout}{done.stderr}")
        return done.stdout

    def copy(self, name: str, old: str = "", new: str = "") -> None:
        text = (HERE / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def commit(self) -> None:
        """So that the gate can pair with the baseline's code, as in a real project."""
        self.must("sh", "-c", "git init -q && echo build >>.gitignore && git add . && "
                  "git -c user.name=bench -c user.email=bench@example.invalid commit -qm next")

    def traced(self, *command: object, **variables: str) -> str:
        with tempfile.TemporaryDirectory() as traces:
            tracer = str(ROOT / "build/tracer.so")
            return self.must(*command, CUDA_INJECTION64_PATH=tracer, NVTX_INJECTION64_PATH=tracer,
                             KERNELGATE_TRACE_FOLDER=traces, **variables)

    def baseline(self, *options: str) -> dict[str, Json]:
        start = time.monotonic()
        self.must(ROOT / "build/kernelgate", "baseline", *options)
        print(f"  baseline: {time.monotonic() - start:.1f} s")
        stored, = self.folder.glob("baselines/*/baseline.json")
        return {case["name"]: case for case in json.loads(stored.read_text())["cases"]}

    def make_distinct(self) -> None:
        """A word that no program knows, so that no fingerprint can stand in for measuring."""
        if self.edits_each_run and (self.folder / "variant").exists():
            with open(self.folder / "variant", "a") as variant:
                variant.write(" again")

    def regress(self, label: str, runs: int, watched: str, *options: str, **variables: str) -> Json:
        """Prints the exit statuses, and the verdicts that are not `same`."""
        statuses: Counter[int] = Counter()
        others: Counter[str] = Counter()
        seconds: list[float] = []
        changes: list[float] = []
        firsts: Counter[str] = Counter()
        for run in range(runs):
            self.make_distinct()
            start = time.monotonic()
            kept = self.folder / "build" / f"{re.sub('[^a-z0-9]+', '-', label)}-{run}"
            done = self.call(ROOT / "build/kernelgate", "regress", "--format=json", "--timings",
                             "-o", kept, *options, **variables)
            seconds.append(time.monotonic() - start)
            (kept / "stderr.txt").write_text(done.stderr)
            comparison: Json = json.loads(done.stdout or '{"cases": []}')
            cases = comparison["cases"]
            firsts.update(f"{case['name']} {case['measure']} "
                          f"{case['measures'][case['measure']]['change']:+.1%}"
                          for case in cases if case["exit_status"] and case["measure"])
            statuses[done.returncode] += 1
            clues = [clue for case in cases if case["exit_status"] for clue in case["clues"]]
            for clue in clues[:2]:
                print(f"    {clue}", file=sys.stderr)
            print(f"    {run + 1}: exit {done.returncode}, {seconds[-1]:.1f} s", file=sys.stderr)
            others.update(case["verdict"] if case["verdict"] == "unresolved"
                          else f"{case['name']} {case['verdict']}"
                          for case in cases if case["verdict"] != "same")
            changes += [case["change"] for case in cases
                        if watched in case["name"] and case["change"] is not None]
        known = [f"{change:+.2%}" for change in sorted(changes)]
        print(f"  {label}: exit statuses {dict(statuses)}, {len(cases)} cases, "
              f"{min(seconds):.1f} to {max(seconds):.1f} s; {watched} {known[:1] + known[-1:]}; "
              f"findings: {list(firsts.elements())}; not same: {dict(others)}", flush=True)
        return comparison
