"""Makes a Python program's rounds forks from after its libraries' imports.

None of the project's code has run by then, so each fork goes on as a fresh process would.
"""
from __future__ import annotations

import ast
import atexit
import contextlib
import importlib
import importlib.machinery
import importlib.util
import os
import sys
import time
import traceback
from pathlib import Path
from typing import Iterator

import kernelgate_forks as forks
import kernelgate_lessons as lessons
from kernelgate_reach import name_in_project
from kernelgate_seeds import renewing_unseeded


def import_named(modules: list[str]) -> None:
    try:
        for module in modules:
            importlib.import_module(module)
    except Exception:
        traceback.print_exc()
        forks.reply("unimportable")
        os._exit(1)
    with contextlib.suppress(Exception):
        if "torch" in sys.modules:  # its first optimiser would, for seconds in every round
            importlib.import_module("torch._dynamo")


def preload_named(modules: list[str]) -> None:
    with renewing_unseeded():
        import_named(modules)
        forks.serve()


def is_library(module: str) -> bool:
    spec = importlib.util.find_spec(module.partition(".")[0])
    if not spec or not spec.origin:
        return False
    return not spec.has_location or not name_in_project(f"{spec.origin}.py")


def leading_imports(script: Path) -> Iterator[ast.stmt]:
    """Up to its first statement of another kind, or its first import of the project."""
    tree = ast.parse(script.read_bytes())
    for statement in tree.body[ast.get_docstring(tree) is not None:]:
        if isinstance(statement, ast.Import):
            modules = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            modules = [statement.module]
        else:
            return
        if not all(map(is_library, modules)):
            return
        yield statement


def make_way(folder: str, modules: set[str]) -> None:
    """The script's own profile.py comes before the one that we have imported."""
    for name in modules:
        spec = importlib.machinery.PathFinder.find_spec(name.partition(".")[0], [folder])
        if spec and spec.origin:
            del sys.modules[name]


def teach_late_imports() -> None:
    """Only PyTorch's own. Another library's could come before a patch that it must see."""
    if forks.is_first_run:
        forks.teach(lessons.written("torch."))


def preload_leading(script: str, ours: set[str]) -> None:
    lessons.start_noting()
    atexit.register(teach_late_imports)
    folder = os.path.dirname(os.path.realpath(script))
    has_folder = not getattr(sys.flags, "safe_path", False)
    if has_folder:  # as Python is about to
        sys.path.insert(0, folder)
        make_way(folder, ours)
    with renewing_unseeded(), contextlib.suppress(Exception):  # the script will meet it again
        for statement in leading_imports(Path(script)):
            start_s = time.process_time()
            exec(compile(ast.Module([statement], []), script, "exec"), {})
            if time.process_time() > start_s + forks.LEAST_SAVING_S:
                forks.serve_in_first_run()
    if has_folder and folder in sys.path:
        sys.path.remove(folder)
