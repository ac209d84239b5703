"""The standalone program that docs/writing-workloads.md gates without editing it."""
import json
import os
import shutil
from pathlib import Path

import numpy
import pytest

from projects import NVCC, commit, edit, shell, write_example
from support import BUILD, ROOT, by_name, kernelgate

PROGRAM = ROOT / "templates/examples/layernorm.cu"
GATE, CASE = "layernorm_gate.cu", "layernorm/forward"
THREADS, WARP, EPSILON = 256, 32, 1e-5
ABSOLUTE, RELATIVE = 1e-5, 1.6e-2
# The module's host side, its setup and reference, runs without a GPU.
ON_THE_CPU = ("--device=cpu", "--load=build/modules/cuda")


def create(monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    kernelgate("init", ".")
    shell("rm gate.c series.*")
    shutil.copy(PROGRAM, ".")
    write_example("writing-workloads.md", GATE)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if not NVCC:
        pytest.skip("no nvcc")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.chdir(tmp_path_factory.mktemp("layernorm"))
        create(monkeypatch)
        shell("make modules CUDA_ARCH=90")
        return Path.cwd()


def test_the_gate_has_at_most_25_lines_and_the_program_knows_nothing_of_it():
    write_example("writing-workloads.md", GATE)
    lines = Path(GATE).read_text().splitlines()
    assert len(lines) <= 25 and max(map(len, lines)) <= 100
    program = PROGRAM.read_text()
    assert "int main(" in program and "<<<rows, THREADS>>>" in program
    assert "kg_" not in program.lower() and "kernelgate" not in program


def test_it_is_compiled_once_and_lists_its_case(built, monkeypatch):
    monkeypatch.chdir(built)
    assert [path.name for path in built.rglob("*.o")] == [f"{GATE}.o"]
    case, = json.loads(kernelgate("list", *ON_THE_CPU, "--format=json").stdout)["cases"]
    assert (case["name"], case["kind"]) == (CASE, "device-bound")


def load_bf16(path):
    return (numpy.fromfile(path, numpy.uint16).astype(numpy.uint32) << 16).view(numpy.float32)


def round_to_bf16(values):
    bits = values.view(numpy.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(numpy.float32)


def row_sums(values):
    """In float32 and in the kernel's order: within each thread, each warp, and the block."""
    rows, columns = values.shape
    padded = numpy.pad(values, ((0, 0), (0, -columns % THREADS)))
    lanes = sum(padded.reshape(rows, -1, THREADS).swapaxes(0, 1)).reshape(rows, -1, WARP)
    while lanes.shape[2] > 1:
        lanes = sum(numpy.split(lanes, 2, axis=2))
    return sum(lanes.swapaxes(0, 1))


def emulate_kernel(x, weight, bias, rsqrt_ulps, fused):
    columns = numpy.float32(x.shape[1])
    centred = x - row_sums(x) / columns
    variance = row_sums(centred * centred) / columns + numpy.float32(EPSILON)
    scale = (1 / numpy.sqrt(variance.astype(float))).astype(numpy.float32)
    normal = centred * (scale + numpy.float32(rsqrt_ulps) * numpy.spacing(scale))
    product = normal.astype(float) * weight if fused else normal * weight
    return round_to_bf16((product + bias).astype(numpy.float32))


@pytest.mark.parametrize("size", [[], ["--small"]], ids=["full", "small"])
def test_the_kernels_arithmetic_stays_within_the_tolerance(built, size, tmp_path, monkeypatch):
    """rsqrtf may be two units in the last place off, and nvcc may fuse the last two operations."""
    monkeypatch.chdir(built)
    monkeypatch.setenv("CUDA_ARCH", "90")
    kernelgate("check", *ON_THE_CPU, *size, "--dump", tmp_path)
    x, weight, bias, expected = (load_bf16(tmp_path / CASE / f"{name}.bin")
                                 for name in ("x", "weight", "bias", "y"))
    x, expected = x.reshape(-1, len(bias)), expected.reshape(-1, len(bias))
    tolerance = ABSOLUTE + RELATIVE * abs(expected)
    for rsqrt_ulps, fused in (-2, True), (2, True), (-2, False), (2, False):
        actual = emulate_kernel(x, weight, bias, rsqrt_ulps, fused)
        assert (abs(actual - expected) <= tolerance).all()


@pytest.mark.gpu
def test_the_program_runs_by_itself():
    assert shell(f'{NVCC} -O3 -arch=native "$PROGRAM" -o layernorm && ./layernorm',
                 PROGRAM=str(PROGRAM)).splitlines()[-1].startswith("0 of")


@pytest.mark.gpu
def test_it_is_gated_on_the_device_and_a_broken_kernel_fails(monkeypatch):
    create(monkeypatch)
    for options in "", "--small":
        assert "1 ok" in shell(f"make check ARGS={options}")
    shell("make baseline")
    commit()
    assert "Passed: 1 of 1" in shell("make regress")
    assert by_name(json.loads(Path("build/report/results.json").read_text()))[CASE][
        "bound"] == "device"
    edit("layernorm.cu", "block_sum(sum) / columns", "block_sum(sum) / THREADS")
    shell("make modules")
    said = kernelgate("regress", "--device", "cuda", "--format=json", status=3).stdout
    assert by_name(json.loads(said))[CASE]["verdict"] == "failed"
