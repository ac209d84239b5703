"""JSON as benchmark programs really write it, with errors that name the key path."""
from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, TypeVar

LIMIT_MIB = 256
Kind = TypeVar("Kind")

# Strings come first in each pattern, so that nothing inside one is taken for a number.
STRING = r'"(?:[^"\\]|\\.)*"'
C_NON_NUMBER = re.compile(STRING + r"|(?i:[-+]?\b(nan|inf(?:inity)?)\b(?:\(\w*\))?)")
LOCAL_MEMBER = re.compile(STRING + r"|(:\s*-?\d+(?:,\d|\.\d+[.,]\d))")
NUMBER = re.compile(STRING + r"|(-?\d+(?:[.,]\d+)+(?:[eE][-+]?\d+)?)")
DECIMAL_COMMA = re.compile(r"-?\d+,\d+(?:[eE][-+]?\d+)?")
THOUSANDS_COMMA = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Refusal(Exception):
    """The input cannot be imported. The message says where, and what to do."""


@dataclass(frozen=True)
class Node:
    """A JSON value and the way to it. An absent key gives a node whose value is None."""
    value: Any
    place: str = ""

    def __getitem__(self, key: str) -> Node:
        members = {} if self.value is None else self._as(dict, "an object")
        return Node(members.get(key), f"{self.place}.{key}" if self.place else key)

    def has(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def elements(self) -> list[Node]:
        """An absent list is empty, since nvbench writes empty lists as null."""
        return list(self.each())

    def each(self) -> Iterator[Node]:
        """For lists of samples, whose nodes would take ten times their memory."""
        values = [] if self.value is None else self._as(list, "a list")
        return (Node(value, f"{self.place}[{index}]") for index, value in enumerate(values))

    def text(self, default: str | None = None) -> str:
        if self.value in (None, "") and default is not None:
            return default
        text = self._as(str, "text")
        if not text:
            raise self.refusal("must not be empty")
        return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")

    def remark(self) -> str:
        """Text that no verdict rests on, so a value of another kind is no flaw."""
        return self.text("") if isinstance(self.value, str) else ""

    def number(self) -> float:
        """Null is NaN, which is how strict JSON writers spell it."""
        return math.nan if self.value is None else self._as(float, "one unambiguous number")

    def refusal(self, complaint: str) -> Refusal:
        found = "absent" if self.value is None else json.dumps(self.value)[:60]
        return Refusal(f"{self.place}: {complaint}, but is {found}; correct it, or run the "
                       "benchmark again")

    def _as(self, kind: type[Kind], description: str) -> Kind:
        if not isinstance(self.value, kind):
            raise self.refusal(f"must be {description}")
        return self.value


def read_bytes(path: Path) -> bytes:
    """A pipe or a device has no size to ask for, so it is read up to the limit."""
    limit, data = LIMIT_MIB << 20, b""
    try:
        size = path.stat().st_size
        if size <= limit:
            with path.open("rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise Refusal(f"cannot read it: {error.strerror}; check the path") from error
    if max(size, len(data)) > limit:
        raise Refusal(f"larger than the limit of {LIMIT_MIB} MiB; use a smaller file")
    return data


def _undo_locale(text: str) -> str:
    """A number that could be read two ways becomes a string: harmless unless it is a time."""
    numbers = [number for number in NUMBER.findall(text) if DECIMAL_COMMA.fullmatch(number)]
    commas_are_decimal = not all(THOUSANDS_COMMA.fullmatch(number) for number in numbers)

    def respell(match: re.Match[str]) -> str:
        number = match[1]
        if not number or ("," not in number and number.count(".") == 1):
            return match[0]
        if commas_are_decimal and DECIMAL_COMMA.fullmatch(number):
            return number.replace(",", ".")
        return f'"{number}"'

    return NUMBER.sub(respell, text)


def _repair(text: str) -> str:
    """C++ streams write nan and inf bare, and follow the program's locale."""
    text = C_NON_NUMBER.sub(lambda match: "NaN" if match[1] else match[0], text)
    return _undo_locale(text) if any(LOCAL_MEMBER.findall(text)) else text


def _parse(text: str) -> Any:
    # The first of two equal keys wins: Google Benchmark puts users' counters after its own.
    return json.loads(text, parse_int=float, strict=False,
                      object_pairs_hook=lambda pairs: dict(reversed(pairs)))


def _read_text(path: Path) -> str:
    data = read_bytes(path)
    return data.decode(json.detect_encoding(data))


def load(path: Path) -> Node:
    try:
        text = _read_text(path)
        if not text or text.isspace():
            raise Refusal("the file is empty; run the benchmark again")
        try:
            return Node(_parse(text))
        except json.JSONDecodeError:
            return Node(_parse(_repair(text)))
    except UnicodeDecodeError as error:
        raise Refusal(f"byte {error.start}: neither UTF-8 nor UTF-16; save it as UTF-8") from error
    except json.JSONDecodeError as error:
        cause = "the JSON is truncated" if error.pos >= len(error.doc.rstrip()) or \
            error.msg.startswith("Unterminated") else f"not valid JSON ({error.msg})"
        raise Refusal(f"line {error.lineno}: {cause}; have the tool write JSON to a file of its "
                      "own, and let it finish") from error
    except RecursionError as error:
        raise Refusal("nested too deeply to be benchmark results; check the path") from error
