"""Which kernel made a case slower, and why: through the fake GPU, and from stored profiles."""
import hashlib
import json
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies

from projects import NVCC, cuda_home
from support import BUILD, ROOT, by_name, case, commit_all, compare, steady
from traced import gate, judge, write_program

pytestmark = pytest.mark.usefixtures("fake_gpu")
FEW = settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
QUICK = ("--rounds", 6, "--budget", 0)
SM = {"count": 132, "threads": 2048, "blocks": 32, "registers": 65536, "shared_bytes": 233472,
      "reserved_bytes": 1024}
KERNEL = {"name": "k", "ns": 10000, "launches": 1, "grid": [1024, 1, 1], "block": [256, 1, 1],
          "registers": 32, "local_bytes": 0, "shared_bytes": 0, "code": "a"}
MODULE = r"""
#include <kernelgate.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
void fake_launch(const char *name, unsigned ns, unsigned count, unsigned blocks, bool as_graph);
void fake_load(const char *cubin, size_t bytes);
extern unsigned fake_block;
static void setup(kg_run *run) {
    static char cubin[1 << 20];
    FILE *file = fopen("k.cubin", "r");
    fake_load(cubin, fread(cubin, 1, sizeof cubin, file));
    fclose(file);
    if (getenv("KERNELGATE_TRACE_FOLDER")) {
        fprintf(stderr, "surveyed in %d\n", getpid());
        if (getenv("CRASH"))
            abort();
    }
    kg_output(run, "y", KG_F32, 1, 0, 0);
}
static void fill(kg_run *run) { *KG_DATA(float, run, "y") = 1; }
static void launch(kg_run *run) { fill(run); fake_block = 256; WORK; }
static const struct kg_case cases[] = {{"a", "", "", launch}, {"b", "", "", launch}};
static const struct kg_workload workload = {
    .name = "w", .setup = setup, .reference = fill, KG_CASES(cases)};
KG_MODULE(&workload);
"""


def write_cubin(symbol, code):
    """An ELF file with one code section. The stand-in for nvdisasm prints what that holds."""
    names = f"\0.text.{symbol}\0".encode()
    section = struct.Struct("<IIQQQQIIQQ")
    start = 64 + 2 * section.size
    Path("k.cubin").write_bytes(
        struct.pack("<16sHHI16xQ4xH4xHHH", b"\x7fELF\2\1\1", 2, 190, 1, 64, 64, 64, 2, 0)
        + section.pack(0, 3, 0, 0, start, len(names), 0, 0, 1, 0)
        + section.pack(1, 1, 6, 0, start + len(names), len(code), 0, 1, 1, 0) + names + code)


def recorded(name):
    return (ROOT / f"tests/recordings/assembly/{name}.sass").read_bytes()


@pytest.fixture
def disassembler(tmp_path_factory, monkeypatch):
    tool = tmp_path_factory.mktemp("tools") / "nvdisasm"
    tool.write_text('#!/bin/sh\ntail -c +193 "$4" | tr "\\0" "\\n"\n')
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tool.parent}:{os.environ['PATH']}")
    return tool


def commit_module(work):
    Path("w.c").write_text(MODULE.replace("WORK", work))
    build = f"cc -shared -fPIC -I{ROOT}/suite/include w.c -o w.so {BUILD}/fake/libcuda.so.1"
    Path("Makefile").write_text(f"all:\n\t{build}\n")
    Path("kernelgate.ini").write_text("[general]\nload = w.so\nbuild = make\n[w]\ntimer = trace\n")
    Path(".gitignore").write_text("build\nw.so\n")
    subprocess.run(["make", "-s"], check=True)
    commit_all()


def work(**times):
    return ";".join(f'fake_launch("{name}", {ns}, 1, 512, false)' for name, ns in times.items())


def clues_of(done, name="w/a"):
    return by_name(json.loads(done.stdout))[name]["clues"]


def regress(*options, status=1, **variables):
    return gate("regress", "--format=json", *QUICK, *options, program=None, status=status,
                **variables)


def commit_lost_vector_loads(then=lambda: None):
    write_cubin("wide", recorded("wide-0"))
    commit_module(work(first=30000, wide=20000, last=9000))
    then()
    write_cubin("wide", recorded("wide-1"))
    commit_module(work(first=30000, wide=50000, last=9000))


NARROWER = ("kernel wide: 20.00 µs -> 50.00 µs, likely because its loads are narrower "
            "(LDG.32 0 -> 16, LDG.128 4 -> 0)")


def test_one_process_a_side_explains_all_cases_and_the_files_keep_it(disassembler):
    commit_lost_vector_loads()
    done = regress("--base", "HEAD~")
    clues = clues_of(done)
    assert clues[0] == NARROWER and len(clues) == 2
    assert len(set(re.findall(r"surveyed in \d+", done.stderr))) == 2
    diff = Path("build/report", clues[1].split("; see ")[1])
    assert diff.read_text().count("\n-    LDG.E.128 R, desc[UR][R.64") == 4
    assert not re.search(r"\bR\d|/\*|_GLOBAL__N_|NOP", diff.read_text())
    assert clues_of(gate("compare", "build/report/base.json", "build/report/results.json",
                         "--format=json", program=None, status=1)) == clues
    assert "surveyed" not in regress("--base", "HEAD", status=0).stderr
    assert not diff.parent.exists()


def test_a_stored_case_is_explained_by_the_baselines_code_and_bisect_by_the_parent(disassembler):
    commit_lost_vector_loads(then=lambda: gate("baseline", program=None))
    judged = by_name(json.loads(regress().stdout))["w/a"]
    assert (judged["basis"], judged["clues"][0]) == ("paired", NARROWER)
    assert NARROWER in gate("bisect", "--good", "HEAD~", "--filter", "w/a", program=None).stdout
    shutil.rmtree(".git")
    assert clues_of(regress()) == ["its compiled code changed"]


@pytest.mark.parametrize("variable", ["CUDA_HOME", "CUDA_PATH"])
def test_the_disassembler_is_found_in_the_named_toolkit(disassembler, variable):
    if shutil.which("nvdisasm", path=os.environ["PATH"].split(":", 1)[1]):
        pytest.skip("a real nvdisasm is on the PATH")
    toolkit = disassembler.parent / "toolkit"
    (toolkit / "bin").mkdir(parents=True)
    disassembler.rename(toolkit / "bin/nvdisasm")
    commit_lost_vector_loads()
    named = {"CUDA_HOME": "", "CUDA_PATH": "", variable: str(toolkit)}
    assert clues_of(regress("--base", "HEAD~", **named))[0] == NARROWER


def test_a_failure_to_explain_changes_no_verdict(disassembler):
    commit_lost_vector_loads()
    assert clues_of(regress("--base", "HEAD~", CRASH="1")) == ["its compiled code changed"]
    disassembler.write_text("#!/bin/sh\nexit 1\n")
    done = regress("--base", "HEAD~")
    assert "instructions are not compared" in done.stderr
    assert clues_of(done)[0].endswith("50.00 µs, likely because its code changed")


def test_a_programs_kernels_are_followed_through_renames_and_among_many_shapes():
    def program(tile, block, last):
        write_program(f"""
block = ctypes.c_uint.in_dll(cuda, "fake_block")
block.value = 256
launch("_Z4scanILi{tile}EEvv", 90000, blocks=7)
with nvtx_range("step"):
    launch("sum", 900000, blocks=9)
    block.value = {block}
    launch("sum", {20000 * 256 // block}, blocks={4096 // block})
{last}""")
        commit_all()
    program(128, 256, 'launch("copy to nowhere", 5000); launch("old", 5000)')
    program(256, 32, 'launch("new", 70000, count=2); launch("newer", 1000)')
    cases = by_name(judge("--base", "HEAD~", "--rounds", 8, "--budget", 0, status=1))
    total = [re.sub(r"[\d.]+ [µm]s", "T", clue) for clue in cases["total"]["clues"]]
    block = ["kernel sum: T -> T, likely because its block size changed (256 -> 32)",
             "sum: block 256 -> 32, grid 16 -> 128, "
             "occupancy 100% -> 50% (limited by blocks per SM)"]
    assert set(total) > {*block, "kernel new is new: 2 added launches, T",
                         "scan<256>: in place of scan<128>"}
    size = "kernel/sum:grid=128,block=32"
    assert cases[size]["clues"][1:] == [block[1],
                                        "it takes the place of kernel/sum:grid=16,block=256"]
    assert cases["range/step"]["repeats"] == cases["kernel/sum"]["repeats"] == size


@pytest.mark.sanitized
@pytest.mark.skipif(not all(map(shutil.which, ("nvcc", "nvdisasm"))), reason="no CUDA toolkit")
def test_real_machine_code():
    causes = {"unrolled": "it spills registers or an array to local memory (0 -> ",
              "horner": "it now uses double precision (", "wide": "its loads are narrower ("}
    for planted in 0, 1:
        subprocess.run(["nvcc", "-arch=sm_90", "-cubin", f"-DPLANTED={planted}", "-o", "k.cubin",
                        ROOT / "tests/recordings/assembly/kernels.cu"], check=True)
        symbols = re.findall(rb"\0\.text\.(\w+)", Path("k.cubin").read_bytes())
        commit_module(work(**{symbol.decode(): 20000 + 9000 * planted for symbol in symbols
                              if any(name in symbol.decode() for name in causes)}))
    clues = clues_of(regress("--base", "HEAD~"))
    for name, cause in causes.items():
        assert any(clue.startswith(f"kernel {name}:") and cause in clue for clue in clues)


def explain(kernels, sm=SM, stands_for=None):
    base = steady(10000, 10)
    digest = hashlib.md5(struct.pack("<10f", *base)).hexdigest()[:16]
    profile = {"stands_for": stands_for or digest, "sm": sm, "kernels": kernels}
    return compare([case("w/a", base)], [case("w/a", steady(20000, 10), profile=profile)],
                   status=1)["cases"][0]["clues"]


def changed(before=(), **after):
    return {"before": {**KERNEL, **dict(before)}, "after": {**KERNEL, "ns": 20000, **after}}


def recompiled(before, after, **others):
    return changed({"instructions": before}, code="b", instructions=after, **others)


@pytest.mark.parametrize("kernel, cause", [
    (changed(launches=2), "it is launched more often (1 -> 2 launches)"),
    (changed(launches=1.1, block=[8, 4, 1]), "its block size changed (256 -> 8x4)"),
    (changed(local_bytes=64, block=[512, 1, 1]), "to local memory (0 -> 64 B)"),
    (changed(shared_bytes=49152), "its use of shared memory lowers occupancy (100% -> 50%)"),
    (changed(shared_bytes=2048), "leaves less L1 cache (0 -> 2048 B)"),
    (changed(registers=96), "its use of registers lowers occupancy (100% -> 25%)"),
    (changed(grid=[64, 1, 1]), "its grid leaves SMs idle (1024 -> 64)"),
    (recompiled({"HMMA": 8}, {"FFMA": 512}), "no longer uses tensor cores (HMMA 8 -> 0)"),
    (recompiled({"STG.32": 1}, {"REDG": 1}), "it now uses atomics (REDG 0 -> 1)"),
    (recompiled({"STG.32": 1}, {"STG.8": 4}), "stores are narrower (STG.8 0 -> 4, STG.32 1 -> 0)"),
    (recompiled({"BAR": 8, "FADD": 99}, {"BAR": 9, "FADD": 99}), "more barriers (BAR 8 -> 9)"),
    (recompiled({"BAR": 1, "DFMA": 9}, {"BAR": 4, "DFMA": 36}), "more instructions (10 -> 40)"),
    (changed(), "with the same code and launch")])
def test_the_likeliest_cause_leads(kernel, cause):
    first = explain([kernel])[0]
    assert first.startswith("kernel k: 10.00 µs -> 20.00 µs, ") and cause in first


def test_a_kernels_time_never_exceeds_its_cases():
    assert explain([changed(ns=70000)])[0].startswith("kernel k: 10.00 µs -> 20.00 µs")


def test_what_did_not_change_is_left_out():
    still = changed({"name": "still"}, name="still", ns=10050)
    assert explain([changed(registers=24), still])[1:] == ["k: registers 32 -> 24"]
    assert explain([still])[0].startswith("no kernel was slower")
    assert explain([changed()], stands_for="another base") == []


OCCUPANCY = """
#include <cuda_occupancy.h>
#include <cstdio>
#include <cstdlib>
int main(int, char **words) {
    cudaOccDeviceProp device;
    device.computeMajor = 9, device.maxThreadsPerBlock = 1024, device.warpSize = 32;
    device.maxThreadsPerMultiprocessor = 2048, device.numSms = 132;
    device.regsPerBlock = device.regsPerMultiprocessor = 65536;
    device.sharedMemPerBlock = 49152, device.sharedMemPerMultiprocessor = 233472;
    device.sharedMemPerBlockOptin = 232448, device.reservedSharedMemPerBlock = 1024;
    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = 1024, kernel.numRegs = atoi(words[2]);
    cudaOccDeviceState state;
    cudaOccResult result;
    cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, atoi(words[1]),
                                            atoi(words[3]));
    printf("%d", result.activeBlocksPerMultiprocessor);
}
"""


@pytest.mark.skipif(not NVCC, reason="no nvcc")
@FEW
@given(strategies.integers(1, 256), strategies.integers(33, 255), strategies.integers(0, 49152))
def test_occupancy_is_nvidias(block, registers, shared):
    include = cuda_home() / "include"
    if not (include / "cuda_occupancy.h").exists():
        pytest.skip("no cuda_occupancy.h")
    if not Path("occupancy").exists():
        subprocess.run(["c++", f"-I{include}", "-xc++", "-", "-o", "occupancy"], input=OCCUPANCY,
                       text=True, check=True)
    blocks = int(subprocess.check_output(["./occupancy", *map(str, (block, registers, shared))]))
    clues = explain([changed(block=[block, 1, 1], registers=registers, shared_bytes=shared)])
    assert f"occupancy 100% -> {100 * blocks * -(-block // 32) / 64:.0f}%" in clues[1]


ANYTHING = strategies.recursive(
    strategies.none() | strategies.integers(-9, 2**40) | strategies.text("a%<", max_size=3),
    lambda inner: strategies.lists(inner, max_size=3) | strategies.dictionaries(
        strategies.sampled_from(["BAR", "LDG.32"]), inner), max_leaves=4)
FACTS = strategies.dictionaries(strategies.sampled_from([*KERNEL, *SM, "instructions"]), ANYTHING)


@pytest.mark.sanitized
@FEW
@given(FACTS, FACTS, FACTS)
def test_a_damaged_profile_changes_no_verdict(before, after, sm):
    assert all(explain([changed(before, **after), {"after": after}, None], {**SM, **sm}))


@pytest.mark.sanitized
@settings(FEW, max_examples=3)
@given(strategies.binary(max_size=200), strategies.integers(0, 99))
def test_a_listing_is_read_whatever_else_it_holds(disassembler, noise, line):
    if not Path(".git").exists():
        write_cubin("stepped", recorded("stepped-0"))
        commit_module(work(stepped=50000))
        Path("base").write_text(subprocess.getoutput("git rev-parse HEAD"))
    lines = recorded("stepped-1").splitlines()
    lines.insert(line, noise)
    write_cubin("stepped", b"\n".join(lines))
    commit_module(work(stepped=60000))
    clues = clues_of(regress("--base", Path("base").read_text(), "--filter", "w/a"))
    assert clues[0].endswith("likely because it uses more barriers (BAR 1 -> 2)")
