"""Shards, merge and the Slurm job array."""
import json
import subprocess
from pathlib import Path

import pytest

from slurm_cluster import can_run, slurm_cluster
from support import BUILD, MACHINE, PLAIN, ROOT, by_name, case, kernelgate, steady, write_results

pytestmark = pytest.mark.usefixtures("no_charts")
SCRIPTED = ["--device=cpu", f"--load={BUILD}/fixtures/cpu/scripted.so", "--small"]
FILTER = "--filter=scripted/copies*=1?"


def read(path):
    return json.loads(Path(path).read_text())


def names(path):
    return [each["name"] for each in read(path)["cases"]]


def shard(index, level=100, count=3, suite="s", **fields):
    """As `regress` leaves it: the case named after its index, beside the whole baseline."""
    folder = Path(str(index))
    folder.mkdir(exist_ok=True)
    write_results(folder / "base.json", [case(f"c{each}", steady(100)) for each in (1, 2, 3)])
    return write_results(folder / "results.json", [case(f"c{index}", steady(level, 10))],
                         **{"commit": "abc", "baseline_time": "2026-01-01T00:00:00Z", **fields},
                         shard={"index": index, "count": count, "suite": suite})


@pytest.mark.parametrize("count, pattern", [(3, FILTER), (2, "--filter=scripted/single")])
def test_merged_shards_have_the_cases_of_a_whole_run(count, pattern):
    run = ["run", *SCRIPTED, pattern, "--rounds=1"]
    kernelgate(*run, "-o", "whole.json", status=None)
    for index in range(1, count + 1):
        kernelgate(*run, f"--shard={index}/{count}", "-o", index, status=None)
    kernelgate("merge", *range(count, 0, -1), "-o", "merged.json")
    assert names("merged.json") == names("whole.json") != []
    assert "shard" not in read("merged.json")


def test_each_case_keeps_its_host():
    other = {**MACHINE, "host": "host-2"}
    kernelgate("merge", shard(1), shard(2, machine=other), shard(3), "-o", "merged.json")
    assert [each.get("machine") for each in read("merged.json")["cases"]] == [None, other, None]


@pytest.mark.parametrize("last, message", [
    (lambda: [], "shard 3/3 is missing"),
    (lambda: [shard(2), shard(3)], "shard 2/3 is repeated"),
    (lambda: [shard(3, commit="def")], "its commit is def"),
    (lambda: [shard(3, commit=None)], "its commit is unknown"),
    (lambda: [shard(3, machine={**MACHINE, "device": "Other"})], "its device model is Other"),
    (lambda: [shard(3, count=4)], "its number of shards is 4"),
    (lambda: [shard(3, suite="t")], "its list of cases is t"),
    (lambda: [shard(3, baseline_time="2026-02-02T00:00:00Z")], "its baseline is 2026-02-02"),
    (lambda: [shard(4)], "needs an index from 1 to its count"),
    (lambda: [write_results("whole.json", [case("c3", [1])], commit="abc")], "not a shard"),
    (lambda: ["absent.json"], "absent.json")])
def test_a_lost_repeated_or_foreign_shard_is_an_error(last, message):
    done = kernelgate("merge", shard(1), shard(2), *last(), "-o", "merged.json", "--report=report",
                      status=2)
    assert message in done.stderr and not Path("merged.json").exists()
    assert read("report/comparison.json")["exit_status"] == 2


def test_the_report_does_not_replace_a_shard():
    paths = [shard(1), shard(2), shard(3)]
    assert "would replace it" in kernelgate("merge", *paths, "--report=./2/", status=2).stderr
    assert names(paths[1]) == ["c2"]


def test_files_that_are_no_shards_must_not_share_a_case():
    one, other = (write_results(f"{name}.json", [case(name, [1])]) for name in "ab")
    assert "a lost one cannot be noticed" in kernelgate("merge", one, other, "-o", "ab.json").stderr
    assert names("ab.json") == ["a", "b"]
    assert "'a' is repeated" in kernelgate("merge", one, "ab.json", "-o", "x", status=2).stderr


@pytest.mark.parametrize("level, verdict, status", [(100, "same", 0), (105, "slower", 1)])
def test_the_report_judges_all_shards(level, verdict, status):
    kernelgate("merge", shard(1), shard(2, level), shard(3), "--report=report", status=status)
    assert {name: each["verdict"] for name, each in by_name(read("report/comparison.json")).items()
            } == {"c1": "same", "c2": verdict, "c3": "same"}


@pytest.mark.parametrize("mark, mode", [("paired", "paired"), ("self_check", "self-check")])
def test_bases_measured_in_alternation_are_merged_too(mark, mode):
    paths = [shard(index, count=2, time=f"2026-01-0{index}", **{"paired": True, mark: True})
             for index in (1, 2)]
    for index, commit in ((1, "base"), (2, "other"), (2, "base")):
        cases = [case(f"c{each}", steady(100, 10 if each == index else 1)) for each in (1, 2)]
        write_results(f"{index}/base.json", cases, commit=commit, time=f"2026-01-0{index}")
        if commit == "other":
            assert "judged against commit other" in kernelgate(
                "merge", *paths, "--report=report", status=2).stderr
    kernelgate("merge", *paths, "--report=report")
    comparison = read("report/comparison.json")
    assert (comparison["mode"], comparison["judged"]) == (mode, 2)


def test_a_shard_takes_the_rounds_that_the_whole_suite_needs(quiet_machine):
    def rounds(*options):
        kernelgate("regress", *SCRIPTED, "--budget=0", "--set=work=2", "-o", "out", *options)
        return {each["name"]: len(each["rounds"]) for each in read("out/results.json")["cases"]}

    Path("kernelgate.ini").write_text("[general]\nhost_threshold = 1000\n")
    kernelgate("baseline", *SCRIPTED, "--filter=scripted/copies", "--set=work=1")
    (name, in_shard), = rounds("--filter=scripted/copies", "--shard=1/20").items()
    assert in_shard == rounds("--filter=scripted/copies")[name]


@pytest.mark.skipif(not can_run(), reason="needs Slurm, and a host name that resolves to loopback")
def test_the_slurm_array_on_a_real_cluster():
    def submit(cluster, program):
        return subprocess.run([ROOT / "ci/slurm/submit.sh", "2", FILTER, "--threshold=10000", "--",
                               *SCRIPTED, "--budget=0"], capture_output=True, text=True, timeout=90,
                              env={**cluster, "KERNELGATE": str(program), "SHARD_OPTIONS": ""})

    kernelgate("baseline", *SCRIPTED, FILTER, status=None)
    kernelgate("run", *SCRIPTED, FILTER, "--rounds=1", "-o", "whole.json", status=None)
    dying = Path("dying").resolve()
    dying.write_text(f'#!/bin/sh\n[ "$SLURM_ARRAY_TASK_ID" = 2 ] && exit 9\nexec {PLAIN} "$@"\n')
    dying.chmod(0o755)
    with slurm_cluster() as cluster:
        done = submit(cluster, PLAIN)
        assert done.returncode == read("build/report/comparison.json")["exit_status"], done.stderr
        assert names("build/report/results.json") == names("whole.json")
        assert "of 10 cases" in done.stdout
        done = submit(cluster, dying)
        assert done.returncode == 2 and "shard 2/2 is missing" in done.stdout
