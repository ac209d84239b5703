"""Tracing with nothing of CUDA but the driver."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import traced
from installed import use_fake_driver
from projects import NVCC, cuda_home, program
from support import ROOT

needs_nvcc = pytest.mark.skipif(not NVCC, reason="no nvcc")


@pytest.fixture
def driver(fake_gpu, monkeypatch):
    use_fake_driver(monkeypatch)
    traced.write_program('launch("k", 7000, 4)')


@pytest.mark.sanitized
def test_the_driver_names_the_card_and_gives_the_controls(driver):
    [one] = traced.measure()["total"]["rounds"]
    machine = json.loads(Path("run.json").read_text())["machine"]
    assert (machine["device"], machine["driver"]) == ("Fake GPU", "13.0")
    assert re.fullmatch("GPU-fafafafa-fafa-fafa-fafa-fafafafafa..", machine["device_uuid"])
    assert one["sm_clock_mhz"] == 1500
    assert one["memory_gb_s"] == pytest.approx(3000, rel=1e-4)


def test_the_drivers_own_words_say_why_there_is_no_gpu(driver):
    said = traced.gate("run", status=2, FAKE_NO_DEVICE="1").stderr
    assert "no CUDA-capable device is detected" in said and "kernelgate doctor" in said
    assert "invalid argument" in traced.gate("run", "--device=cuda:1", status=2).stderr


def test_modules_are_never_given_to_the_driver(driver):
    said = traced.gate("check", "--device=cuda", "--load=.", program=(), status=2).stderr
    assert "built without CUDA" in said


def machine_code(cubin, kernel):
    def readelf(*options):
        return subprocess.run(["readelf", *options, cubin], capture_output=True, text=True).stdout
    section = re.search(rf"\.text\.\S*{kernel}\S*", readelf("-SW"))[0]
    return re.findall(r"^  0x.*", readelf("-x", section), re.M)


@needs_nvcc
def test_the_controls_are_the_same_machine_code_as_the_back_ends():
    if "release 13.0" not in subprocess.check_output([NVCC, "--version"], text=True):
        pytest.skip("the stored baselines are from CUDA 13.0")
    for source, name in (("suite/cuda/controls.cu", "a"), ("suite/worker/controls.ptx", "b")):
        subprocess.run([NVCC, "-O3", "-arch=sm_90", "-cubin", f"-I{ROOT}/suite",
                        f"-I{ROOT}/suite/include", ROOT / source, "-o", name], check=True)
    for kernel in ("read_kernel", "probe_kernel"):
        assert machine_code("a", kernel) == machine_code("b", kernel) != []


@needs_nvcc
def test_the_declarations_agree_with_nvidias_header():
    subprocess.run(["c++", "-std=c++17", "-fsyntax-only", "-Isuite", f"-I{cuda_home()}/include",
                    "tests/driver_check.cpp"], cwd=ROOT, check=True)


@pytest.mark.parametrize("folder", ["cu13/bin", "cuda_sanitizer_api/compute-sanitizer"])
def test_the_sanitizer_is_found_in_nvidias_wheels(driver, folder, monkeypatch):
    if Path("/usr/local/cuda/bin/compute-sanitizer").exists():
        pytest.skip("the toolkit's comes first")
    for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "KERNELGATE_SANITIZER"):
        monkeypatch.delenv(name, raising=False)
    python = program("a [venv]/bin/python3", "")
    tool = program(f"a [venv]/lib/python3.9/site-packages/nvidia/{folder}/compute-sanitizer", "")
    said = traced.gate("doctor", program=(), PATH=os.path.dirname(python)).stdout
    assert re.search(rf"^ok +sanitizer +{re.escape(str(tool))}$", said, re.M)
