"""Times launch-bound training in forks of one process: plain, traced and under torch.profiler.

    costs.py TRACER TURNS
"""
import contextlib
import json
import multiprocessing
import os
import sys
import tempfile

import torch
import torch._dynamo  # noqa: F401

from model import train

WAYS = ("plain", "nothing", "traced", "torch.profiler of the GPU", "torch.profiler")


def seconds(way: str, folder: str) -> float:
    if way in ("nothing", "traced"):
        os.environ.update(CUDA_INJECTION64_PATH=sys.argv[1], NVTX_INJECTION64_PATH=sys.argv[1],
                          KERNELGATE_TRACE_FOLDER=folder)
    if way == "nothing":
        os.environ["KERNELGATE_TRACE_NOTHING"] = "1"
    activities = [torch.profiler.ProfilerActivity.CUDA] if way.endswith("GPU") else None
    with contextlib.ExitStack() as stack:
        if way.startswith("torch"):
            stack.enter_context(torch.profiler.profile(activities=activities))
        taken: float = train(["narrow"], 40)
    return taken


def main() -> None:
    times: dict[str, list[float]] = {way: [] for way in WAYS}
    for way in WAYS * int(sys.argv[2]):
        with tempfile.TemporaryDirectory() as folder:
            pool = multiprocessing.get_context("fork").Pool(1)
            times[way].append(pool.apply(seconds, (way, folder)))
            pool.close()
            pool.join()
    print(json.dumps(times))


main()
