"""Python runs this as it starts. It makes each round a fork after the first imports.

The fork returns from here, and Python goes on to the user's command as it always does.
"""
from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys

AT_START = set(sys.modules)


def run_hidden_namesake() -> None:
    here = os.path.dirname(__file__)
    folders = [folder for folder in sys.path if os.path.abspath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, folders)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def preload(modules: list[str]) -> None:
    """A suite's adapter chooses its own points to fork from."""
    if modules:
        from kernelgate_preload import preload_named
        preload_named(modules)
    elif "KERNELGATE_TRACER" not in os.environ and os.path.isfile(sys.argv[0]):
        from kernelgate_preload import preload_leading
        preload_leading(sys.argv[0], set(sys.modules) - AT_START)


def main() -> None:
    modules = os.environ.pop("KERNELGATE_PRELOAD", "").split()
    try:
        run_hidden_namesake()
    finally:
        if os.environ.get("KERNELGATE_FORKS") == str(os.getpid()):
            preload(modules)


main()
