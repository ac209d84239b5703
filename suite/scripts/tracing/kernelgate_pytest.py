"""The plug-in that kernelgate loads into a traced pytest. See docs/reference.md.

It gives each test's body a scope in the trace. Outcomes are taken from the reports that pytest
logs, since only those have been through the plug-ins that fork, rerun or divide a test.
"""
# mypy: allow-untyped-decorators
from __future__ import annotations

import contextlib
import ctypes
import functools
import itertools
import os
import random
import re
from typing import Any, Callable, Generator, Iterator, TypeVar

import pytest
from _pytest.reports import CollectReport

import kernelgate_draws as draws
import kernelgate_forks as forks
import kernelgate_lessons as lessons
import kernelgate_reach as reach
from kernelgate_names import steady
from kernelgate_suite import (IS_NESTED, LONGEST_MESSAGE, SCOPE_VARIABLE, choose, digests_of, seek,
                              tell, text, wanted_tests, wants_facts)
from kernelgate_values import with_values

Result = TypeVar("Result")
Wrapper = Generator[None, Any, None]

REPEATS = 20
UNITTEST_FIXTURES = ("_callSetUp", "_callTearDown", "_callCleanup")
PREFIX = os.environ.get("KERNELGATE_TEST_PREFIX", "")

pytest_plugins = ["kernelgate_absent"] if "KERNELGATE_HARNESSED" in os.environ else []
tracer = ctypes.CDLL(os.environ["KERNELGATE_TRACER"])
tracer.kernelgate_trace_flush.restype = tracer.kernelgate_trace_evict.restype = ctypes.c_char_p
attempts = itertools.count()
running: dict[str, Any] = {}
measured: dict[str, Any] = {}  # of the body's last attempt, which may be in a fork
uncollected: dict[str, str] = {}  # by file: why
opened: set[str] = set()  # the files whose tests are all known
spellings: dict[str, str] = {}  # of deselected tests too
digests: dict[str, str] = {}
fixtures: set[Any] = set()  # that the running test has used
importing = contextlib.ExitStack()
importing.enter_context(forks.serving_after_imports(lambda path: bool(reach.name_in_project(path))))
if reach.monitoring and wants_facts():  # a profiler would double the time of the imports
    importing.enter_context(reach.listening(reach.at_import))
if forks.is_command and wants_facts():
    lessons.start_noting()
random.seed(0)  # parameters that are drawn as they are collected must be the baseline's too
# Asked in this way, PyTorch finds its GPU without starting CUDA.
os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")


def name_of(node: Any) -> str:
    return f"{PREFIX}{text(steady(node.nodeid))}"


def enter_scope(name: str | None) -> None:
    if IS_NESTED:
        return
    tracer.kernelgate_trace_scope(name.encode() if name else None)
    if name:
        os.environ[SCOPE_VARIABLE] = name
    else:
        os.environ.pop(SCOPE_VARIABLE, None)


@contextlib.contextmanager
def scope(name: str | None) -> Iterator[None]:
    outer = os.environ.get(SCOPE_VARIABLE)
    enter_scope(name)
    try:
        yield
    finally:
        enter_scope(outer)


def end_as(status: str, message: str, is_assertion: bool = False) -> None:
    if running.get("status") != "failed":
        running.update(status=status, message=text(message)[:LONGEST_MESSAGE],
                       assertion=is_assertion)


def reason_of(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[-1])
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(crash.message) if crash else str(report.longreprtext)[-LONGEST_MESSAGE:]


@pytest.fixture
def kernelgate() -> Callable[[Callable[[], Result]], Result]:
    """Calls a function, repeats it with a cold L2, and returns the first call's result."""
    def measure(function: Callable[[], Result]) -> Result:
        if measured.get("repeats") == 1:
            measured.update(scope=f"repeats {measured['scope']}", repeats=REPEATS)
        result = function()
        for _ in range(REPEATS):
            problem = tracer.kernelgate_trace_evict()
            if problem:
                raise RuntimeError(problem.decode())
            with scope(measured.get("scope")):
                function()
        return result
    return measure


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Wrapper:
    """pytest-cov would slow the tests, and fail a round for the code of those left out."""
    if not IS_NESTED:
        early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Wrapper:
    """xdist's workers would share the GPU, and these plug-ins would give each run other work."""
    for option, unset in ("hypothesis_seed", None), ("randomly_seed", "default"):
        if getattr(config.option, option, 0) == unset:
            setattr(config.option, option, 1)
    if hasattr(config.option, "numprocesses") and not IS_NESTED:
        vars(config.option).update(numprocesses=0, dist="no", distload=False, tx=[])
    outcome = yield
    forks.exit_status = None if outcome.excinfo else int(outcome.get_result() or 0)


def pytest_configure(config: Any) -> None:
    if not IS_NESTED:
        vars(config.option).update(continue_on_collection_errors=True, maxfail=0)


@functools.lru_cache(maxsize=None)
def wanted_files(_process: int) -> set[str]:
    return {name.partition("::")[0] for name in wanted_tests()}


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector: Any) -> Any:
    """A file without a wanted test is not imported, unless the command names a test in it."""
    files = wanted_files(os.getpid())
    if (files and type(collector) is pytest.Module and name_of(collector) not in files
            and not any("::" in word for word in collector.config.args)):
        return CollectReport(collector.nodeid, "passed", None, [])
    if isinstance(collector, pytest.Module):
        draws.align(name_of(collector))
    return None


def pytest_collectreport(report: Any) -> None:
    if report.passed:
        opened.add(name_of(report))
    if not report.failed:
        tell()
        return
    lines = text(report.longreprtext).splitlines()
    cause = " ".join(line[1:].strip() for line in lines if line.startswith("E ")) or " ".join(lines)
    uncollected[name_of(report) or "the suite"] = cause[-LONGEST_MESSAGE:]


def pytest_itemcollected(item: Any) -> None:
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    spellings[name_of(item)] = with_values(name_of(item), parameters)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config: Any, items: list[Any]) -> Wrapper:
    def would_know(name: str) -> bool:
        file = name.partition("::")[0]
        return file in opened or (file.startswith(PREFIX) and "::" in name
                                  and not (config.rootpath / file[len(PREFIX):]).exists())

    yield
    importing.close()
    forks.serve_in_first_run()
    for file, message in uncollected.items():
        tell(uncollected=file, message=message)
    digests.update(digests_of(spellings))
    seek(spellings, would_know)
    chosen = choose([name_of(item) for item in items], digests)
    running.update(has_tests=bool(items))
    items[:] = [item for item in items if name_of(item) in chosen]


def pytest_sessionfinish(session: Any) -> None:
    if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and (running.get("has_tests")
                                                                     or wanted_tests()):
        session.exitstatus = pytest.ExitCode.OK
    if not session.testsfailed and not IS_NESTED:  # nobody reads it, and it can outlast a round
        session.config.option.no_summary = True
    if wants_facts():
        forks.teach(lessons.written())
        reach.tell_code(session.config.pluginmanager.get_plugins())


def observed(item: Any) -> Any:
    """The code of other kinds of test, such as a doctest, is not in a statement."""
    if not wants_facts() or SCOPE_VARIABLE in os.environ or not isinstance(item, pytest.Function):
        return contextlib.nullcontext()
    definition = re.split(r"::|\[", item.nodeid.partition("::")[2])[0]
    return reach.observed(name_of(item), reach.file_of(item.module), definition, fixtures)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Wrapper:
    is_shared = reach.listeners and fixturedef.scope != "function"
    with reach.listening(reach.by_fixture[fixturedef]) if is_shared else contextlib.nullcontext():
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item: Any) -> None:
    fixtures.update(getattr(getattr(item, "_request", None), "_fixture_defs", {}).values())


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: Any) -> Wrapper:
    running.clear()
    measured.clear()
    running.update(test=name_of(item), status="ok", scope="none", repeats=1,
                   values=digests.get(name_of(item)))
    tell(begin=name_of(item))
    fixtures.clear()
    with observed(item):
        outcome = yield
    problem = tracer.kernelgate_trace_flush()
    if problem:  # a spoilt context would fail every later test, so a new process takes those
        end_as("failed", problem.decode())
        item.session.shouldstop = problem.decode()
    if not outcome.excinfo:
        tell(**running)


def align_draws(item: Any) -> None:
    draws.align(spellings.get(name_of(item), name_of(item)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: Any) -> None:
    align_draws(item)


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: Any) -> Wrapper:
    """unittest's fixtures run within this call."""
    align_draws(item)  # again, since which test sets up a shared fixture differs from run to run
    owner = type(getattr(item, "instance", None))
    measured.update(scope=f"{name_of(item)!a} {os.getpid()} {next(attempts)}", repeats=1)
    with pytest.MonkeyPatch.context() as patch, scope(measured["scope"]):
        for name in UNITTEST_FIXTURES:
            if hasattr(owner, name):
                patch.setattr(owner, name, scope(None)(getattr(owner, name)))
        yield


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: Any) -> Wrapper:
    """Only its reports come back from a forked test."""
    report = (yield).get_result()
    report.kernelgate = dict(measured)
    if call.when == "teardown" and os.getpid() != forks.own_process:
        report.kernelgate_problem = (tracer.kernelgate_trace_flush() or b"").decode()


def pytest_runtest_logreport(report: Any) -> None:
    is_subtest = hasattr(report, "context")
    running.update(getattr(report, "kernelgate", {}))
    if report.outcome == "rerun":
        running.update(status="ok")
    elif report.failed:
        end_as("failed", reason_of(report), report.when == "call")
    elif report.skipped and not is_subtest:
        end_as("skipped", reason_of(report))
    if getattr(report, "kernelgate_problem", None):
        end_as("failed", report.kernelgate_problem)
