"""pytest calls a tuple or an object by its position, as in test[shape0], and so gives its name to
whatever is put before it. This spells such an id with values."""
from __future__ import annotations

import dataclasses
import enum
import inspect
import re
from typing import Any

MOST_DEPTH, MOST_MEMBERS = 8, 256
# Paths differ between the sides, and addresses and random numbers between runs.
FLEETING = re.compile(r"\b0x[0-9a-fA-F]{4}|/|\.\d{7}")
PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, enum.Enum)


def spell(value: Any, depth: int = 0) -> str:
    """An array is known by its shape and type: its contents may be random, or on the device."""
    if isinstance(value, PLAIN) or type(value).__name__.lower().endswith(("dtype", "device")):
        return repr(value)
    if inspect.isclass(value) or inspect.isroutine(value):
        return str(value.__qualname__)
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        return f"{tuple(value.shape)} of {value.dtype}"
    if dataclasses.is_dataclass(value):
        value = [type(value), *(getattr(value, field.name) for field in dataclasses.fields(value))]
    if (not isinstance(value, (tuple, list, dict, set, frozenset)) or depth > MOST_DEPTH
            or len(value) > MOST_MEMBERS):
        raise ValueError
    members = value.items() if isinstance(value, dict) else value
    parts = [spell(member, depth + 1) for member in members]
    return f"({','.join(parts if isinstance(value, (tuple, list)) else sorted(parts))})"


def with_values(name: str, parameters: dict[str, Any]) -> str:
    """A value that cannot be spelt keeps its position."""
    def replace(match: re.Match[str]) -> str:
        try:
            spelt = spell(parameters[match[1]])
        except Exception:  # any of the user's properties may have run
            return match[0]
        return match[0] if FLEETING.search(spelt) else f"{match[1]}={spelt}"

    keys = "|".join(map(re.escape, sorted(parameters, key=len, reverse=True)))
    return re.sub(rf"(?<=[\[-])({keys})\d+(?=[\]-])", replace, name) if keys else name
