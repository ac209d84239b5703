"""A test's name without what is another in each checkout or process."""
from __future__ import annotations

import collections
import functools
import os
import re

ROOTS = os.environ.get("KERNELGATE_ROOTS", "").splitlines()
# pytest escapes an id. GoogleTest gives the bytes of what it cannot print, pointers among them.
UNSTEADY = re.compile("|".join([
    *(re.escape(f"{form}/") for root in ROOTS
      for form in (root, root.encode("unicode_escape").decode())),
    r" at 0x[0-9a-f]+", r"(?<=-byte object) <[^>]*>"]))
uses: collections.Counter[str] = collections.Counter()


@functools.lru_cache(maxsize=None)
def steady(name: str) -> str:
    """Those that become alike are numbered in the order of asking."""
    stem = UNSTEADY.sub("", name)
    uses[stem] += stem != name
    return f"{stem} #{uses[stem]}" if stem != name and uses[stem] > 1 else stem
