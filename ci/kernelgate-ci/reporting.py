"""Takes build/report to the reviewer."""
import re
from pathlib import Path

from branches import remote_of
from services import Failure, this_service

REPORTS_BRANCH = "kernelgate-reports"
KEPT_PULL_REQUESTS = 100
NO_REPORT = "**kernelgate could not judge:** the job wrote no report. Its log says why.\n"


def summary_of(report: Path) -> str:
    path = report / "summary.md"
    return path.read_text(encoding="utf-8") if path.exists() else NO_REPORT


def summary(report: Path) -> None:
    """Print the summary, or that there is none."""
    print(summary_of(report), end="")


def comment(number: int, report: Path, key: str) -> None:
    """Put the summary in the pull request's one comment."""
    service, marker = this_service(), f"<!-- kernelgate {key} -->"
    link = f"[The run, with the whole report attached]({service.run_url})"
    service.comment(number, marker, f"{marker}\n{summary_of(report)}\n{link}\n")


def stale_charts(paths: list[str], number: int, key: str) -> list[str]:
    numbers = {path: int(match[1]) for path in paths if (match := re.match(r"pr-(\d+)/", path))}
    kept = sorted(set(numbers.values()) - {number})[1 - KEPT_PULL_REQUESTS:] + [number]
    return [path for path, owner in numbers.items()
            if owner not in kept or path.startswith(f"pr-{number}/{key}/")]


def publish(place: str, report: Path) -> None:
    """Put the charts that the summary links on the reports branch, in place of the last ones."""
    match = re.fullmatch(r"pr-(\d+)/([\w-]+)/\w+", place)
    if not match:
        raise Failure(f"'{place}' is not pr-NUMBER/KEY/RUN, such as pr-12/gate/3456")
    text, number, key = summary_of(report), int(match[1]), match[2]
    files = {f"{place}/charts/{chart.name}": chart for chart in report.glob("charts/*.png")
             if f"/charts/{chart.name}" in text}
    if not files:
        print("The summary links no charts.")
        return
    with remote_of(this_service()) as remote:
        # One commit with no parent, so that old images do not weigh on every clone.
        remote.update(REPORTS_BRANCH, lambda tip: remote.git(
            "commit-tree", "-m", "Charts for pull requests [skip ci]",
            remote.tree(tip, files, without=stale_charts(remote.paths(tip), number, key))))
    print(f"Published {len(files)} charts in {place} on {REPORTS_BRANCH}.")
