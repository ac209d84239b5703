"""Makes a command's later runs forks of its first, from a point before that started CUDA.

At such a point the process forks. The child goes on, and the parent becomes the server: it tells
the runner how each child ended, and forks again when asked. A later point takes over from it.
"""
from __future__ import annotations

import atexit
import builtins
import contextlib
import gc
import mmap
import os
import random
import sys
import threading
import time
from pathlib import Path
from typing import Any, Callable, Iterator

from kernelgate_lessons import follow
from kernelgate_suite import FOLDER

REQUESTS, REPLIES = 3, 4
# A fork costs a few percent of the imports before it, so it must save more than that.
LEAST_SAVING_S, LEAST_SHARE = 0.1, 0.15

# A Python that the command starts along the way is not the whole run.
is_command = os.environ.pop("KERNELGATE_FORKS", None) == str(os.getpid())
own_process = os.getpid()
is_first_run = True
exit_status: int | None = None  # once it is known
lessons = mmap.mmap(-1, 1 << 20)  # which forks share
if is_command:
    os.set_inheritable(REQUESTS, False)
    os.set_inheritable(REPLIES, False)


@atexit.register
def end_early() -> None:
    """Taking PyTorch's modules apart takes longer than a round of a few tests."""
    if exit_status is not None and not is_first_run and os.getpid() == own_process:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(exit_status)


def reply(line: str) -> None:
    with contextlib.suppress(OSError):
        os.write(REPLIES, f"{line}\n".encode())


def can_fork() -> bool:
    return is_command and os.getpid() == own_process and not any(FOLDER.glob("*.trace"))


def has_threads() -> bool:
    """A plug-in's daemon serves xdist's workers or a time limit, and no test waits for it. Nor
    does anything for jemalloc's, which transformers starts by way of pandas and pyarrow."""
    idle = [thread for thread in threading.enumerate() if thread.daemon
            and str(getattr(vars(thread).get("_target"), "__module__", "")).startswith("pytest_")]
    names = []
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):  # it has just ended
            names.append((task / "comm").read_bytes())
    return len(names) > 1 + len(idle) + names.count(b"jemalloc_bg_thd\n")


def keeps_threads() -> bool:
    """A fork would wait for them for ever, as for OpenMP's. OpenBLAS ends its own at any fork."""
    if has_threads():
        os.waitpid(os.fork() or os._exit(0), 0)
    return has_threads()


def take_lessons() -> bytes:
    text = lessons[:lessons.find(b"\0")]
    lessons[0] = 0
    return text


def teach(text: bytes) -> None:
    """The next run follows these before anything else, and becomes the server if it can."""
    if is_command and is_first_run and os.getpid() == own_process and len(text) < len(lessons):
        lessons.write(text)


def hash_triton() -> None:
    """Its first launch would, in every run. Another release may lack this."""
    with contextlib.suppress(Exception):
        sys.modules["triton.runtime.cache"].triton_key()


def serve() -> None:
    """Returns in a fork, or at once if none can be made."""
    global own_process, is_first_run
    if not can_fork():
        return
    hash_triton()
    sys.stdout.flush()
    sys.stderr.flush()
    gc.freeze()  # or each fork copies the whole heap, only to find no garbage in it
    taught = b""
    state = random.getstate()  # which Python replaces in a fork
    while child := os.fork():
        reply(str(os.waitpid(child, 0)[1]))
        if not os.read(REQUESTS, 1):
            os._exit(0)
        is_first_run = False
        taught = take_lessons()
    own_process = os.getpid()
    random.setstate(state)
    if taught:
        follow(taught)
    if taught and not keeps_threads():
        serve()


def serve_in_first_run() -> None:
    if is_first_run and can_fork() and not keeps_threads():
        serve()


@contextlib.contextmanager
def importing_through(hook: Callable[..., Any]) -> Iterator[None]:
    """A hook that someone else sets meanwhile stays."""
    plain, builtins.__import__ = builtins.__import__, hook
    try:
        yield
    finally:
        if builtins.__import__ is hook:
            builtins.__import__ = plain


@contextlib.contextmanager
def serving_after_imports(is_own: Callable[[str], bool]) -> Iterator[None]:
    """Most suites start CUDA as they are collected, so each of their slow imports may be the last.
    Only the project's own statements count: after those, no library is half imported."""
    plain = builtins.__import__
    served_s = 0.0

    def importing(name: str, *arguments: Any, **keywords: Any) -> Any:
        nonlocal served_s
        __tracebackhide__ = True  # noqa: F841
        module = plain(name, *arguments, **keywords)
        spent_s = time.process_time()  # since the last fork
        if (spent_s > max(LEAST_SAVING_S, LEAST_SHARE * served_s) and arguments and arguments[0]
                and is_own(str(arguments[0].get("__file__")))):
            served_s += spent_s
            serve_in_first_run()
        return module

    with importing_through(importing) if is_command else contextlib.nullcontext():
        yield
