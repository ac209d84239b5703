"""What a statement at the top of a Python file defines, and what it does as it is imported."""
from __future__ import annotations

import ast
import re
from typing import Iterable, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign)
IMPORTS = (ast.Import, ast.ImportFrom)
BLOCKS = (ast.If, ast.Try, ast.ExceptHandler)
MEMBERS = (ast.Attribute, ast.Subscript)
# Python and pytest use these by themselves.
HOOK = re.compile(r"__getattr__|pytest_\w+|pytestmark")
MAIN = ast.dump(ast.parse("__name__ == '__main__'", mode="eval").body)


def statements_of(module: ast.Module, is_of_tests: bool) -> Iterator[ast.stmt]:
    """Each imported name is a statement of its own, and so is each test of a class."""
    for node in module.body:
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node)
        elif isinstance(node, ast.ClassDef) and is_of_tests:
            tests = [each for each in node.body
                     if isinstance(each, FUNCTIONS) and each.name.startswith("test")]
            node.body = [each for each in node.body if each not in tests]
            yield from (node, *tests)
        elif isinstance(node, ast.If) and ast.dump(node.test) == MAIN:
            yield from node.orelse
        else:
            yield node


def bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from bound_by(child)


def only_defines(node: ast.AST) -> bool:
    if isinstance(node, IMPORTS):
        return node.names[0].name != "*"
    if isinstance(node, ASSIGNMENTS):
        return not any(isinstance(part, MEMBERS) and isinstance(part.ctx, ast.Store)
                       for part in ast.walk(node))
    if isinstance(node, (*BLOCKS, ast.ClassDef)):
        return all(only_defines(child) for child in ast.iter_child_nodes(node)
                   if isinstance(child, (ast.stmt, ast.ExceptHandler)))
    return isinstance(node, (*FUNCTIONS, ast.Pass)) or (isinstance(node, ast.Expr)
                                                        and isinstance(node.value, ast.Constant))


def head_of(node: ast.AST) -> Iterator[ast.AST]:
    """Its nodes, but for the bodies of functions."""
    yield node
    for child in ([node.args, *node.decorator_list] if isinstance(node, FUNCTIONS)
                  else ast.iter_child_nodes(node)):
        yield from head_of(child)


def spell(node: ast.AST) -> str:
    """Without what lies within it."""
    def outline(value: object) -> object:
        return (list(map(outline, value)) if isinstance(value, list)
                else isinstance(value, ast.AST) or value)

    return ascii([type(node).__name__, *(outline(value) for field, value in ast.iter_fields(node)
                                         if field != "body" or not isinstance(node, FUNCTIONS))])


def decorators_in(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    return [getattr(each, "func", each) for node in nodes
            for each in getattr(node, "decorator_list", ())]


def callees_in(nodes: list[ast.AST]) -> list[ast.AST]:
    return [node.func for node in nodes if isinstance(node, ast.Call)] + decorators_in(nodes)


def root_of(node: ast.AST) -> ast.AST:
    """The a of a.b[c].d."""
    return root_of(node.value) if isinstance(node, MEMBERS) else node


def changed_in(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The variables that are global, are assigned into, or have a method called for its effect."""
    for node in nodes:
        if isinstance(node, ast.Global):
            yield from node.names
        elif isinstance(node, MEMBERS) and not isinstance(node.ctx, ast.Load):
            yield getattr(root_of(node), "id", "")
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            yield getattr(root_of(node.value.func), "id", "")


def computes_a_name(call: ast.Call) -> bool:
    return getattr(call.func, "id", "") in ("getattr", "vars", "globals") and not any(
        isinstance(name, ast.Constant) for name in call.args[1:2])


def mentioned_in(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """To import a name, or to list it in __all__, is no use of it."""
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.alias) and node.asname:
            yield node.name
