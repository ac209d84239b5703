"""A digest of the project's Python code that a test depends on.

The unit is a statement at the top of a file. A test has those in which it ran a function, and
every definition that they name, in turn: so also constants, cached functions, and kernels that a
JIT compiler reads and Python never runs. A statement that acts, and does not just define, belongs
to every test. Where a name could mean several definitions, it means them all.
"""
from __future__ import annotations

import ast
import collections
import functools
import hashlib
import re
from pathlib import Path
from typing import Iterable, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign)
BLOCKS = (ast.If, ast.Try, ast.ExceptHandler)
TEST_FILE = re.compile(r"(test_.*|.*_test)\.py")
# Python and pytest call these by themselves.
HOOK = re.compile(r"__\w+__|pytest_\w+|(setup|teardown)_module|(setUp|tearDown)Module")


def name_of_alias(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def bindings(node: ast.AST) -> set[str] | None:
    """The names that a statement defines, or None if it may do more than that."""
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        return None if HOOK.fullmatch(node.name) else {node.name}
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        return None if node.names[0].name == "*" else set(map(name_of_alias, node.names))
    if isinstance(node, ASSIGNMENTS):
        parts = [part for target in getattr(node, "targets", None) or [getattr(node, "target")]
                 for part in ast.walk(target)]
        is_plain = not any(isinstance(part, (ast.Attribute, ast.Subscript)) for part in parts)
        return {part.id for part in parts if isinstance(part, ast.Name)} if is_plain else None
    if isinstance(node, BLOCKS):
        inner = [bindings(child) for child in ast.iter_child_nodes(node)
                 if isinstance(child, (ast.stmt, ast.ExceptHandler))]
        return None if None in inner else {name for names in inner for name in names or ()}
    is_idle = isinstance(node, ast.Pass) or (isinstance(node, ast.Expr)
                                             and isinstance(node.value, ast.Constant))
    return set() if is_idle else None


def statements_of(module: ast.Module) -> Iterator[ast.stmt]:
    """Each imported name is a statement of its own."""
    for node in module.body:
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node)
        elif not (isinstance(node, ast.If) and "value='__main__'" in ast.dump(node.test)):
            yield node


class Unit:
    def __init__(self, file: File, node: ast.stmt) -> None:
        self.file, self.node, self.names = file, node, bindings(node)
        self.is_data = any(isinstance(part, ASSIGNMENTS) for part in (
            ast.walk(node) if isinstance(node, BLOCKS) else
            node.body if isinstance(node, ast.ClassDef) else [node]))
        start = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        self.lines = range(start, (node.end_lineno or start) + 1)

    @functools.cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(ascii((self.file.name, ast.dump(self.node))).encode()).digest()


class File:
    def __init__(self, path: str, name: str) -> None:
        self.name, self.is_of_tests = name, bool(TEST_FILE.fullmatch(Path(name).name))
        self.module = Path(name).parent.name if name.endswith("__init__.py") else Path(name).stem
        self.text = Path(path).read_bytes()
        self.units = [Unit(self, node) for node in statements_of(ast.parse(self.text))]
        self.has_star = bool(re.search(rb"\bimport\s+\*", self.text))


class Sources:
    def __init__(self, files: dict[str, File]) -> None:
        """`files` is by path."""
        self.files = files
        self.definitions: dict[str, list[Unit]] = collections.defaultdict(list)
        self.named: dict[Unit, list[Unit]] = {}
        self.words = collections.Counter(word for file in files.values()
                                         for word in re.findall(rb"\w+", file.text))
        for unit in (unit for file in files.values() for unit in file.units):
            for name in unit.names or ():
                self.definitions[name].append(unit)
        self.common = self.reach(unit for file in files.values() if not file.is_of_tests
                                 for unit in self.acting(file))
        self.common_digest = self.sum_up(self.common)

    def acting(self, file: File) -> list[Unit]:
        """A call whose result nothing names was made for its effect."""
        return [unit for unit in file.units if unit.names is None or (
            isinstance(unit.node, ASSIGNMENTS)
            and all(name == "_" or self.words[name.encode()] < 2 for name in unit.names)
            and any(isinstance(part, ast.Call) for part in ast.walk(unit.node)))]

    def anywhere(self, name: str, file: File) -> list[Unit]:
        return [unit for unit in self.definitions.get(name, ())
                if unit.file is file or not unit.file.is_of_tests]

    def meant_by(self, node: ast.AST, file: File) -> list[Unit]:
        if isinstance(node, ast.Name):
            return [unit for unit in self.definitions.get(node.id, ())
                    if unit.file is file or (file.has_star and not unit.file.is_of_tests)]
        if isinstance(node, ast.ImportFrom):
            module = (node.module or "").rpartition(".")[2]
            return [unit for alias in node.names
                    for unit in [unit for unit in self.definitions.get(alias.name, ())
                                 if unit.file.module == module and unit.file is not file]
                    or self.anywhere(alias.name, file)]
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            # A function that getattr finds is seen to run, and __all__ would name them all.
            return [unit for unit in self.anywhere(node.value, file) if unit.is_data]
        return self.anywhere(node.attr, file) if isinstance(node, ast.Attribute) else []

    def reach(self, start: Iterable[Unit]) -> set[Unit]:
        reached: set[Unit] = set()
        waiting = list(start)
        while waiting:
            unit = waiting.pop()
            if unit not in self.named:
                self.named[unit] = list({meant for node in ast.walk(unit.node)
                                         for meant in self.meant_by(node, unit.file)})
            if unit not in reached:
                reached.add(unit)
                waiting += self.named[unit]
        return reached

    @staticmethod
    def sum_up(units: set[Unit]) -> bytes:
        """Their order within a file can matter, and their line numbers cannot."""
        ordered = sorted(units, key=lambda unit: (unit.file.name, unit.lines.start, unit.digest))
        return hashlib.sha256(b"".join(unit.digest for unit in ordered)).digest()

    def digest(self, path: str, ran: set[tuple[str, int]], fixtures: Iterable[str]) -> str:
        """Of a test in that file, which ran the functions at those lines."""
        file = self.files[path]
        units = [unit for place, line in ran for unit in self.files[place].units
                 if line in unit.lines]
        units += [unit for name in fixtures for unit in self.anywhere(name, file)]
        units += [unit for each in {file, *(unit.file for unit in units)}
                  for unit in self.acting(each) if each.is_of_tests]
        return hashlib.sha256(self.common_digest + self.sum_up(self.reach(units))).hexdigest()[:16]
