"""Runs kernelgate as the job's variables say. No shell reads the command that is traced."""
import os
import shlex
import shutil
from typing import NoReturn

from revisions import git_or_nothing
from services import Failure


def given(name: str) -> str:
    return os.environ.get(name, "").strip()


def is_on(name: str) -> bool:
    return given(name).lower() not in ("", "0", "false", "no", "off")


def option(name: str, value: str) -> list[str]:
    return [f"--{name}={value}"] if value else []


def uses_make() -> bool:
    """As in the project that `kernelgate init DIR` starts, whose Makefile builds the modules."""
    return not given("KERNELGATE_TRACE") and bool(
        git_or_nothing("grep", "-lE", "^regress *:", "--", "[Mm]akefile", "GNUmakefile", "*.mk"))


def become(command: list[str]) -> NoReturn:
    if not shutil.which(command[0]):
        raise Failure(f"{command[0]} is not on the PATH; install it in an earlier step")
    os.execvp(command[0], command)


def extra_options() -> list[str]:
    try:
        return shlex.split(given("ARGS"))
    except ValueError as error:
        raise Failure(f"ARGS: {error}") from error


def by_make(goal: str, *variables: str) -> NoReturn:
    become(["make", f"-j{len(os.sched_getaffinity(0))}", goal, *variables])


def directly(command: str, *options: str) -> NoReturn:
    build = given("KERNELGATE_BUILD_COMMAND")
    traced = given("KERNELGATE_TRACE").replace("\\\n", " ")
    become(["kernelgate", command, "--output=build/report", *options,
            *option("build", f"set -e\n{build}" if "\n" in build else build),
            *option("trace", traced), *option("preload", given("KERNELGATE_TRACE_PRELOAD")),
            *option("device", given("DEVICE")), *option("filter", given("FILTER")),
            *extra_options()])


def regress(start: str, whole: bool) -> None:
    """Build, measure and judge."""
    base = start if is_on("KERNELGATE_PAIRED") else ""
    only_changed = is_on("KERNELGATE_CHANGED") and not whole
    if uses_make():
        by_make("regress", f"BASE={base}", f"CHANGED={'1' if only_changed else ''}",
                "ARGS=" + " ".join([*option("target", start), given("ARGS")]))
    directly("regress", *option("base", base), *option("target", start),
             *option("sanitize", given("SANITIZE")), *(["--changed"] if only_changed else []))


def baseline() -> None:
    """Build, and record this hardware's baseline."""
    if uses_make():
        by_make("baseline", "-s")
    directly("baseline")


def record() -> None:
    """Add the last run to the history."""
    if uses_make():
        by_make("record")
    become(["kernelgate", "record", "build/report/results.json"])
