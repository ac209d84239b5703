"""From a timeline to measures."""
import itertools
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies

from support import ROOT
from traced import FAKE_CUDA, launches, measure, replay, write_program

pytestmark = pytest.mark.usefixtures("fake_gpu")
MIB = 1 << 20


def rounds(text, *options):
    write_program(text)
    return {name: case["rounds"][0] for name, case in measure(*options).items()}


def near(value):
    return pytest.approx(value, rel=1e-3)


def union(intervals):
    return len({tick for start, end in intervals for tick in range(start, end)})


@pytest.mark.sanitized
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(strategies.lists(strategies.tuples(
    strategies.integers(1, 300), strategies.integers(1, 80), strategies.integers(0, 1),
    strategies.integers(0, 3)), min_size=1, max_size=40))
def test_time_is_the_union_in_whatever_blocks_the_records_come(work):
    text = "name\ta\nname\tb\n"
    for block in range(4):
        events = sorted((*row, stream) for stream, row in enumerate(work) if row[3] == block)
        body = "s 1 1 1 1 1 1 1 0 0 0 0 0\ns 2 1 1 1 1 1 1 0 0 0 0 0\n" + "".join(
            f"k {start - before[0]} {ns} {stream} 0 0 {kernel}\n"
            for before, (start, ns, kernel, _, stream) in zip(events[:1] + events, events))
        text += f"block\t{events[0][0]}\t{len(body)}\n{body}" if events else ""
    cases = replay(text.encode(), "--filter", "total")
    assert cases["total"]["median_ns"] == union((start, start + ns) for start, ns, *_ in work)
    assert cases["total"]["rounds"][0]["kernels_ns"] == {
        "ab"[kernel]: union((start, start + ns) for start, ns, *_ in group)
        for kernel, group in itertools.groupby(sorted(work, key=lambda row: row[2]),
                                               lambda row: row[2])}


def test_a_kernel_that_starts_early_is_clipped_to_the_one_before():
    found = rounds('count("early_ns").value = 70000\n'
                   'for _ in range(10): launch("long", 90000); launch("short", 10000)')
    assert [found[name]["samples_ns"][0] for name in ("total", "kernel/long", "kernel/short")] == [
        near(1e6), near(9e5), near(1e5)]


def test_elapsed_has_the_gaps_that_recur_and_no_others():
    found = rounds("""
for _ in range(30):
    cuda.fake_copy(UP, 1000); wait(); host(900000)
launch("initialise", 10000); wait(); host(10 ** 9)
for step in range(40):
    with nvtx_range("solve"):
        launch("first", 10000); wait(); host(5000 if step else 10 ** 9)
        launch("second", 10000); wait()
    launch("other", 10000); wait()
    host(10 ** 9 if step == 25 else 20000)""")
    assert found["total"]["elapsed_ns"] == near(30 * 1000 + 121 * 10000 + 40 * 5000 + 39 * 20000)
    assert found["range/solve"]["elapsed_ns"] == near(40 * 25000)


def test_a_stall_in_every_fourth_step_recurs():
    total = rounds('for step in range(402): launch("k", 9000); wait(); '
                   'host(1000 if step % 4 else 100000)')["total"]
    assert total["elapsed_ns"] == pytest.approx(402 * 9000 + 101 * 100000 + 300 * 1000, rel=0.01)


def test_the_start_of_each_process_is_no_gap():
    write_program('host(10 ** 9); launch("k", 9000, 3)')
    again = ("sh", "-c", "for i in 1 2 3 4 5 6 7; do /usr/bin/python3 -S program.py; done")
    assert measure(program=again)["total"]["rounds"][0]["elapsed_ns"] == near(21 * 9000)


@pytest.mark.parametrize("gap_ns, bounds", [(2000, None), (3000, ["elapsed"])])
def test_the_host_bounds_elapsed_time_unless_the_device_is_mostly_busy(gap_ns, bounds):
    write_program(f'for _ in range(50): launch("k", 10000); wait(); host({gap_ns})')
    assert measure()["total"].get("host_bounds") == bounds


def test_waits_are_the_blocking_calls_that_recur():
    found = rounds("""
count("copied_bytes").value = 8
for _ in range(30):
    cuda.fake_transfer(UP, 1000, True, False)
launch("initialise", 9000); wait()
for step in range(10):
    launch("first", 9000); launch("second", 9000)
    cuda.fake_transfer(DOWN, 1000, False, False); cuda.fake_transfer(8, 1000, True, False)
    allocate(1, 1)
    with nvtx_range("blocking"):
        wait(); allocate(1, -1)
        cuda.fake_transfer(UP, 1000, True, False); cuda.fake_transfer(DOWN, 1000, False, True)
        launch("third", 9000)
    if step == 0:
        wait()""")
    assert found["total"]["waits"] == found["range/blocking"]["waits"] == 40
    assert (found["total"]["allocations"], found["total"]["copied_bytes"]) == (10, 8 * 70)


@pytest.mark.sanitized
def test_memory_is_the_peak_of_what_was_allocated_within_a_case():
    found = rounds("""
allocate(5000, 700); cuda.fake_reset()
allocate(1000, 500)
for step in range(3):
    with nvtx_range("step"):
        launch("k", 9000)
        allocate(2000, 100); allocate(3000, 60, True); allocate(3060, 60, True); allocate(3060, 60)
        allocate(3000, -120, True)
    allocate(2000, -100)""")
    assert found["total"]["memory_bytes"] == 720 * MIB
    assert found["range/step"]["memory_bytes"] == 220 * MIB


def test_processes_that_follow_each_other_do_not_add_their_memory():
    write_program('allocate(1, 300); launch("k", 9000)')
    twice = ("sh", "-c", "/usr/bin/python3 -S program.py && /usr/bin/python3 -S program.py")
    assert measure(program=twice)["total"]["rounds"][0]["memory_bytes"] == 300 * MIB


def test_a_pool_counts_what_was_asked_of_it_or_is_marked_as_reserved():
    build = ["cc", "-O1", "-shared", "-fPIC", ROOT / "tests/tracing/fake_torch.c", "-o"]
    subprocess.run([*build, "libc10.so", "-DPROFILER"], check=True)
    subprocess.run([*build, "libc10_cuda.so", FAKE_CUDA, Path("libc10.so").resolve(),
                    "-Wl,-z,now,-soname,libc10_cuda.so"], check=True)
    subprocess.run([*build, "libcublas.so", FAKE_CUDA, Path("libc10.so").resolve()], check=True)
    shutil.copy("libcublas.so", "librmm.so")
    text = """
launch("k", 9000)
pool = ctypes.CDLL("./{}")
ctypes.CDLL("./libcublas.so").handle_new()
pool.tensor_free(pool.tensor_new(MIB), MIB)
pool.tensor_new(20 * MIB + 5); pool.tensor_new(7); allocate(1, 3)
assert ctypes.c_int64.in_dll(pool, "reported_bytes").value == 22 * MIB"""
    for library, expected in (("libc10_cuda.so", ("requested", 23 * MIB + 12)),
                              ("librmm.so", ("reserved", 103 * MIB))):
        write_program(text.format(library))
        total = measure()["total"]
        assert (total["memory"], total["rounds"][0]["memory_bytes"]) == expected


def test_each_shape_is_a_case_under_its_kernel():
    write_program("""
ctypes.c_uint.in_dll(cuda, "fake_block").value = 256
launch("k", 900000, 5, blocks=4096); launch("k", 2000, blocks=64); launch("single", 90000)""")
    cases = measure()
    assert {name: case.get("parent") for name, case in cases.items()} == {
        "total": None, "kernel/k": "total", "kernel/single": "total",
        "kernel/k:grid=4096,block=256": "kernel/k", "kernel/k:grid=64,block=256": "kernel/k"}


@pytest.mark.sanitized
def test_thousands_of_shapes_are_grouped_by_octave():
    write_program('for blocks in range(4095, 0, -1): launch("k", 2000, blocks=blocks)')
    assert launches(measure("--filter", "kernel/k:*")) == {
        f"kernel/k:grid={2 ** i}..{2 ** (i + 1) - 1}": 2 ** i for i in range(12)}


def test_domains_keep_their_own_stacks_and_a_range_knows_its_parent():
    write_program("""
import struct
text = ctypes.create_string_buffer(b"theirs")
event = struct.pack("32xi4xP", 1, ctypes.addressof(text))
domain = nvtx(DOMAIN_CREATE, b"library")
with nvtx_range("all"):
    nvtx(PUSH, b"ours"); nvtx(DOMAIN_PUSH, domain, event)
    launch("k", 9000, 1)
    nvtx(POP)
    launch("k", 9000, 2)
    nvtx(DOMAIN_POP, domain); nvtx(DOMAIN_POP, domain)
    launch("k", 9000, 4)""")
    cases = measure("--filter", "range")
    assert launches(cases) == {"range/ours": 1, "range/theirs": 3, "range/all": 7}
    assert [cases[f"range/{name}"]["parent"] for name in ("ours", "theirs", "all")] == [
        "range/all", "range/all", "total"]
