"""Times a PyTorch peer as kernelgate times a case, on the buffers that kernelgate dumped."""
import json
import runpy
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

Tensors = dict[str, torch.Tensor]

# PyTorch has few operations on wide unsigned types, so those keep their bits in signed ones.
TYPES = {"u8": torch.uint8, "u16": torch.int16, "u32": torch.int32, "u64": torch.int64,
         "i8": torch.int8, "i16": torch.int16, "i32": torch.int32, "i64": torch.int64,
         "f32": torch.float32, "f64": torch.float64}
WARM_UPS, LEAST_SAMPLES, MOST_SAMPLES, ENOUGH_NS = 2, 5, 40, 2e8
SHORTEST_HOLD_CYCLES, LONGEST_HOLD_CYCLES = 1 << 19, 1 << 30


def load(folder: Path, name: str, buffer: dict[str, Any]) -> torch.Tensor:
    values = torch.from_file(str(folder / f"{name}.bin"), size=buffer["count"],
                             dtype=TYPES[buffer["type"]]).cuda()
    rows = values.view(-1, buffer["pitch"])[:, :buffer["columns"]].contiguous()
    return rows.squeeze(0)  # a buffer without rows is dumped as one row


def capture(launch: Callable[[], Tensors]) -> tuple[torch.cuda.CUDAGraph, Tensors]:
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(WARM_UPS):
            launch()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        outputs = launch()
    graph.replay()
    return graph, outputs


def sample_ns(graph: torch.cuda.CUDAGraph, eviction: torch.Tensor) -> float:
    """A spinning kernel holds the stream. If it ends before all is queued, a longer one does."""
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    cycles = SHORTEST_HOLD_CYCLES
    while cycles <= LONGEST_HOLD_CYCLES:
        eviction.sum()
        torch.cuda._sleep(cycles)
        start.record()
        graph.replay()
        stop.record()
        held = not start.query()
        stop.synchronize()
        if held:
            return float(start.elapsed_time(stop)) * 1e6
        cycles *= 8
    raise RuntimeError("the stream could not be held while the graph was queued")


def median_ns(graph: torch.cuda.CUDAGraph) -> float:
    l2_bytes = torch.cuda.get_device_properties(torch.cuda.current_device()).L2_cache_size
    eviction = torch.ones(2 * l2_bytes // 4, dtype=torch.float32, device="cuda")
    samples: list[float] = []
    while len(samples) < (LEAST_SAMPLES if sum(samples) > ENOUGH_NS else MOST_SAMPLES):
        samples.append(sample_ns(graph, eviction))
    return statistics.median(samples)


def check_agreement(name: str, theirs: torch.Tensor, ours: torch.Tensor,
                    buffer: dict[str, Any]) -> None:
    """Each side may lie one tolerance from the reference, so two from the other."""
    if theirs.numel() != ours.numel():
        raise ValueError(f"{name}: PyTorch gives {theirs.numel()} elements, ours {ours.numel()}")
    theirs, ours = theirs.detach().flatten().double(), ours.flatten().double()
    close = torch.isclose(theirs, ours, rtol=2 * buffer["relative"], atol=2 * buffer["absolute"])
    if not close.all():
        first = int(close.byte().argmin())
        raise ValueError(f"{name}[{first}]: PyTorch gives {theirs[first]:.9g}, ours "
                         f"{ours[first]:.9g}; {int((~close).sum())} of {close.numel()} differ, "
                         f"by at most {(theirs - ours).abs().max():.3g}")


def time_peer(script: str, function: str, folder: Path) -> float:
    dump = json.loads((folder / "buffers.json").read_text(encoding="utf-8"))
    buffers = dump["buffers"]
    inputs = {name: load(folder, name, buffer) for name, buffer in buffers.items()
              if buffer["role"] == "input"}
    # The graph holds only addresses, so `launch` must outlive it to keep its tensors allocated.
    launch = runpy.run_path(script)[function](inputs, dump["parameters"])
    graph, outputs = capture(launch)
    time_ns = median_ns(graph)
    if not outputs or outputs.keys() - (buffers.keys() - inputs.keys()):
        raise ValueError(f"{function} must return outputs of the case, not {list(outputs)}")
    for name, theirs in outputs.items():
        check_agreement(name, theirs, load(folder, name, buffers[name]), buffers[name])
    return time_ns


def run_job(device: str, script: str, function: str, buffers: str) -> dict[str, Any]:
    if not torch.cuda.is_available():
        return {"status": "not installed", "message": "this PyTorch cannot use the GPU"}
    torch.cuda.set_device(int(device.partition(":")[2] or 0))
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    try:
        return {"status": "ok", "time_ns": time_peer(script, function, Path(buffers))}
    except Exception as error:  # a peer is someone else's code, and may raise anything
        return {"status": "failed", "message": f"{script}: {type(error).__name__}: {error}"}
