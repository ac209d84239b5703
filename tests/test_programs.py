"""[program NAME] sections beside the modules, in one run, one baseline and one report."""
import json
import sys
from pathlib import Path

import pytest

import traced
import waits
from projects import edit
from support import by_name, commit_all, git, kernelgate
from waits import FIRST, SECOND, gate, outcome, report, stored

pytestmark = pytest.mark.usefixtures("no_charts")
BENCH = """test -e "$1.broken" && exit 7
echo "$1" >>"$RUNS"
rounds='[{"samples_ns": ['$(cat "$1.ns").$$']}]'
echo '{"format": 1, "cases": [{"name": "solve", "rounds": '"$rounds}]}" >"$2"
"""
PROGRAMS = "".join(f"\n[program {name}]\nexec = sh bench.sh {name} {{out}}\nbuild = true\n"
                   for name in ("small", "large"))
ALL = {FIRST, SECOND, "small/solve", "large/solve"}


def add_settings(text):
    with open("kernelgate.ini", "a") as settings:
        settings.write(text)


@pytest.fixture
def project(monkeypatch, tmp_path):
    waits.create(monkeypatch)
    monkeypatch.setenv("RUNS", str(tmp_path / "runs"))
    Path("bench.sh").write_text(BENCH)
    Path("small.ns").write_text("1000")
    Path("large.ns").write_text("9000")
    add_settings(PROGRAMS)
    commit_all()


def verdicts():
    return {name: judged["verdict"] for name, judged in by_name(report()).items()}


def all_same_but(**changed):
    return {name: changed.get(name.split("/")[0], "same") for name in ALL}


def test_two_programs_and_the_modules_are_stored_gated_sharded_and_reported(project):
    gate("baseline")
    commit_all()
    assert set(by_name(stored())) == ALL
    gate("regress")
    assert verdicts() == all_same_but()

    Path("large.ns").write_text("90000")
    gate("regress", status=1)
    assert verdicts() == all_same_but(large="slower") and outcome("large/solve")[1] == "paired"
    for shard in 1, 2:
        gate("regress", f"--shard={shard}/2", "-o", f"build/{shard}", status=None)
    kernelgate("merge", "build/1/results.json", "build/2/results.json", "--report=build/report",
               status=1)
    assert verdicts() == all_same_but(large="slower")
    assert all(name in Path("build/report/index.html").read_text() for name in ALL)

    gate("baseline", "--filter=large")
    assert set(by_name(stored())) == ALL
    gate("regress")


def test_a_program_that_fails_costs_no_other_its_verdict(project):
    Path("small.broken").touch()
    waits.slow_second()
    gate("regress", "--base=HEAD", status=3)
    assert verdicts() == {**all_same_but(small="failed"), SECOND: "slower"}


def test_a_program_whose_base_does_not_build_costs_no_other_its_verdict(project):
    edit("kernelgate.ini", "small {out}\nbuild = true", "small {out}\nbuild = test -e mended")
    commit_all()
    Path("mended").touch()
    gate("regress", "--base=HEAD", status=2)
    waits.slow_second()
    gate("regress", "--base=HEAD", status=1)
    assert verdicts() == {**all_same_but(small="unresolved"), SECOND: "slower"}
    assert "cannot build" in by_name(report())["small/solve"]["reason"]


def test_a_filter_runs_only_the_programs_that_it_can_match(project, tmp_path):
    gate("run", "--rounds=1", "--filter=waits")
    assert not (tmp_path / "runs").exists()
    gate("run", "--rounds=1", "--filter=small/s*")
    assert (tmp_path / "runs").read_text() == "small\n"
    listed = json.loads(gate("list", "--format=json", "--filter=*/solve").stdout)
    assert set(by_name(listed)) == {"small/solve", "large/solve"}
    assert "Checked 2 of 2" in gate("check").stdout


def test_a_program_that_a_change_adds_is_new_and_one_that_it_drops_is_missing(project):
    gate("baseline")
    Path("third.ns").write_text("5")
    Path("third.sh").write_text(BENCH)
    add_settings("[program third]\nexec = sh third.sh third {out}\nbuild = true\n")
    gate("regress", "--base=HEAD")
    assert verdicts() == {**all_same_but(), "third/solve": "new"}
    git("checkout", "HEAD~", "--", "kernelgate.ini")
    gate("regress", status=3)
    assert verdicts() == all_same_but(small="missing", large="missing")


def test_a_modules_timer_does_not_widen_a_programs_margin(project):
    gate("run", "--rounds=1", "-o", "run.json")
    assert by_name(json.loads(Path("run.json").read_text()))["small/solve"]["timer_floor_ns"] == 0


def test_traced_programs_keep_their_cases_apart(fake_gpu):
    def write(name, ns):
        traced.write_program(f"launch('_Z4waveILi{ns}EEvPf', {ns}, 10)", f"{name}.py")

    write("one", 40000)
    write("two", 50000)
    add_settings("[general]\npreload = json\n" + "".join(
        f"[program {name}]\ntrace = {sys.executable} -B {name}.py\n" for name in ("one", "two")))
    Path(".gitignore").write_text("/build/\n")
    commit_all()
    write("two", 55000)
    cases = by_name(traced.judge("--base=HEAD", program=None, status=1))
    assert {name: (judged["verdict"], judged["parent"]) for name, judged in cases.items()} == {
        "one/total": ("same", None), "one/kernel/wave<40000>": ("same", "one/total"),
        "two/total": ("slower", None), "two/kernel/wave<55000>": ("slower", "two/total")}


@pytest.mark.parametrize("text, message", [
    ("[program]\nexec = x {out}", "line 1: name the program"),
    ("[program a/b]\nexec = x {out}", "line 1: name the program"),
    ("[program a]\nexec = x\n[Program a]\nexec = y", "line 3: there is a [program a] already"),
    ("[program a]\nbuild = make", "[program a] needs a command"),
    ("[program a]\nexec = x\ntrace = y", "line 3: trace: exec and trace do not go together"),
    ("[program a]\nthreshold = 2", "line 2: threshold: unknown key; a [program] takes")])
def test_a_bad_program_section_is_named(text, message):
    add_settings(text)
    assert message in kernelgate("list", status=2).stderr


@pytest.mark.parametrize("section, nearest", [("waits/Second", SECOND), ("genral", "general"),
                                              ("smal", "small"), ("wiats/*", "waits")])
def test_a_section_that_matches_no_case_stops_a_run_of_all(project, section, nearest):
    add_settings(f"[{section}]\nthreshold = 2\n")
    for command in "regress", "baseline":
        said = gate(command, status=2).stderr
        assert f"[{section}] matches no case" in said and f"nearest is [{nearest}]" in said
    gate("regress", "--filter", FIRST)
