"""Runs each case of a GoogleTest program in a process of its own. See docs/reference.md."""
from __future__ import annotations

import json
import mmap
import os
import re
import shutil
import signal
import subprocess
import sys
from typing import NamedTuple

from kernelgate_suite import (FOLDER, LONGEST_MESSAGE, SCOPE_VARIABLE, choose, digests_of,
                              is_seeking, seek, tell, text)
from kernelgate_values import FLEETING

# Linked statically or not. source/adapter.c looks for the same.
MARKS = (b"gtest_list_tests", b"libgtest")
RAN_NOTHING = "[  PASSED  ] 0 tests"


class Outcome(NamedTuple):
    status: str
    message: str = ""


def is_gtest(path: str) -> bool:
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            return data[:4] == b"\x7fELF" and any(data.find(mark) >= 0 for mark in MARKS)
    except (OSError, ValueError):
        return False


def run(command: list[str], scope: str | None) -> tuple[int, str]:
    """Without a scope it is not traced. A pipe would be held open by a server that it starts."""
    environment = {**os.environ, SCOPE_VARIABLE: scope or "none"}
    if not scope:
        environment.pop("CUDA_INJECTION64_PATH", None)
    with open(FOLDER / "output", "w+", errors="replace") as output:
        status = subprocess.call(command, env=environment, stdout=output, stderr=output)
        output.seek(0)
        return status, output.read()


LISTING = FOLDER / "listing.json"
LISTING_FLAGS = ["--gtest_list_tests", f"--gtest_output=json:{LISTING}",
                 *(["--gtest_filter=*"] if is_seeking() else [])]


def with_value(name: str, value: str | None) -> str:
    """Where GoogleTest cannot print a value it gives the bytes, pointers and padding included."""
    stem, slash, position = name.rpartition("/")
    if not value or FLEETING.search(value) or "-byte object <" in value:
        return name
    return f"{stem}/={value}" if slash and position.isdecimal() else name


def spell(suite: str, case: dict[str, str]) -> str:
    return (f"{with_value(suite, case.get('type_param'))}."
            f"{with_value(case['name'], case.get('value_param'))}")


def take_listing() -> dict[str, str]:
    """What a run with LISTING_FLAGS has left: each case's name, and that with its values."""
    if not LISTING.exists():
        return {}
    listing = json.loads(LISTING.read_text(errors="replace"), strict=False)
    LISTING.unlink()
    tell()
    return {f"{suite['name']}.{case['name']}": spell(suite["name"], case)
            for suite in listing["testsuites"] for case in suite["testsuite"]}


def outcome_of(is_ok: bool, ending: str, output: str) -> Outcome:
    if is_ok:
        skip = re.search(r": Skipped\n(.+)", output)
        return (Outcome("skipped", skip[1] if skip else "it is skipped or disabled")
                if RAN_NOTHING in output else Outcome("ok"))
    failure = re.search(r"^[^\n]*: Failure\n.*?(?=^\[  FAILED  \])", output, re.M | re.S)
    words = " ".join((failure[0] if failure else output[-LONGEST_MESSAGE // 2:]).split())
    return Outcome("failed", words if failure else ": ".join(filter(None, (ending, words))))


def end(name: str, outcome: Outcome, values: str | None) -> None:
    tell(test=text(name), status=outcome.status, message=text(outcome.message)[:LONGEST_MESSAGE],
         assertion=": Failure" in outcome.message, scope=ascii(name), repeats=1, values=values)


def describe(status: int) -> str:
    return (f"it was killed by signal {-status} ({signal.strsignal(-status)})" if status < 0
            else f"it exited with status {status}")


def main(command: list[str]) -> None:
    run(command + LISTING_FLAGS, None)
    cases = take_listing()
    if not cases:  # it only links the library, so it is a program like any other
        (FOLDER / "tests").unlink(missing_ok=True)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.environ["NVTX_INJECTION64_PATH"] = os.environ["KERNELGATE_TRACER"]
        os.execv(shutil.which(command[0]) or command[0], command)
    seek(cases, lambda _: True)
    digests = digests_of(cases)
    tell(code=dict.fromkeys(map(text, cases), ""))
    for case in filter(choose(list(cases), digests).__contains__, cases):
        tell(begin=case)
        status, output = run([*command, f"--gtest_filter={case}"], ascii(case))
        end(case, outcome_of(status == 0, describe(status), output), digests.get(case))


if __name__ == "__main__":
    main(sys.argv[1:])
