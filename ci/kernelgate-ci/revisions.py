"""Finds the commit that a job's change started from."""
import subprocess
import sys


def git_or_nothing(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], capture_output=True, text=True)
    return "" if done.returncode else done.stdout.strip()


def start_of(before: str) -> str:
    head = git_or_nothing("rev-parse", "HEAD")
    # The services give zeros where nothing was pushed, or the branch is new.
    is_named = bool(before.strip("0"))
    start = git_or_nothing("merge-base", "--end-of-options", before, "HEAD") if is_named else ""
    if is_named and not start:
        print(f"{before} is not in this clone's history, as after a forced push; "
              "taking the last commit's parent", file=sys.stderr)
    # A pull request's checkout is a merge, whose first parent is the target branch.
    return start if start and start != head else git_or_nothing("rev-parse", "--verify", "HEAD^")


def base(before: str) -> None:
    """Print the commit that this change started from, or nothing for a first commit."""
    print(start_of(before))
