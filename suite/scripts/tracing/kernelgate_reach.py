"""Observes which of the project's Python functions each test runs, in a suite's first run."""
from __future__ import annotations

import contextlib
import cProfile
import functools
import os
import sys
from types import CodeType
from typing import Any, Iterable, Iterator, NamedTuple

from kernelgate_suite import marked, tell

ROOTS = os.environ.get("KERNELGATE_ROOTS", "").splitlines()
MONITORING_TOOL = 4


class Run(NamedTuple):
    path: str
    functions: set[tuple[str, int]]
    fixtures: list[str]


runs: dict[str, Run] = {}
forks: list[None] = []
os.register_at_fork(before=lambda: forks.append(None))


@functools.lru_cache(maxsize=None)
def real(path: str) -> str:
    return os.path.realpath(path)


@functools.lru_cache(maxsize=None)
def name_in_project(path: str) -> str | None:
    if not path.endswith(".py") or "-packages/" in path or "/lib/python3" in path:
        return None
    return next((real(path)[len(root) + 1:] for root in ROOTS
                 if real(path).startswith(root + "/")), None)


@contextlib.contextmanager
def monitored(codes: list[CodeType]) -> Iterator[None]:
    """Each function is heard of once, and then costs nothing."""
    monitoring: Any = getattr(sys, "monitoring")

    def note(code: CodeType, _: int) -> Any:
        codes.append(code)
        return monitoring.DISABLE

    monitoring.use_tool_id(MONITORING_TOOL, "kernelgate")
    monitoring.register_callback(MONITORING_TOOL, monitoring.events.PY_START, note)
    monitoring.restart_events()
    monitoring.set_events(MONITORING_TOOL, monitoring.events.PY_START)
    yield
    monitoring.set_events(MONITORING_TOOL, 0)
    monitoring.free_tool_id(MONITORING_TOOL)


@contextlib.contextmanager
def profiled(codes: list[CodeType]) -> Iterator[None]:
    """Before Python 3.12. It hears nothing once the test starts a profiler of its own."""
    profiler: Any = cProfile.Profile(builtins=False, subcalls=False)
    profiler.enable()
    yield
    if sys.getprofile() is profiler:
        profiler.disable()
        codes += [entry.code for entry in profiler.getstats() if isinstance(entry.code, CodeType)]


@contextlib.contextmanager
def observed(name: str, path: str, fixtures: Iterable[str]) -> Iterator[None]:
    """What a fork runs is not heard of. Another process must read its files, which is seen."""
    codes: list[CodeType] = []
    forks.clear()
    with marked(name), (monitored if hasattr(sys, "monitoring") else profiled)(codes):
        yield
    functions = {(real(code.co_filename), code.co_firstlineno) for code in codes
                 if name_in_project(code.co_filename) and code.co_name != "<module>"}
    if functions and not forks:
        runs[name] = Run(real(path), functions, list(fixtures))


def file_of(module: Any) -> str:
    """A lazy module's attributes would load it."""
    with contextlib.suppress(Exception):
        return str(object.__getattribute__(module, "__dict__").get("__file__") or "")
    return ""


def foreign_modules() -> list[str]:
    """Those in Python. They import what is compiled."""
    return [name for name, module in list(sys.modules.items())
            if file_of(module).endswith(".py") and not name_in_project(file_of(module))]


def tell_code(plugins: Iterable[Any]) -> None:
    """A file that cannot be parsed is left to the runner, which holds it against every test."""
    from kernelgate_sources import File, Sources
    paths = {real(file_of(module)) for module in (*sys.modules.values(), *plugins)}
    paths |= {path for run in runs.values() for path, _ in run.functions}
    files = {}
    for path in sorted(filter(name_in_project, paths)):
        with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError):
            files[path] = File(path, str(name_in_project(path)))
    with contextlib.suppress(RecursionError):
        sources = Sources(files)
        tell(covered=list(files), code={
            name: sources.digest(*run) for name, run in runs.items()
            if run.path in files and all(path in files for path, _ in run.functions)})
