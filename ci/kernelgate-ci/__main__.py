"""What kernelgate's CI workflows do. It needs only Python 3.10 and git."""
import argparse
import contextlib
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

# This folder is in the user's checkout, which must stay clean. Python has already cached this file.
sys.dont_write_bytecode = True
with contextlib.suppress(OSError):
    cached = Path(importlib.util.cache_from_source(__file__))
    cached.unlink()
    cached.parent.rmdir()

import annotating  # noqa: E402
import checkout  # noqa: E402
import recording  # noqa: E402
import reporting  # noqa: E402
import revisions  # noqa: E402
import running  # noqa: E402
from services import Failure  # noqa: E402

ARGUMENTS: dict[str, dict[str, Any]] = {
    "before": {"help": "the branch's last commit before the push; empty for HEAD's parent"},
    "start": {"help": "the commit that the change started from, as `base` prints it"},
    "--whole": {"action": "store_true", "help": "measure unchanged cases too"},
    "number": {"type": int, "help": "the pull request"},
    "place": {"help": "pr-NUMBER/KEY/RUN, as in the run's KERNELGATE_REPORT_URL"},
    "--report": {"type": Path, "default": "build/report"},
    "--changes": {"type": Path, "default": "build/changes"},
    "--key": {"default": "gate", "help": "gives each of several gates a comment of its own"},
}
COMMANDS: list[tuple[Callable[..., None], list[str]]] = [
    (revisions.base, ["before"]),
    (checkout.complete_checkout, ["before"]),
    (running.regress, ["start", "--whole"]),
    (running.baseline, []),
    (running.record, []),
    (reporting.summary, ["--report"]),
    (annotating.annotate, ["--report"]),
    (annotating.code_quality, ["--report"]),
    (reporting.publish, ["place", "--report"]),
    (reporting.comment, ["number", "--report", "--key"]),
    (recording.collect, ["--changes"]),
    (recording.push_history, ["--changes"]),
    (recording.propose_baseline, ["--changes"]),
]


def main() -> int:
    parser = argparse.ArgumentParser(prog="kernelgate-ci", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for function, names in COMMANDS:
        command = commands.add_parser(function.__name__.replace("_", "-"), help=function.__doc__)
        command.set_defaults(function=function)
        for name in names:
            command.add_argument(name, **ARGUMENTS[name])
    options = vars(parser.parse_args())
    try:
        options.pop("function")(**options)
    except (Failure, OSError) as failure:
        print(f"kernelgate-ci: {failure}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
