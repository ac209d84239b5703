"""The CMake package, from a prefix that was moved after it was installed."""
import os
import shutil
from pathlib import Path

import pytest

from installed import make_installed
from projects import NVCC, commit, edit, shell, write_example
from support import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="no cmake")
BUILD = "cmake -B build && cmake --build build"
PROJECT = """cmake_minimum_required(VERSION 3.19)
project(mine C)
find_package(kernelgate 1.0 REQUIRED)
kernelgate_add_module(waits CPU gate.c)
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    make_installed("install", folder / "stage")
    return (folder / "stage/opt/kg").rename(folder / "moved here")


@pytest.fixture(autouse=True)
def project(prefix, monkeypatch):
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=os.pathsep)
    shutil.copy(ROOT / "tests/waits.c", "gate.c")
    Path("CMakeLists.txt").write_text(PROJECT)
    Path(".gitignore").write_text("/build\n")
    Path("kernelgate.ini").write_text(f"[general]\nload = build/modules\nbuild = {BUILD}\n")


def test_a_module_is_built_and_gated_and_goes_with_its_target(quiet_machine):
    commit()
    edit("gate.c", "SECOND_US 100", "SECOND_US 1000")
    said = shell("kernelgate regress --device cpu --base HEAD || echo status $?")
    assert said.endswith("status 1\n") and "waits/second" in said
    edit("CMakeLists.txt", "module(waits", "module(renamed")
    shell(BUILD)
    assert os.listdir("build/modules/cpu") == ["renamed.so"]
    edit("CMakeLists.txt", "gate.c", "gate.c kernels.cu")
    assert "add CUDA to the languages" in shell(BUILD, succeeds=False)
    edit("CMakeLists.txt", "1.0", "99")
    assert 'requested version "99"' in shell(BUILD, succeeds=False)


@pytest.mark.skipif(not NVCC or not os.environ.get("KERNELGATE_WHEEL"),
                    reason="it needs nvcc and is slow; run `make test-wheel`")
def test_the_manuals_example_builds_for_the_gpu():
    for name in ("gate.c", "series.cu", "series.h"):
        shutil.copy(ROOT / "templates/project" / name, ".")
    write_example("writing-workloads.md", "CMakeLists.txt")
    shell(BUILD, CUDACXX=NVCC, CUDAARCHS="90")
    assert "series_launch" in shell("nm build/modules/cuda/series.so | grep ' t '")
    assert "series/sum" in shell("kernelgate list --device cpu --load build/modules/cuda/series.so")
