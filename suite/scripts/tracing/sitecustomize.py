"""Python runs this as it starts. For `preload`, it makes each round a fork after those imports.

The fork returns from here, and Python goes on to the user's command as it always does.
"""
from __future__ import annotations

import contextlib
import importlib
import importlib.machinery
import importlib.util
import os
import sys
import traceback


def run_hidden_namesake() -> None:
    here = os.path.dirname(__file__)
    folders = [folder for folder in sys.path if os.path.abspath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, folders)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def preload(modules: list[str]) -> None:
    import kernelgate_draws
    import kernelgate_forks
    try:
        for module in modules:
            importlib.import_module(module)
    except Exception:
        traceback.print_exc()
        kernelgate_forks.reply("unimportable")
        os._exit(1)
    with contextlib.suppress(Exception):
        if "torch" in sys.modules:  # its first optimiser would, for seconds in every round
            importlib.import_module("torch._dynamo")
    kernelgate_forks.serve()
    kernelgate_draws.align("after the imports")


def main() -> None:
    modules = os.environ.pop("KERNELGATE_PRELOAD", "").split()
    try:
        run_hidden_namesake()
    finally:
        if modules and os.environ.get("KERNELGATE_FORKS") == str(os.getpid()):
            preload(modules)


main()
