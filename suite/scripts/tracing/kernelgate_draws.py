"""Gives every run, on both sides, the random numbers that the first one drew.

Forks share their generators, so a side would repeat one draw of sizes or data, and the other side
another. No seed of ours is used: a test passes with the numbers that it has without kernelgate.
"""
from __future__ import annotations

import collections
import contextlib
import os
import pickle
import sys
from pathlib import Path

from kernelgate_suite import IS_NESTED, hash_of

FOLDER = Path(os.environ["KERNELGATE_SHARED_FOLDER"])
GENERATORS = {"random": ("getstate", "setstate"), "numpy.random": ("get_state", "set_state"),
              "torch": ("get_rng_state", "set_rng_state"),
              "torch.cuda": ("get_rng_state", "set_rng_state")}
COMMAND = ascii(sys.argv[1:])
visits: collections.Counter[str] = collections.Counter()  # a rerun must not repeat a bad draw


def share(module: str, path: Path) -> None:
    library = sys.modules[module]
    get_state, set_state = (getattr(library, name) for name in GENERATORS[module])
    if path.exists():
        set_state(pickle.loads(path.read_bytes()))
    elif module != "torch.cuda" or library.is_initialized():
        path.write_bytes(pickle.dumps(get_state()))


def align(place: str) -> None:
    """Keeps the generators' states at a place's first visit, and restores them at later ones."""
    visits[place] += 1
    for module in () if IS_NESTED else GENERATORS:
        with contextlib.suppress(Exception):  # it is not imported, or a test has mocked it
            share(module, FOLDER / hash_of(f"{COMMAND} {place} {visits[place]} {module}"))
