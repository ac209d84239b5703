"""Workloads in a user's repository: languages, build systems, references and paired mode."""
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from projects import WIDE_CPU_MARGIN, commit, edit, shell
from support import BUILD, ROOT, kernelgate

pytestmark = pytest.mark.usefixtures("no_charts")
EXAMPLES = ROOT / "templates/examples"
LIBRARY = r"""
#include <time.h>
static long now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
int answer(int header_factor) {
    const int library_factor = 1;
    for (long end = now_us() + 40 * library_factor * header_factor; now_us() < end;) {}
    return 42;
}
"""
HEADER = 'extern "C" int answer(int);\ninline int ask() { return answer(1); }\n'
GATE = """
#include <kernelgate.h>
#include "answer.h"
static const kg_case cases[] = {
    {.name = "ask", .cpu = [](kg_run *run) { *KG_DATA(int, run, "y") = ask(); }}};
static const kg_workload workload = {
    .name = "own",
    .setup = [](kg_run *run) { kg_output(run, "y", KG_I32, 1, 0, 0); },
    .reference = [](kg_run *run) { *KG_DATA(int, run, "y") = 42; },
    KG_CASES(cases)};
KG_MODULE(&workload);
"""
PLAIN_CMAKE = """cmake_minimum_required(VERSION 3.19)
project(mine C)
execute_process(COMMAND kernelgate --include-dir OUTPUT_VARIABLE KERNELGATE_INCLUDE
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_library(gate MODULE gate.c)
target_include_directories(gate PRIVATE "${KERNELGATE_INCLUDE}")
target_link_libraries(gate PRIVATE m)
set_target_properties(gate PROPERTIES LIBRARY_OUTPUT_DIRECTORY modules)
if(DEFINED CMAKE_CUDA_ARCHITECTURES)
  enable_language(CUDA)
  target_sources(gate PRIVATE series.cu)
endif()
"""
BUILD_SCRIPT = """mkdir -p out
cc -shared -fPIC answer.c -o out/libanswer.so
c++ -std=c++17 -Wall -Werror -shared -fPIC -I"$(kernelgate --include-dir)" gate.cpp \\
    -o out/gate.so -Lout -lanswer -Wl,-rpath,'$ORIGIN'
"""


@pytest.fixture(autouse=True)
def on_path(monkeypatch, quiet_machine):
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")


@pytest.fixture
def with_library():
    for name, text in (("answer.c", LIBRARY), ("answer.h", HEADER), ("gate.cpp", GATE),
                       ("build.sh", BUILD_SCRIPT), (".gitignore", "out\nbuild\n"),
                       ("kernelgate.ini", "[general]\nload = out/gate.so\nbuild = sh build.sh\n")):
        Path(name).write_text(text)
    commit()


def paired(*options, status, env=None):
    shell("sh build.sh")
    return kernelgate("regress", "--device", "cpu", "--base", "HEAD", "--format", "json", *options,
                      status=status, env=env)


@pytest.mark.parametrize("file, old, new", [("answer.c", "factor = 1", "factor = 4"),
                                            ("answer.h", "answer(1)", "answer(4)")])
def test_a_slowdown_only_in_a_library_or_a_header_is_caught(with_library, file, old, new):
    edit(file, old, new)
    entry, = json.loads(paired(status=1).stdout)["cases"]
    assert (entry["name"], entry["verdict"]) == ("own/ask", "slower")


def test_a_library_path_leads_each_side_to_its_own(with_library, tmp_path):
    edit("answer.c", "factor = 1", "factor = 4")
    paired(status=1, env={"LD_LIBRARY_PATH": f"{tmp_path}/out"})


def test_a_module_of_another_interface_version_is_refused(with_library):
    edit("gate.cpp", "KG_MODULE",
         "#undef KG_INTERFACE_VERSION\n#define KG_INTERFACE_VERSION 99\nKG_MODULE")
    shell("sh build.sh")
    said = kernelgate("run", "--device", "cpu", status=2).stderr
    assert "gate.so: built for another interface; rebuild it" in said


def test_a_base_with_its_own_older_header_is_named_as_the_one_to_rebuild(with_library):
    shutil.copy(ROOT / "tests/released/kernelgate.h", ".")
    edit("gate.cpp", "<kernelgate.h>", '"kernelgate.h"')
    commit()
    Path("kernelgate.h").unlink()
    assert re.search(r"\.build/tree/.*/out/gate.so: built for another interface; rebuild it",
                     paired(status=2).stderr)


def assert_checks_catch_a_broken_kernel(command, **variables):
    assert "2 ok" in shell(command, **variables)
    edit("series.h", "k < TERMS", "k <= TERMS")
    assert "2 failed" in shell(command, succeeds=False, **variables)


def test_the_example_needs_at_most_40_lines_beside_its_kernel():
    kernelgate("init", ".")
    launcher = Path("series.cu").read_text().partition("void series_launch")[2]
    assert 0 < (Path("gate.c").read_text() + launcher).count("\n") <= 40


def test_the_example_has_what_its_workflows_call():
    kernelgate("init", ".")
    workflows = "".join(path.read_text() for path in Path(".github/workflows").iterdir())
    targets = set(re.findall(r"^[^#\n]*\bmake (?:-\S+ )*([a-z]+)", workflows, re.M))
    assert all(f"kernelgate-ci {goal}" in workflows for goal in ("regress", "baseline"))
    shell(f"make -n regress baseline {' '.join(targets)}; python3 ci/kernelgate-ci --help")
    commit()
    shell(f"{WIDE_CPU_MARGIN}; make regress; make record; make trend", DEVICE="cpu")
    assert list(Path("baselines").glob("*/history/*"))


@pytest.mark.skipif(not shutil.which("cmake"), reason="no CMake")
def test_a_cmake_project_without_the_package(device):
    kernelgate("init", ".")
    Path("CMakeLists.txt").write_text(PLAIN_CMAKE)
    edit("kernelgate.ini", "= make modules", "= cmake -B build && cmake --build build")
    if device == "cuda":
        shell("cmake -B build -DCMAKE_CUDA_ARCHITECTURES=native")
    assert_checks_catch_a_broken_kernel(f"kernelgate check --device {device}")


def test_a_stored_reference(device):
    kernelgate("init", ".")
    shell("make check ARGS='--dump dumped --set columns=3'; mkdir expected", DEVICE=device)
    for path in Path("dumped").glob("series/*/y.bin"):
        path.rename(f"expected/{path.stat().st_size // 4}.bin")
    shutil.copy(EXAMPLES / "stored.h", ".")
    edit("gate.c", '"series.h"', '"series.h"\n#include "stored.h"')
    edit("gate.c", ".reference = reference", ".reference = load_expected")
    assert_checks_catch_a_broken_kernel("make check ARGS='--set columns=3'", DEVICE=device)


@pytest.mark.gpu
def test_a_reference_on_the_gpu():
    kernelgate("init", ".")
    shutil.copy(EXAMPLES / "reference.cu", ".")
    edit("series.h", "KG_GPU_HOOK", "KG_GPU_HOOK(series_reference);\nKG_GPU_HOOK")
    edit("gate.c", ".reference = reference", ".gpu_reference = series_reference")
    assert_checks_catch_a_broken_kernel("make check", DEVICE="cuda")
