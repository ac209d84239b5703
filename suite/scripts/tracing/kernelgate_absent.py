"""Lets a test file be collected on the base's code, though it imports something that is new.

Only the tests that use the new thing then fail there, and the file's others can be compared. An
import within `try` or `if` is left alone, since the file may have an answer of its own.
"""
# mypy: allow-untyped-decorators
from __future__ import annotations

import ast
import builtins
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Generator, NoReturn

import pytest


class Absent:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Absent:
        if attribute.startswith("_"):  # pytest and Python look for such
            raise AttributeError(attribute)
        return Absent(f"{self._name}.{attribute}")

    def _refuse(self, *_arguments: Any, **_keywords: Any) -> NoReturn:
        raise ImportError(f"the base's code has no {self._name}")

    __call__ = __bool__ = __eq__ = __ne__ = _refuse
    __hash__ = object.__hash__


def plain_import_at(path: str, line: int) -> ast.Import | ast.ImportFrom | None:
    return next((node for node in ast.parse(Path(path).read_bytes()).body
                 if isinstance(node, (ast.Import, ast.ImportFrom)) and node.lineno == line), None)


def stand_in(statement: ast.Import | ast.ImportFrom, name: str, module: Any) -> Any:
    """What the statement takes its names from. `import a.b` binds a, which may be there."""
    if isinstance(statement, ast.ImportFrom):
        return SimpleNamespace(**{each.name: getattr(module, each.name, Absent(each.name))
                                  for each in statement.names})
    has_alias = any(each.name == name and each.asname for each in statement.names)
    return Absent(name) if has_alias else sys.modules.get(name.partition(".")[0], Absent(name))


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: Any) -> Generator[None, Any, None]:
    real = builtins.__import__

    def lenient(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (),
                level: int = 0) -> Any:
        caller = sys._getframe(1)
        path, module = caller.f_globals.get("__file__"), None
        if path != str(collector.path):
            return real(name, globals, locals, fromlist, level)
        try:
            module = real(name, globals, locals, fromlist, level)
        except ModuleNotFoundError:
            if not plain_import_at(path, caller.f_lineno):
                raise
        if module and all(each == "*" or hasattr(module, each) for each in fromlist or ()):
            return module
        statement = plain_import_at(path, caller.f_lineno)
        return stand_in(statement, name, module) if statement else module

    with pytest.MonkeyPatch.context() as patch:
        if type(collector) is pytest.Module:
            patch.setattr(builtins, "__import__", lenient)
        yield
