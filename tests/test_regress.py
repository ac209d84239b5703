"""baseline and regress, from the workload to the report. The margin is 100% and a slowdown is
tenfold, so that no load on the machine decides a test."""
import json
import resource
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support import BUILD, PLAIN, ROOT, by_name, commit_all, git, kernelgate

pytestmark = pytest.mark.usefixtures("no_charts")
SETTINGS = "[general]\nthreshold = 100\nhost_threshold = 100\n"
SINGLE, MULTI = "scripted/single", "scripted/multi"
BOTH = ["--filter", SINGLE, "--filter", MULTI]


@pytest.fixture(autouse=True)
def wide_margins(isolated, quiet_machine):
    Path("kernelgate.ini").write_text(SETTINGS)


def gate(command, *options, device="cpu", fixture="scripted", **keywords):
    return kernelgate(command, "--device", device, "--load",
                      BUILD / "fixtures" / device / f"{fixture}.so", *options, **keywords)


def report(name="comparison"):
    return json.loads(Path(f"build/report/{name}.json").read_text())


def verdicts():
    return {name: entry["verdict"] for name, entry in by_name(report()).items()}


def baseline_path():
    [path] = Path("baselines").glob("*/baseline.json")
    return path


def stored():
    return json.loads(baseline_path().read_text())


@pytest.mark.sanitized
def test_baseline_then_regress(device):
    gate("baseline", *BOTH, device=device)
    assert [len(entry["rounds"]) for entry in stored()["cases"]] == [20, 20]
    before = baseline_path().read_bytes()
    last_line = gate("regress", *BOTH, device=device).stdout.splitlines()[-1]
    assert last_line.startswith("Passed: 2 of 2 cases judged")
    assert ("no GPU kernel was tested" in last_line) == (device == "cpu")

    gate("regress", *BOTH, "--set=work=1000", device=device, status=1)
    assert verdicts() == {SINGLE: "slower", MULTI: "slower"}
    judged = by_name(report())[MULTI]
    assert "work 100 -> 1000" in judged["clues"]
    assert "its compiled code did not change" in judged["clues"]
    kernels = by_name(report("results"))[MULTI]["build"].get("kernels", [])
    assert any(kernel["name"] == "chain_kernel" for kernel in kernels) == (device == "cuda")
    assert not any("chain_kernel" in clue for clue in judged["clues"]), "it uses what it did"
    kernelgate("compare", "build/report/base.json", "build/report/results.json", *BOTH, status=1)

    kernelgate(*shlex.split(judged["rerun"])[1:], status=1)
    assert verdicts() == {MULTI: "slower"}
    gate("regress", *BOTH, "--set=values=3", device=device, status=2)
    assert verdicts() == {SINGLE: "new", MULTI: "new"}
    assert baseline_path().read_bytes() == before


def test_the_first_case_of_a_process_does_not_fault_its_memory_in_for_each_sample():
    def page_faults(**env):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
        kernelgate("run", "--device=cpu", "--filter=life/plain", "--rounds=5", "-o", "run.json",
                   env=env)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - before

    settled_heap = page_faults(MALLOC_MMAP_THRESHOLD_="30000000", MALLOC_TRIM_THRESHOLD_="60000000")
    assert page_faults() < 1.2 * settled_heap


def test_without_a_baseline_it_checks_itself_and_stores_nothing():
    done = gate("regress", *BOTH)
    assert report()["mode"] == "self-check"
    assert "baselines there: none" in done.stdout
    assert "kernelgate baseline" in done.stdout.splitlines()[-1]
    assert not Path("baselines").exists()


def test_in_ci_no_baseline_is_an_error_that_the_report_holds():
    gate("regress", *BOTH)
    assert "kernelgate baseline" in gate("regress", *BOTH, env={"CI": "true"}, status=2).stderr
    assert report()["exit_status"] == 2 and "no baseline" in report()["notes"][0]
    assert not Path("build/report/results.json").exists()


def test_ci_never_falls_back_to_the_cpu():
    done = kernelgate("regress", env={"CI": "true", "CUDA_VISIBLE_DEVICES": ""}, status=2)
    assert "no GPU" in done.stderr and "DEVICE=cpu" in done.stderr


def test_a_filtered_refresh_keeps_the_other_cases_with_their_machine():
    gate("baseline", *BOTH)
    old = stored()
    old["machine"]["host"] = "earlier-host"
    baseline_path().write_text(json.dumps(old))
    assert "Machine: host earlier-host -> " in gate("baseline", "--filter", MULTI).stdout
    cases = by_name(stored())
    assert list(cases) == list(by_name(old))
    assert cases[SINGLE] == {**by_name(old)[SINGLE], "machine": old["machine"]}
    assert "machine" not in cases[MULTI] and cases[MULTI] != by_name(old)[MULTI]


def test_a_full_refresh_drops_removed_cases_and_never_stores_a_failed_one():
    gate("baseline", fixture="faults")
    old = stored()
    old["cases"].append({**old["cases"][0], "name": "faults/gone"})
    baseline_path().write_text(json.dumps(old))
    gate("regress", fixture="faults", status=3)
    assert verdicts()["faults/gone"] == "missing"
    done = gate("baseline", "--set=fault=nan", fixture="faults", status=3)
    assert "Stored 2 of 4 cases" in done.stdout
    assert by_name(stored())["faults/faulty"] == by_name(old)["faults/faulty"]
    assert "faults/gone" not in by_name(stored())


def test_a_baseline_names_cases_too_noisy_for_their_threshold():
    Path("kernelgate.ini").write_text(f"{SETTINGS}[{MULTI}]\nthreshold = 0.0001\n")
    stdout = gate("baseline", *BOTH, "--rounds=40", "--set=slow_share=0.5").stdout
    assert f"{MULTI}: too noisy to gate" in stdout


def test_a_failed_write_leaves_the_old_baseline_whole():
    gate("baseline", "--filter", SINGLE)
    before = baseline_path().read_bytes()
    done = subprocess.run(
        [PLAIN, "baseline", "--device=cpu", f"--load={BUILD}/fixtures/cpu/scripted.so", *BOTH,
         "--rounds=80"],  # so that no other file of the run is as large
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000)),
        capture_output=True, text=True)
    assert done.returncode == 2 and "baseline.json: cannot write it" in done.stderr
    assert baseline_path().read_bytes() == before
    assert list(baseline_path().parent.iterdir()) == [baseline_path()]


def test_an_unreadable_baseline_is_not_overwritten():
    gate("baseline", "--filter", SINGLE)
    baseline_path().write_text('{"format": 3}')
    for command in "baseline", "regress":
        assert "upgrade kernelgate" in gate(command, "--filter", SINGLE, status=2).stderr
    assert stored() == {"format": 3}


def test_a_baseline_absorbs_a_declared_slowdown():
    commit_all()
    Path("kernelgate-changes.ini").write_text(f"[slower {SINGLE}]\nup_to = 5000\nreason = more\n")
    gate("baseline", "--filter", SINGLE)
    gate("regress", "--filter", SINGLE, "--set=work=1000", status=1)


@pytest.fixture
def project():
    """A repository that builds the scripted workload for the CPU."""
    for name in "scripted.c", "scripted.h":
        shutil.copy(ROOT / "tests/workloads/scripted" / name, name)
    build = f"cc -O1 -shared -fPIC -I{ROOT}/suite/include scripted.c -o scripted.so"
    Path("kernelgate.ini").write_text(f"{SETTINGS}build = {build}\nload = scripted.so\n")
    Path(".gitignore").write_text("*.so\nbuild/\n")
    commit_all()

    def edit(old, new):
        Path("scripted.c").write_text(Path("scripted.c").read_text().replace(old, new))
        subprocess.run(build, shell=True, check=True)
    return edit


def paired(*options, **keywords):
    return kernelgate("regress", "--device=cpu", "--base=main", *options, **keywords)


def test_an_edit_to_the_table_of_cases_alone_changes_the_build(project):
    def build():
        kernelgate("run", "--device=cpu", "--filter", SINGLE, "--rounds=1", "-o", "run.json")
        return json.loads(Path("run.json").read_text())["cases"][0]["build"]

    project("", "")
    before = build()
    project("#include", "\n#include")
    assert build() == before
    project('"values=16"}', '"values=16", .flags = KG_WARM_CACHE}')
    after = build()
    assert after["code"] == before["code"] and after["data"] != before["data"]


def test_paired_mode_leaves_the_checkout_alone(project):
    project('{"work", "100"', '{"work", "1000"')
    before = git("status", "--porcelain"), git("worktree", "list")
    paired(*BOTH, status=1)
    assert report()["mode"] == "paired" and verdicts() == {SINGLE: "slower", MULTI: "slower"}
    assert "its compiled code changed" in by_name(report())[SINGLE]["clues"]
    assert (git("status", "--porcelain"), git("worktree", "list")) == before
    assert not Path("baselines").exists()

    Path("kernelgate-changes.ini").write_text("[slower scripted]\nup_to = 5000\nreason = more\n")
    paired(*BOTH, status=0)


def test_paired_mode_follows_a_declared_rename(project):
    project('{"single"', '{"solo"')
    paired("--filter=scripted/s??g*", "--filter=scripted/solo", status=2)
    paired("--filter=scripted/s*l*", "--filter", MULTI, status=3)
    assert verdicts() == {SINGLE: "missing", "scripted/solo": "new", MULTI: "same"}
    Path("kernelgate-changes.ini").write_text(f"[renamed {SINGLE}]\nto = scripted/solo\n")
    paired("--filter=scripted/solo", status=0)
    assert verdicts() == {"scripted/solo": "same"}


@pytest.mark.parametrize("status", [0, 2])
def test_the_output_of_the_bases_build_is_shown_only_if_it_fails(project, status):
    project("", "")
    build = (f'test "$PWD" = {Path.cwd()} || '
             f"{{ expr 6 '*' 1111; expr 7 '*' 1111 >&2; test {status} = 0; }} && "
             f"cc -O1 -shared -fPIC -I{ROOT}/suite/include scripted.c -o scripted.so")
    said = paired(f"--build={build}", "--filter", SINGLE, status=status).stderr
    assert said.count("6666\n7777\n") == bool(status) and ("6666" in said) == bool(status)


def test_a_base_that_does_not_build_is_an_error(project):
    project("", "")
    assert "cannot build main" in paired(f"--build=test \"$PWD\" = {Path.cwd()}", status=2).stderr
    assert len(git("worktree", "list").splitlines()) == 1
