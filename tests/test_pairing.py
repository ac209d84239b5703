"""regress finds, builds and keeps the baseline's code by itself."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import waits
from peer_files import FRESH, google, repetition, write
from projects import edit, shell
from support import BUILD, commit_all, git, kernelgate
from waits import FIRST, SECOND, change, gate, outcome, report, slow_second


@pytest.fixture(autouse=True)
def project(isolated, monkeypatch):
    waits.create(monkeypatch)


def record_elsewhere():
    """Against these samples, a tenfold slowdown would look like none."""
    gate("baseline")
    waits.move_baseline_to_a_slower_host(10)
    commit_all()


def notes():
    return " ".join(report()["notes"])


def test_unchanged_code_needs_no_build():
    gate("baseline")
    assert "Building" not in gate("regress").stderr
    assert outcome() == ("same", "identical")


@pytest.mark.sanitized
def test_changed_code_is_paired_with_a_build_that_is_kept():
    record_elsewhere()
    slow_second()
    assert "Building the baseline's code" in gate("regress", status=1).stderr
    assert (outcome(FIRST), outcome(SECOND)) == (("same", "paired"), ("slower", "paired"))
    assert len(git("worktree", "list").splitlines()) == 1
    assert "Building" not in gate("regress", "--filter", SECOND, status=1).stderr
    assert "Building" in gate("regress", "--filter", SECOND, env={"CFLAGS": "-O1"}, status=1).stderr


def test_the_files_of_a_run_give_its_verdict_again_and_no_other_base_takes_its_pairs():
    record_elsewhere()
    slow_second()
    gate("regress", status=1)
    kernelgate("compare", "build/report/base.json", "build/report/results.json", status=1)
    before = report()
    kernelgate("report")
    assert report() == before
    gate("run", "-o", "slow.json")
    again = kernelgate("compare", "slow.json", "build/report/results.json", "--format=json")
    assert {case["basis"] for case in json.loads(again.stdout)["cases"]} == {"identical"}


def test_the_baselines_code_runs_with_the_baselines_parameters():
    change("SECOND_US 100", 'SECOND_US kg_int(run, "us", 1, 9999)')
    change('"count=60"', '"count=60 us=5"')
    change(".setup = setup,", '.setup = setup, .param_count = 1,'
           '.params = (const struct kg_param[]){{"us", "5", "", true}},')
    commit_all()
    gate("baseline", "--set=us=100")
    gate("regress", "--set=us=1000", "--filter", SECOND, status=1)
    assert report("results")["cases"][0]["pair"]["parameters"]["us"] == "100"


def test_after_a_squash_merge_the_entry_leads_to_its_code():
    git("checkout", "-b", "topic")
    change("FIRST_US 100", "FIRST_US 110")
    commit_all()
    record_elsewhere()
    shell("git checkout -q main; git merge -q --squash topic; git commit -qm squashed;"
          "git branch -qD topic; git reflog expire --expire=now --all; git gc -q --prune=now")
    squashed = git("rev-parse", "HEAD").strip()
    slow_second()
    gate("baseline", "--filter", FIRST)
    commit_all()
    gate("regress", "--filter", SECOND, status=1)
    assert report("results")["cases"][0]["pair"]["provenance"]["commit"] == squashed


def test_a_baseline_of_a_dirty_tree_has_its_code_where_it_was_committed():
    slow_second()
    commit_all()
    change("SECOND_US 1000", "SECOND_US 100")
    record_elsewhere()
    assert all(case["provenance"]["dirty"] for case in waits.stored()["cases"])
    slow_second()
    gate("regress", status=1)
    assert outcome() == ("slower", "paired")


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_slowdown_that_comes_with_a_dirty_baseline_is_not_paired_with_itself(is_committed):
    slow_second()
    commit_all()
    change("SECOND_US 1000", "SECOND_US 100")
    gate("baseline")
    slow_second()
    if is_committed:
        commit_all()
    gate("regress", status=1)
    assert outcome() == ("slower", "stored") and "could not be had" in notes()


def test_a_shallow_clone_names_the_fetch(monkeypatch):
    measured = git("rev-parse", "HEAD").strip()
    gate("baseline")
    commit_all()
    slow_second()
    commit_all()
    git("clone", "--depth=1", f"file://{Path.cwd()}", "../shallow")
    monkeypatch.chdir("../shallow")
    waits.build()
    gate("regress", status=1)
    assert outcome() == ("slower", "stored")
    assert f"`git fetch --depth=1 origin {measured}`" in notes()
    git("fetch", "--depth=1", "origin", measured)
    gate("regress", status=1)
    assert outcome() == ("slower", "paired")


def test_a_command_is_paired_too():
    command = ("--exec", "cp times.json {out}" + FRESH)
    write("times.json", google(repetition("a", 1000)))
    commit_all()
    gate("baseline", *command)
    waits.move_baseline_to_a_slower_host(10)
    edit("times.json", "1000", "4000")
    gate("regress", *command, status=1)
    assert outcome("a") == ("slower", "paired")


def test_shards_pair_their_own_cases_and_merge_refuses_other_code():
    record_elsewhere()
    gate("regress", "--shard=2/2", "-o", "../stale")
    slow_second()
    for index in 1, 2:
        gate("regress", f"--shard={index}/2", "-o", f"../{index}", status=index - 1)
    merge = ("merge", "--report=build/report", "../1/results.json")
    kernelgate(*merge, "../2/results.json", status=1)
    assert outcome() == ("slower", "paired")
    assert "its code is" in kernelgate(*merge, "../stale/results.json", status=2).stderr


@pytest.mark.parametrize("options", [(), ("--base=HEAD",)])
def test_changed_leaves_out_what_has_the_bases_fingerprint(options):
    gate("baseline")
    change("/* RUN */", "/* only a comment */")
    assert "2 unchanged" in gate("regress", "--changed", *options).stdout
    assert report()["cases"] == []
    kernelgate("compare", "build/report/base.json", "build/report/results.json")
    slow_second()
    assert "Slower" in shell("make -s regress CHANGED=1 DEVICE=cpu", succeeds=False)
    change('{"first", "count=50", .cpu = first},', "")
    gate("regress", "--changed", *options, status=3)
    assert outcome(FIRST) == ("missing", None)


def test_changed_misses_no_module_that_is_gone():
    Path("../modules").mkdir()
    for module in "build/modules/cpu/gate.so", BUILD / "fixtures/cpu/faults.so":
        shutil.copy(module, "../modules")
    gate("baseline", "--load=../modules")
    Path("../modules/gate.so").unlink()
    gate("regress", "--load=../modules", "--changed", status=3)
    assert outcome() == ("missing", None)


@pytest.mark.parametrize("options", [(), ("--base=HEAD",)])
@pytest.mark.parametrize("without_data", ['kg_skip(run, "no data")', "abort()"])
def test_a_case_that_the_base_did_not_run_passes_only_as_repaired(options, without_data):
    shell("mkdir data; touch data/x; echo /data/ >.git/info/exclude; echo /build >.gitignore")
    change("/* SETUP */", f'if (access("data/x", R_OK)) {without_data};')
    commit_all()
    record_elsewhere()
    shell("git add -f data")
    slow_second()
    gate("regress", *options, status=2)
    assert outcome()[0] == "unresolved"
    Path("kernelgate-changes.ini").write_text(f"[repaired {SECOND}]\nreason = it has data now\n")
    gate("regress", *options)


def test_a_base_with_wrong_output_needs_no_declaration():
    change("/* RUN */", 'KG_DATA(uint32_t, run, "to")[0]++;')
    commit_all()
    change("[0]++", "[0] += 0")
    gate("regress", "--base=HEAD")
    assert outcome() == ("new", None)


def test_an_added_parameter_hides_no_slowdown():
    change('"count=60"', '"count=60 verbose=0"')
    slow_second()
    gate("regress", "--base=HEAD", status=1)


def test_an_added_parameter_that_changes_the_inputs_makes_another_problem():
    change('"count=60"', '"count=60 most=5"')
    change("/* SETUP */", 'kg_fill_random(run, "from", 0, kg_int(run, "most", 1, 9));')
    gate("regress", "--base=HEAD")
    assert outcome() == ("new", None)
    gate("regress", "--base=HEAD", "--strict", status=2)


@pytest.mark.parametrize("name, value", [("CFLAGS", "-O2 -I{here}/include"), ("CPATH", "{link}"),
                                         ("CC", "cc -I{link}")])
def test_no_variable_leads_the_base_to_the_candidates_header(name, value, monkeypatch):
    shell("mkdir include; echo '#define SECOND_US 100' >include/us.h;"
          "ln -s \"$PWD/include\" ../link")
    monkeypatch.setenv(name, value.format(here=Path.cwd(), link=Path.cwd().parent / "link"))
    edit("gate.c", "#define SECOND_US 100", "#include <us.h>")
    commit_all()
    edit("include/us.h", "100", "1000")
    subprocess.run(["make", "-s", "modules"], check=True)
    gate("regress", "--base=HEAD", status=1)


def test_no_link_leads_the_base_to_the_candidates_header():
    shell("mkdir real; echo '#define SECOND_US 100' >real/us.h; ln -s \"$PWD/real\" include")
    edit("gate.c", "#define SECOND_US 100", '#include "include/us.h"')
    commit_all()
    edit("real/us.h", "100", "1000")
    waits.build()
    gate("regress", "--base=HEAD", status=1)


def test_a_base_whose_build_files_name_the_candidates_header_gets_its_own():
    shell("mkdir include; echo '#define SECOND_US 100' >include/us.h")
    edit("gate.c", "#define SECOND_US 100", "#include <us.h>")
    edit("Makefile", "CFLAGS ?= ", f"CFLAGS ?= -I{Path.cwd()}/include ")
    commit_all()
    edit("include/us.h", "100", "1000")
    gate("regress", "--base=HEAD", status=1)


def test_a_linked_build_folder_is_not_shared_with_the_base():
    shell("mv build ../scratch; ln -s \"$PWD/../scratch\" build; git add -f build")
    commit_all()
    slow_second()
    module = Path("build/modules/cpu/gate.so").read_bytes()
    gate("regress", "--base=HEAD", status=1)
    assert Path("build/modules/cpu/gate.so").read_bytes() == module


def test_a_build_that_names_the_candidates_folder_does_not_overwrite_its_module():
    slow_second()
    module = Path("build/modules/cpu/gate.so").read_bytes()
    gate("regress", "--base=HEAD", f"--build=make -C {Path.cwd()} modules", status=1)
    assert Path("build/modules/cpu/gate.so").read_bytes() == module


def test_a_paired_run_in_a_hook_leaves_the_commit_whole():
    hook = Path(".git/hooks/pre-commit")
    hook.write_text("#!/bin/sh\nexec make -s regress DEVICE=cpu BASE=HEAD\n")
    hook.chmod(0o755)
    shell("echo '# a remark' >>kernelgate.ini; git commit -qam remark")
    assert git("show", "--name-only", "--format=").split() == ["kernelgate.ini"]


def test_the_cache_drops_its_oldest_builds_and_nothing_else():
    cache = Path(os.environ["KERNELGATE_CACHE"])
    for index, name in enumerate(["mine.build", *(f"{each:016x}.build" for each in range(20))]):
        (cache / name).mkdir()
        if index != 1:
            (cache / name / "in-use.lock").touch()
        os.utime(cache / name, (index, index))
    gate("regress", "--base=HEAD")
    kept = {path.name for path in cache.glob("*.build")}
    assert len(kept) == 18 and {"mine.build", f"{0:016x}.build", f"{5:016x}.build"} <= kept


def test_a_failed_build_leaves_no_old_verdict():
    shell("make -s regress DEVICE=cpu")
    edit("gate.c", "/* RUN */", "no C")
    shell("make -s -j2 regress DEVICE=cpu", succeeds=False)
    assert [path.name for path in Path("build/report").iterdir() if path.is_file()] == []


def test_a_report_that_cannot_be_written_whole_does_not_say_passed():
    Path("build/report/results.json/in the way").mkdir(parents=True)
    assert "Passed" not in gate("regress", status=2).stdout
    assert not Path("build/report/comparison.json").exists()
