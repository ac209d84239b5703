"""One step of each side: which it is, its chart, and its file for Perfetto."""
import json
import lzma
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings, strategies

import browser
from support import ROOT, by_name, commit_all, git
from traced import gate, judge, write_program

pytestmark = [pytest.mark.usefixtures("fake_gpu"), pytest.mark.charts]
QUICK = ("--rounds", 6, "--budget", 0, "--base", "HEAD", "--filter", "total")
NAME = "`touch x`'\"@a%s<b>&{/:}\\"
PIPELINE = f'''launch("start", 1000, 8); wait()
for i in range(STEPS):
    stream(1); cuda.fake_copy(UP, 30000)
    stream(2); launch({NAME!r}, 100000); launch("small", 1000, LAUNCHES)
    EDIT'''


def regress(edit, launches=2, steps=40):
    program = PIPELINE.replace("LAUNCHES", str(launches)).replace("STEPS", str(steps))
    write_program(program.replace("EDIT", "wait()"))
    commit_all()
    write_program(program.replace("EDIT", edit))
    return by_name(judge(*QUICK, status=1))


def slices(folder="build/report"):
    """Of the base and of the new code, each with the name of its row."""
    path, = Path(folder, "timelines").iterdir()
    events = json.loads(path.read_text())["traceEvents"]
    rows = {event["tid"]: event["args"]["name"] for event in events
            if event["name"] == "thread_name"}
    assert [event["args"]["name"] for event in events if event["name"] == "process_name"] == [
        "base", "new"]
    return [[{**event, "row": rows[event["tid"]]} for event in events
             if event["ph"] == "X" and event["pid"] == side] for side in (1, 2)]


def idle_us(events):
    return sum(event.get("args", {}).get("busy_us", event["dur"])
               for event in events if event["cat"] == "idle")


def chart_texts(folder="build/report/charts"):
    path, = Path(folder).glob("timeline_*.svg")
    return ["".join(text.itertext()).strip()
            for text in ElementTree.parse(path).iterfind(".//{*}text")]


@pytest.mark.sanitized
def test_a_step_is_drawn_and_written_with_names_as_text_and_outlasts_merge_and_report(tmp_path):
    regress("wait(); host(50000)")
    base, new = slices()
    assert [(event["row"], event["name"]) for event in new if event["cat"] != "idle"][:4] == [
        ("stream 1", "copy to device"), ("stream 2", NAME), ("stream 2", "small"),
        ("stream 2", "small")]
    wait, = [event for event in new if event["cat"] == "wait"]
    assert (wait["name"], wait["dur"]) == ("program.py:6", pytest.approx(102, abs=0.1))
    assert idle_us(base) < 0.1 and idle_us(new) == pytest.approx(50, abs=0.1)
    assert {NAME, "50.01 µs", "program.py:6",
            "The median of 39 steps, in one more traced run"} <= set(chart_texts())
    assert not list(tmp_path.rglob("x"))

    shutil.copytree("build/report", "first")
    Path("build/report/timelines/notes.json").write_text("mine")
    gate("report", program=None)
    assert Path("build/report/timelines/notes.json").read_text() == "mine"
    Path("build/report/timelines/notes.json").unlink()
    gate("merge", "--report=merged", "first/results.json", program=None, status=1)
    assert slices() == slices("merged") == [base, new] and NAME in chart_texts("merged/charts")

    with browser.chromium(tmp_path / "profile") as driver:
        for width in 1280, 390:
            reader = browser.Reader(driver, width, "dark")
            reader.visit(tmp_path / "merged/index.html", "#case=total")
            assert reader.each("img[alt^='One step']", "e.naturalWidth") == [
                860 if width > 400 else 374]
            link, = reader.each("a[download]", "e.getAttribute('href')")
            assert Path("merged", link).is_file() and reader.fits()

    git("checkout", "program.py")
    judge(*QUICK)
    assert not list(Path("build/report").rglob("*timeline*"))


def test_a_loss_in_every_fifth_step_is_shown_by_such_a_step():
    regress("wait(); host(0 if i % 5 else 200000)")
    assert idle_us(slices()[1]) == pytest.approx(200, abs=0.1)
    assert "The 85th percentile of 39 steps, in one more traced run" in chart_texts()


def test_a_long_step_is_bounded_and_keeps_its_sums():
    regress("wait(); host(3000000)", launches=4100, steps=8)
    new = slices()[1]
    assert len(new) <= 4000 and idle_us(new) == pytest.approx(3000, abs=1)
    assert sum(event.get("args", {}).get("joined", 1) for event in new
               if event["row"] == "stream 2") == 4101
    assert Path("build/report/index.html").stat().st_size < 600000


def test_a_step_of_real_training_has_all_its_kernels_once():
    """The candidate is the same recording, stretched."""
    recording = lzma.decompress((ROOT / "tests/recordings/traces/training.trace.xz").read_bytes())
    Path("a.trace").write_bytes(recording)
    commit_all()
    Path("a.trace").write_bytes(stretched(recording))
    judge(*QUICK, status=1, program=("sh", "-c", 'cp a.trace "$KERNELGATE_TRACE_FOLDER"'))
    base, new = slices()
    kernels = Counter(event["name"] for event in new if event["cat"] == "kernel")
    assert kernels == Counter(event["name"] for event in base if event["cat"] == "kernel")
    assert min(kernels.values()) == 1 and sum(kernels.values()) > 100
    assert [event["cat"] for event in new].count("wait") == 1


def stretched(recording):
    """Every event comes twice as long after the first."""
    lines, rest, first = [], recording, None
    while rest:
        line, rest = rest.split(b"\n", 1)
        if line.startswith(b"block\t"):
            time, size = map(int, line.split(b"\t")[1:])
            events, rest = [event.split() for event in rest[:size].splitlines()], rest[size:]
            body = b"".join(b" ".join([kind, b"%d" % (int(delay) * (1 if kind == b"s" else 2)),
                                       *others]) + b"\n" for kind, delay, *others in events)
            first = first or time
            line = b"block\t%d\t%d\n%s" % (2 * time - first, len(body), body[:-1])
        lines.append(line + b"\n")
    return b"".join(lines)


@pytest.mark.sanitized
def test_any_stored_step_gives_a_report():
    regress("wait(); host(50000)")
    results = json.loads(Path("build/report/results.json").read_text())
    step = by_name(results)["total"]["host"]["steps"][1]
    numbers = strategies.integers(-2, 12) | strategies.sampled_from([1e300, 2 ** 31, 1e5, None])

    @settings(max_examples=6, deadline=None, suppress_health_check=list(HealthCheck))
    @given(strategies.lists(strategies.lists(numbers, min_size=6, max_size=7), max_size=30))
    def check(marks):
        by_name(results)["total"]["host"]["steps"][1] = {**step, "marks": step["marks"] + marks}
        Path("build/report/results.json").write_text(json.dumps(results))
        assert "No charts" not in gate("report", program=None).stderr
        assert all(0 <= event["ts"] <= event["ts"] + event["dur"] <= 153 for event in slices()[1])
    check()
