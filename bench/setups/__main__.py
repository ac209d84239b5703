"""Whether the gate tells the two sides apart in real set-ups, and leaves the user's files alone.

    micromamba create -p TOOLS -c conda-forge python=3.12 pip setuptools hatchling editables \\
        scikit-build-core uv conda
    micromamba create -p SPARE -c conda-forge python=3.12 pip setuptools
    python3 -m bench.setups TOOLS SPARE

It installs a package called mylib into the conda environment SPARE.
"""
import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.setups.projects import WORK_US, Setup, all_setups

ROOT = Path(__file__).resolve().parents[2]
SLOWDOWN = 5


class Trial:
    def __init__(self, setup: Setup, work: Path, options: argparse.Namespace) -> None:
        self.setup, self.work, self.options = setup, work, options
        self.project = work / "user/project"
        self.variables = {
            **{name: value for name, value in os.environ.items() if name != "CI"},
            "PATH": f"{options.tools}/bin:{os.environ['PATH']}", **setup.variables,
            "KERNELGATE_CACHE": str(work / "cache"), "OUTSIDE": str(work / "user/outside"),
            "CONDA_HERE": str(options.spare), "UV_CACHE_DIR": str(work / ".cache")}
        self.is_untouched = True

    def shell(self, script: str) -> None:
        subprocess.run(script, shell=True, cwd=self.project, env=self.variables, check=True,
                       stdout=subprocess.DEVNULL)

    def commit(self) -> None:
        self.shell("git add -A && git -c user.name=A -c user.email=a@example.com commit -qm state")

    def create(self) -> None:
        build = f"build = {self.setup.build}\n" if self.setup.build else ""
        files = {**self.setup.files, ".gitignore": "build/\n.venv/\n*.egg-info\n__pycache__/\n",
                 "kernelgate.ini": f"[general]\nexec = {self.setup.command}\n{build}"}
        for name, text in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)
        self.shell(f"git init -q -b main && {self.setup.prepare}")
        self.commit()

    def gate(self, *words: str) -> int:
        done = subprocess.run([self.options.kernelgate, *words, "--device=cpu", "-o",
                               self.work / "report"], cwd=self.project, env=self.variables,
                              text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if self.options.verbose:
            print(done.stdout, file=sys.stderr)
        return done.returncode

    def record_elsewhere(self) -> None:
        """On a host so slow that its times would hide the slowdown."""
        self.gate("baseline")
        path, = self.project.glob("baselines/*/baseline.json")
        baseline = json.loads(path.read_text())
        baseline["machine"]["host"] = "another-host"
        for each in baseline["cases"][0]["rounds"]:
            each["samples_ns"] = [SLOWDOWN * time for time in each["samples_ns"]]
        path.write_text(json.dumps(baseline))
        self.commit()

    def state(self) -> dict[Path, str]:
        """The checkout with .git/config, and the environments. Python's caches hold times."""
        folders = [self.work / "user", *self.options.spare.glob("lib/*/site-packages/*mylib*")]
        return {path: os.readlink(path) if path.is_symlink()
                else hashlib.md5(path.read_bytes()).hexdigest()
                for folder in folders for path in folder.rglob("*")
                if (path.is_symlink() or path.is_file()) and "__pycache__" not in path.parts
                and (".git" not in path.parts or path.name == "config")}

    def judge_both_ways(self) -> list[int]:
        """The second build is the one that the gate makes for the candidate."""
        self.shell(f"{self.setup.build or 'true'} && {self.setup.build or 'true'}")
        before = self.state()
        statuses = [self.gate("regress", "--base=HEAD"), self.gate("regress")]
        changed = sorted({str(path) for path, _ in before.items() ^ self.state().items()})
        if changed:
            print("changed:", *changed, file=sys.stderr)
        self.is_untouched &= not changed
        return statuses

    def run(self) -> list[int]:
        self.create()
        self.record_elsewhere()
        (self.project / "README.md").write_text("An edit that changes no code.\n")
        unchanged = self.judge_both_ways()
        library = self.project / self.setup.library
        library.write_text(library.read_text().replace(WORK_US, str(SLOWDOWN * int(WORK_US))))
        return unchanged + self.judge_both_ways()


def is_right(trial: Trial, statuses: list[int]) -> bool:
    return trial.is_untouched and (0 not in statuses[2:] if trial.setup.shares_its_build
                                   else statuses == [0, 0, 1, 1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tools", type=lambda path: Path(path).resolve())
    parser.add_argument("spare", type=lambda path: Path(path).resolve())
    parser.add_argument("--kernelgate", type=lambda path: Path(path).resolve(),
                        default=ROOT / "build/kernelgate")
    parser.add_argument("--only", default="", help="the set-ups whose names hold this")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    print("| Set-up | Unchanged, `--base` | Unchanged, baseline | Slower, `--base` "
          "| Slower, baseline | User's files |\n|---|--:|--:|--:|--:|---|")
    misses = 0
    for setup in all_setups():
        if options.only not in setup.name:
            continue
        with tempfile.TemporaryDirectory() as work:
            trial = Trial(setup, Path(work).resolve(), options)
            statuses = trial.run()
        misses += not is_right(trial, statuses)
        print("|", " | ".join([setup.name, *map(str, statuses),
                               "untouched" if trial.is_untouched else "CHANGED"]), "|", flush=True)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
