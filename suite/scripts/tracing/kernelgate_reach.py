"""Observes which of the project's Python functions each test runs, in a suite's first run."""
from __future__ import annotations

import collections
import contextlib
import cProfile
import functools
import os
import sys
import threading
from types import CodeType
from typing import Any, Iterable, Iterator, NamedTuple, Tuple

from kernelgate_names import ROOTS
from kernelgate_suite import marked, tell

Place = Tuple[str, int]  # a function's path and first line
MONITORING_TOOL = 4
monitoring: Any = getattr(sys, "monitoring", None)  # from Python 3.12


class Run(NamedTuple):
    path: str
    definition: str
    functions: set[Place]


runs: dict[str, Run] = {}
by_fixture: dict[Any, set[Place]] = collections.defaultdict(set)
at_import: set[Place] = set()
listeners: list[list[CodeType]] = []  # the innermost is last
unheard: list[None] = []
os.register_at_fork(before=lambda: unheard.append(None))


@functools.lru_cache(maxsize=None)
def real(path: str) -> str:
    return os.path.realpath(path)


@functools.lru_cache(maxsize=None)
def name_in_project(path: str) -> str | None:
    if not path.endswith(".py") or "-packages/" in path or "/lib/python3" in path:
        return None
    return next((real(path)[len(root) + 1:] for root in ROOTS
                 if real(path).startswith(root + "/")), None)


def hear(code: CodeType) -> None:
    for codes in listeners[-1:]:
        codes.append(code)


@contextlib.contextmanager
def monitored() -> Iterator[None]:
    """Each function is heard of once, and then costs nothing."""
    def note(code: CodeType, _: int) -> Any:
        hear(code)
        return monitoring.DISABLE

    if len(listeners) == 1:
        monitoring.use_tool_id(MONITORING_TOOL, "kernelgate")
        monitoring.register_callback(MONITORING_TOOL, monitoring.events.PY_START, note)
        monitoring.set_events(MONITORING_TOOL, monitoring.events.PY_START)
    monitoring.restart_events()
    try:
        yield
    finally:
        if len(listeners) == 1:
            monitoring.set_events(MONITORING_TOOL, 0)
            monitoring.free_tool_id(MONITORING_TOOL)


@contextlib.contextmanager
def profiled() -> Iterator[None]:
    """It hears no thread that C starts, and nothing once the test starts a profiler of its own."""
    outer = sys.getprofile()
    profiler: Any = cProfile.Profile(builtins=False, subcalls=False)
    threading.setprofile(lambda frame, event, _: hear(frame.f_code) if event == "call" else None)
    profiler.enable()
    try:
        yield
    finally:
        if sys.getprofile() is not profiler:
            unheard.append(None)
        profiler.disable()
        listeners[-1] += [entry.code for entry in profiler.getstats()
                          if isinstance(entry.code, CodeType)]
        if isinstance(outer, cProfile.Profile):
            outer.enable()


@contextlib.contextmanager
def listening(heard: set[Place]) -> Iterator[None]:
    listeners.append([])
    try:
        with (monitored if monitoring else profiled)():
            yield
    finally:
        codes = listeners.pop()
        heard.update((real(code.co_filename), code.co_firstlineno) for code in codes
                     if name_in_project(code.co_filename) and code.co_name != "<module>")
        for outer in listeners[-1:]:
            outer += codes


@contextlib.contextmanager
def observed(name: str, path: str, definition: str, fixtures: set[Any]) -> Iterator[None]:
    """What a fork runs is not heard of. Another process must read its files, which is seen.
    `fixtures` is filled meanwhile. Earlier tests may have set them up."""
    functions: set[Place] = set()
    unheard.clear()
    with marked(name), listening(functions):
        yield
    if functions and not unheard:
        runs[name] = Run(real(path), definition,
                         functions.union(*(by_fixture[each] for each in fixtures)))


def file_of(module: Any) -> str:
    """A lazy module's attributes would load it."""
    with contextlib.suppress(Exception):
        return str(object.__getattribute__(module, "__dict__").get("__file__") or "")
    return ""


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
        sources = Sources(files, at_import, hears_all_threads=bool(monitoring))
        tell(covered=list(files), code={
            name: sources.digest(*run) for name, run in runs.items()
            if run.path in files and all(path in files for path, _ in run.functions)})
