"""kernelgate.ini and kernelgate-changes.ini."""
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from support import ROOT, by_name, case, commit_all, compare, git, kernelgate, steady

SETTINGS, CHANGES = Path("kernelgate.ini"), Path("kernelgate-changes.ini")
OTHER = case("b/y", steady(1000))
BASE = [case("a/x", steady(1000)), OTHER]
SLOWER = [case("a/x", steady(1030)), OTHER]
ACCEPTED = "[slower a/x]\nup_to = 5%\nreason = Borders are exact, see #12\n"


def margin_with(contents, name="a/x"):
    SETTINGS.write_bytes(contents.encode())
    side = [case(name, [1000] * 20)]
    return compare(side, side, status=0)["cases"][0]["margin"]


def error_with(path, contents):
    path.write_bytes(contents)
    return kernelgate("compare", "base.json", "new.json", status=2).stderr


@pytest.mark.parametrize("contents", [
    "[a/*]\nthreshold = 2\n",
    "[a/x]\nthreshold=2%",
    "[a]\nthreshold = 2 % ; noisy\n",
    "[ a/? ] # these\n\n\n  threshold: 2.0 # noisy\n  warn = no\n",
    "\ufeff[a/*]\r\nTHRESHOLD = \"2\"\r\n",
    "[General]\rthreshold = 2\r",
    "[*]\nthreshold = 9\n[a/*]\nthreshold = 2\n[b/*]\nthreshold = 7\n[general]\nthreshold = 8\n",
    "# " + "long " * 100 + "\n[a/x]\nthreshold = 2\n",
])
def test_ways_to_write_a_threshold(contents):
    assert margin_with(contents) == 0.02


def test_a_long_pattern_with_brackets_is_taken_whole():
    name = "suite/" + "x" * 300 + "/f(&'static [u8])"
    assert margin_with(f"[{name}]\nthreshold = 2\n[{name}y]\nthreshold = 9\n", name) == 0.02


@given(st.integers(1, 99999), st.sampled_from(["", "%", " %"]),
       st.sampled_from(["", " # why", " ; why"]), st.sampled_from(["\n", "\r\n"]))
@settings(max_examples=25)
def test_any_percentage_reads_back(hundredths, sign, comment, end):
    margin = margin_with(f"[a/x]{end}threshold = {hundredths / 100}{sign}{comment}{end}")
    assert margin == pytest.approx(hundredths / 10000)


@pytest.mark.parametrize("contents, message", [
    (b"[a]\n\ntreshold = 2\n", "line 3: treshold: unknown key"),
    (b"[general]\nrounds = 5\n", "line 2: rounds: unknown key"),
    (b"[a]\nthreshold = 2,5\n", "line 2: threshold: '2,5' has a comma"),
    (b"[a]\nthreshold =\n", "line 2: threshold"),
    (b"[a]\nrounds = 0\n", "line 2: rounds"),
    (b"[a]\nwarn = maybe\n", "line 2: warn"),
    (b"[general]\nbudget = soon\n", "line 2: budget"),
    (b"threshold = 2\n", "line 1: 'threshold' stands before any [section]"),
    (b"[a]\nthreshold 2\n", "line 2: write key = value"),
    (b"[a\nthreshold = 2\n", "line 1: write a section"),
    (b"[a]\nthreshold = 2\nThreshold = 3\n", "line 3: 'Threshold' is given twice"),
    (b"[gr\xf6\xdfe]\n", "line 1: not UTF-8"),
    ("[a]\n".encode("utf-16"), "holds NUL bytes"),
])
def test_bad_settings(contents, message):
    assert f"kernelgate.ini: {message}" in error_with(SETTINGS, contents)


@pytest.mark.parametrize("contents, message", [
    (b"[faster a/x]\n", "line 1: write [slower CASE]"),
    (b"[slower a/x]\nup_to = 5\n", "[slower a/x] needs up_to and reason"),
    (b"[removed a/x]\nreason =\n", "[removed a/x] needs reason"),
    (b"[removed a/x]\nup_to = 5\n", "line 2: up_to: unknown key"),
    (b"[renamed a/x]\n", "[renamed a/x] needs to"),
])
def test_bad_declarations(contents, message):
    assert f"kernelgate-changes.ini: {message}" in error_with(CHANGES, contents)


def test_the_shipped_files_leave_the_defaults():
    for path in SETTINGS, CHANGES:
        shutil.copy(ROOT / path, path)
    assert compare(BASE, SLOWER, status=1)["cases"][0]["margin"] == 0.01


def test_the_file_is_found_from_a_subfolder(monkeypatch):
    SETTINGS.write_text("[general]\nthreshold = 5\n")
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    compare(BASE, SLOWER, status=0)
    compare(BASE, SLOWER, "--threshold=2", status=1)


def test_warn_excuses_a_slowdown_and_never_a_wrong_output():
    SETTINGS.write_text("[a/*]\nwarn = Yes\n")
    judged = by_name(compare(BASE, SLOWER, status=0))["a/x"]
    assert judged["verdict"] == "slower" and "warn" in judged["allowed"]
    compare(BASE, [case("a/x", [], status="failed"), OTHER], status=3)


def test_without_a_target_branch_no_declaration_excuses_anything():
    CHANGES.write_text(ACCEPTED)
    commit_all()
    git("branch", "-m", "develop")
    assert "No target branch" in compare(BASE, SLOWER, status=1)["notes"][0]


def test_a_declared_slowdown_is_accepted_up_to_its_size():
    commit_all()
    CHANGES.write_text(ACCEPTED)
    assert "see #12" in by_name(compare(BASE, SLOWER, status=0))["a/x"]["allowed"]
    beyond = compare(BASE, [case("a/x", steady(1060)), OTHER], status=1)["cases"][0]
    assert "more than the 5% declared" in beyond["reason"]


def test_a_declared_removal():
    commit_all()
    CHANGES.write_text("[removed a/x]\nreason = obsolete\n")
    assert by_name(compare(BASE, [OTHER], status=0))["a/x"]["verdict"] == "missing"
    compare(BASE[:1], [], status=2)


def test_a_renamed_case_is_still_judged():
    CHANGES.write_text("[renamed a/x]\nto = a/y\n[renamed a/y]\nto = a/z\n")
    cases = by_name(compare(BASE, [case("a/z", steady(1030)), OTHER], status=1))
    assert {name: entry["verdict"] for name, entry in cases.items()} == {
        "a/z": "slower", "b/y": "same"}


@pytest.mark.parametrize("declaration, candidate, status", [
    (ACCEPTED, SLOWER, 1), ("[removed a/x]\nreason = obsolete\n", [OTHER], 3)])
def test_a_declaration_stops_applying_once_merged(declaration, candidate, status):
    commit_all()
    git("checkout", "-b", "change")
    CHANGES.write_text(declaration)
    commit_all()
    compare(BASE, candidate, status=0)
    git("branch", "-f", "main")
    assert "no longer applies" in compare(BASE, candidate, status=status)["cases"][0]["reason"]


@pytest.mark.parametrize("integration", ["develop", "team/next"])
@pytest.mark.parametrize("has_commits", [False, True])
def test_a_declaration_older_than_the_branch_excuses_nothing(integration, has_commits):
    commit_all()
    git("checkout", "-b", integration)
    CHANGES.write_text(ACCEPTED)
    commit_all()
    git("checkout", "-b", "change")
    if has_commits:
        commit_all()
    assert "no longer applies" in compare(BASE, SLOWER, status=1)["cases"][0]["reason"]
    compare(BASE, SLOWER, "--target=main", status=0)


def test_a_branchs_own_copies_and_offspring_do_not_age_its_declaration():
    commit_all()
    git("checkout", "-b", "change")
    CHANGES.write_text(ACCEPTED)
    commit_all()
    git("update-ref", "refs/remotes/origin/change", "HEAD")
    git("checkout", "-b", "built-on-it")
    commit_all()
    for place in "change", "--detach":
        git("checkout", place)
        compare(BASE, SLOWER, status=0)


def test_edits_to_the_gate_come_first():
    baseline = Path("baselines/test-gpu/baseline.json")
    baseline.parent.mkdir(parents=True)
    baseline.write_text("old")
    SETTINGS.write_text("[b/*]\nthreshold = 2\n")
    commit_all()
    assert compare(BASE, BASE, status=0)["gate_edits"] == []
    git("checkout", "-b", "change")
    baseline.write_text("new")
    SETTINGS.write_text("# a remark\n[b/*]\nthreshold = 20\n")
    commit_all()
    CHANGES.write_text(ACCEPTED)
    assert compare(BASE, BASE, "--target=main", status=0)["gate_edits"] == [
        "baseline edited: baselines/test-gpu/baseline.json",
        "kernelgate.ini loses: [b/*] threshold = 2",
        "kernelgate.ini gains: [b/*] threshold = 20",
        "declared: a/x may be up to 5% slower: Borders are exact, see #12"]
    assert kernelgate("compare", "base.json", "new.json").stdout.startswith("Edits to the gate:")


def test_a_pull_request_without_its_target_says_so(monkeypatch):
    commit_all()
    monkeypatch.setenv("GITHUB_BASE_REF", "release")
    assert "origin/release was not fetched" in compare(BASE, BASE, status=0)["gate_edits"][0]
