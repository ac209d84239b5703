"""Python runs this as it starts. For `preload`, it makes each round a fork after those imports.

The fork returns from here, and Python goes on to the user's command as it always does.
"""
from __future__ import annotations

import contextlib
import gc
import importlib
import importlib.machinery
import importlib.util
import os
import sys
import traceback

REQUESTS, REPLIES = 3, 4


def run_hidden_namesake() -> None:
    here = os.path.dirname(__file__)
    folders = [folder for folder in sys.path if os.path.abspath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, folders)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def reply(line: str) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    os.write(REPLIES, f"{line}\n".encode())


def do_what_imports_put_off() -> None:
    """PyTorch's first optimiser takes seconds to import this, and Triton's first launch hashes the
    whole of Triton. Another release may have neither."""
    with contextlib.suppress(Exception):
        if "torch" in sys.modules:
            importlib.import_module("torch._dynamo")
    with contextlib.suppress(Exception):
        sys.modules["triton.runtime.cache"].triton_key()


def serve(modules: list[str]) -> None:
    """Returns only in a fork."""
    try:
        for module in modules:
            importlib.import_module(module)
    except Exception:
        traceback.print_exc()
        reply("unimportable")
        os._exit(1)
    do_what_imports_put_off()
    gc.freeze()  # or each fork copies the whole heap, only to find no garbage in it
    reply("ready")
    while os.read(REQUESTS, 1):
        child = os.fork()
        if child == 0:
            os.close(REQUESTS)
            os.close(REPLIES)
            return
        reply(str(os.waitpid(child, 0)[1]))
    os._exit(0)


def main() -> None:
    modules = os.environ.pop("KERNELGATE_PRELOAD", "").split()
    try:
        run_hidden_namesake()
    finally:
        # A Python that the command starts along the way is not the whole round.
        if modules and os.environ.get("KERNELGATE_COMMAND") == str(os.getpid()):
            serve(modules)


main()
