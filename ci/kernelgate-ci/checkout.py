"""Adds to a job's checkout what building this commit and its base will need."""
import os
import shutil

from revisions import git_or_nothing, start_of
from services import Failure, run_git, this_service


def credentials(folder: str, are_inherited: bool) -> dict[str, str]:
    """The token goes only to the service itself, and never beside one that the checkout kept."""
    if not os.environ.get("KERNELGATE_TOKEN") or not os.environ.get("GITHUB_ACTIONS"):
        return {}  # GitLab's remotes carry the job's token
    server = os.environ["GITHUB_SERVER_URL"] + "/"
    key = f"http.{server}.extraHeader"
    if are_inherited and git_or_nothing("-C", folder, "config", "--get", key):
        return {}
    host = server.split("/")[2]
    settings = [(key, ""), (key, this_service().git_header()),
                (f"url.{server}.insteadOf", f"git@{host}:")]
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    return {"GIT_CONFIG_COUNT": str(first + len(settings)),
            **{f"GIT_CONFIG_{part}_{index}": text for index, pair in enumerate(settings, first)
               for part, text in zip(("KEY", "VALUE"), pair)}}


def git(folder: str, *arguments: str) -> str:
    added = credentials(folder, are_inherited=arguments[0] != "submodule")
    return run_git(["-C", folder, *arguments], {**os.environ, "GIT_TERMINAL_PROMPT": "0", **added})


def deepen(folder: str, wanted: str = "") -> None:
    is_shallow = git(folder, "rev-parse", "--is-shallow-repository") == "true"
    is_absent = wanted.strip("0") and not git_or_nothing("-C", folder, "cat-file", "-t", wanted)
    if is_shallow or is_absent:
        git(folder, "fetch", *(["--unshallow"] if is_shallow else []), "--no-recurse-submodules",
            "origin", "+refs/heads/*:refs/remotes/origin/*")


def fetch_large_files(folder: str, commits: list[str]) -> None:
    if not git_or_nothing("-C", folder, "grep", "-l", "filter=lfs", *commits, "--",
                          "*.gitattributes"):
        return
    if not shutil.which("git-lfs"):
        raise Failure("this repository keeps files in Git LFS; install git-lfs on the runner")
    git(folder, "lfs", "install", "--local", "--skip-repo")
    git(folder, "lfs", "fetch", "origin", *commits)
    git(folder, "lfs", "checkout")


def complete(folder: str, base: str) -> None:
    fetch_large_files(folder, ["HEAD", base] if base else ["HEAD"])
    entries = git(folder, "ls-files", "-z", "--stage").split("\0")
    paths = [entry.partition("\t")[2] for entry in entries if entry.startswith("160000 ")]
    if paths:
        git(folder, "submodule", "sync")
        git(folder, "submodule", "update", "--init")
    for path in paths:
        inner = os.path.join(folder, path)
        if not os.path.exists(os.path.join(inner, ".git")):
            continue  # its `update` is none
        deepen(inner)
        pinned = base and git_or_nothing("-C", folder, "rev-parse", "--verify", f"{base}:{path}")
        is_there = pinned and git_or_nothing("-C", inner, "cat-file", "-t", pinned) == "commit"
        complete(inner, pinned if is_there else "")


def complete_checkout(before: str) -> None:
    """Fetch the history, submodules and LFS files, of this commit and the one it started from."""
    root = run_git(["rev-parse", "--show-toplevel"], dict(os.environ))
    deepen(root, before)
    complete(root, start_of(before))
