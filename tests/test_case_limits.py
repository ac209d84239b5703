"""A valid input that is beyond one case skips that case, and leaves the others to run."""
import random
from pathlib import Path

import pytest

from support import check, kernelgate


def one_hot_classes(samples, inputs):
    source = random.Random(1)
    lines = [f"{samples} {inputs} 3"]
    for _ in range(samples):
        bits = source.choices((0, 1), k=inputs)
        lines += [" ".join(map(str, bits + [int(sum(bits[:6]) % 3 == k) for k in range(3)]))]
    return "\n".join(lines)


def lopsided_tree(depth):
    lines = ["1", str(depth), "root 0 0 0.5"]
    for parent in range(0, 2 * depth, 2):
        lines += [f"node {parent + 1} {parent} 0 1 1.0", f"node {parent + 2} {parent} 0 0 0.5"]
    return "\n".join(lines + ["end"])


@pytest.mark.parametrize("text, parameter, runs, skipped, reason", [
    (one_hot_classes(1500, 100), "file", "neuralnet/rprop", "neuralnet/incremental",
     "too sensitive to rounding"),
    (one_hot_classes(4, 600), "file", "neuralnet/rprop", "neuralnet/incremental",
     "at most 4096 weights"),
    (lopsided_tree(30), "ensemble_file", "trees/compact", "trees/padded", "set layout=compact"),
], ids=["chaotic", "wide", "deep"])
def test_the_other_cases_are_still_checked(text, parameter, runs, skipped, reason):
    Path("input.txt").write_text(text)
    output = kernelgate("check", "--device=cpu", "--filter", skipped, "--filter", runs,
                        f"--set={parameter}=input.txt", sanitized=False).stdout
    assert "1 ok, 0 failed, 1 skipped" in output
    assert reason in next(line for line in output.splitlines() if line.startswith(f"{skipped}:"))


@pytest.mark.parametrize("case, parameters, remedy", [
    ("raster/shaded", {"copies": 20000}, "fewer copies"),
    ("fir/live_with_transfers", {"samples": 5000, "block": 1}, "raise it"),
    ("tensortrain/ring_batched", {"cores": 16, "dimension": 8}, "too many to check"),
    ("stereo/128_disparities", {"width": 8192, "height": 8192}, "smaller pair"),
    ("neuralnet/rprop", {"hidden": "512-512", "epochs": 10000}, "lower samples"),
])
def test_a_run_of_skipped_cases_alone_does_not_pass(case, parameters, remedy):
    output = check("cpu", case, status=2, **parameters).stdout
    assert remedy in output and "0 ok, 0 failed, 1 skipped" in output
