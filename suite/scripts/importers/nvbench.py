"""nvbench: a state for each device and combination of axes, with its samples in a sidecar."""
from __future__ import annotations

import re
import struct
from collections import Counter
from pathlib import Path, PureWindowsPath

from .document import Node, Refusal, read_bytes
from .model import NS_PER_S, Case, Run, program_at

TOOL = "nvbench"
SAMPLE = struct.Struct("<f")  # seconds
COLD, BATCH = "nv/cold/time/gpu", "nv/batch/time/gpu"
# A state's summary prefix, sidecar and bound, in order of preference.
MEASUREMENTS = ((COLD, "nv/json/bin:nv/cold/sample_times", "device"),
                (BATCH, "", "device"),
                ("nv/cpu_only/time/cpu", "nv/json/bin:nv/cpu_only/sample_times", "host"))


def recognises(root: Node) -> bool:
    return root.has("benchmarks") and any(row.has("states")
                                          for row in root["benchmarks"].elements())


def _field(summary: Node, name: str) -> Node:
    found = [entry["value"] for entry in summary["data"].elements() if entry["name"].value == name]
    if not found:
        raise summary["data"].refusal(f'must hold "{name}"')
    return found[0]


def _number(node: Node) -> float:
    """nvbench writes its numbers as strings."""
    if not isinstance(node.value, str):
        return node.number()
    try:
        return float(node.value.replace(",", "."))
    except ValueError as error:
        raise node.refusal("must be a number") from error


def _sidecar_times_ns(summary: Node, path: Path, case: Case) -> list[float]:
    """Only beside the JSON: the recorded path may by now hold another run's samples."""
    recorded = PureWindowsPath(_field(summary, "filename").text())  # takes both kinds of slash
    own = path.parent / f"{path.name}-bin"
    folder = own if own.is_dir() else path.parent / recorded.parent.name
    if not (folder / recorded.name).is_file():
        case.note(f"the sample sidecar is absent from {folder}")
        return []
    data, count = read_bytes(folder / recorded.name), _number(_field(summary, "size"))
    if len(data) != count * SAMPLE.size:
        flaw = "short" if len(data) < count * SAMPLE.size else "too long"
        case.note(f"the sample sidecar {folder / recorded.name} is {flaw}: {len(data)} bytes for "
                  f"{count:g} samples")
        return []
    return [seconds * NS_PER_S for seconds, in SAMPLE.iter_unpack(data)]


def _belongs(times_ns: list[float], mean: Node | None) -> bool:
    """A JSON that was renamed can lie beside the sidecars of a later run."""
    tolerance = 1e-4  # far above the rounding of 32-bit samples
    if mean is None:
        return True
    mean_ns = _number(_field(mean, "value")) * NS_PER_S
    return not abs(sum(times_ns) / len(times_ns) - mean_ns) > tolerance * mean_ns


def _read_times(summaries: dict[str, Node], path: Path, case: Case) -> str:
    """Returns the prefix of the measurement that it took, if any."""
    for prefix, sidecar, bound in MEASUREMENTS:
        times_ns = _sidecar_times_ns(summaries[sidecar], path, case) if sidecar in summaries else []
        if times_ns and not _belongs(times_ns, summaries.get(f"{prefix}/mean")):
            case.note("the sample sidecar is another run's, as its mean is not the JSON's")
            times_ns = []
        statistic = "median" if f"{prefix}/median" in summaries else "mean"
        summary = summaries.get(f"{prefix}/{statistic}")
        if times_ns:
            case.add_samples(times_ns)
        elif summary:
            case.add_summary(statistic, _number(_field(summary, "value")) * NS_PER_S)
        else:
            continue
        case.bound = bound
        return prefix
    case.end("failed", "; ".join(["nvbench recorded no time for it", *case.notes]))
    return ""


def _read_state(state: Node, path: Path, run: Run, name: str) -> None:
    case = run.new_case(name)
    if state["is_skipped"].value:
        reason = state["skip_reason"].text("no reason was given")
        case.bound = "device"
        # nvbench reports an exception, such as a CUDA error, as a skip.
        case.end("failed" if reason.lower().startswith("unexpected error") else "skipped", reason)
        return
    summaries = {entry["tag"].text(): entry for entry in state["summaries"].elements()}
    if _read_times(summaries, path, case) == COLD and f"{BATCH}/mean" in summaries:
        batch = run.new_case(f"{name}/batch")  # back to back, with a warm cache: it has no samples
        batch.bound = "device"
        batch.add_samples([_number(_field(summaries[f"{BATCH}/mean"], "value")) * NS_PER_S])


def _check_layout(root: Node) -> None:
    if any(isinstance(row["states"].value, dict) for row in root["benchmarks"].elements()):
        raise Refusal("this is nvbench's pre-1.0 layout, which is not read; run the benchmark "
                      "with a newer nvbench")
    major = root["meta"]["version"]["json"]["major"]
    if major.number() > 1:
        raise major.refusal("must be 1")


def _card(state: Node, models: dict[float, str]) -> float | None:
    if state["device"].value is None or state["device"].number() < 0:  # a CPU-only benchmark
        return None
    if state["device"].number() not in models:
        raise state["device"].refusal('must be an id in "devices"')
    return state["device"].number()


def _labels(used: dict[float, str]) -> dict[float | None, str]:
    """A GPU's index depends on the host, so a name holds only its model and its rank among those.
    The first card of the only model needs neither."""
    labels: dict[float | None, str] = {}
    ranks: Counter[str] = Counter()
    for card, model in sorted(used.items()):
        ranks[model] += 1
        if ranks[model] > 1:
            labels[card] = f"Device={model} #{ranks[model]}"
        elif len(set(used.values())) > 1:
            labels[card] = f"Device={model}"
    return labels


def read(root: Node, path: Path) -> Run:
    _check_layout(root)
    models = {device["id"].number(): device["name"].text() for device in root["devices"].elements()}
    states = [(row["name"].text(), state, _card(state, models))
              for row in root["benchmarks"].elements() for state in row["states"].elements()]
    used = {card: models[card] for _, _, card in states if card is not None}
    labels = _labels(used)
    meta = root["meta"]
    run = Run(gpu=" + ".join(sorted(set(used.values()))),
              version=" ".join(meta["version"]["nvbench"][key].remark()
                               for key in ("string", "git_sha")).strip(),
              program=program_at(next(meta["argv"].each(), Node(None)).remark()))
    for benchmark, state, card in states:
        axes = re.sub(r"^Device=-?\d+ ?", "", state["name"].text(""))
        variant = f"{labels[card]} {axes}".rstrip() if card in labels else axes
        _read_state(state, path, run, f"{benchmark}/{variant}" if variant else benchmark)
    return run
