import importlib.util
import itertools
import json
import os
import re
import shutil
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
    for module in {"toy", "limits", *(entry["name"].split("/")[0] for entry in cases)}:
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
                   "reference_ns": their_ns, "phase": None, "message": ""}
    assert shown in table and result in table and "Test GPU: measured 1 of 1 rows" in table


def test_a_row_without_a_target_is_only_measured():
    (row,), table = scripted(SLOW_PEER.replace("target = 1.3", ""),
                             [timed("toy/ours", 1000), timed("toy/theirs", 10)])
    assert (row["ratio"], row["target"], row["result"]) == (0.01, None, "measured")
    assert "0 met their target, 0 missed it" in table
    assert peers("--list").stdout.endswith("no target\n")


def with_phases(entry, **times_ns):
    for index, taken in enumerate(entry["rounds"]):
        taken["phases_ns"] = {name: times[index] for name, times in times_ns.items()}
    return entry


def test_a_peers_phase_leaves_out_the_rest_of_its_case():
    theirs = with_phases(timed("toy/theirs", 8000), library=[9000, 2900, 3000], glue=[5000] * 3)
    (row,), _ = scripted(SLOW_PEER + "peer_phase = library", [timed("toy/ours", 1000), theirs])
    assert (row["time_ns"], row["reference_ns"], row["phase"]) == (1000, 3000, None)


def test_a_row_on_our_own_phase_says_so():
    ours = with_phases(timed("toy/ours", 1000, rate=64), pack=[600] * 3, steps=[400] * 3)
    (row,), table = scripted(limit_row("logic", "rate / 32", "phase = steps"),
                             [ours, timed("limits/logic_lop3", 500, rate=10)])
    assert (row["ratio"], row["phase"]) == (0.25, "steps")
    assert "ours, its steps phase" in table and "G operations/s" in table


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
    (limit_row("copy", 1, "peer_phase = x"), "peer_phase goes with peer"),
    (limit_row("copy", 1, "phase = x"), "toy/ours marks no phase x; its phases are: none"),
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


def test_no_shipped_peer_is_one_of_our_own_cases():
    ours = by_name(json.loads(kernelgate("list", "--format", "json").stdout))
    rows = peers("--list", "--kernels", ROOT / "kernels").stdout
    rivals = {"/".join(pair) for pair in re.findall(r"^(\w+)/.* \(peer (\w+)\)", rows, re.M)}
    assert rivals and not rivals & ours.keys()


def declared_bytes(entry):
    return sum(figure["amount"] for figure in entry.get("figures", []) if figure["kind"] == "bytes")


def test_the_shipped_rows_credit_what_the_recorded_cases_do():
    """Every limit here does one unit a nanosecond, so a reference's time is the row's amount."""
    baseline = ROOT / "baselines/nvidia-h100-80gb-hbm3/baseline.json"
    recorded = by_name(json.loads(baseline.read_text()))
    rivals = {f"{path.parent.name}/{name}" for path in ROOT.glob("kernels/*/peers.ini")
              for name in re.findall(r"^peer = (.*)", path.read_text(), re.M)}
    stand_ins = [with_phases(timed(name, 9), npp=[5] * 3) for name in rivals]
    stand_ins += [timed(f"limits/{kind}_{size}", size, rate=size) for kind in ("copy", "read")
                  for size in set(map(declared_bytes, recorded.values())) - {0}]
    stand_ins += [timed(f"limits/{kind}_peak", 1)
                  for kind in ("fp32", "special", "texture", "logic", "multiply", "shared")]
    rows, _ = scripted("", [*recorded.values(), *stand_ins], "--kernels", ROOT / "kernels",
                       "--no-torch")
    assert all(row["ratio"] or "PyTorch" in row["reference"] for row in rows)
    for row in rows:
        if row["reference"].startswith(("copy", "a read")):
            assert row["reference_ns"] == pytest.approx(declared_bytes(recorded[row["case"]]))
    last = {row["workload"]: row["reference_ns"] for row in rows}
    assert last["sobel"] == 5
    assert last["life"] == 9 * 100 * 8192 ** 2 / 32
    assert last["genetic"] == 16 * 4 * 256 ** 3
    assert last["trees"] == 2 * 6 * 1000 * 2 ** 17


def test_lifes_rule_takes_the_three_operations_that_its_row_counts():
    def lop3(table, a, b, c):
        return table >> (4 * a + 2 * b + c) & 1

    for cells in itertools.product((0, 1), repeat=9):
        rows = [sum(cells[at:at + 3]) for at in (0, 3, 6)]
        low, high = sum(row % 2 for row in rows), sum(row // 2 for row in rows)
        first = lop3(0x16, low % 2, low // 2, high // 2)
        second = lop3(0xD6, high % 2, high // 2, first)
        neighbours = sum(cells) - cells[4]
        assert lop3(0x54, low % 2, cells[4], second) == (
            neighbours == 3 or neighbours == 2 and cells[4])


def test_a_library_installed_after_the_first_build_is_taken_in():
    """One script stands in for the compilers and the linker. It has NPP once `npp` exists."""
    tool = Path("tool").absolute()
    tool.write_text(f"""#!/bin/sh
        [ "$1" = --version ] && echo 'release 13.0,'
        case "$*" in *-lnppif*) [ -e {Path("npp").absolute()} ] || exit 1;; esac
        for word; do [ "$last" = -o ] && echo "$@" >"$word"; last=$word; done""" + "\nexit 0\n")
    tool.chmod(0o755)
    module = Path("build/peers/cuda/sobel.so").absolute()

    def linked():
        subprocess.run(["make", "-C", ROOT, f"BUILD={module.parents[2]}", "CUDA_ARCH=90", module,
                        *(f"{name}={tool}" for name in ("CC", "CXX", "NVCC"))],
                       env={"PATH": os.environ["PATH"]}, check=True, capture_output=True)
        return module.read_text()

    assert "peer_npp" not in linked()
    Path("npp").touch()
    assert "peer_npp" in linked()


def test_every_shipped_phase_is_marked_by_its_workload():
    named = [(path.parent, phase) for path in ROOT.glob("kernels/*/peers.ini")
             for phase in re.findall(r"phase = (.*)", path.read_text())]
    assert named
    for folder, phase in named:
        assert any(f'kg_phase(run, "{phase}")' in path.read_text() for path in folder.glob("*.cu"))


def test_the_shipped_amounts_can_be_worked_out():
    peers("--build", BUILD, "--kernels", ROOT / "kernels", "--device", "cpu", "--rounds", 1,
          "-o", "peers.json", "genetic", "life", "raster", "trees")
    rows = json.loads(Path("peers.json").read_text())
    assert rows and all(bool(row["ratio"]) != bool(row["phase"]) for row in rows)


@pytest.mark.skipif(not (shutil.which("cuobjdump") and (BUILD / "peers/cuda/limits.so").exists()),
                    reason="needs cuobjdump and a CUDA build")
@pytest.mark.parametrize("kernel, instruction, share", [
    ("fma", "FFMA", 0.98), ("logic", "LOP3", 0.98), ("load", "LDS", 0.98),
    ("multiply", "IMAD.WIDE.U32", 0.65)])
def test_a_limits_loop_issues_what_it_counts(kernel, instruction, share):
    listing = subprocess.check_output(["cuobjdump", "-sass", BUILD / "peers/cuda/limits.so"],
                                      text=True)
    code = re.search(rf"Function : \S*limits_{kernel}_kernel(.*?)\.{{8}}", listing, re.DOTALL)[1]
    lines = {int(at, 16): text for at, text in re.findall(r"/\*([0-9a-f]{4,})\*/(.*?);", code)}
    loops = [[text for at, text in lines.items() if int(jump[1], 16) <= at <= end]
             for end, last in lines.items() if (jump := re.search(r"BRA.* 0x(\w+)", last))]
    loop = max(loops, key=len)
    issued = sum(text.split()[0].startswith(instruction) for text in loop)
    assert issued % 512 == 0 and issued >= share * len(loop)  # 8 chains, unrolled 64 times


def test_the_limits_pass_their_checks(device):
    kernelgate("check", "--device", device, "--small", "--prove", "--load",
               BUILD / "peers" / device / "limits.so")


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
