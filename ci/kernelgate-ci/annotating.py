"""Puts the findings on the lines of a pull request or merge request."""
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from services import Failure

MOST_NAMED = 3


@dataclass
class Mark:
    file: str
    line: int
    cause: str
    words: str
    measured: bool
    verdict: str
    cases: list[str] = field(default_factory=list)

    def digest(self) -> str:
        return hashlib.sha256(ascii((self.file, self.line, self.cause)).encode()).hexdigest()

    def message(self) -> str:
        more = len(self.cases) - MOST_NAMED
        return (f"{self.words} ({self.verdict}: {', '.join(self.cases[:MOST_NAMED])}"
                + (f" and {more} more)" if more > 0 else ")"))


def marks_of(report: Path) -> list[Mark]:
    """Each finding's first line comes before any second, since GitHub shows only ten of a level."""
    path = report / "comparison.json"
    if not (report / "summary.md").exists():
        return []
    marks: dict[tuple[str, int, str], Mark] = {}
    try:
        found = [(rank, case, line) for case in json.loads(path.read_bytes())["cases"]
                 if case["exit_status"] for rank, line in enumerate(case.get("lines", []))]
        for _, case, line in sorted(found, key=lambda each: each[0]):
            key = line["file"], line["line"], line["cause"]
            marks.setdefault(key, Mark(*key, line["text"], line["measured"], case["verdict"]))
            marks[key].cases.append(case["name"])
    except (ValueError, KeyError, TypeError) as error:
        raise Failure(f"{path} is damaged ({error!r}); run the gate again") from error
    return list(marks.values())


def escaped(text: str, more: str = "") -> str:
    return "".join(f"%{ord(letter):02X}" if letter in "%\r\n" + more else letter for letter in text)


def annotate(report: Path) -> None:
    """Print the findings' source lines as GitHub's annotations."""
    for mark in marks_of(report):
        print(f"::{'error' if mark.measured else 'warning'} file={escaped(mark.file, ':,')},"
              f"line={mark.line:d},title=kernelgate::{escaped(mark.message())}")


def code_quality(report: Path) -> None:
    """Print the findings' source lines as GitLab's code quality report."""
    print(json.dumps([{
        "description": mark.message(), "check_name": f"kernelgate/{mark.verdict}",
        "fingerprint": mark.digest(),
        "severity": "minor" if not mark.measured else
                    "critical" if mark.verdict == "failed" else "major",
        "location": {"path": mark.file, "lines": {"begin": mark.line}},
    } for mark in marks_of(report)], indent=1))
