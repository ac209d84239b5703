"""Launches that have machine code, and that fake_sanitizer.py can check."""
import json
import os
import re
import struct

import gpu

TOOL = json.loads(os.environ.get("UNDER_SANITIZER", "null"))
IS_UNCACHED = "PYTORCH_NO_CUDA_MEMORY_CACHING" in os.environ
IS_IN_STREAM = "cudaMallocAsync" in os.environ.get("PYTORCH_CUDA_ALLOC_CONF", "")
state = {"matches": 0, "is_spoilt": False}


def load(symbol, code):
    """An ELF file whose one section is the kernel's."""
    names, code = f"\0.text.{symbol}\0".encode(), code.encode()
    sections = [(0, 0, 0, 0), (0, 3, 256, len(names)), (1, 1, 256 + len(names), len(code))]
    cubin = (struct.pack("<4s3B9x2HI3QI6H", b"\x7fELF", 2, 1, 1, 2, 190, 1, 0, 0, 64, 0, 64, 0, 0,
                         64, 3, 1)
             + b"".join(struct.pack("<2I16x2Q24x", *each) for each in sections) + names + code)
    gpu.cuda.fake_load(cubin, len(cubin))


def passes(symbol, rule):
    key, value = rule.split("=", 1)
    return {"kne": str.__eq__, "kns": str.__contains__,
            "regex": lambda name, pattern: re.search(pattern, name)}[key](symbol, value)


def is_checked(symbol):
    if not TOOL or not any(passes(symbol, rule) for rule in TOOL["kernel_name"]):
        return False
    state["matches"] += 1
    return 0 < state["matches"] - TOOL["launch_skip"] <= (TOOL["launch_count"] or float("inf"))


def run(symbol, code="", blocks=1, ns=5000, count=1, function=None, overrun=0, race=0):
    """The last two are the lines of its faults. An overrun stays within a cached block."""
    if state["is_spoilt"]:
        raise RuntimeError("CUDA error: unspecified launch failure")
    load(symbol, symbol + code)
    gpu.launch(symbol, ns * blocks, count, blocks)
    for _ in range(count):
        if not is_checked(symbol):
            continue
        line = race if TOOL["tool"] == "racecheck" else (IS_UNCACHED or IS_IN_STREAM) and overrun
        with open(TOOL["launches"], "a") as launches:
            print(json.dumps([symbol, blocks, function or symbol, line]), file=launches)
        if line and TOOL["tool"] == "memcheck":
            state["is_spoilt"] = True
            raise RuntimeError("CUDA error: unspecified launch failure")
