"""Commits files to the service's branches from a scratch repository, leaving the checkout alone."""
import contextlib
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from services import Failure, RateLimited, Service, run_git

ATTEMPTS = 8
IDENTITY = {"GIT_AUTHOR_NAME": "kernelgate", "GIT_AUTHOR_EMAIL": "kernelgate@noreply.invalid",
            "GIT_COMMITTER_NAME": "kernelgate", "GIT_COMMITTER_EMAIL": "kernelgate@noreply.invalid"}
Files = dict[str, Path]  # by their path in the repository


class Refused(Failure):
    """The branch has not moved, and yet the push failed: the branch is protected."""


class Remote:
    def __init__(self, service: Service, scratch: str) -> None:
        self.url = service.remote
        # In the environment, the token shows in no command line and stays in no file.
        self.environment = {**IDENTITY, **os.environ, "GIT_DIR": scratch,
                            "GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": "1",
                            "GIT_CONFIG_KEY_0": "http.extraHeader",
                            "GIT_CONFIG_VALUE_0": service.git_header()}
        self.git("init", "--bare")

    def git(self, *arguments: str, feed: str = "") -> str:
        return run_git(list(arguments), self.environment, feed)

    def tip(self, branch: str) -> str:
        """Fetches the branch's last commit. Empty if there is no such branch."""
        if not self.git("ls-remote", self.url, f"refs/heads/{branch}"):
            return ""
        self.git("fetch", "--depth=1", self.url, f"refs/heads/{branch}")
        return self.git("rev-parse", "FETCH_HEAD")

    def paths(self, commit: str) -> list[str]:
        listed = self.git("ls-tree", "-r", "-z", "--name-only", commit) if commit else ""
        return listed.split("\0")[:-1]

    def tree(self, start: str, files: Files, without: list[str] | None = None) -> str:
        self.git("read-tree", start or "--empty")
        blobs = {name: self.git("hash-object", "-w", "--no-filters", str(path.resolve()))
                 for name, path in files.items()}
        lines = [f"0 {'0' * len(start)}\t{name}\0" for name in without or []]
        lines += [f"100644 {blob}\t{name}\0" for name, blob in blobs.items()]
        self.git("update-index", "-z", "--index-info", feed="".join(lines))
        return self.git("write-tree")

    def commit(self, parent: str, files: Files, message: str) -> str:
        """The parent itself, if it has these files already."""
        tree = self.tree(parent, files)
        if tree == self.git("rev-parse", f"{parent}^{{tree}}"):
            return parent
        return self.git("commit-tree", tree, "-p", parent, "-m", message)

    def update(self, branch: str, build: Callable[[str], str]) -> None:
        """Moves the branch to what `build` makes of its tip, anew if another job comes first."""
        tip = self.tip(branch)
        for attempt in range(ATTEMPTS):
            commit = build(tip)
            try:
                if commit != tip:
                    self.git("push", f"--force-with-lease=refs/heads/{branch}:{tip}", self.url,
                             f"{commit}:refs/heads/{branch}")
                return
            except RateLimited:
                raise
            except Failure as failure:
                time.sleep(random.uniform(0, attempt))
                seen, tip = tip, self.tip(branch)
                if tip == seen:
                    raise Refused(f"{branch} refused the push: {failure}") from failure
        raise Failure(f"{branch} kept moving; run the job again")


@contextlib.contextmanager
def remote_of(service: Service) -> Iterator[Remote]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Remote(service, scratch)
