"""The workflows in ci/, run step by step on a project that `kernelgate init` made."""
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import cpu_clock
import waits
from ci_service import JOB_PATH, TOKEN, US, Service, evaluate, git
from projects import edit, shell
from support import ROOT
from waits import FIRST, SECOND

WORKFLOWS = sorted((ROOT / "ci/github").glob("*.yml"))
PUSH = {"github.event_name": "push"}
PULL = {"github.event_name": "pull_request", "github.event.number": 12,
        "github.event.pull_request.head.repo.full_name": "org/app"}
FORK = {**PULL, "github.event.pull_request.head.repo.full_name": "stranger/app"}
MERGE_REQUEST = {"CI_MERGE_REQUEST_IID": "12", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
                 "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "5", "CI_MERGE_REQUEST_PROJECT_ID": "5",
                 "CI_PIPELINE_SOURCE": "merge_request_event", "KERNELGATE_COMMENT_TOKEN": TOKEN}
GITLAB_MAIN = {"CI_COMMIT_BRANCH": "main", "KERNELGATE_TOKEN": TOKEN}


def set_time(project, microseconds):
    path = project / "gate.c"
    path.write_text(re.sub(r"SECOND_US \d+", f"SECOND_US {microseconds}", path.read_text()))


def saw_it_double(text):
    return re.search(rf"^ *{SECOND} .* \+(9\d|10\d)\.\d+%", text, re.M)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = shutil.copytree(waits.template(), tmp_path_factory.mktemp("ci") / "project")
    shutil.copytree(ROOT / "ci/kernelgate-ci", folder / "ci/kernelgate-ci", dirs_exist_ok=True)
    (folder / ".gitignore").write_text("/build/\n__pycache__/\n")
    edit(folder / "kernelgate.ini", "host_threshold = 100%", "host_threshold = 25%")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Set up CI")
    shell("make baseline DEVICE=cpu", folder, PATH=JOB_PATH, **cpu_clock.variables())
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Record the baseline")
    return folder


@pytest.fixture
def service(tmp_path, project):
    service = Service(tmp_path)
    git(project, "push", service.bare, "main")
    yield service
    service.close()
    print(service.log)


def push(service, branch, microseconds):
    folder = service.checkout("main")
    set_time(folder, microseconds)
    git(folder, "commit", "-am", f"Take {microseconds} µs")
    git(folder, "push", "--force", "origin", f"HEAD:refs/heads/{branch}")


def recorded(service, branch):
    return [path for path in service.files(branch) if "/history/" in path]


def script(service, *arguments, **environment):
    return subprocess.Popen([sys.executable, "-B", ROOT / "ci/kernelgate-ci", *arguments],
                            env={**service.base, **service.github, "KERNELGATE_TOKEN": TOKEN,
                                 **environment}, stderr=subprocess.PIPE, text=True)


def error_of(process):
    error = process.communicate()[1]
    assert process.returncode == (2 if error else 0), error
    return error


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_github_keeps_one_comment_whose_charts_are_published(service):
    service.draw_charts()
    for microseconds, verdict in ((200, "Slower"), (101, "Passed")):
        push(service, "topic", microseconds)
        assert service.run_github("kernelgate.yml", "topic", PULL) == {
            "gate": verdict == "Passed", "comment": True}
        [comment] = service.comments
        assert verdict in comment["body"] and verdict in service.summary.read_text()
        assert (service.artifacts["kernelgate-report"] / "index.html").exists()
        linked = set(re.findall(r"/org/app/raw/kernelgate-reports/(\S+?\.png)", comment["body"]))
        assert linked and linked == set(service.files("kernelgate-reports"))
    assert git(service.bare, "rev-list", "--count", "kernelgate-reports") == "1"


def test_a_fork_gets_only_the_job_summary(service):
    service.draw_charts()
    push(service, "topic", 200)
    assert service.run_github("kernelgate.yml", "topic", FORK) == {"gate": False}
    assert "Slower" in service.summary.read_text() and ".png" not in service.summary.read_text()


def test_a_broken_build_replaces_the_old_verdict(service):
    service.comments.append({**US, "id": 0, "body": "<!-- kernelgate gate -->\nPassed"})
    service.base["CC"] = "false"
    assert service.run_github("kernelgate.yml", "main", PULL) == {"gate": False, "comment": True}
    assert ["wrote no report" in comment["body"] for comment in service.comments] == [True]


def test_gitlab_keeps_one_comment_and_gives_a_fork_none(service):
    service.draw_charts()
    for microseconds, verdict in ((200, "Slower"), (101, "Passed")):
        push(service, "topic", microseconds)
        assert service.run_gitlab("topic", MERGE_REQUEST) == {
            "kernelgate": verdict == "Passed", "kernelgate-comment": True}
        [comment] = service.comments
        [(folder, _)] = service.artifacts["kernelgate"]
        linked = re.findall(r"/jobs/1/artifacts/raw/(\S+?\.png)", comment["body"])
        assert verdict in comment["body"] and linked
        assert all((folder / path).exists() for path in linked)
    assert service.run_gitlab("topic", {**MERGE_REQUEST, "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "6",
                                        "KERNELGATE_PAIRED": "1"}) == {"kernelgate": True}
    assert "alternation" in service.log


@pytest.mark.parametrize("run", [
    lambda service: service.run_github("kernelgate.yml", "main", PUSH),
    lambda service: service.run_gitlab("main", GITLAB_MAIN)], ids=["github", "gitlab"])
def test_main_is_recorded_slower_or_not_and_protected_or_not(service, run):
    assert list(run(service).values()) == [True, True]
    assert len(recorded(service, "main")) == 1 and not service.pulls
    push(service, "main", 200)
    service.protect_main()
    assert list(run(service).values()) == [False, True]
    assert len(recorded(service, "main")) == len(service.pulls) == 1
    assert len(recorded(service, "kernelgate-history")) == 2


@pytest.mark.parametrize("run", [
    lambda service: service.run_github("kernelgate-baseline.yml", "main", {"inputs.filter": "*nd"}),
    lambda service: service.run_gitlab("main", {**GITLAB_MAIN, "FILTER": "*nd"}, manual=True)],
    ids=["github", "gitlab"])
def test_a_refresh_opens_a_pull_request(service, run):
    push(service, "main", 200)
    assert set(run(service).values()) == {True}
    [pull] = service.pulls
    text = pull.get("description") or pull["body"]
    branch = pull.get("head") or pull["source_branch"]
    assert saw_it_double(text) and f"\n    {SECOND} " in text and FIRST not in text
    assert git(service.bare, "diff", "--name-only", "main", branch).split() == [
        path for path in service.files("main") if path.endswith("baseline.json")]


@pytest.mark.parametrize("environment", [
    lambda service: {},
    lambda service: {**service.gitlab, "CI_COMMIT_REF_NAME": "main", "GITHUB_ACTIONS": ""}],
    ids=["github", "gitlab"])
def test_a_second_refresh_updates_the_pull_request(service, environment):
    for text in ("first", "second"):
        write("build/changes/files/baselines/gpu/baseline.json", text)
        write("build/changes/log.txt", f"```\n/merge {text}\n" * 9000)
        assert error_of(script(service, "propose-baseline", **environment(service))) == ""
    [pull] = service.pulls
    assert "\n    ```\n    /merge second\n" in (pull.get("description") or pull["body"])
    assert git(service.bare, "show", "kernelgate-baseline-gpu:baselines/gpu/baseline.json") == text


def test_the_matrix_gives_one_verdict_and_never_passes_without_a_shard(service):
    service.shards = None
    assert service.run_github("kernelgate-shards.yml", "main", PUSH) == {
        "shard": True, "judge": True, "gate": True, "record": True}
    assert "Passed: 2 of 2" in service.log and len(recorded(service, "main")) == 1
    assert service.run_github("kernelgate-shards.yml", "main", PULL, lose=3) == {
        "shard": False, "judge": False, "gate": False, "comment": True}
    assert "is missing" in service.comments[0]["body"]


def test_a_cancelled_matrix_leaves_the_gpu_alone_and_does_not_pass(service):
    assert service.run_github("kernelgate-shards.yml", "main", {**PULL, "cancelled": True}) == {
        "gate": False}


def test_the_projects_own_tests_still_block_a_merge_request(service):
    own = {"tests": {"script": ["false"]}}
    assert service.run_gitlab("main", MERGE_REQUEST, own_jobs=own) == {
        "kernelgate": True, "kernelgate-comment": True, "tests": False}
    pushed = {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "topic"}
    under_review = {**pushed, "CI_OPEN_MERGE_REQUESTS": "org/app!12"}
    assert service.run_gitlab("main", under_review, own_jobs=own) == {}
    for other in (pushed, {**under_review, "CI_PIPELINE_SOURCE": "schedule"},
                  {**under_review, "CI_COMMIT_REF_PROTECTED": "true"},
                  {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_TAG": "v1"}):
        assert service.run_gitlab("main", other, own_jobs=own) == {"tests": False}


def slow_down_then_edit(service, declared=False):
    """Two commits on main, of which the first is slower. Returns the commit before them."""
    folder = service.checkout("main")
    set_time(folder, 200)
    if declared:
        write(folder / "kernelgate-changes.ini",
              f"[slower {SECOND}]\nup_to = 150%\nreason = Exact.\n")
    for message in ("Slow down", "Change nothing"):
        git(folder, "add", ".")
        git(folder, "commit", "--allow-empty", "-m", message)
    git(folder, "push")
    return git(folder, "rev-parse", "HEAD~2")


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("passes", [
    lambda service, before: service.run_github(
        "kernelgate.yml", "main", {**PUSH, "github.event.before": before}, PAIRED="1")["gate"],
    lambda service, before: service.run_github(
        "kernelgate-shards.yml", "main",
        {**PUSH, "github.event.before": before, "vars.KERNELGATE_PAIRED": "1"})["gate"],
    lambda service, before: service.run_gitlab("main", {
        **GITLAB_MAIN, "KERNELGATE_PAIRED": "1", "CI_COMMIT_BEFORE_SHA": before})["kernelgate-main"]
], ids=["github", "shards", "gitlab"])
def test_a_push_is_judged_as_a_whole(service, passes, declared):
    assert passes(service, slow_down_then_edit(service, declared)) == declared
    assert saw_it_double(service.log) and "alternation" in service.log


@pytest.mark.parametrize("file, paired, declared", [
    ("kernelgate.yml", "1", False), ("kernelgate.yml", "", True),
    ("kernelgate-shards.yml", "", True)])
def test_a_merge_queue_gets_a_verdict_and_records_nothing(service, file, paired, declared):
    queued = {"github.event_name": "merge_group",
              "github.event.merge_group.base_sha": slow_down_then_edit(service, declared)}
    jobs = service.run_github(file, "main", queued, PAIRED=paired)
    assert jobs["gate"] == declared and saw_it_double(service.log)
    assert not {"comment", "record"} & set(jobs)


def test_a_fork_is_paired_without_variables_and_not_with_its_own_last_push(service):
    push(service, "topic", 200)
    updated = {**FORK, "github.event.before": "f" * 40}
    assert service.run_github("kernelgate.yml", "topic", updated, PAIRED="1") == {"gate": False}
    assert "alternation" in service.log
    assert "forced push" not in service.log and "::notice" not in service.log
    service.run_github("kernelgate.yml", "topic", {**PULL, "vars.KERNELGATE_RUNNER": "h100"})
    assert "\n::notice::Pull requests from forks" in service.log


def test_the_base_is_the_parent_where_the_push_names_none(service):
    before, folder = slow_down_then_edit(service), service.checkout("main")
    parent = git(folder, "rev-parse", "HEAD^")

    def base(name):
        return subprocess.run([sys.executable, "-B", ROOT / "ci/kernelgate-ci", "base", name],
                              cwd=folder, capture_output=True, text=True, check=True)

    assert base(before).stdout.strip() == before
    for name in ("", "0" * 40, "HEAD", "f" * 40):
        done = base(name)
        assert done.stdout.strip() == parent and ("forced push" in done.stderr) == ("f" in name)
    git(folder, "checkout", git(folder, "rev-list", "--max-parents=0", "HEAD"))
    assert base("").stdout.strip() == ""


def watch_make(service, text):
    """Has every make of the jobs read this first."""
    write(service.home / "watch.mk", f"ifeq ($(MAKECMDGOALS),regress)\n{text}\nendif\n")
    service.base["MAKEFILES"] = str(service.home / "watch.mk")


@pytest.mark.parametrize("run", [
    lambda service: service.run_github("kernelgate.yml", "main", PUSH),
    lambda service: service.run_github("kernelgate-shards.yml", "main", PUSH),
    lambda service: service.run_gitlab("main", GITLAB_MAIN)], ids=["github", "shards", "gitlab"])
def test_builds_are_kept_after_a_red_run_and_never_committed(service, run):
    watch_make(service, """KEPT := $(or $(KERNELGATE_CACHE),$(error no cache))/kept/history
        $(info cache: $(if $(wildcard $(KEPT)/run.json),warm,cold))
        $(shell mkdir -p $(KEPT) && touch $(KEPT)/run.json)""")
    push(service, "main", 200)
    assert False in run(service).values() and service.log.count("cache: cold") == 1
    service.log = ""
    run(service)
    assert "cache: warm" in service.log and "cache: cold" not in service.log
    assert "Saving kernelgate" not in service.log
    assert [path.split("/")[0] for path in recorded(service, "main")] == ["baselines"] * 2


def test_the_cases_to_sanitize_are_a_setting(service):
    watch_make(service, "$(error SANITIZE is <$(SANITIZE)>)")
    service.run_github("kernelgate.yml", "main", PULL, SANITIZE="all")
    service.run_github("kernelgate-shards.yml", "main", PULL, SANITIZE="none")
    service.run_gitlab("main", {**MERGE_REQUEST, "SANITIZE": "changed"})
    assert set(re.findall("SANITIZE is <(.*)>", service.log)) == {"all", "none", "changed"}


def test_only_pull_requests_leave_out_unchanged_cases(service):
    watch_make(service, "$(error CHANGED is <$(CHANGED)>)")
    for event in (PULL, PUSH):
        service.run_github("kernelgate.yml", "main", event, ONLY_CHANGED="1")
    for event in (MERGE_REQUEST, GITLAB_MAIN):
        service.run_gitlab("main", {**event, "KERNELGATE_CHANGED": "1"})
    assert re.findall("CHANGED is <(.*)>", service.log) == ["1", "", "1", ""]


@pytest.mark.parametrize("protected", [False, True])
def test_jobs_that_push_at_once_lose_nothing(service, protected):
    if protected:
        service.protect_main()
    for index in range(3):
        write(f"{index}/files/baselines/gpu/history/{index}.json")
        write(f"{index}/files/Makefile", "not to be committed")
    jobs = [script(service, "push-history", f"--changes={index}") for index in range(3)]
    assert [error_of(job) for job in jobs] == [""] * 3
    branch = "kernelgate-history" if protected else "main"
    tip = git(service.bare, "rev-parse", branch)
    assert error_of(script(service, "push-history", "--changes=0")) == ""
    assert git(service.bare, "rev-parse", branch) == tip
    assert git(service.bare, "diff", "--name-only", f"{branch}~3", branch).split() == [
        f"baselines/gpu/history/{index}.json" for index in range(3)]


def test_only_our_own_comment_is_replaced_however_many_there_are(service):
    quoted = {"user": {"type": "User"}, "body": "<!-- kernelgate gate --> quoted"}
    service.comments.extend({**quoted, "id": index} for index in range(150))
    for text, key in (("first", "gate"), ("second", "gate"), ("third", "h200")):
        write("build/report/summary.md", text)
        assert error_of(script(service, "comment", "12", "--key", key)) == ""
    assert [comment["body"].split()[4] for comment in service.comments] == [
        *["quoted"] * 150, "second", "third"]


def test_the_reports_branch_keeps_the_newest_pull_requests(service):
    folder = service.checkout("main")
    for number in range(1, 101):
        write(folder / f"pr-{number}/gate/1/charts/a.png")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Charts")
    git(folder, "push", "origin", "HEAD:refs/heads/kernelgate-reports")
    write("build/report/summary.md", "![](somewhere/charts/a.png)")
    write("build/report/charts/a.png")
    for place in ("pr-101/gate/1", "pr-101/h200/2"):
        assert error_of(script(service, "publish", place)) == ""
    assert {path for path in service.files("kernelgate-reports") if path.endswith(".png")} == {
        "pr-101/h200/2/charts/a.png",
        *(f"pr-{number}/gate/1/charts/a.png" for number in range(2, 102))}


@pytest.mark.parametrize("arguments, environment, message", [
    (["comment", "12"], {"KERNELGATE_TOKEN": "expired"}, "check the token's permissions"),
    (["comment", "12"], {"KERNELGATE_TOKEN": ""}, "KERNELGATE_TOKEN is not set"),
    (["comment", "12"], {"GITHUB_ACTIONS": ""}, "runs in a job of"),
    (["publish", "pr-/gate/1"], {}, "is not pr-NUMBER/KEY/RUN"),
    (["push-history"], {}, "holds no history/*.json")])
def test_the_script_says_what_is_wrong(service, arguments, environment, message):
    assert message in error_of(script(service, *arguments, **environment))


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_a_gpu_job_cannot_write_and_a_fork_waits_for_approval(path):
    workflow = yaml.safe_load(path.read_text())
    events = workflow[True]  # YAML 1.1 reads the key `on` so
    assert workflow["permissions"] == {} and "pull_request_target" not in events
    for job in workflow["jobs"].values():
        assert not any("${{" in step.get("run", "") for step in job["steps"])
        if "self-hosted" not in job["runs-on"]:
            continue
        assert job["permissions"] == {"contents": "read"} and "secrets." not in json.dumps(job)
        assert "always()" not in json.dumps(job)
        if "pull_request" in events:
            assert [evaluate(job["environment"], {"github.repository": "org/app", **event})
                    for event in (FORK, PULL, PUSH)] == ["gpu-forks", "", ""]


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_every_action_runs_on_node_24(path):
    first_on_24 = {"checkout": 5, "cache": 5, "upload-artifact": 6, "download-artifact": 7}
    used = re.findall(r"uses: actions/([\w-]+)\S*@v(\d+)", path.read_text())
    assert used and all(int(version) >= first_on_24[name] for name, version in used)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint():
    assert subprocess.run(["actionlint", *WORKFLOWS]).returncode == 0
