"""How long a report takes. Run it after `make runner`.

Cases are drawn from a recording. A time includes reading and judging; CPU time is in brackets.
"""
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "build" / "kernelgate"
RECORDING = json.loads((ROOT / "tests" / "recordings" / "h100-a.json").read_text())
REPEATS = 3
# merge writes the report that regress does, without measuring first.
COMMANDS = (["merge", "new.json", "--report=report"],
            ["report", "base.json", "new.json", "--output=report"])


def draw_case(index: int, rounds: int, samples: int) -> dict[str, Any]:
    kernel = RECORDING["cases"][index % len(RECORDING["cases"])]
    traffic = random.uniform(100, 3000) * kernel["rounds"][0]["samples_ns"][0]
    return {"name": f"{kernel['name']}_{index}", "bound": kernel["bound"],
            "figures": [{"kind": "bytes", "amount": traffic, "unit": "B"}],
            "rounds": [{"samples_ns": each["samples_ns"][:samples]}
                       for each in random.sample(kernel["rounds"], rounds)]}


def write_run(path: Path, cases: int, rounds: int, samples: int, minute: int) -> Path:
    path.write_text(json.dumps({
        **RECORDING, "commit": f"{random.getrandbits(160):040x}", "peak_bytes_per_s": 3e12,
        "shard": {"index": 1, "count": 1},
        "time": f"2026-01-01T{minute // 60:02}:{minute % 60:02}:00Z",
        "cases": [draw_case(index, rounds, samples) for index in range(cases)]}))
    return path


def time_once(folder: Path, command: list[str]) -> tuple[float, float]:
    start = time.monotonic()
    child = subprocess.Popen([str(PROGRAM), *command, "--history=history"], cwd=folder,
                             stdout=subprocess.DEVNULL)
    usage = os.wait4(child.pid, 0)[2]
    assert (folder / "report" / "charts" / "changes.png").exists()
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime


def time_command(folder: Path, command: list[str]) -> str:
    elapsed, processor = map(statistics.median,
                             zip(*(time_once(folder, command) for _ in range(REPEATS))))
    return f"{elapsed:.2f} s ({processor:.2f} s)"


def measure(folder: Path, cases: int, runs: int, samples: int) -> list[str]:
    for run in range(runs):
        subprocess.run([PROGRAM, "record", write_run(folder / "run.json", cases, 6, 1, run),
                        "--history=history"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    write_run(folder / "base.json", cases, 20, samples, runs)
    write_run(folder / "new.json", cases, 10, samples, runs + 1)
    times = [time_command(folder, command) for command in COMMANDS]
    page, summary = ((folder / "report" / name).stat().st_size
                     for name in ("index.html", "summary.md"))
    return [*times, f"{page / 1e6:.1f} MB", f"{summary / 1e3:.0f} kB"]


def main() -> None:
    random.seed(1)
    print("| Cases | Recorded runs | In `regress` | `report` | index.html | summary.md |")
    for cases, runs, samples in (10, 200, 40), (80, 200, 40), (10000, 0, 5):
        with tempfile.TemporaryDirectory() as folder:
            cells = measure(Path(folder), cases, runs, samples)
        print(f"| {cases} | {runs} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
