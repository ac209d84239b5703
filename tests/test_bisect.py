"""bisect: the search on scripted commits, and the command in real repositories."""
import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from peer_files import FRESH, google, repetition, write
from projects import shell
from support import BUILD, PLAIN, ROOT, by_name, case, git, kernelgate, steady, write_results

WRONG = {"status": "failed", "wrong_output": True}


def side(*cases):
    return {"machine": {"backend": "cuda", "device": "Scripted"}, "cases": list(cases)}


def scripted(index, scale=1, name="a", **fields):
    return {"name": name, "bound": "device", "fingerprint": str(index),
            "medians_ns": steady(1e5, 11), "scale": scale, **fields}


def line(edit, count=32):
    """`edit` gives a commit's changes to its one case, or None if it does not build."""
    return [None if edit(index) is None else side(scripted(index, **edit(index)))
            for index in range(count + 1)]


def step(at, scale=1.03):
    return lambda index: {"scale": scale if index >= at else 1}


def search(commits, seed=1, status=0):
    done = subprocess.run([BUILD / "scripted-bisect"], text=True, capture_output=True,
                          input=json.dumps({"seed": seed, "process_s": 0.5, "commits": commits}))
    assert done.returncode == status, done.stderr
    return done.stderr if status else json.loads(done.stdout)


def ranges(answer):
    return [(int(part["good"]), int(part["bad"])) for part in answer["parts"]]


@pytest.mark.parametrize("at", [1, 2, 16, 17, 31, 32])
def test_a_step_is_found_anywhere_in_few_builds(at):
    answer = search(line(step(at)))
    assert (answer["commit"], answer["candidates"]) == (str(at), [str(at)])
    assert answer["interval"][0] <= 0.03 <= answer["interval"][1] < 0.035
    assert ranges(answer) == [(at - 1, at)] and answer["builds"] == 2 + 5
    assert f"First slow commit: {at}\n  a against its parent {at - 1}: " in answer["text"]


@pytest.mark.parametrize("scale", [1, 1.005, 0.9])
def test_without_a_loss_only_the_ends_are_built(scale):
    answer = search(line(step(9, scale)))
    assert (answer["commit"], answer["outcome"], answer["builds"]) == (None, "no-loss", 2)
    assert "is not slower than --good by the margin of 1%" in answer["text"]


def test_unchanged_fingerprints_need_no_measurement():
    answer = search(line(lambda index: {**step(21)(index), "fingerprint": str(index >= 21)}))
    assert (answer["commit"], answer["comparisons"]) == ("21", 2)
    answer = search(line(lambda index: {"fingerprint": "same"}))
    assert (answer["commit"], answer["processes"]) == (None, 0)
    assert "the code is the same at both ends" in answer["text"]


@pytest.mark.parametrize("obstacle", [None, WRONG, {"status": "skipped"}, {"name": "other"}])
def test_commits_that_cannot_be_tested_are_stepped_over(obstacle):
    answer = search(line(lambda index: obstacle if 9 <= index <= 20 else step(27)(index)))
    assert answer["commit"] == "27" and [one["commit"] for one in answer["skipped"]] == ["16"]


def test_a_loss_among_broken_commits_gives_them_all():
    answer = search(line(lambda index: None if index in (15, 16) else step(16)(index)))
    assert (answer["commit"], answer["outcome"]) == (None, "hidden")
    assert answer["candidates"] == ["15", "16", "17"] and ranges(answer) == [(14, 17)]


def test_two_steps_are_a_spread_loss():
    answer = search(line(lambda index: {"scale": 1.04 ** (index >= 5) * 1.06 ** (index >= 20)}))
    assert (answer["commit"], answer["outcome"]) == (None, "spread")
    assert ranges(answer) == [(0, 19), (19, 20)]
    assert [part["change"] for part in answer["parts"]] == pytest.approx([0.04, 0.06], abs=0.002)
    assert "spread over several commits" in answer["text"]
    assert "kernelgate bisect --filter a --good 0 --bad 19\n" in answer["text"]


@pytest.mark.parametrize("each", [0.0005, 0.003])
def test_creep_is_a_spread_loss(each):
    answer = search(line(lambda index: {"scale": (1 + each) ** index}))
    assert (answer["commit"], answer["outcome"], len(answer["parts"])) == (None, "spread", 2)


def test_a_small_loss_elsewhere_does_not_hide_a_large_one():
    answer = search(line(lambda index: {"scale": 1.02 ** (index >= 5) * 2 ** (index >= 20)}))
    assert answer["commit"] == "20"
    assert (answer["change"], answer["ends"]["change"]) == pytest.approx((1, 1.04), abs=0.005)


@pytest.mark.parametrize("at, burst", [(25, 1.03e5), (7, 1e5 / 1.03)])
def test_a_wrong_turn_is_taken_back(at, burst):
    misleading = {"medians_ns": steady(burst, 8) + steady(1e5, 200)}
    answer = search(line(lambda index: {**step(at)(index), **(misleading if index == 16 else {})}))
    assert answer["commit"] == str(at) and answer["builds"] > 2 + 5


def test_a_loss_that_does_not_show_again_names_nothing():
    burst = {"medians_ns": steady(1.03e5, 11) + steady(1e5, 200)}
    answer = search(line(lambda index: burst if index == 32 else {}))
    assert (answer["commit"], answer["outcome"], answer["candidates"]) == (None, "unconfirmed", [])


def test_noise_gets_more_rounds_up_to_the_budget():
    noisy = [1e5 * (1 + (index * 37 % 101 - 50) / 1000) for index in range(101)]
    commits = line(lambda index: {**step(11)(index), "medians_ns": noisy})
    answer = search(commits)
    assert answer["commit"] == "11"
    assert answer["processes"] > 3 * search(line(step(11)))["processes"]
    Path("kernelgate.ini").write_text("[general]\nbudget = 0\n")
    answer = search(commits)
    assert answer["outcome"] == "unjudged" and "more rounds or a quieter machine" in answer["text"]


def test_a_slowdown_in_some_processes_is_found():
    sometimes = {"slow_share": 0.35, "slow_factor": 2}
    answer = search(line(lambda index: sometimes if index >= 13 else {}))
    assert answer["commit"] == "13" and "some processes are slow" in answer["text"]


def test_a_crash_is_not_the_wrong_output():
    crash = {"status": "failed"}
    answer = search(line(lambda index: WRONG if index >= 27 else crash if index == 16 else {}))
    assert (answer["commit"], answer["verdict"], answer["change"]) == ("27", "failed", None)
    assert "Stepped over 16\nFirst failing commit: 27" in answer["text"]


def test_a_case_that_fails_at_both_ends_names_nothing():
    answer = search(line(lambda index: WRONG))
    assert answer["outcome"] == "unjudged" and "does not pass at --good either" in answer["text"]


def test_a_new_case_is_no_loss():
    answer = search([side(scripted(0)), side(scripted(1), scripted(1, name="new"))])
    assert (answer["outcome"], answer["case"]) == ("no-loss", "a")


def test_the_worst_case_is_followed_and_the_others_are_placed():
    losses = {"quiet": (1, 1), "earlier": (4, 1.05), "worst": (20, 1.3), "along": (20, 1.1)}
    answer = search([side(*(scripted(index, name=name, **step(*loss)(index))
                            for name, loss in losses.items())) for index in range(33)])
    assert (answer["commit"], answer["case"]) == ("20", "worst")
    assert [(other["case"], other["same_commit"]) for other in answer["others"]] == [
        ("along", True), ("earlier", False)]
    assert "--filter earlier --good 0 --bad 32" in answer["text"]


@pytest.mark.parametrize("at", [6, 12, 25])
def test_a_renamed_case_is_followed(at):
    Path("kernelgate-changes.ini").write_text("[renamed old]\nto = a\nreason = Clearer\n")
    answer = search(line(lambda index: {**step(at)(index), "name": "a" if index >= 12 else "old"}))
    assert (answer["commit"], answer["skipped"]) == (str(at), [])


def test_a_disturbed_machine_or_a_broken_end_stops_the_search():
    busy = {"disturbed": "another process"}
    assert "stayed disturbed: another process" in search(
        line(lambda index: busy if index == 16 else step(9)(index)), status=2)
    assert "--good must be a commit that builds" in search(
        line(lambda index: {} if index else None), status=2)


def test_recorded_noise_gives_the_right_commit_or_none():
    output = subprocess.run(
        [sys.executable, ROOT / "bench/bisect_accuracy.py", "step", "flat", "--runs=8", "--jobs=1",
         "--kernel=steady"], check=True, capture_output=True, text=True).stdout
    assert "step, steady: {'right': 8}" in output and "flat, steady: {'no-loss': 8}" in output


MODULE = """
#include <kernelgate.h>
#include "one.h"
#include "other.h"
static void setup(kg_run *run) { kg_output(run, "y", KG_I32, 1, 0, 0); }
static void reference(kg_run *run) { *KG_DATA(int, run, "y") = 0; }
static void on_cpu(kg_run *run) { *KG_DATA(int, run, "y") = ONE + OTHER > 1; }
static const struct kg_case cases[] = {{"sum", .cpu = on_cpu}};
static const struct kg_workload workload = {
    .name = "tiny", .setup = setup, .reference = reference, KG_CASES(cases)};
KG_MODULE(&workload);
"""


def commit(subject="A change", **macros):
    for name, value in macros.items():
        Path(f"{name}.h").write_text(f"#define {name.upper()} {value}\n")
    git("add", "--all")
    git("commit", "--allow-empty", "--message", subject)
    return git("rev-parse", "HEAD").strip()


@pytest.fixture
def good(monkeypatch):
    """The first commit of a project whose output is wrong once ONE + OTHER exceeds 1."""
    monkeypatch.setenv("KERNELGATE", str(PLAIN))
    monkeypatch.setenv("DEVICE", "cpu")
    git("init", "--initial-branch=main")
    for name in ("Makefile", "kernelgate.ini", ".gitignore"):
        Path(name).write_text((ROOT / "templates/project" / name).read_text())
    Path("tiny.c").write_text(MODULE)
    return commit(one=0, other=0)


QUICK = ["--device=cpu", "--rounds=1", "--budget=0"]


def bisect(good, *options):
    return json.loads(
        kernelgate("bisect", "--good", good, "--format=json", *QUICK, *options).stdout)


def checkout_state():
    return (git("status", "--porcelain", "--ignored"), git("diff"), git("reflog"),
            git("worktree", "list"))


def test_make_finds_a_wrong_output_and_leaves_a_dirty_checkout_alone(good):
    commit(one=1)
    broken = commit(other="(")
    commit(other=0)
    culprit = commit("Tune `touch x` \x1b[31m%s", other=1)
    commit()
    Path("one.h").write_text("half an edit")
    before = checkout_state()
    output = shell(f"make bisect GOOD={good} FILTER='tiny/*' DEVICE=cpu ARGS='{' '.join(QUICK)}'")
    assert f"First failing commit: {culprit[:12]} Tune `touch x` " in output
    assert "\x1b[31m" not in output and "uncommitted edits are left out" in output
    assert f"Stepped over {broken[:12]}" in output
    assert checkout_state() == before


def merge(branch):
    git("merge", "--no-ff", "--message=Merge", branch)
    return git("rev-parse", "HEAD").strip()


@pytest.mark.sanitized
def test_the_search_enters_a_merged_branch(good):
    git("checkout", "-b", "topic")
    commit()
    culprit = commit("Inside", other=2)
    commit()
    git("checkout", "main")
    later = commit()
    merged = merge("topic")
    answer = bisect(later)
    assert (answer["commit"], answer["subject"], answer["merge"]) == (culprit, "Inside", merged)


def test_a_merge_of_two_sound_branches_is_the_answer(good):
    git("checkout", "-b", "topic")
    tip = commit(other=1)
    git("checkout", "main")
    commit(one=1)
    merged = merge("topic")
    for start in (good, tip):
        answer = bisect(start)
        assert (answer["commit"], answer["merge"]) == (merged, None)


def test_a_good_end_on_another_branch_gives_way_to_the_fork(good):
    commit()
    git("checkout", "-b", "topic", good)
    culprit = commit(one=2)
    git("checkout", "main")
    answer = bisect("main", "--bad=topic")
    assert (answer["commit"], answer["ends"]["good"]) == (culprit, good)


def is_running(*words):
    """A revision's build is silent, and what it writes is private."""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if path.read_bytes().split(b"\0")[:-1] == list(map(os.fsencode, words)):
                return True
    return False


def test_an_interrupted_search_leaves_no_trace_and_keeps_its_builds(good, tmp_path_factory):
    commit("Waits", one=1)
    culprit = commit(one=2)
    before = checkout_state()
    flag = tmp_path_factory.mktemp("flags") / "waited"
    flag.touch()
    build = (f"if grep -q 'ONE 1' one.h && test -e {flag}; then timeout 60 tail -f {flag}; fi; "
             "make modules")
    with subprocess.Popen([PLAIN, "bisect", "--good", good, "--build", build, *QUICK], text=True,
                          stderr=subprocess.PIPE) as process:
        while not is_running("tail", "-f", flag) and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        log = process.stderr.read()
    assert process.returncode == -signal.SIGTERM and checkout_state() == before
    assert f"2 commits left: --good {good[:12]} --bad {culprit[:12]}" in log
    flag.unlink()
    done = kernelgate("bisect", "--good", good, "--build", build, *QUICK)
    assert culprit[:12] in done.stdout and done.stderr.count("Building") == 1


def test_bad_input_says_what_to_do(good):
    broken = commit(one="(")
    commit(one=1)
    for options, remedy in [
            ([], "with --good REV"), (["--good=nowhere"], "fetch it, or correct the name"),
            (["--good=HEAD"], "are the same commit"),
            (["--good=HEAD", f"--bad={good}"], "give --good the earlier one"),
            ([f"--good={broken}"], "--good must be a commit that builds"),
            ([f"--good={good}", "--filter=tyni"], "tyni")]:
        done = kernelgate("bisect", "--format=json", *QUICK, *options, status=2)
        answer = json.loads(done.stdout)
        assert remedy in done.stderr and remedy in answer["reason"]
        assert (answer["commit"], answer["candidates"], answer["change"]) == (None, [], None)
    assert "none of table, json" in kernelgate("bisect", "--format=xml", status=2).stderr


def test_outside_a_repository(tmp_path):
    assert "run this in a clone" in kernelgate(
        "bisect", "--good=main", *QUICK, status=2,
        env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)}).stderr


def commit_time(time_ns):
    write("times.json", google(repetition("a", time_ns)))
    return commit()


EXEC = ["--exec=cp times.json {out}" + FRESH, "--build=true"]


def test_a_command_has_no_fingerprint_and_is_measured():
    git("init")
    commits = [commit_time(time_ns) for time_ns in (1000, 2000)]
    answer = bisect(commits[0], *EXEC, "--rounds=5")
    assert (answer["commit"], answer["change"]) == (commits[1], pytest.approx(1))


def test_a_command_that_starts_to_fail_is_found():
    git("init")
    first = commit_time(1000)
    commit()
    os.remove("times.json")
    culprit = commit()
    commit()
    answer = bisect(first, *EXEC)
    assert answer["commit"] == culprit and "exited with status 1" in answer["reason"]


def test_trend_prints_the_command_for_a_loss_over_unmeasured_commits():
    git("init")
    commits = [commit() for _ in range(9)]
    steps = {"it's a gap": (6, 120), "next": (3, 120), "gain": (6, 80)}
    for hour, index in enumerate([0, 1, 2, 3, 6, 7, 8]):
        write_results("run.json", [case(name, steady(level if index >= at else 100, 6))
                                   for name, (at, level) in steps.items()],
                      commit=commits[index], time=f"2026-01-01T0{hour}:00:00Z")
        kernelgate("record", "run.json", sanitized=False)
    found = by_name(json.loads(kernelgate("trend", "--format=json").stdout))
    commands = {name: [one["bisect"] for one in found[name]["steps"]] for name in steps}
    assert commands["next"] == commands["gain"] == [None]
    command, = commands["it's a gap"]
    assert shlex.split(command) == ["kernelgate", "bisect", "--good", commits[3][:12], "--bad",
                                    commits[6][:12], "--filter", "it's a gap"]
    table = kernelgate("trend").stdout
    assert command in table and table.count("kernelgate bisect") == 1
