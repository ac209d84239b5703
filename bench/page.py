"""How large a report's page is, and how soon Chromium shows it.
Run `python3 -m bench.page` after `make runner`.

A time runs from asking for the page until its script has run and the next frame is drawn. The CPU
time of the page's thread is in brackets. The peer only lists the same cases in a plain table.
"""
import json
import statistics
import subprocess
import tempfile
from html import escape
from importlib import import_module
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "build" / "kernelgate"
H100 = ROOT / "baselines" / "nvidia-h100-80gb-hbm3"
TESTS, KERNELS, SLOWER, REPEATS = 2000, 3, 5, 5
NEXT_FRAME = ("return new Promise(done => requestAnimationFrame(() => "
              "setTimeout(() => done(performance.now()))))")


def traced(name: str, parent: str | None, time: float) -> dict[str, Any]:
    rounds = [{"samples_ns": [time * (1 + index / 5000)], "launches": 10} for index in range(12)]
    if not parent:
        for taken in rounds:
            taken.update(elapsed_ns=time + 5e5, memory_bytes=1 << 30, waits=2, allocations=5,
                         copied_bytes=4096)
    return {"name": name, "bound": "device", "rounds": rounds} | (
        {"parent": parent} if parent else {})


def write_suite(path: Path, slower: int) -> Path:
    cases = []
    for index in range(TESTS):
        test = f"tests/test_module_{index // 40}.py::test_operation[{index}]"
        times = [2e6 if index < slower and not kernel else 1e6 for kernel in range(KERNELS)]
        cases.append(traced(test, None, sum(times)))
        cases += [traced(f"{test}/kernel/void ops::apply<float, {kernel}>", test, time)
                  for kernel, time in enumerate(times)]
    path.write_text(json.dumps({"format": 2, "machine": {"backend": "cuda", "device": "GPU"},
                                "cases": cases}))
    return path


def write_peer(report: Path) -> Path:
    cases = json.loads((report / "comparison.json").read_text())["cases"]
    peer = report.with_suffix(".html")
    peer.write_text("<table>" + "".join(
        f"<tr><td>{escape(case['name'])}<td>{case['verdict']}<td>{case['change']:+.2%}"
        for case in cases))
    return peer


def open_once(driver: Any, address: str) -> tuple[float, float]:
    driver.get("about:blank")
    driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
    driver.get(address)
    elapsed = driver.execute_script(NEXT_FRAME) / 1000
    metrics = driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    driver.execute_cdp_cmd("Performance.disable", {})
    return elapsed, next(each["value"] for each in metrics if each["name"] == "ThreadTime")


def time_to_open(driver: Any, address: str) -> str:
    elapsed, processor = map(statistics.median,
                             zip(*(open_once(driver, address) for _ in range(REPEATS))))
    return f"{elapsed:.2f} s ({processor:.2f} s)"


def measure(driver: Any, label: str, report: Path, *arguments: Path | str) -> None:
    subprocess.run([PROGRAM, "report", *arguments, "-o", report], cwd=report.parent,
                   stdout=subprocess.DEVNULL)
    page = report / "index.html"
    last = json.loads((report / "comparison.json").read_text())["cases"][-1]["name"]
    whole = sum(path.stat().st_size for path in report.rglob("*") if path.is_file())
    times = (time_to_open(driver, address) for address in (
        page.as_uri(), f"{page.as_uri()}#case={last}", write_peer(report).as_uri()))
    print(f"| {label} | {page.stat().st_size / 1e6:.1f} MB | {whole / 1e6:.1f} MB "
          f"| {' | '.join(times)} |", flush=True)


def main() -> None:
    print("| Run | index.html | Folder | Opens in | At its last case | A plain table |")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with import_module("tests.browser").chromium(folder / "profile") as driver:
            driver.set_window_size(1280, 800)
            measure(driver, "81 cases that pass, with their history", folder / "suite",
                    H100 / "baseline.json", H100 / "baseline.json", "--history", H100 / "history")
            measure(driver, f"{TESTS} tests of {KERNELS} kernels each, {SLOWER} slower",
                    folder / "tests", write_suite(folder / "base.json", 0),
                    write_suite(folder / "new.json", SLOWER))


if __name__ == "__main__":
    main()
