import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support import BUILD, ROOT, by_name, case, kernelgate, write_results

SLOW_PEER = "[rival]\ncase = ours\npeer = theirs\ntarget = 1.3\n"
HAS_TORCH = importlib.util.find_spec("torch") is not None
SCRIPTED_RUNNER = """#!/bin/sh
echo "$@" >>calls
for word; do [ "$last" = -o ] && cp script.json "$word"; last=$word; done
"""
TORCH_PEERS = """
import torch

def right(inputs, parameters):
    values = inputs["bytes"].long()
    empty = torch.zeros(int(parameters["bins"]), dtype=torch.int64, device="cuda")
    return lambda: {"counts": empty.scatter_add(0, values, torch.ones_like(values))}

def wrong(inputs, parameters):
    launch = right(inputs, parameters)
    return lambda: {"counts": launch()["counts"] + 1}
"""


def peers(*arguments, status=0):
    done = subprocess.run([sys.executable, "-m", "peers", *map(str, arguments)], text=True,
                          capture_output=True, env={**os.environ, "PYTHONPATH": str(ROOT)})
    assert done.returncode == status, done.stdout + done.stderr
    return done


def declare(rows, workload="toy"):
    Path("kernels", workload).mkdir(parents=True, exist_ok=True)
    Path("kernels", workload, "peers.ini").write_bytes(rows.encode())


def timed(name, time_ns, rate=1, **fields):
    return case(name, [time_ns * 0.9, time_ns, time_ns * 5],
                figures=[{"kind": "rate", "amount": rate, "unit": "B"}], **fields)


def scripted(rows, cases, *arguments, status=0):
    """Runs the rows against a kernelgate that logs its arguments and answers with these cases."""
    declare(rows)
    Path("build/peers/cuda").mkdir(parents=True, exist_ok=True)
    for module in ("toy", "limits"):
        Path(f"build/peers/cuda/{module}.so").touch()
    write_results("script.json", cases)
    program = Path("build/kernelgate")
    program.write_text(SCRIPTED_RUNNER)
    program.chmod(0o755)
    done = peers(*arguments, status=status)
    if status == 2:
        return done
    assert Path("build/peers.md").read_text() == done.stdout
    return json.loads(Path("build/peers.json").read_text()), done.stderr + done.stdout


def limit_row(kind, amount, extra=""):
    return f"[limit]\ncase = ours\nlimit = {kind}\namount = {amount}\ntarget = 0.8\n{extra}"


@pytest.mark.parametrize("their_ns, shown, result", [(1300, "1.300", "met"),
                                                     (1299.9, "1.299", "missed")])
def test_the_ratio_is_their_median_over_ours(their_ns, shown, result):
    (row,), table = scripted(SLOW_PEER, [timed("toy/ours", 1000), timed("toy/theirs", their_ns)])
    assert row == {"workload": "toy", "case": "toy/ours", "reference": "rival", "target": 1.3,
                   "ratio": pytest.approx(their_ns / 1000), "result": result, "time_ns": 1000,
                   "reference_ns": their_ns, "message": ""}
    assert shown in table and result in table and "Test GPU: measured 1 of 1 rows" in table


def test_a_reference_stays_text_in_markdown():
    _, table = scripted(SLOW_PEER.replace("rival", "a|b <i> 2*W*H _x_ a_b"),
                        [timed("toy/ours", 1000), timed("toy/theirs", 2000)])
    assert r"| a\|b \<i> 2\*W\*H \_x\_ a_b |" in table


def test_a_run_that_stops_leaves_no_earlier_results():
    scripted(SLOW_PEER, [timed("toy/ours", 1000), timed("toy/theirs", 2000)])
    scripted(SLOW_PEER, [timed("toy/ours", 1000)], status=2)
    assert not list(Path("build").glob("peers.*"))


def test_the_table_cannot_overwrite_the_ratios():
    assert "ends in .json" in scripted(SLOW_PEER, [], "-o", "peers.md", status=2).stderr


def test_per_unit_allows_for_different_amounts_of_work():
    (row,), _ = scripted(SLOW_PEER + "per_unit = yes",
                         [timed("toy/ours", 1000, rate=64), timed("toy/theirs", 2000, rate=4)])
    assert row["ratio"] == 32


def test_a_sized_limit_is_the_fastest_method_at_that_size():
    (row,), _ = scripted(limit_row("copy", "2 * (width + rate)", "repeats = passes"), [
        timed("toy/ours", 1000, rate=6, parameters={"width": "1K", "passes": "3", "file": ""}),
        timed("limits/copy_kernel:a", 300, rate=2060),
        timed("limits/copy_memcpy:a", 200, rate=2060),
        timed("limits/copy_kernel:b", 10, rate=9999)])
    assert row["ratio"] == pytest.approx(0.6)
    assert "--set=copy_amount=2060" in Path("calls").read_text()


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(*[st.integers(1, 10 ** 6)] * 3)
def test_a_rate_limit_scales_with_the_amount(a, b, c):
    (row,), _ = scripted(limit_row("fp32", f"({a} + taps) * {c} * 4 / 2 - 1"), [
        timed("toy/ours", 1000, parameters={"taps": str(b)}),
        timed("limits/fp32_fma", 500, rate=4000)])
    assert row["reference_ns"] == pytest.approx(((a + b) * c * 2 - 1) / 8)


@pytest.mark.parametrize("side, ending, result, status", [
    (1, "skipped", "not installed", 0), (1, "failed", "failed", 3),
    (0, "skipped", "skipped", 0), (0, "failed", "failed", 3)])
def test_a_side_that_did_not_run_gives_no_ratio(side, ending, result, status):
    cases = [timed("toy/ours", 1000), timed("toy/theirs", 2000)]
    cases[side].update(status=ending, message="the reason", rounds=[])
    (row,), table = scripted(SLOW_PEER, cases, status=status)
    assert (row["ratio"], row["result"]) == (None, result)
    assert "the reason" in table and "measured 0 of 1" in table


def test_a_wrong_limit_fails_its_row():
    (row,), _ = scripted(limit_row("texture", 1), [
        timed("toy/ours", 1000), timed("limits/texture_bilinear", 500),
        timed("limits/texture_trilinear", 1, status="failed")], status=3)
    assert row["ratio"] is None


@pytest.mark.skipif(HAS_TORCH, reason="PyTorch is installed")
def test_missing_pytorch_is_reported():
    (row,), table = scripted(SLOW_PEER.replace("peer", "torch"), [timed("toy/ours", 1000)])
    assert row["result"] == "not installed" and "has no PyTorch" in table


@pytest.mark.parametrize("rows, message", [
    (SLOW_PEER + "targte = 1", "unknown key targte"),
    (SLOW_PEER + "torch = f", "exactly one of"),
    (SLOW_PEER.replace("1.3", "nan"), "positive number"),
    (SLOW_PEER.replace("case = ours", ""), "case is missing"),
    (SLOW_PEER.replace("theirs", "absent"), "no timed case toy/absent"),
    (SLOW_PEER * 2, "line  5"),
    (limit_row("sound", 1), "limit must be one of"),
    (limit_row("copy", "2 *"), "not an arithmetic expression"),
    (limit_row("copy", "depth"), "unknown name depth"),
    (limit_row("copy", "1 / 0"), "by zero"),
    (limit_row("copy", "exit(0)"), "use only numbers"),
])
def test_a_bad_row_is_rejected_with_its_file(rows, message):
    done = scripted(rows, [timed("toy/ours", 1000)], status=2)
    assert "toy/peers.ini" in done.stderr and message in done.stderr


def test_rows_are_read_as_editors_save_them():
    declare(SLOW_PEER)
    clean = peers("--list").stdout
    declare("\ufeff# note\r\n\r\n" + SLOW_PEER.replace("case", "Case").replace("\n", " # x\r\n"))
    assert peers("--list").stdout == clean == "toy/ours: rival (peer theirs), target 1.3\n"


def test_an_unknown_workload_is_rejected():
    declare(SLOW_PEER)
    assert "no such workload" in peers("--list", "tyo", status=2).stderr


def test_every_shipped_row_names_a_case():
    cases = by_name(json.loads(kernelgate("list", "--format", "json").stdout))
    built = {name.split("/")[0] for name in cases}
    rows = peers("--list", "--kernels", ROOT / "kernels").stdout.splitlines()
    named = {row.split(": ")[0] for row in rows if row.split("/")[0] in built}
    assert named and named <= cases.keys()


def test_the_limits_pass_their_checks(device):
    kernelgate("check", "--device", device, "--small", "--prove", "--load",
               BUILD / "peers" / device / "limits.so", sanitized=False)


def test_rows_are_measured_by_the_real_runner(device):
    declare(limit_row("read", "demand_bytes").replace("ours", "256_uniform")
            + SLOW_PEER.replace("ours", "64_uniform").replace("theirs", "64_warp_tables"),
            "histogram")
    peers("--build", BUILD, "--device", device, "--rounds", 1, "-o", "peers.json")
    rows = json.loads(Path("peers.json").read_text())
    assert [row["reference"] for row in rows] == ["limit", "rival"]
    assert all(row["ratio"] == row["reference_ns"] / row["time_ns"] for row in rows)


@pytest.mark.gpu
@pytest.mark.skipif(not HAS_TORCH, reason="PyTorch is not installed")
def test_a_pytorch_peer_must_agree_with_our_output():
    declare("".join(f"[{name}]\ncase = 256_warm_cache\ntorch = {name}\ntarget = 1\n"
                    for name in ("right", "wrong")), "histogram")
    Path("kernels/histogram/peer_torch.py").write_text(TORCH_PEERS)
    peers("--build", BUILD, "--rounds", 1, "-o", "peers.json", status=3)
    right, wrong = json.loads(Path("peers.json").read_text())
    assert right["ratio"] > 0 and "256 of 256 differ" in wrong["message"]
