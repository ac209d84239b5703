"""What an adapter for a test suite and the runner tell each other. See trace/suite.h."""
from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

LONGEST_MESSAGE = 600
SCOPE_VARIABLE = "KERNELGATE_TRACE_SCOPE"
FOLDER = Path(os.environ["KERNELGATE_TRACE_FOLDER"])
# A suite that a test starts is that test's work.
IS_NESTED = SCOPE_VARIABLE in os.environ


def text(value: str) -> str:
    return value.replace("\0", " ").encode(errors="replace").decode()


def tell(**fields: Any) -> None:
    """Any line, even an empty one, starts the timeout anew."""
    if not IS_NESTED:
        with open(FOLDER / "tests", "ab", buffering=0) as file:
            file.write(json.dumps(fields).encode() + b"\n")


def lines_of(file: str) -> list[dict[str, Any]]:
    if IS_NESTED or not (FOLDER / file).exists():
        return []
    return [json.loads(line) for line in (FOLDER / file).read_bytes().splitlines()]


def choose(names: list[str]) -> set[str]:
    """Those that the round wants, and that no earlier process of it began."""
    wanted = {line["name"] for line in lines_of("wanted")} or set(names)
    chosen = wanted.intersection(names) - {line.get("begin") for line in lines_of("tests")}
    tell(collected=sorted(chosen))
    return chosen
