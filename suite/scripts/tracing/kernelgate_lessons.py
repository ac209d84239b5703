"""The libraries that a command's first run imports, so that its later runs need not.

A library may read a variable as it is imported. So the project's changes to the environment are
noted among the imports, and made again in their places.
"""
from __future__ import annotations

import contextlib
import importlib
import json
import os
import sys
from types import FrameType
from typing import Any, Callable

from kernelgate_reach import file_of, name_in_project

SETTERS = ("/os.py", "/_collections_abc.py", "<frozen os>", "<frozen _collections_abc>")
PATCHERS = ("/monkeypatch.py", "/mock.py")

steps: list[Any] = []  # a module's name, or a variable's name and its value
seen: set[str] = set()


def note_imports() -> None:
    """Those in Python. They import what is compiled."""
    modules = {name: file_of(module) for name, module in list(sys.modules.items())
               if name not in seen}
    seen.update(modules)
    steps.extend(name for name, path in modules.items()
                 if path.endswith(".py") and not name_in_project(path))


def noting(change: Callable[..., None]) -> Callable[..., None]:
    def noted(name: bytes, *value: bytes) -> None:
        frame: FrameType = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.endswith(SETTERS):
            frame = frame.f_back
        if frame.f_code.co_filename.endswith(PATCHERS) or name_in_project(frame.f_code.co_filename):
            note_imports()
            steps.append((os.fsdecode(name), *map(os.fsdecode, value)))
        change(name, *value)

    return noted


def start_noting() -> None:
    vars(os).update(putenv=noting(os.putenv), unsetenv=noting(os.unsetenv))


def written(prefix: str = "") -> bytes:
    note_imports()
    return json.dumps([step for step in steps
                       if not isinstance(step, str) or step.startswith(prefix)]).encode()


def put(name: str, value: str | None = None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def follow(text: bytes) -> None:
    before: dict[str, str | None] = {}
    for step in json.loads(text):
        if isinstance(step, list):
            before.setdefault(step[0], os.environ.get(step[0]))
            put(*step)
        else:
            with contextlib.suppress(Exception):
                importlib.import_module(step)
    for name, value in before.items():
        put(name, value)
