"""A stand-in for GitHub and GitLab: a bare repository, their APIs on loopback, and enough of a
runner to run the workflows in ci/ as they are written."""
import fnmatch
import http.server
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import urllib.parse
from collections import defaultdict
from pathlib import Path

import yaml

import cpu_clock
import support
from support import PLAIN, ROOT

TOKEN = "job-token"
JOB_PATH = f"{PLAIN.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
US = {"user": {"type": "Bot"}, "author": {"id": 7}}
ROUTES = {("GET", r"/repos/org/app/(issues/\d+/comments|pulls)"): "list",
          ("POST", r"/repos/org/app/(issues/\d+/comments|pulls)"): "add",
          ("PATCH", r"/repos/org/app/(issues/comments|pulls)/\d+"): "edit",
          ("GET", r"/projects/5/merge_requests(/\d+/notes)?"): "list",
          ("POST", r"/projects/5/merge_requests(/\d+/notes)?"): "add",
          ("PUT", r"/projects/5/merge_requests(/\d+/notes)?/\d+"): "edit",
          ("GET", "/user"): "whoami"}


def git(folder, *arguments):
    return support.git("-C", folder, *arguments).strip()


class Api(http.server.BaseHTTPRequestHandler):
    def answer(self):
        url = urllib.parse.urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        if self.server.refusals:
            return self.refuse(*self.server.refusals.pop(0))
        actions = [action for (method, pattern), action in ROUTES.items()
                   if method == self.command and re.fullmatch(pattern, url.path)]
        items = self.server.comments if re.search("comments|notes", url.path) else self.server.pulls
        status = (401 if self.headers["Authorization"] != f"Bearer {TOKEN}" else
                  404 if not actions else 422 if len(body.get("body", "")) > 65536 else 200)
        reply = getattr(self, actions[0])(items, url, body) if status == 200 else "refused"
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = do_PUT = answer

    def refuse(self, status, headers, text):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode())

    def list(self, items, url, body):
        query = dict(urllib.parse.parse_qsl(url.query))
        branch = query.get("source_branch", query.get("head", "").removeprefix("org:"))
        size, page = int(query["per_page"]), int(query["page"])
        return [item for item in items
                if item.get("head", item.get("source_branch", "")) == branch][
                    size * (page - 1):size * page]

    def add(self, items, url, body):
        items.append({**US, **body, **dict.fromkeys(["id", "iid", "number"], len(items)),
                      **dict.fromkeys(["html_url", "web_url"], f"request-{len(items)}"),
                      "source_project_id": 5, "target_project_id": 5})
        return items[-1]

    def edit(self, items, url, body):
        item = items[int(url.path.rpartition("/")[2])]
        item.update(body)
        return item

    def whoami(self, items, url, body):
        return US["author"]

    def log_message(self, *arguments):
        pass


def evaluate(expression, values):
    """The conditions of both services differ from Python's only in their operators."""
    def translate(match):
        word = match[0]
        if word.endswith("()") or word[0] in "'\"":
            return {"always()": "True", "!cancelled()": str(not values.get("cancelled"))}.get(
                word, word)
        return {"&&": " and ", "||": " or "}.get(word) or repr(values.get(word.lstrip("$"), ""))
    bare = re.sub(r"^\$\{\{|\}\}$", "", expression).strip()
    return eval(re.sub(r"""'[^']*'|"[^"]*"|!?\w+\(\)|&&|\|\||[$a-zA-Z][\w.-]*""", translate, bare))


def expand(text, values):
    def value(match):
        result = evaluate(match[1], values)
        return json.dumps(result) if isinstance(result, bool) else str(result)
    return re.sub(r"\$\{\{(.*?)\}\}", value, str(text))


def may_run(condition, values, failed):
    if failed and "()" not in condition:
        return False
    return not condition or evaluate(condition, values)


def first_rule(rules, variables):
    """The one that lets a GitLab job or pipeline start, or None."""
    rule = next((rule for rule in rules if evaluate(rule.get("if", "1"), variables)), None)
    return None if not rule or rule.get("when") == "never" else rule


def extended(job, jobs):
    return {**extended(jobs[job["extends"]], jobs), **job} if "extends" in job else job


def assignments(path):
    return dict(line.split("=", 1) for line in path.read_text().splitlines())


class Service:
    def __init__(self, home):
        self.home, self.bare = home, home / "org/app.git"
        self.bare.mkdir(parents=True)
        git(self.bare, "init", "--bare", "-b", "main")
        self.api = http.server.HTTPServer(("127.0.0.1", 0), Api)
        self.api.comments, self.api.pulls = self.comments, self.pulls = [], []
        self.api.refusals = []  # the next answers
        threading.Thread(target=self.api.serve_forever, args=[0.01]).start()
        self.runs, self.log, self.summary = 0, "", home / "job-summary.md"
        self.shards = 2  # of those in a workflow's matrix, as a user may choose; None for all
        self.caches = {}  # folders by key, the newest last
        url = f"http://127.0.0.1:{self.api.server_port}"
        self.base = {"PATH": f"{support.idle_gnuplot()}:{JOB_PATH}", "CI": "true", "DEVICE": "cpu",
                     **cpu_clock.variables()}
        self.github = {"GITHUB_ACTIONS": "true", "GITHUB_REPOSITORY": "org/app",
                       "GITHUB_SERVER_URL": url, "GITHUB_API_URL": url,
                       "GITHUB_REF_NAME": "main", "GITHUB_RUN_ID": "0"}
        self.gitlab = {"GITLAB_CI": "true", "CI_API_V4_URL": url, "CI_PROJECT_ID": "5",
                       "CI_PROJECT_URL": f"{url}/org/app", "CI_DEFAULT_BRANCH": "main",
                       "CI_JOB_URL": f"{url}/jobs/1", "CI_PIPELINE_URL": f"{url}/pipelines/1"}
        # The site's address must be a web address for links, and the bare repository for git.
        (home / "gitconfig").write_text(f'[url "{home.as_uri()}/"]\ninsteadOf = {url}/\n'
                                        '[protocol "file"]\nallow = always\n')
        self.base["GIT_CONFIG_GLOBAL"] = str(home / "gitconfig")

    def close(self):
        self.api.shutdown()
        self.api.server_close()

    def draw_charts(self):
        self.base["PATH"] = JOB_PATH

    def files(self, branch):
        return git(self.bare, "ls-tree", "-r", "--name-only", branch).splitlines()

    def protect_main(self):
        hook = self.bare / "hooks/update"
        hook.write_text('#!/bin/sh\ntest "$1" != refs/heads/main\n')
        hook.chmod(0o755)

    def checkout(self, branch):
        folder = Path(tempfile.mkdtemp(dir=self.home))
        git(folder, "clone", "-b", branch, self.bare, ".")
        return folder

    def shell(self, script, folder, environment):
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=folder, text=True,
                              env={**self.base, **environment}, capture_output=True, timeout=120)
        self.log += f"$ {script}\n{done.stdout}{done.stderr}"
        return done.returncode == 0

    def save_cache(self, key, folder):
        self.caches[key] = shutil.copytree(folder, Path(tempfile.mkdtemp(dir=self.home), "cache"))

    def github_action(self, step, folder, values):
        options = {key: expand(value, values) for key, value in step["with"].items()}
        if "upload-artifact" in step["uses"] and (folder / options["path"]).exists():
            self.artifacts[options["name"]] = folder / options["path"]
        if "download-artifact" in step["uses"]:
            for name in fnmatch.filter(self.artifacts, options.get("name") or options["pattern"]):
                shutil.copytree(self.artifacts[name], folder / options["path"], dirs_exist_ok=True)
        if "cache/restore" in step["uses"]:
            for key in fnmatch.filter(self.caches, options["restore-keys"] + "*")[-1:]:
                shutil.copytree(self.caches[key], options["path"])
                values[f"steps.{step['id']}.outputs.cache-matched-key"] = key
        if "cache/save" in step["uses"]:
            self.log += f"Saving {options['key']}\n"
            self.save_cache(options["key"], options["path"])
        return True

    def github_step(self, step, folder, values, environment):
        if "uses" in step:
            return self.github_action(step, folder, values)
        outputs = self.home / "outputs"
        outputs.write_text("")
        passed = self.shell(step["run"], folder, {
            **self.github, "GITHUB_RUN_ID": str(self.runs), "GITHUB_OUTPUT": outputs,
            "GITHUB_STEP_SUMMARY": self.summary, **environment,
            **{key: expand(value, values) for key, value in step.get("env", {}).items()}})
        for key, value in assignments(outputs).items():
            values[f"steps.{step['id']}.outputs.{key}"] = value
        return passed

    def github_job(self, workflow, job, branch, values):
        folder, failed, temporary = self.checkout(branch), False, self.home / "runner-temp"
        shutil.rmtree(temporary, ignore_errors=True)
        temporary.mkdir()
        exported = temporary / "exported"
        exported.write_text("")
        declared = {key: expand(value, values)
                    for key, value in {**workflow.get("env", {}), **job.get("env", {})}.items()}
        for step in job["steps"]:
            environment = {**declared, **assignments(exported)}
            values.update({f"env.{key}": value for key, value in environment.items()})
            if not may_run(step.get("if", ""), values, failed):
                continue
            passed = self.github_step(step, folder, values, {
                **environment, "GITHUB_ENV": exported, "RUNNER_TEMP": temporary})
            values[f"steps.{step.get('id')}.outcome"] = "success" if passed else "failure"
            failed |= not passed and not step.get("continue-on-error")
        return not failed

    def run_github(self, file, branch, context, lose=None, **settings):
        """Returns whether each job that ran passed. The matrix job `lose` never starts, and
        `settings` are the user's edits to the workflow's env."""
        workflow = yaml.safe_load((ROOT / "ci/github" / file).read_text())
        assert set(settings) <= set(workflow.get("env", {}))
        workflow.get("env", {}).update(settings)
        self.runs, self.artifacts, passed = self.runs + 1, {}, {}
        values = {"github.repository": "org/app", "github.token": TOKEN,
                  "github.run_id": self.runs, **context}
        # YAML 1.1 reads the key `on` as True.
        if context.get("github.event_name", "workflow_dispatch") not in workflow[True]:
            return passed
        for name, job in workflow["jobs"].items():
            values[f"needs.{name}.result"] = "skipped"
            is_blocked = values.get("cancelled") or "needs" in job and not passed.get(job["needs"])
            if not may_run(job.get("if", ""), values, is_blocked):
                continue
            indices = job.get("strategy", {}).get("matrix", {}).get("index", [0])[:self.shards]
            passed[name] = all([index != lose and self.github_job(
                workflow, job, branch,
                own := {**values, "matrix.index": index, "strategy.job-total": len(indices)})
                for index in indices])
            values[f"needs.{name}.result"] = "success" if passed[name] else "failure"
            for key, output in job.get("outputs", {}).items():
                values[f"needs.{name}.outputs.{key}"] = expand(output, own)
        return passed

    def run_action(self, folder, context, inputs, **environment):
        """As a step of the user's own job, which has checked out the folder."""
        home = ROOT / "ci/github/action"
        action = yaml.safe_load((home / "action.yml").read_text())
        assert set(inputs) <= set(action["inputs"])
        values = {"github.repository": "org/app", "github.token": TOKEN, **context}
        for name, declared in action["inputs"].items():
            values[f"inputs.{name}"] = inputs.get(name, expand(declared["default"], values))
        self.artifacts, failed = {}, False
        for step in action["runs"]["steps"]:
            if may_run(step.get("if", ""), values, failed):
                failed |= not self.github_step(step, folder, values, {
                    "GITHUB_ACTION_PATH": home, "RUNNER_TEMP": self.home, **environment})
        return not failed

    def gitlab_job(self, name, job, branch, variables):
        folder, cache = self.checkout(branch), job.get("cache")
        for need in job.get("needs", []):
            assert job["rules"][0]["when"] == "always"
            for source, path in self.artifacts[need]:
                shutil.copytree(source / path, folder / path)
        cached = folder / cache["paths"][0] if cache else None
        if cache and cache["key"] in self.caches:
            shutil.copytree(self.caches[cache["key"]], cached)
        passed = self.shell("\n".join(job["script"]), folder, variables)
        if cache and cached.exists() and (passed or cache.get("when") == "always"):
            self.save_cache(cache["key"], cached)
        self.artifacts[name] = [(folder, path) for path in job.get("artifacts", {}).get("paths", [])
                                if (folder / path).exists()]
        return passed

    def run_gitlab(self, branch, variables, manual=False, own_jobs=None):
        """Runs the pipeline's manual jobs, or the others, with those of the including file."""
        jobs = yaml.safe_load((ROOT / "ci/gitlab/kernelgate.yml").read_text()) | (own_jobs or {})
        variables = {**self.gitlab, "CI_COMMIT_REF_NAME": branch, **variables}
        passed, self.artifacts = {}, defaultdict(list)
        workflow = jobs.pop("workflow", None)
        if workflow and not first_rule(workflow["rules"], variables):
            return passed
        # Only workflow rules let a job without rules into a merge request's pipeline.
        implied = [{"if": "1" if workflow else "$CI_MERGE_REQUEST_IID == ''"}]
        for name, job in jobs.items():
            rule = not name.startswith(".") and first_rule(job.get("rules", implied), variables)
            if rule and manual == (rule.get("when") == "manual"):
                passed[name] = self.gitlab_job(name, extended(job, jobs), branch, variables)
        return passed
