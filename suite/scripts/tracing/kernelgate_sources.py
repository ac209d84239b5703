"""A digest of the project's Python code that a test depends on.

The unit is a statement at the top of a file. A test has those in which it ran a function, and
every definition that they name, in turn: so also constants, cached functions, and kernels that a
JIT compiler reads and Python never runs. Where a name could mean several definitions, it means
them all.

What may reach a test by another way than its name belongs to every test: a statement that acts,
and data that nothing names. Of those only the head counts, which is what runs at import, since
the functions in them are seen when they run.
"""
from __future__ import annotations

import ast
import collections
import functools
import hashlib
import re
from pathlib import Path
from typing import Iterable, Tuple

from kernelgate_statements import (ASSIGNMENTS, BLOCKS, FUNCTIONS, HOOK, IMPORTS, bound_by,
                                   callees_in, changed_in, computes_a_name, decorators_in, head_of,
                                   mentioned_in, only_defines, root_of, spell, statements_of)

Places = Iterable[Tuple[str, int]]  # of functions: each one's path and first line
TEST_FILE = re.compile(r"test_.*|.*_test")


class Unit:
    def __init__(self, file: File, node: ast.stmt, whole: Unit | None = None) -> None:
        """With `whole`, it is the head of that."""
        self.file, self.node, self.whole = file, node, whole or self
        self.nodes = list(head_of(node) if whole else ast.walk(node))
        self.names = set(bound_by(node))
        self.is_data = isinstance(node, (*ASSIGNMENTS, ast.ClassDef, *BLOCKS)) and any(
            isinstance(part, ASSIGNMENTS) for part in head_of(node))
        start = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        self.lines = range(start, (node.end_lineno or start) + 1)

    @functools.cached_property
    def head(self) -> Unit:
        return Unit(self.file, self.node, self)

    @functools.cached_property
    def writes(self) -> bool:
        return not self.file.names.union(("self", "cls")).isdisjoint(changed_in(self.nodes))

    @functools.cached_property
    def digest(self) -> bytes:
        spelt = ast.dump(self.node) if self.whole is self else list(map(spell, self.nodes))
        return hashlib.sha256(ascii((self.file.name, spelt)).encode()).digest()


class File:
    def __init__(self, path: str, name: str) -> None:
        self.name = name
        self.module = Path(name).parent.name if name.endswith("__init__.py") else Path(name).stem
        self.is_of_tests = bool(TEST_FILE.fullmatch(Path(name).stem))
        text = Path(path).read_bytes()
        self.units = [Unit(self, node) for node in statements_of(ast.parse(text), self.is_of_tests)]
        self.names = {name for unit in self.units for name in unit.names}
        self.words = set(re.findall(r"\w+", text.decode(errors="replace")))
        self.has_star = bool(re.search(rb"\bimport\s+\*", text))

    def may_use(self, other: File) -> bool:
        return other is self or not other.is_of_tests or other.module in self.words


class Sources:
    def __init__(self, files: dict[str, File], at_import: Places, hears_all_threads: bool) -> None:
        """`files` is by path, and `at_import` ran before the first test."""
        self.files, self.hears_all_threads = files, hears_all_threads
        self.definitions: dict[str, list[Unit]] = collections.defaultdict(list)
        self.mentioned: set[str] = set()
        self.edges: dict[Unit, set[Unit]] = {}
        for unit in (unit for file in files.values() for unit in file.units):
            self.mentioned.update(mentioned_in(unit.nodes))
            for name in unit.names:
                self.definitions[name].append(unit)
        self.shared = {file: list(filter(None, map(self.shared_part, file.units)))
                       for file in files.values()}
        self.common_digest = self.sum_up(self.reach(
            [unit for file in files.values() if not file.is_of_tests for unit in self.shared[file]]
            + [unit for unit in self.at(at_import) if isinstance(unit.node, FUNCTIONS)
               and unit.writes and not unit.file.is_of_tests]))

    def at(self, places: Places) -> list[Unit]:
        return [unit for path, line in places if path in self.files
                for unit in self.files[path].units if line in unit.lines]

    def acts(self, unit: Unit) -> bool:
        """Also by calling the project's code that writes, or a method of its that decorates."""
        head = unit.head.nodes
        owners = [root_of(each) for each in decorators_in(head) if isinstance(each, ast.Attribute)]
        return (not only_defines(unit.node)
                or any(each.writes for each in self.reach(self.meant(callees_in(head), unit.file)))
                or not all(isinstance(each.node, (*IMPORTS, *BLOCKS))
                           for each in self.reach(self.meant(owners, unit.file))))

    def shared_part(self, unit: Unit) -> Unit | None:
        if any(map(HOOK.fullmatch, unit.names)):
            return unit
        if self.acts(unit):
            return unit.head if self.hears_all_threads else unit
        is_unnamed = any(name not in self.mentioned and not name.endswith("__")
                         for name in unit.names)
        is_test = unit.file.is_of_tests and isinstance(unit.node, ast.ClassDef)
        return unit.head if unit.is_data and is_unnamed and not is_test else None

    def anywhere(self, name: str, file: File) -> list[Unit]:
        return [unit for unit in self.definitions.get(name, ()) if file.may_use(unit.file)]

    def meant_by(self, node: ast.AST, file: File) -> list[Unit]:
        if isinstance(node, ast.Name):
            return [unit for unit in self.anywhere(node.id, file)
                    if unit.file is file or file.has_star]
        if isinstance(node, ast.ImportFrom):
            module = (node.module or "").rpartition(".")[2]
            return [unit for alias in node.names
                    for unit in [unit for unit in self.definitions.get(alias.name, ())
                                 if unit.file.module == module and unit.file is not file]
                    or self.anywhere(alias.name, file)]
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            # A function that getattr finds is seen to run, and __all__ would name them all.
            return [unit for unit in self.anywhere(node.value, file) if unit.is_data]
        if isinstance(node, ast.Call) and computes_a_name(node):
            modules = set(mentioned_in(node.args[:1])) if node.args else {file.module}
            return [unit.head for each in self.files.values() if each.module in modules
                    for unit in each.units if unit.is_data]
        return self.anywhere(node.attr, file) if isinstance(node, ast.Attribute) else []

    def meant(self, nodes: Iterable[ast.AST], file: File) -> set[Unit]:
        return {unit for node in nodes for unit in self.meant_by(node, file)}

    def needed_by(self, unit: Unit) -> set[Unit]:
        """A head that only names a function does not run it."""
        named = self.meant(unit.nodes, unit.file)
        if unit.whole is unit:
            return named
        return {each.whole.head for each in named} | self.meant(callees_in(unit.nodes), unit.file)

    def reach(self, start: Iterable[Unit]) -> set[Unit]:
        reached: set[Unit] = set()
        waiting = list(start)
        while waiting:
            unit = waiting.pop()
            if unit not in self.edges:
                self.edges[unit] = self.needed_by(unit)
            if unit not in reached:
                reached.add(unit)
                waiting += self.edges[unit]
        return reached

    @staticmethod
    def sum_up(units: set[Unit]) -> bytes:
        """Their order within a file can matter, and their line numbers cannot."""
        ordered = sorted(units, key=lambda unit: (unit.file.name, unit.lines.start, unit.digest))
        return hashlib.sha256(b"".join(unit.digest for unit in ordered)).digest()

    def digest(self, path: str, name: str, ran: Places) -> str:
        """Of a test that its file defines under `name`."""
        file = self.files[path]
        units = self.reach([unit for unit in file.units if name in unit.names] + self.at(ran))
        units |= self.reach(unit for each in {file, *(unit.file for unit in units)}
                            if each.is_of_tests for unit in self.shared[each])
        return hashlib.sha256(self.common_digest + self.sum_up(units)).hexdigest()[:16]
