"""Gives a script's fork the random numbers of a fresh process: new ones, unless an import seeded.

Or all of a side's rounds would have one draw of their sizes or data, and the baseline another.
"""
from __future__ import annotations

import builtins
import contextlib
import sys
from typing import Any, Callable, Iterator

import kernelgate_forks as forks

# How to read a module's state, and where its `seed` is.
GENERATORS: dict[str, tuple[Callable[[Any], object], Callable[[Any], Any]]] = {
    "random": (lambda it: it.getstate(), lambda it: it),
    "numpy.random": (lambda it: it.get_state()[1].tobytes(), lambda it: it),
    "torch": (lambda it: it.default_generator.initial_seed(), lambda it: it.default_generator)}


@contextlib.contextmanager
def renewing_unseeded() -> Iterator[None]:
    """A library can seed a generator only after it has imported that."""
    plain = builtins.__import__
    first_states: dict[str, object] = {}

    def importing(*arguments: Any, **keywords: Any) -> Any:
        module = plain(*arguments, **keywords)
        for name, (state_of, _) in GENERATORS.items():
            if name not in first_states and name in sys.modules:
                with contextlib.suppress(Exception):  # it is half imported
                    first_states[name] = state_of(sys.modules[name])
        return module

    with forks.importing_through(importing):
        yield
    for name, (state_of, generator_of) in () if forks.is_first_run else GENERATORS.items():
        if name in first_states and state_of(sys.modules[name]) == first_states[name]:
            generator_of(sys.modules[name]).seed()
