"""`regress` and `bisect` check each case at its small size too."""
import json
from pathlib import Path

import pytest

import waits
from projects import edit
from support import by_name, commit_all, git, kernelgate
from waits import FIRST, SECOND, change, gate, report

IF_SMALL = 'if (kg_count(run, "to") == 3) '
WRONG = IF_SMALL + '((uint32_t *)kg_data(run, "to"))[2]++;'


@pytest.fixture(autouse=True)
def project(isolated, monkeypatch):
    waits.create(monkeypatch)


def checks():
    return {name: result.get("checks") for name, result in by_name(report("results")).items()}


def test_right_code_passes_there():
    assert "Checking 2 cases at the small size" in gate("regress", "--base=HEAD").stderr
    assert checks() == {FIRST: {"small": "passed"}, SECOND: {"small": "passed"}}
    assert report()["warnings"] == []


@pytest.mark.parametrize("base", [(), ("--base=HEAD",)], ids=["stored", "paired"])
def test_a_wrong_small_output_fails_here_and_from_the_files(base):
    gate("baseline")
    change("/* RUN */", WRONG)
    gate("regress", *base, status=3)
    again = kernelgate("compare", "build/report/base.json", "build/report/results.json",
                       "--format=json", status=3)
    for cases in by_name(report()), by_name(json.loads(again.stdout)):
        assert cases[SECOND]["verdict"] == "failed" and cases[FIRST]["exit_status"] == 0
        assert cases[SECOND]["reason"].startswith("at the small size (--small): ")
        assert "wrong output: to[2]" in cases[SECOND]["reason"]


@pytest.mark.sanitized
def test_a_crash_there_fails_only_its_case():
    change("copy_and_wait(run, FIRST_US);", "copy_and_wait(run, FIRST_US);" + IF_SMALL + "abort();")
    gate("regress", status=3)
    assert "small size (--small): its process was killed" in by_name(report())[FIRST]["reason"]
    assert checks()[SECOND] == {"small": "passed"}


def test_shards_bring_it_to_the_merged_verdict():
    change("/* RUN */", WRONG)
    for index, status in (1, 0), (2, 3):
        gate("regress", "--base=HEAD", f"--shard={index}/2", "-o", f"build/{index}", status=status)
    merged = kernelgate("merge", "build/1/results.json", "build/2/results.json",
                        "--report=build/report", status=3)
    assert f"{SECOND}: failed: at the small size" in merged.stdout


def test_only_the_chosen_cases_are_checked():
    change("/* RUN */", WRONG)
    gate("regress", "--filter", FIRST)
    commit_all()
    assert "small size" not in gate("regress", "--base=HEAD", "--changed").stderr


def test_a_case_without_a_small_size_is_not_checked_twice():
    assert "small size" not in gate("regress", "--small").stderr
    change('.small_size = "count=3", ', "")
    assert "small size" not in gate("regress").stderr


@pytest.mark.parametrize("old, new", [
    ('"count=50", .cpu = first', '"count=50", .cpu = first, .small_size = "count=0"'),
    ("copy_and_wait(run, FIRST_US);",
     "copy_and_wait(run, FIRST_US);" + IF_SMALL + 'kg_skip(run, "too few");')])
def test_a_case_that_refuses_its_small_size_gets_a_warning(old, new):
    change(old, new)
    assert f"Warning: {FIRST}: not checked at the small size: " in gate("regress").stdout
    assert checks() == {FIRST: {"small": "incomplete"}, SECOND: {"small": "passed"}}


def commit_edits(*edits):
    commits = []
    for old, new in edits:
        edit("gate.c", old, new)
        commit_all()
        commits.append(git("rev-parse", "HEAD").strip())
    return commits


def test_bisect_finds_a_commit_that_is_wrong_only_there():
    commits = commit_edits(("FIRST_US 100", "FIRST_US 101"), ("/* RUN */", WRONG),
                           ("FIRST_US 101", "FIRST_US 102"))
    done = gate("bisect", "--good=HEAD~3", "--filter", SECOND, "--format=json")
    assert json.loads(done.stdout)["commit"] == commits[1]


def test_an_old_fault_there_neither_hides_a_slowdown_nor_slows_its_search():
    commits = commit_edits(("/* RUN */", WRONG), ("SECOND_US 100", "SECOND_US 1000"),
                           ("FIRST_US 100", "FIRST_US 101"))
    done = gate("bisect", "--good=HEAD~2", "--filter", SECOND, "--format=json")
    assert json.loads(done.stdout)["commit"] == commits[1]
    assert done.stderr.count("at the small size") == 2  # the two ends


def test_many_cases_are_shared_out_and_each_keeps_its_own_outcome():
    values = ",".join(map(str, range(45)))
    change('{"second", "count=60",', f'{{"second", "count=60", "lot={values}",')
    change("/* RUN */", 'if (kg_int(run, "lot", 0, 99) % 20 == 4) ' + WRONG)
    Path("cores.c").write_text("unsigned g_get_num_processors(void) { return 8; }")
    waits.shell("cc -shared -o build/cores.so cores.c && rm cores.c")
    gate("regress", "--rounds=1", "--budget=0", status=3,
         env={"LD_PRELOAD": str(Path("build/cores.so").resolve())})
    assert [name for name, done in checks().items() if done != {"small": "passed"}] == [
        f"{SECOND}:lot={lot}" for lot in (4, 24, 44)]
