"""What counts as a barrier, a bounds guard or a clamp, and what is left when it is removed.

In doubt the rules take a site, since one that they miss would go unseen. reviewed.ini names those
that they take wrongly.
"""
import re
from collections.abc import Iterator
from typing import NamedTuple

from bench.mutants.device_code import (Function, Span, closing_bracket, expression_around, split,
                                       statement_after, trimmed)

BARRIER = re.compile(r"""\b(?:
    __syncthreads | __syncwarp | __barrier_sync\w* | __pipeline_wait_prior | __mbarrier_\w*wait\w*
  | (?:\w+::)+ (?:sync | wait\w* | pipeline_consumer_wait_prior | cp_async_\w*wait\w*)
  | (?:\w+::)* \w+ (?:\(\) | \[\w+\])? (?:\.|->) (?:sync | \w*wait\w*)
  | asm (?:\s+volatile)?
) (?:<\w+>)? \(""", re.X)
BARRIER_IN_PTX = re.compile(r"\bbar(rier)?\.[\w.]*(sync|wait)|\b(mbarrier|cp\.async)\.\S*wait")
VOTING_BARRIER = re.compile(r"\b__syncthreads_(?:or|and|count)(?=\()")
COMPARISON = re.compile(r"\s([<>]=?|==)\s")
REAL_TYPE = r"\b(?:float|double|[Rr]eal|(?:__nv_|__)?(?:half|bfloat16))[234]?\b"
REAL_NUMBER = r"\b\d+\.\d*|\b\d+e-?\d"
CONSTANT = r"[A-Z][A-Z0-9_]+"


class Removal(NamedTuple):
    kind: str
    edits: list[tuple[Span, str]]


class Comparison(NamedTuple):
    span: Span
    left: str
    operator: str
    right: str


def names_in(text: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*", text))


def real_names(code: str) -> set[str]:
    """The variables, parameters and fields that are declared as real numbers."""
    names = set()
    for found in re.finditer(REAL_TYPE, code):
        end = code.find(";", found.end())
        for part in split(code, Span(found.end(), end), ","):
            name = re.match(r"[*&]?\s*(\w+)\s*(?:[=\[)]|$)", part.of(code))
            if not name:
                break
            names.add(name[1])
    return names


class Finder:
    """Of one function."""

    def __init__(self, text: str, code: str, function: Function, real_fields: set[str]) -> None:
        self.text, self.code, self.function = text, code, function
        self.reals = real_names(code[function.whole.start:function.whole.end + 1])
        self.real_fields = real_fields
        self.loop_heads = [Span(found.end(), closing_bracket(code, found.end() - 1))
                           for found in self.matches(r"\b(for|while) \(")]

    def matches(self, pattern: str | re.Pattern[str]) -> Iterator[re.Match[str]]:
        return re.compile(pattern).finditer(self.code, *self.function.body)

    def call_at(self, found: re.Match[str]) -> Span:
        return Span(found.start(), closing_bracket(self.code, found.end() - 1) + 1)

    def barriers(self) -> Iterator[Removal]:
        for found in self.matches(BARRIER):
            call = self.call_at(found)
            if not found[0].startswith("asm") or BARRIER_IN_PTX.search(call.of(self.text)):
                is_statement = self.code[call.end] == ";"  # otherwise it is polled
                yield Removal("barrier", [(call, "(void)0" if is_statement else "true")])
        for found in self.matches(VOTING_BARRIER):
            yield Removal("barrier", [(Span(*found.span()), "(bool)")])

    def is_data(self, operand: str) -> bool:
        operand = re.sub(r"\b(sizeof|KG_COUNT)\([^()]*\)", "", operand)
        fields = set(re.findall(r"(?:\.|->)(\w+)", operand))
        return bool(re.search(rf"\[|{REAL_NUMBER}|{REAL_TYPE}", operand)
                    or fields & self.real_fields or (names_in(operand) - fields) & self.reals)

    def comparison_of_positions(self, clause: Span) -> Comparison | None:
        sides = split(self.code, clause, COMPARISON.pattern)
        if len(sides) != 2:
            return None
        left, right = (side.of(self.code) for side in sides)
        if re.search(rf"\w\([^)]|^{CONSTANT}$", left) or self.is_data(clause.of(self.code)):
            return None
        return Comparison(clause, left, self.code[sides[0].end:sides[1].start].strip(), right)

    def leaves(self, condition: Span) -> bool:
        return bool(re.compile(r"\)\s*(return|continue|break)\b").match(self.code, condition.end))

    def bounds_among(self, condition: Span, clauses: list[Span]) -> list[Comparison]:
        """Tests against an extent; and against 0, where that is a range's start or an index's."""
        tests = [test for clause in clauses if (test := self.comparison_of_positions(clause))
                 and (test.operator != "==" or self.leaves(condition) and test.left.isidentifier())]
        bounds = [test for test in tests if not test.right.isdigit()]
        guarded = statement_after(self.code, condition.end).of(self.code)
        indices = " ".join([test.left for test in bounds] + re.findall(r"\[[^\]]*\]", guarded))

        def starts_a_range(test: Comparison) -> bool:
            is_index = re.search(rf"(?<![\w.]){re.escape(test.left)}\b", indices)
            return (test.right == "0" and bool(bounds or test.operator != "==")
                    and bool(is_index or guarded.startswith(" ? 0 :") and test.operator == "<"))

        return [test for test in tests if test in bounds or starts_a_range(test)]

    def value_in_bounds(self, condition: Span, test: Comparison) -> bool:
        rest = self.code[test.span.end:condition.end].lstrip()
        if rest.startswith("&&") or self.code[:test.span.start].rstrip().endswith("&&"):
            return True
        if self.leaves(condition) or "[" in rest:  # || keeps it from that access
            return False
        return test.operator.startswith(">" if test.right == "0" else "<")

    def is_a_condition(self, expression: Span) -> bool:
        """Not a loop's end, and not a comparison that serves as a number."""
        before = self.code[:expression.start].rstrip()
        after = self.code[expression.end:].lstrip(" \n)")
        return not (any(head.start <= expression.start < head.end for head in self.loop_heads)
                    or re.search(r"([-+*^]|[^&]&|[^|]\|)\s*(\(|=)$|constexpr \($", before[-40:])
                    and not after.startswith("?"))

    def guards(self) -> Iterator[Removal]:
        """All the bounds of one condition go together, and its other clauses stay."""
        conditions = {expression_around(self.code, found.start(1))
                      for found in self.matches(COMPARISON)}
        for condition in filter(self.is_a_condition, conditions):
            tests = self.bounds_among(condition, split(self.code, condition, r"&&|\|\|"))
            if tests:
                yield Removal("guard", [
                    (test.span, str(self.value_in_bounds(condition, test)).lower())
                    for test in tests])
        for found in self.matches(r"\b(\w+)(?= \? [^:;]*\[[^\]]*\b\1 - 1\b)"):
            yield Removal("guard", [(Span(*found.span()), "true")])

    def is_bounds_test(self) -> bool:
        """A function that only returns bounds. Each call of it is a guard of its own."""
        body = trimmed(self.code, *self.function.body)
        if not re.fullmatch(r"return\s[^;?]*;", body.of(self.code)):
            return False
        condition = trimmed(self.code, body.start + len("return"), body.end - 1)
        clauses = split(self.code, condition, "&&")
        return len(self.bounds_among(condition, clauses)) == len(clauses)

    def calls_of(self, bounds_tests: set[str]) -> Iterator[Removal]:
        for found in self.matches(r"\b(?:\w+(?:\[\w+\])?(?:\.|->|::))*(\w+)\("):
            if found[1] in bounds_tests:
                yield Removal("guard", [(self.call_at(found), "true")])

    def is_limit(self, name: str, value: str, limit: str) -> bool:
        if name == "max":
            return limit == "0"
        return value not in names_in(limit) and bool(
            re.search(rf" [-+] |\b{CONSTANT}$", f"{value} {limit}"))

    def clamps(self) -> Iterator[Removal]:
        """min(position, last), min(tile, rest) and max(position, 0) lose their second argument."""
        for found in self.matches(r"\b(min|max)\("):
            call = self.call_at(found)
            value, limit = split(self.code, Span(found.end(), call.end - 1), ",")
            if self.is_limit(found[1], value.of(self.code), limit.of(self.code)):
                yield Removal("clamp", [(Span(*found.span(1)), ""),
                                        (Span(value.end, limit.end), "")])
