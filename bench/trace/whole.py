"""Changes to whole programs that leave every kernel as it is, and what tracing costs."""
from __future__ import annotations

import json
import shutil
import statistics
import sys

from harness import NVCC, ROOT, Bench


def choose(bench: Bench, words: str) -> None:
    (bench.folder / "variant").write_text(words)


def open_project(bench: Bench, settings: str) -> None:
    (bench.folder / "kernelgate.ini").write_text(f"[general]\n{settings}\n")
    (bench.folder / ".gitignore").write_text("pipeline\n*.log\n")


def open_pipeline(bench: Bench) -> None:
    """It is compiled once, and each revision's build copies that."""
    built = ROOT / "build/bench-pipeline"
    bench.copy("pipeline.cu")
    if not built.exists():
        bench.must(*NVCC, "pipeline.cu", "-o", built)
    shutil.copy(built, bench.folder / "pipeline")
    open_project(bench, f"trace = ./pipeline\nbuild = cp {built} pipeline")


def open_model(bench: Bench) -> None:
    bench.copy("model.py")
    open_project(bench, f"trace = {sys.executable} model.py")


def start_from(bench: Bench, words: str) -> None:
    choose(bench, words)
    bench.commit()
    bench.baseline()


def try_edits(bench: Bench, base: str, *edits: str) -> None:
    for edit in edits:
        choose(bench, f"{base} {edit}")
        bench.regress(f"{base} -> {edit}", bench.runs, "total")


def try_reverses(bench: Bench, base: str, *edits: str) -> None:
    for edit in edits:
        choose(bench, f"{base} {edit}")
        bench.commit()
        choose(bench, base)
        bench.regress(f"{base} <- {edit}", bench.runs, "total", "--base", "HEAD")


def streams(bench: Bench) -> None:
    """Only the last edit, one more allocation and wait at start-up, should pass."""
    open_pipeline(bench)
    start_from(bench, "streams")
    try_edits(bench, "streams", "sync", "serial", "malloc", "table")


def launches(bench: Bench) -> None:
    """Plain launches in place of a graph should fail, and early starts pass."""
    open_pipeline(bench)
    for base, edit in (("nudges", "plain"), ("refines", "early")):
        choose(bench, base)
        bench.commit()
        choose(bench, f"{base} {edit}")
        bench.regress(f"{base} -> {edit}", bench.runs, "total", "--base", "HEAD")


def reverses(bench: Bench) -> None:
    open_pipeline(bench)
    try_reverses(bench, "streams", "sync", "serial", "malloc")
    try_reverses(bench, "nudges", "plain")


def sizes(bench: Bench) -> None:
    open_pipeline(bench)
    choose(bench, "sizes")
    bench.commit()
    for edit in "thumbnail", "narrow":
        choose(bench, f"sizes {edit}")
        bench.regress(f"sizes -> {edit}", bench.runs, "grid=64", "--base", "HEAD")


def steady(bench: Bench) -> None:
    open_pipeline(bench)
    start_from(bench, "streams")
    try_edits(bench, "streams", "unchanged")


def busy_model(bench: Bench) -> None:
    open_model(bench)
    start_from(bench, "wide")
    bench.edits_each_run = False
    bench.regress("unchanged", 5, "total")
    bench.edits_each_run = True
    try_edits(bench, "wide", "item", "kept", "harmless")


def idle_model(bench: Bench) -> None:
    open_model(bench)
    choose(bench, "narrow")
    bench.commit()
    choose(bench, "narrow python")
    bench.regress("narrow -> python", bench.runs, "total", "--base", "HEAD")


def model_reverses(bench: Bench) -> None:
    open_model(bench)
    try_reverses(bench, "wide", "item kept")
    try_reverses(bench, "narrow", "python")


def clocks(bench: Bench) -> None:
    """Each program says what its own clock and allocator saw."""
    bench.copy("applications.py")
    for name, library in (("diffused", "cupy"), ("compiled", "torch"), ("loaded", "torch")):
        bench.must(ROOT / "build/kernelgate", "run", "--rounds=1", "--filter=total",
                   "--preload", library, "-o", f"{name}.json", "--", sys.executable,
                   "applications.py", name)
        total, = json.loads((bench.folder / f"{name}.json").read_text())["cases"]
        taken, own = total["rounds"][0], json.loads((bench.folder / "own.json").read_text())
        print(f"  {name}: elapsed {taken['elapsed_ns'] / 1e9:.4f} s against {own['seconds']:.4f}, "
              f"{taken['elapsed_ns'] / 1e9 / own['seconds'] - 1:+.1%}; {taken['memory_bytes']} B "
              f"{total['memory']} against {own['bytes']}, "
              f"{taken['memory_bytes'] / own['bytes'] - 1:+.2%}", flush=True)


def print_costs(label: str, seconds: dict[str, list[float]]) -> None:
    plain = statistics.median(seconds["plain"])
    print(f"  {label}: {plain * 1e3:.1f} ms;", ", ".join(
        f"{way} {statistics.median(times) / plain - 1:+.1%}"
        for way, times in seconds.items() if way != "plain"), flush=True)


def overhead(bench: Bench) -> None:
    open_pipeline(bench)
    choose(bench, "streams")
    seconds: dict[str, list[float]] = {"plain": [], "traced": [], "nothing": []}
    for _ in range(bench.runs):
        seconds["plain"].append(float(bench.must("./pipeline")))
        seconds["traced"].append(float(bench.traced("./pipeline")))
        seconds["nothing"].append(float(bench.traced("./pipeline", KERNELGATE_TRACE_NOTHING="1")))
    print_costs("a busy loop", seconds)
    bench.copy("model.py")
    bench.copy("costs.py")
    said = bench.must(sys.executable, "costs.py", ROOT / "build/tracer.so", bench.runs)
    (bench.folder / "costs.log").write_text(said)
    print_costs("launch-bound PyTorch steps", json.loads(said))


EXPERIMENTS = (streams, launches, reverses, sizes, steady, busy_model, idle_model, model_reverses,
               clocks, overhead)
