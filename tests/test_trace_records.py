"""From the tracer's files to cases and their names."""
import hashlib
import json
import lzma
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies

from projects import NVCC, cuda_home
from support import BUILD, ROOT, by_name, kernelgate
from traced import FEATURES, launches, measure, replay

pytestmark = pytest.mark.usefixtures("fake_gpu")
FEW = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
RECORDED = ROOT / "tests/recordings/traces"
LOCAL = "_ZN{}_GLOBAL__N__{}_7_main_cu_{}4scanEPf"


def names(*symbols):
    body = "".join(f"s {i + 1} 1 1 1 1 1 1 32 0 0 0 0\nk 5000 5000 0 0 0 {i}\n"
                   for i in range(len(symbols)))
    text = b"".join(b"name\t%s\n" % symbol for symbol in symbols)
    return sorted(name[len("kernel/"):] for name in
                  replay(text + f"block\t0\t{len(body)}\n{body}".encode()) if name != "total")


@pytest.mark.sanitized
@pytest.mark.parametrize("symbol, name", [
    ("softmax_kernel", "softmax_kernel"), ("_Z3addPKfPf", "add"),
    ("_ZN3lib4scanILi128EfEEvPT0_", "lib::scan<128, float>"), ("_Z5applyPFvfE", "apply"),
    (LOCAL.format(39, "0a1b2c3d", "deadbeef"), "scan"),
    ("__nv_static_27__0a1b2c3d_7_main_cu_deadbeef__Z4scanPf", "scan")])
def test_names_are_readable(symbol, name):
    assert names(symbol.encode()) == [name]


def test_names_that_would_be_alike_stay_distinct_and_the_same_in_every_build():
    long = b"_ZN2at6native6kernelI" + b"N3c104HalfE" * 450
    found = names(long + b"fEEvv", long + b"dEEvv", b"_Z4scanPd",
                  LOCAL.format(39, "0a1b2c3d", "deadbeef").encode())
    assert len(set(found)) == 4 and max(map(len, found)) < 80
    assert [name.split("<")[0].split("~")[0] for name in found] == ["kernel"] * 2 + ["scan"] * 2
    assert found == names(long + b"fEEvv", long + b"dEEvv", b"_Z4scanPd",
                          LOCAL.format(44, "99999999", "12345678_4711").encode())


@pytest.mark.parametrize("start, name", [
    (b"_ZN2at6native7kernel2I", "kernel2<...>"), (b"_ZL4scanI", "scan<...>"),
    (b"_ZN12_GLOBAL__N_14scanI", "scan<...>"), (b"_ZN3libL4scanI", "lib<...>")])
def test_a_symbol_too_long_to_demangle_has_the_name_that_baselines_hold(start, name):
    symbol = start + b"N3c104HalfE" * 450 + b"EEvv"
    assert names(symbol) == [f"{name}~{hashlib.sha256(symbol).hexdigest()[:6]}"]


PIECES = strategies.sampled_from([b"_Z", b"N", b"9", b"39_GLOBAL__N__0a1b2c3d_7_", b"4scan", b"I",
                                  b"E", b"\xff", "µ".encode(), b"<", b"~", b"(", b")", b"x" * 80])


@pytest.mark.sanitized
@FEW
@given(strategies.lists(strategies.lists(PIECES, min_size=1).map(b"".join), min_size=1,
                        max_size=20).map(set))
def test_no_symbol_loses_its_time(symbols):
    names(*symbols)
    found = launches(by_name(json.loads(Path("run.json").read_text())))
    assert found.pop("total") == sum(found.values()) == len(symbols)


@pytest.mark.sanitized
@FEW
@given(strategies.sampled_from(["k", "s", "a", "x", ""]), strategies.lists(
    strategies.sampled_from(["", "7", "-1", "1e9", "x", "9" * 30]), max_size=13))
def test_damaged_events_are_refused(kind, fields):
    Path("run.json").write_text('{"cases": []}')
    body = " ".join([kind, *fields]) + "\n"
    assert not replay(f"name\tk\nblock\t5\t{len(body)}\n{body}".encode(), status=2)


@pytest.mark.sanitized
@pytest.mark.parametrize("line", [b"sum\t1", b"block", b"block\t1\t99999999999", b"range\t1\ta",
                                  b"range\t0", b"block\t1\t0", b"stack\t9",
                                  b"name\tf\nstack\t1\tp 1"])
def test_damaged_lines_are_refused(line):
    Path("traces").mkdir()
    shutil.copy(RECORDED / "features.trace", "traces")
    Path("run.json").write_text('{"cases": []}')
    assert not replay(line + b"\n", status=2)


@pytest.mark.skipif(not NVCC, reason="no nvcc")
def test_the_declared_interfaces_are_nvidias():
    home = cuda_home()
    headers = [*home.glob("include/cupti.h"), *home.glob("extras/CUPTI/include/cupti.h")]
    if not headers:
        pytest.skip("no CUPTI headers")
    subprocess.run(["c++", "-fsyntax-only", "-Isuite", f"-I{home}/include",
                    f"-I{headers[0].parent}", "tests/tracing/abi_check.cpp"], cwd=ROOT, check=True)


MODULE = """
#include <kernelgate.h>
void fake_launch(const char *name, unsigned ns, unsigned count, unsigned blocks, bool as_graph);
extern size_t fake_stream;
static void setup(kg_run *run) {
    kg_output(run, "y", KG_F32, 1, 0, 0);
    kg_scratch(run, "work", KG_U8, SCRATCH);
}
static void fill(kg_run *run) { *KG_DATA(float, run, "y") = 1; }
static void launch(kg_run *run) {
    fill(run);
    for (fake_stream = 0; fake_stream < 2; fake_stream++)
        fake_launch("k", 1500, 2, 1, false);
}
static const struct kg_case cases[] = {{"a", "", "", launch}, {"b", "", "", launch}};
static const struct kg_workload workload = {
    .name = "w", .setup = setup, .reference = fill, KG_CASES(cases)};
KG_MODULE(&workload);
"""


def build_module(scratch_bytes):
    Path("w.c").write_text(MODULE)
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{ROOT}/suite/include", "w.c", "-o", "w.so",
                    f"-DSCRATCH={scratch_bytes}", BUILD / "fake/libcuda.so.1"], check=True)


def test_a_module_that_needs_more_memory_is_larger():
    Path("kernelgate.ini").write_text("[general]\nload = w.so\n[w]\ntimer = trace\n")
    for mib in 1, 4:
        build_module(mib << 20)
        measure("--filter", "w/a", program=None, rounds=2)
        Path("run.json").rename(f"{mib}.json")
    case, = json.loads(kernelgate("compare", "1.json", "4.json", "--format=json",
                                  status=1).stdout)["cases"]
    memory = case["measures"]["memory"]
    assert (case["verdict"], memory["candidate"], memory["kind"]) == (
        "larger", (4 << 20) + 4, "requested")


def test_a_modules_case_can_take_its_time_from_the_tracer_with_overlap_counted_once():
    build_module(1)
    Path("kernelgate.ini").write_text("[w/a]\ntimer = trace\n")
    cases = measure("--load", "w.so", program=None)
    assert cases["w/a"]["median_ns"] == pytest.approx(3000, abs=2)
    assert [cases[name]["provenance"]["timer"] for name in ("w/a", "w/b")] == ["trace", "events"]


def test_a_recorded_program_and_its_child():
    Path("traces").mkdir()
    shutil.copy(RECORDED / "features-child.trace", "traces")
    assert launches(replay((RECORDED / "features.trace").read_bytes())) == FEATURES


@pytest.mark.sanitized
def test_a_recorded_pytorch_training_has_the_measures_that_it_saw_itself():
    cases = replay(lzma.decompress((RECORDED / "training.trace.xz").read_bytes()))
    own, total = json.loads((RECORDED / "training.json").read_text()), cases["total"]["rounds"][0]
    assert total["elapsed_ns"] == pytest.approx(own["step_ns"] * own["steps"], rel=0.03)
    assert total["memory_bytes"] == pytest.approx(own["requested_bytes"], rel=0.01)
    assert total["waits"] == own["steps"]
    parts = [case for case in cases.values() if case.get("parent") == "total"]
    assert sum(case["median_ns"] for case in parts
               if case["bound"] == "device") == cases["total"]["median_ns"]
    assert max(map(len, cases)) < 120 and not any("_Z" in name for name in cases)
