"""From the tracer's files to cases and their names."""
import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies

from projects import NVCC, cuda_home
from support import BUILD, ROOT, by_name
from traced import FEATURES, launches, measure

pytestmark = pytest.mark.usefixtures("fake_gpu")
FEW = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
REPLAY = ("sh", "-c", 'cp traces/*.trace "$KERNELGATE_TRACE_FOLDER"')
LOCAL = "_ZN{}_GLOBAL__N__{}_7_main_cu_{}4scanEPf"


def replay(text, **keywords):
    Path("traces").mkdir(exist_ok=True)
    Path("traces/a.trace").write_bytes(text)
    return measure(program=REPLAY, **keywords)


def names(*symbols):
    lines = [b"sum\t0\t1\t5000\t32\t0\t0\t\t%s\n" % symbol for symbol in symbols]
    return sorted(name[len("kernel/"):] for name in replay(b"".join(lines) + b"end\n")
                  if name != "total")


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
@given(strategies.lists(strategies.sampled_from(["", "0", "-1", "1e9", "x", "9" * 30]), max_size=9))
def test_a_damaged_trace_is_refused(fields):
    Path("run.json").write_text('{"cases": []}')
    assert not replay("\t".join(["sum", *fields]).encode() + b"\nend\n", status=2)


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
static void setup(kg_run *run) { kg_output(run, "y", KG_F32, 1, 0, 0); }
static void fill(kg_run *run) { *KG_DATA(float, run, "y") = 1; }
static void launch(kg_run *run) { fill(run); fake_launch("k", 1500, 2, 1, false); }
static const struct kg_case cases[] = {{"a", "", "", launch}, {"b", "", "", launch}};
static const struct kg_workload workload = {
    .name = "w", .setup = setup, .reference = fill, KG_CASES(cases)};
KG_MODULE(&workload);
"""


def test_a_modules_case_can_take_its_time_from_the_tracer():
    Path("w.c").write_text(MODULE)
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{ROOT}/suite/include", "w.c", "-o", "w.so",
                    BUILD / "fake/libcuda.so.1"], check=True)
    Path("kernelgate.ini").write_text("[w/a]\ntimer = trace\n")
    cases = measure("--load", "w.so", program=None)
    assert cases["w/a"]["median_ns"] == 3000
    assert [cases[name]["provenance"]["timer"] for name in ("w/a", "w/b")] == ["trace", "events"]


def replay_recorded(pattern):
    Path("traces").mkdir()
    for path in (ROOT / "tests/recordings/traces").glob(pattern):
        shutil.copy(path, "traces")
    return measure(program=REPLAY)


def test_a_recorded_program_and_its_child():
    assert launches(replay_recorded("features*")) == FEATURES


@pytest.mark.sanitized
def test_a_recorded_pytorch_training_has_short_names_that_add_up_to_its_total():
    cases = replay_recorded("training*")
    parts = [case for name, case in cases.items() if name.startswith(("kernel/", "rest"))]
    assert sum(case["median_ns"] for case in parts) == cases["total"]["median_ns"]
    assert launches(cases)["kernel/jitter_kernel"] == 20
    assert max(map(len, cases)) < 90 and not any("_Z" in name for name in cases)
