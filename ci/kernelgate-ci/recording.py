"""Takes recorded runs and baselines from the GPU's job, which may not push, to the repository."""
import re
import shutil
import subprocess
import textwrap
from pathlib import Path, PurePosixPath

from branches import Files, Refused, remote_of
from services import Failure, this_service

HISTORY, BASELINE = "history/*.json", "baseline.json"
LOG = "log.txt"
LONGEST_LOG = 60000
HISTORY_BRANCH = "kernelgate-history"
HISTORY_TITLE = "Record benchmark runs"
HISTORY_TEXT = ("The protected branch takes no pushes, so its runs gather here. Each is a new "
                "file: merge this whenever you like.")


def is_kernelgates(path: Path) -> bool:
    return bool(re.match(rb'\{\s*"format": ?\d+,', path.read_bytes()))


def collect(changes: Path) -> None:
    """Copy the new history files and the changed baselines into the folder of changes."""
    listed = subprocess.run(["git", "ls-files", "-z", "--others", "--modified",
                             "--exclude-standard"], capture_output=True, text=True)
    if listed.returncode:
        raise Failure(f"git ls-files: {listed.stderr.strip()}")
    for pattern in (HISTORY, BASELINE):  # an earlier job's copies
        for earlier in list((changes / "files").rglob(pattern)):
            if not is_kernelgates(earlier):
                raise Failure(f"{earlier}: kernelgate did not write it; move it away, or give "
                              "--changes another folder")
            earlier.unlink()
    paths = [path for path in map(Path, listed.stdout.split("\0")[:-1])
             if (path.match(HISTORY) or path.match(BASELINE)) and path.is_file()]
    if not paths:
        raise Failure("no history file or baseline is new; is their folder in .gitignore?")
    for path in paths:
        (changes / "files" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, changes / "files" / path)


def collected(changes: Path, pattern: str) -> Files:
    """Only files of this kind are ever committed, whatever else the folder holds."""
    files = {path.relative_to(changes / "files").as_posix(): path
             for path in sorted((changes / "files").rglob(pattern)) if not path.is_symlink()}
    if not files:
        raise Failure(f"{changes} holds no {pattern}; see the job that measured")
    return files


def push_history(changes: Path) -> None:
    """Push the collected runs to this branch, or to a pull request if it is protected."""
    service, files = this_service(), collected(changes, HISTORY)
    with remote_of(service) as remote:
        try:
            remote.update(service.branch,
                          lambda tip: remote.commit(tip, files, f"{HISTORY_TITLE} [skip ci]"))
            print(f"Recorded on {service.branch}.")
        except Refused as refusal:
            print(refusal)
            remote.update(HISTORY_BRANCH, lambda tip: remote.commit(
                tip or remote.tip(service.branch), files, HISTORY_TITLE))
            print("Recorded in", service.propose(HISTORY_BRANCH, HISTORY_TITLE, HISTORY_TEXT))


def as_code(log: Path) -> str:
    text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    # Indented, no name can end the block or pass for a GitLab quick action.
    block = textwrap.indent(text.rstrip(), "    ")
    if len(block) <= LONGEST_LOG:
        return block
    return block[:LONGEST_LOG].rpartition("\n")[0] + "\n\nThe job's log has the rest."


def propose_baseline(changes: Path) -> None:
    """Open a pull request with the collected baseline, showing old against new."""
    service, files = this_service(), collected(changes, BASELINE)
    device = PurePosixPath(min(files)).parent.name
    branch, title = f"kernelgate-baseline-{device}", f"Refresh the baseline for {device}"
    with remote_of(service) as remote:
        commit = remote.commit(remote.tip(service.branch), files, title)
        remote.update(branch, lambda _: commit)
    text = f"Measured in [this run]({service.run_url}).\n\n{as_code(changes / LOG)}\n"
    print("Proposed in", service.propose(branch, title, text))
