"""Plants eight causes of a slowdown, and scores the first two lines that explain each.

    python3 bench/causes [--output DIR] [module] [program] [stored] [bisect]

Run it on a GPU after `make runner`. It exits 0 if each way of running names at least seven.
"""
import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
KERNELGATE = (Path(os.environ.get("KERNELGATE_BUILD", HERE.parents[1] / "build"))
              / "kernelgate").resolve()
# The kernel and the cause. Both must be in the first line.
PLANTS = {"block": ("plain", "block size"), "spill": ("unrolled", "spills"),
          "vector": ("wide", "loads are narrower"), "constant": ("horner", "double precision"),
          "shared": ("staged", "shared memory"), "barrier": ("stepped", "barriers"),
          "launch": ("clear", "added launch"),
          "pipeline": ("power", "special functions|more instructions")}
NEEDED = 7
BUILD = ("--build", "make -s -j")
MODULE = ("--load", "build/gate.so")


def git(*arguments: str) -> None:
    subprocess.run(["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid",
                    *arguments], check=True, capture_output=True)


def kernelgate(output: Path, limit_s: int, *arguments: str) -> None:
    """Keeps its output, and each line of its progress with the time."""
    output.mkdir(parents=True, exist_ok=True)
    start = traced = time.monotonic()
    with open(output / "stdout", "w") as stdout, open(output / "stderr", "w") as stderr:
        with subprocess.Popen(["timeout", str(limit_s), str(KERNELGATE), *arguments], text=True,
                              stdout=stdout, stderr=subprocess.PIPE) as process:
            for line in process.stderr or ():
                traced = time.monotonic() if "for the cause" in line else traced
                stderr.write(f"{time.monotonic() - start:6.2f} {line}")
    end = time.monotonic()
    print(f"{output.name}: exit {process.returncode} after {end - start:.1f} s"
          + (f", of which {end - traced:.1f} s from tracing on" if traced > start else ""))


def is_right(plant: str, clues: list[str]) -> bool:
    kernel, cause = PLANTS[plant]
    right = bool(clues and re.match(rf"kernel \S*\b{kernel}\b.*({cause})", clues[0]))
    print(f"  {'right' if right else 'WRONG'} {plant}", *clues[:2], sep="\n      ")
    return right


def regress(output: Path, naming: str, *arguments: str) -> bool:
    kernelgate(output, 40, "regress", "-o", str(output), "--format", "full", *BUILD, *arguments)
    report = output / "comparison.json"
    cases = json.loads(report.read_text())["cases"] if report.exists() else []
    own = {case["name"]: case["clues"] for case in cases}
    clues = {case["name"]: own[case["repeats"] or case["name"]] for case in cases}
    score = sum(is_right(plant, clues.get(naming.format(plant), [])) for plant in PLANTS)
    print(f"{output.name}: {score} of {len(PLANTS)}", flush=True)
    return score >= NEEDED


def bisect(output: Path) -> bool:
    kernelgate(output, 40, "bisect", "--good", "HEAD~", "--filter", "constant/sum", "--format",
               "json", *BUILD, *MODULE)
    answer = json.loads((output / "stdout").read_text() or "{}")
    return is_right("constant", answer.get("clues", []))


def make_project(output: Path, with_baseline: bool) -> None:
    """Two commits, of which the second turns the edits on."""
    shutil.copytree(HERE / "project", ".", dirs_exist_ok=True)
    Path(".gitignore").write_text("build\nbaselines\n")
    git("init")
    git("add", "--all")
    git("commit", "--message", "Add the kernels")
    if with_baseline:
        subprocess.run(["make", "-s", "-j"], check=True)
        kernelgate(output / "baseline", 40, "baseline", *MODULE)
    Path("planted.h").write_text("#define PLANTED 1\n")
    git("commit", "--all", "--message", "Plant the causes")
    subprocess.run(["make", "-s", "-j"], check=True)


def main() -> None:
    ways = {"module": lambda output: regress(output, "{}/sum", "--base", "HEAD~", *MODULE),
            "program": lambda output: regress(output, "range/{}", "--base", "HEAD~", "--budget",
                                              "2", "--", "build/program"),
            "stored": lambda output: regress(output, "{}/sum", *MODULE), "bisect": bisect}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", default=list(ways), help=", ".join(ways))
    parser.add_argument("--output", type=Path, default=Path("build/causes"))
    arguments = parser.parse_args()
    if not set(arguments.ways) <= set(ways):
        parser.error(f"choose among {', '.join(ways)}")
    output = arguments.output.resolve()
    include = subprocess.check_output([KERNELGATE, "--include-dir"], text=True).strip()
    with tempfile.TemporaryDirectory() as project, tempfile.TemporaryDirectory() as cache:
        os.environ.update(KERNELGATE_INCLUDE=include, KERNELGATE_CACHE=cache)
        os.chdir(project)
        make_project(output, "stored" in arguments.ways)
        passed = [ways[way](output / way) for way in arguments.ways]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
