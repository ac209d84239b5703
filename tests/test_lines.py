"""A finding's source lines, from the stored results to each report."""
import json
import subprocess
import sys

import pytest

from reports import CONFLICTS, OUT, Page, read, rendered, report, with_lines
from support import ROOT, case, compare, kernelgate, steady

BASE = steady(10000, 10)
WORDS = "shared-memory bank conflicts, 0 -> 235 M excess wavefronts; 85% of the added time"
HOSTILE = "a,b: 100%0A\n::error::<img src=x> @all `x` é"
NO_CHARTS = {"PATH": "/nonexistent"}


def slower(*lines, name="w/a", base=BASE):
    return with_lines(case(name, steady(20000, 10)), case(name, base), *lines)


def judged(*lines, **keywords):
    return compare([case("w/a", BASE)], [slower(*lines, **keywords)], status=1)["cases"][0]


def test_a_measured_line_leads_and_only_against_its_own_base():
    guess = {**CONFLICTS, "line": 3, "measured": False}
    found = judged(guess, {**CONFLICTS, "line": 0}, CONFLICTS)
    assert found["lines"] == [{**CONFLICTS, "text": WORDS}, {**guess, "text": "likely " + WORDS}]
    assert found["clues"][0] == "src/tiles.cu:12: " + WORDS
    assert judged(CONFLICTS, base=steady(9000))["lines"] == []


def ci(command):
    return subprocess.check_output(
        [sys.executable, "-B", ROOT / "ci/kernelgate-ci", command, "--report", OUT], text=True)


@pytest.fixture
def findings():
    """Two cases share a line, one has a guess too, one has failed, and one passes."""
    guess = {**CONFLICTS, "file": HOSTILE, "code": HOSTILE, "within": HOSTILE, "cause": HOSTILE,
             "measured": False, "after": 0, "share": 0}
    overrun = {"file": "k.cu", "line": 7, "cause": "invalid write", "measured": True}
    report([case(name, BASE) for name in ("w/a", "w/b", "w/c", "w/d")],
           [slower(CONFLICTS, guess), slower(CONFLICTS, name="w/b"),
            {"name": "w/c", "status": "failed", "message": "memcheck", "lines": [overrun]},
            case("w/d", BASE, lines=[{**overrun, "line": 8}])], status=3, env=NO_CHARTS)


def test_the_review_gets_each_line_once_and_names_stay_text(findings):
    hostile = "100%250A%0A::error::<img src=x> @all `x` é"
    assert ci("annotate").split("\n") == [
        "::error file=k.cu,line=7,title=kernelgate::invalid write (failed: w/c)",
        f"::error file=src/tiles.cu,line=12,title=kernelgate::{WORDS.replace('%', '%25')} "
        "(slower: w/a, w/b)",
        f"::warning file=a%2Cb%3A {hostile.replace(':', '%3A')},line=12,title=kernelgate::"
        f"likely a,b: {hostile} (slower: w/a)", ""]
    quality = json.loads(ci("code-quality"))
    assert [(each["location"], each["severity"]) for each in quality] == [
        ({"path": path, "lines": {"begin": line}}, severity) for path, line, severity in (
            ("k.cu", 7, "critical"), ("src/tiles.cu", 12, "major"), (HOSTILE, 12, "minor"))]
    assert len({each["fingerprint"] for each in quality}) == 3
    (OUT / "summary.md").unlink()
    assert (ci("annotate"), json.loads(ci("code-quality"))) == ("", [])


def test_the_page_and_summary_show_every_line_as_text_and_so_does_a_redrawing(findings):
    first = read("summary.md")
    for form in Page(read("index.html")), rendered(first):
        assert CONFLICTS["code"] in form.text and "<img src=x> @all `x` é:12" in form.text
        assert "x" not in form.values("src")
    kernelgate("report", "-o", OUT, env=NO_CHARTS)
    assert read("summary.md") == first
