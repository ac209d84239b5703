"""The action and the GitLab template, on a repository with a command and no Makefile."""
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

import traced
from ci_service import TOKEN, Service, git
from projects import edit, program, shell, write_example
from reports import CONFLICTS, OUT, report, with_lines
from support import ROOT, case, steady

SCRIPT = ROOT / "ci/kernelgate-ci"
ACTION = ROOT / "ci/github/action"
PULL = {"github.event_name": "pull_request", "github.event.number": 12,
        "github.event.pull_request.head.repo.full_name": "org/app"}
MERGE_REQUEST = {"CI_MERGE_REQUEST_IID": "12", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
                 "CI_PIPELINE_SOURCE": "merge_request_event", "KERNELGATE_PAIRED": "1"}
AWKWARD = "$(touch ran); `touch ran` \"é\" #"
COMMAND = f"python3 built.py '{AWKWARD}'"
BUILD = "cp program.py built.py"
PROGRAM = f"""import sys
assert sys.argv[1] == {AWKWARD!r}
launch("k", int(open("library/ns.bin").read()) + int(open("more.bin").read()), 4)"""
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
needs_actionlint = pytest.mark.skipif(not shutil.which("actionlint"), reason="no actionlint")


@pytest.fixture
def service(tmp_path):
    service = Service(tmp_path / "service")
    yield service
    service.close()
    print(service.log)


@pytest.fixture
def gpu_runner(service, fake_gpu):
    inherited = {name: value for name, value in os.environ.items()
                 if name.startswith(("FAKE_", "PYTHON", "LD_LIB", "KERNELGATE_C"))}
    service.base.update(inherited, DEVICE="",
                        PATH=f"{os.environ['FAKE_HOME']}:{os.environ['PATH']}")
    service.base.pop("LD_PRELOAD", None)


@pytest.fixture
def repository(service, gpu_runner):
    """The kernel's time is in LFS files, one of them in a submodule. `topic` first slows it, and
    then changes nothing."""
    shutil.copytree(SCRIPT, "app/ci/kernelgate-ci", ignore=shutil.ignore_patterns("__pycache__"))
    traced.write_program(PROGRAM, "app/program.py")
    shell("""git config --global protocol.file.allow always; git lfs install --skip-repo
        start() { git init -qb main; git lfs track '*.bin'; git remote add origin "file://$1"; }
        save() { git add -A; git commit -q --allow-empty -m Change; git push -q origin "HEAD:$1"; }
        git init -q --bare -b main "$ORG/library.git"; mkdir library; cd library
        start "$ORG/library.git"; echo 5000 >ns.bin; save main; echo 7000 >ns.bin; save later
        cd ../app; start "$ORG/app.git"; git submodule -q add ../library.git
        echo 1000 >more.bin; printf '/build\\n/built.py\\n' >.gitignore; save main
        git -C library checkout -q origin/later; echo 2000 >more.bin; save topic; save topic""",
          ORG=str(service.bare.parent), GIT_CONFIG_GLOBAL=str(Path("authors").absolute()))


def assert_slower_by_half(service, folder):
    assert re.search(r"kernel/k .* \+(49\.9|50\.[01])%", service.log)
    assert "Slower" in (folder / "summary.md").read_text() and not list(Path().rglob("ran"))


@needs_lfs
def test_the_action_completes_a_plain_checkout_and_judges_the_whole_change(service, repository):
    git(".", "clone", "--depth=1", "-b", "topic", service.bare.as_uri(), "job")
    assert not service.run_action(Path("job"), PULL, {
        "command": COMMAND + "\n", "build": BUILD, "comment-token": TOKEN}, GITHUB_BASE_REF="main")
    assert_slower_by_half(service, service.artifacts["kernelgate-gate"])
    assert "Slower" in service.summary.read_text() and "Slower" in service.comments[0]["body"]
    assert TOKEN not in Path("job/.git/config").read_text()
    assert not service.run_action(Path("job"), PULL, {"command": COMMAND, "build": "false\ntrue"})
    assert "cannot build this tree" in service.summary.read_text()


@needs_lfs
def test_gitlab_takes_a_command(service, repository):
    assert service.run_gitlab("topic", {**MERGE_REQUEST, "KERNELGATE_TRACE": COMMAND,
                                        "KERNELGATE_BUILD_COMMAND": BUILD}) == {"kernelgate": False}
    [(folder, path)] = service.artifacts["kernelgate"]
    assert_slower_by_half(service, folder / path)


def test_without_a_makefile_the_settings_say_what_is_gated_and_recorded(service, gpu_runner):
    shutil.copytree(SCRIPT, "app/ci/kernelgate-ci")
    traced.write_program('launch("k", 7000, 4)', "app/program.py")
    Path("app/kernelgate.ini").write_text("[general]\ntrace = python3 program.py\n")
    shell('git init -q; git add -A; git commit -qm One; git commit -q --allow-empty -m Two; '
          'git push -q "$TO" HEAD:main', "app", TO=str(service.bare))
    assert service.run_github("kernelgate.yml", "main", {"github.event_name": "push"},
                              PAIRED="1") == {"gate": True, "record": True}
    assert any("fake-gpu/history/" in path for path in service.files("main"))


def run_script(service, *arguments):
    """Its waits, which take no time here, and how it ended."""
    done = subprocess.run(
        [sys.executable, "-Bc", "import runpy, sys, time; time.sleep = lambda s: print('wait', s); "
         f"sys.path.insert(0, {str(SCRIPT)!r}); runpy.run_path({str(SCRIPT)!r}, None, '__main__')",
         *arguments], capture_output=True, text=True,
        env={**service.base, **service.github, "KERNELGATE_TOKEN": TOKEN})
    return [float(wait) for wait in re.findall(r"^wait (.*)", done.stdout, re.M)], done


@pytest.mark.parametrize("refusals, waits", [
    ([(403, {"retry-after": "7"}, ""), (429, {"Retry-After": "0"}, "")], [7, 2]),
    ([(403, {}, "You have exceeded a secondary rate limit.")] * 3, [60, 120, 240]),
    ([(403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": 300}, "")], [300]),
    ([(429, {"RateLimit-Remaining": "0", "RateLimit-Reset": 300}, "")], [300])])
def test_a_rate_limit_is_waited_out(service, refusals, waits):
    for status, headers, text in refusals:
        service.api.refusals.append((status, {
            name: str(int(time.time()) + value) if isinstance(value, int) else value
            for name, value in headers.items()}, text))
    waited, done = run_script(service, "comment", "12")
    assert done.returncode == 0 and len(service.comments) == 1
    assert len(waited) == len(waits)
    assert all(0.8 * wait <= seen <= wait for seen, wait in zip(waited, waits))


@pytest.mark.parametrize("refusals, message", [
    ([(403, {"Retry-After": "3600"}, "")], "rate limit lasts longer"),
    ([(429, {"Retry-After": "0"}, "")] * 20, "rate limit lasts longer"),
    ([(403, {"X-RateLimit-Remaining": "99"}, "Resource not accessible")], "token's permissions")])
def test_a_lasting_refusal_gets_its_own_cause(service, refusals, message):
    service.api.refusals.extend(refusals)
    waited, done = run_script(service, "comment", "12")
    assert done.returncode == 2 and message in done.stderr and sum(waited) <= 480
    assert ("permissions" in done.stderr) == ("permissions" in message)


def test_a_rate_limited_push_is_not_taken_for_a_protected_branch(service):
    shell("""git init -q; git commit -q --allow-empty -m One; git push -q "$TO" HEAD:main
        mkdir -p build/changes/files/history; touch build/changes/files/history/1.json""",
          TO=str(service.bare))
    hook = service.bare / "hooks/update"
    hook.write_text('#!/bin/sh\nrm "$0"; echo Too many requests; exit 1\n')
    hook.chmod(0o755)
    waited, done = run_script(service, "push-history")
    assert waited == [60] and service.files("main") == ["history/1.json"] and not service.pulls


@pytest.mark.parametrize("kept", [False, True])
def test_the_token_goes_to_the_service_alone_and_once(service, kept):
    """A stand-in for git says which headers its fetch would send."""
    shell("git init -q; git commit -q --allow-empty -m One")
    server = service.github["GITHUB_SERVER_URL"]
    if kept:
        git(".", "config", f"http.{server}/.extraheader", "Authorization: kept")
    real = shutil.which("git")
    program("bin/git", f"""test "$3" = fetch || exec {real} "$@"
        for url in {server}/org/app.git https://example.invalid/a.git; do
            echo "$({real} config --get-urlmatch http.extraHeader $url)" >>headers; done""")
    service.base["PATH"] = f"{Path('bin').absolute()}:{service.base['PATH']}"
    assert run_script(service, "complete-checkout", "origin/main")[1].returncode == 0
    own, other = Path("headers").read_text().splitlines()
    assert own.startswith("Authorization: kept" if kept else "Authorization: Basic ") and not other


def test_no_input_of_the_action_becomes_shell_code():
    steps = yaml.safe_load((ACTION / "action.yml").read_text())["runs"]["steps"]
    assert [step for step in steps if "${{" in step.get("run", "")] == []


@needs_actionlint
def test_actionlint_on_the_action_and_the_manuals_workflow():
    """It reads the steps only of workflows, so the action's are put in one."""
    shutil.copytree(ACTION, "action")
    git(".", "init")
    Path(".github/workflows").mkdir(parents=True)
    write_example("baselines-and-ci.md", "workflow.yml")
    edit("workflow.yml", "OWNER/kernelgate/ci/github/action@main", "./action")
    Path("workflow.yml").rename(".github/workflows/manual.yml")
    action = yaml.safe_load((ACTION / "action.yml").read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    Path(".github/workflows/steps.yml").write_text(yaml.safe_dump({
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"steps": {"runs-on": "self-hosted", "steps": action["runs"]["steps"]}}}))
    shell("actionlint")


@needs_lfs
def test_a_failing_gate_marks_its_source_lines_on_both_services(service, repository):
    base = case("w/a", steady(1000))
    report([base], [with_lines(case("w/a", steady(2000)), base, CONFLICTS)], status=1,
           env={"PATH": "/nonexistent"})
    Path("bin").mkdir()
    Path("bin/kernelgate").write_text(
        f"#!/bin/sh\nmkdir -p build; cp -r '{OUT.absolute()}' build/report; exit 1\n")
    Path("bin/kernelgate").chmod(0o755)
    service.base["PATH"] = f"{Path('bin').absolute()}:{service.base['PATH']}"
    git(".", "clone", "-b", "topic", service.bare.as_uri(), "job")
    assert not service.run_action(Path("job"), PULL, {"command": "true"}, GITHUB_BASE_REF="main")
    assert "\n::error file=src/tiles.cu,line=12," in "\n" + service.log
    assert service.run_gitlab("topic", MERGE_REQUEST) == {"kernelgate": False}
    [(folder, _)] = service.artifacts["kernelgate"]
    job = yaml.safe_load((ROOT / "ci/gitlab/kernelgate.yml").read_text())["kernelgate"]
    assert '"begin": 12' in (folder / job["artifacts"]["reports"]["codequality"]).read_text()
