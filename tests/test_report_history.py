"""What reports make of rounds and recorded runs: sparklines, findings and creep."""
import json
import re
import shutil

import pytest

from reports import MIB, OUT, Page, read, record, report, traced
from support import case, commit_all, git, kernelgate, steady, write_results

FAST, SLOW = steady(1000), steady(1100)
NO_GNUPLOT = {"PATH": "/nonexistent"}


def sparkline():
    return re.search("class=sparkline aria-hidden=true>(.*?)<", read("index.html"))[1]


def record_levels(levels):
    record([[case("w/a", steady(level, 6))] for level in levels])


@pytest.mark.parametrize("base, candidate, status, drawn", [
    (FAST, steady(1009), 0, "▄▄▄▄▄▄ ▄▄▄▄▄▄"),
    (FAST, steady(1020), 1, "▄▄▄▄▄▄ ██████"),
    (FAST, steady(900), 0, "▄▄▄▄▄▄ ▁▁▁▁▁▁"),
    ([*FAST[:-1], 9000], steady(1020), 1, "▄▄▄▄▄▄ ██████"),
    (steady(1000, 60), [2000 if index % 3 == 0 and index < 50 else 1000 for index in range(60)], 1,
     "▄▄▄▄▄▄ █████▄")])
def test_a_sparkline_of_rounds_agrees_with_the_verdict(base, candidate, status, drawn):
    report([case("w/a", base)], [case("w/a", candidate)], status=status, env=NO_GNUPLOT)
    assert sparkline() == drawn


@pytest.mark.parametrize("levels, candidate, status, drawn", [
    ([500], FAST, 0, "▃▄"), ([1000], SLOW, 1, "▄█"), ([9000, 1000, 1000], SLOW, 1, "▅▄▄█"),
    ([1000, 1000], steady(800), 0, "▄▄▁")])
def test_a_sparkline_of_runs_agrees_with_the_verdict(levels, candidate, status, drawn):
    record_levels(levels)
    report([case("w/a", FAST)], [case("w/a", candidate)], status=status, env=NO_GNUPLOT)
    assert sparkline() == drawn


@pytest.mark.parametrize("levels, word, drawn", [
    ([1000] * 3 + [5000] + [1000] * 4, "steady", "▄▄▄▅▄▄▄▄"),
    ([1000] * 4 + [2000] * 4 + [1000] * 4, "mixed", "▁▁▁▁████▁▁▁▁"),
    ([1000] * 10 + [1200 * 1.001 ** run for run in range(45)], "slower", None)])
def test_the_history_page_has_all_that_trend_finds(levels, word, drawn):
    record_levels(levels)
    [found] = json.loads(kernelgate("trend", "--history=history", "--format=json",
                                    status=None).stdout)["cases"]
    kernelgate("report", "--history=history", "-o", OUT, env=NO_GNUPLOT)
    row = re.search("<span class=name>.*</summary>", read("index.html"))[0]
    assert f"class=verdict>{word}<" in row
    assert re.findall(r"% at (c\d+)", row) == [step["commit"] for step in found["steps"]]
    assert re.findall(r"creep from (c\d+)", row) == [each["from_commit"] for each in found["creep"]]
    assert sparkline() == drawn if drawn else found["steps"] and found["creep"]


@pytest.mark.parametrize("after, is_said", [([], True), ([1000] * 6, False)])
def test_a_pull_request_mentions_creep_until_it_is_undone(after, is_said):
    record_levels([1000 * 1.001 ** run for run in range(50)] + after)
    report([case("w/a", FAST)], [case("w/a", FAST)], env=NO_GNUPLOT)
    for in_sight in (read("summary.md").partition("<details>")[0],
                     read("index.html").partition("</header>")[0]):
        assert bool(re.search(r"history of w/a shows \+\d.* creep from", in_sight)) == is_said


def test_drawing_a_history_leaves_the_last_comparison():
    record_levels([1000, 1000])
    report([case("w/a", FAST)], [case("w/a", SLOW)], status=1)
    before = {path: path.read_bytes() for path in OUT.rglob("*") if path.is_file()}
    printed = kernelgate("report", "--history=history", "-o", OUT).stdout
    assert printed == f"{OUT}/trends/index.html\n" and "History of 1 " in read("trends/index.html")
    assert {path: path.read_bytes() for path in before} == before


def test_a_case_is_not_steady_if_only_its_time_is():
    record([[traced("w/memory", None, 1e6, memory=(150 if run >= 4 else 100) * MIB),
             traced("w/waits", None, 1e6, waits=5 * (run < 4)), traced("w/flat", None, 1e6)]
            for run in range(8)])
    kernelgate("report", "--history=history", "-o", OUT)
    page = Page(read("index.html"))
    assert "3 cases over 8 runs: 1 larger, 1 smaller, 1 steady" in page.text
    assert page.values("data-name") == ["w/memory (memory)", "w/waits (waits)", "w/flat"]
    assert "+50.0% at c4" in page.text and "-5 at c4" in page.text


@pytest.mark.parametrize("unmeasured, is_known, place", [
    (0, True, "at {new}"), (2, True, "in the 3 commits {old}..{new}"),
    (0, False, "in {old}..{new}")])
def test_a_step_is_placed_no_closer_than_the_measured_commits(unmeasured, is_known, place):
    for _ in range(6):
        commit_all()
    commits = git("rev-list", "--reverse", "HEAD").split()
    measured = commits[:2] + commits[2 + unmeasured:4 + unmeasured]
    kernelgate("record", "--history=history", *(
        write_results(f"{index}.json", [case("w/a", steady(1000 * (1 + index // 2)))],
                      commit=commit, time=f"2026-01-0{index + 1}")
        for index, commit in enumerate(measured)))
    if not is_known:
        shutil.rmtree(".git")
    kernelgate("report", "--history=history", "-o", OUT, sanitized=False)
    words = place.format(old=measured[1][:8], new=measured[2][:8])
    assert f"+100.0% {words}" in Page(read("index.html")).text
