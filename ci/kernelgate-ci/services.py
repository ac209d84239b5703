"""The few things that we ask of GitHub and GitLab. Each job's variables say where they are."""
import base64
import itertools
import json
import os
import re
import subprocess
import urllib.parse
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from patience import Patience, asked_wait_s, is_rate_limit

PAGE_SIZE = 100


class Failure(Exception):
    """Its text is for whoever reads the job's log."""


class RateLimited(Failure):
    def __init__(self, request: str) -> None:
        super().__init__(f"{request}: the service's rate limit lasts longer than this job can "
                         "wait; run the job again later")


def run_git(arguments: list[str], environment: dict[str, str], feed: str = "") -> str:
    patience = Patience()
    while True:
        done = subprocess.run(["git", *arguments], env=environment, input=feed,
                              capture_output=True, text=True, errors="surrogateescape")
        if not done.returncode:
            return done.stdout.rstrip("\n")
        complaint = f"git {arguments[2 if arguments[0] == '-C' else 0]}: {done.stderr.strip()}"
        if not re.search(r"(?i)(error:|HTTP) 429\b|rate.limit(ed| exceeded)|too many requests",
                         done.stderr):
            raise Failure(complaint)
        if not patience.wait():
            raise RateLimited(complaint)


def variable(name: str) -> str:
    if not os.environ.get(name):
        raise Failure(f"{name} is not set; this command needs it from the CI job")
    return os.environ[name]


class Service(ABC):
    api: str  # this repository's
    remote: str
    branch: str  # the one that the job runs on
    run_url: str
    git_user: str

    def git_header(self) -> str:
        pair = f"{self.git_user}:{variable('KERNELGATE_TOKEN')}"
        return "Authorization: Basic " + base64.b64encode(pair.encode()).decode()

    def call(self, method: str, url: str, body: dict[str, Any] | None = None) -> Any:
        # Importing these takes longer than all else in the commands that call no service.
        import urllib.error
        import urllib.request

        request = urllib.request.Request(url, json.dumps(body).encode() if body else None,
                                         {"Content-Type": "application/json"}, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {variable('KERNELGATE_TOKEN')}")
        patience = Patience()
        while True:
            try:
                with urllib.request.urlopen(request, timeout=60) as response:
                    return json.load(response)
            except urllib.error.HTTPError as error:
                answer = error.read(500).decode(errors="replace")
                hint = "; check the token's permissions" if error.code in (401, 403, 404) else ""
                if not is_rate_limit(error.code, error.headers, answer):
                    raise Failure(f"{method} {url}: {error.code} {answer}{hint}") from error
                if not patience.wait(asked_wait_s(error.headers)):
                    raise RateLimited(f"{method} {url}") from error
            except (OSError, ValueError) as error:
                raise Failure(f"{method} {url}: {error}; run the job again") from error

    def listing(self, path: str, **query: str) -> Iterator[dict[str, Any]]:
        for page in itertools.count(1):
            options = urllib.parse.urlencode({**query, "per_page": PAGE_SIZE, "page": page})
            items = self.call("GET", f"{self.api}/{path}?{options}")
            yield from items
            if len(items) < PAGE_SIZE:
                return

    @abstractmethod
    def comment(self, number: int, marker: str, text: str) -> None:
        """Replaces our own comment that starts with the marker, or adds one."""

    @abstractmethod
    def propose(self, branch: str, title: str, text: str) -> str:
        """Opens a pull request from the branch, or updates the open one. Returns its address."""


class GitHub(Service):
    git_user = "x-access-token"

    def __init__(self) -> None:
        self.repository = variable("GITHUB_REPOSITORY")
        home = f"{variable('GITHUB_SERVER_URL')}/{self.repository}"
        self.api = f"{variable('GITHUB_API_URL')}/repos/{self.repository}"
        self.remote = f"{home}.git"
        self.branch = variable("GITHUB_REF_NAME")
        self.run_url = f"{home}/actions/runs/{variable('GITHUB_RUN_ID')}"

    def comment(self, number: int, marker: str, text: str) -> None:
        for comment in self.listing(f"issues/{number}/comments"):
            if comment["body"].startswith(marker) and (comment["user"] or {}).get("type") == "Bot":
                self.call("PATCH", f"{self.api}/issues/comments/{comment['id']}", {"body": text})
                return
        self.call("POST", f"{self.api}/issues/{number}/comments", {"body": text})

    def propose(self, branch: str, title: str, text: str) -> str:
        fields = {"title": title, "body": text}
        head = f"{self.repository.split('/')[0]}:{branch}"
        for pull in self.listing("pulls", state="open", head=head, base=self.branch):
            return str(self.call("PATCH", f"{self.api}/pulls/{pull['number']}", fields)["html_url"])
        return str(self.call("POST", f"{self.api}/pulls",
                             {**fields, "head": branch, "base": self.branch})["html_url"])


class GitLab(Service):
    git_user = "oauth2"

    def __init__(self) -> None:
        self.root = variable("CI_API_V4_URL")
        self.api = f"{self.root}/projects/{variable('CI_PROJECT_ID')}"
        self.remote = f"{variable('CI_PROJECT_URL')}.git"
        self.branch = variable("CI_COMMIT_REF_NAME")
        self.run_url = variable("CI_PIPELINE_URL")

    def comment(self, number: int, marker: str, text: str) -> None:
        us, notes = self.call("GET", f"{self.root}/user")["id"], f"merge_requests/{number}/notes"
        for note in self.listing(notes):
            if note["body"].startswith(marker) and note["author"]["id"] == us:
                self.call("PUT", f"{self.api}/{notes}/{note['id']}", {"body": text})
                return
        self.call("POST", f"{self.api}/{notes}", {"body": text})

    def propose(self, branch: str, title: str, text: str) -> str:
        fields, url = {"title": title, "description": text}, f"{self.api}/merge_requests"
        branches = {"source_branch": branch, "target_branch": self.branch}
        for request in self.listing("merge_requests", state="opened", **branches):
            if request["source_project_id"] == request["target_project_id"]:
                return str(self.call("PUT", f"{url}/{request['iid']}", fields)["web_url"])
        return str(self.call("POST", url,
                             {**fields, **branches, "remove_source_branch": True})["web_url"])


def this_service() -> Service:
    if os.environ.get("GITHUB_ACTIONS"):
        return GitHub()
    if os.environ.get("GITLAB_CI"):
        return GitLab()
    raise Failure("this command runs in a job of GitHub Actions or GitLab CI")
