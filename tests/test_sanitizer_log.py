"""The reading of compute-sanitizer's logs: nothing but a clean one passes for clean."""
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from support import BUILD

BANNER = "COMPUTE-SANITIZER"
CLEAN = ["ERROR SUMMARY: 0 errors", "RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)"]
many = settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])


def prefixed(*lines, end="\n"):
    return "".join(f"========= {line}{end}" for line in lines).encode()


def read(log):
    """The defects, and the doubt."""
    Path("log").write_bytes(log)
    done = subprocess.run([BUILD / "print-sanitizer-log", "log"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    *defects, doubt = done.stdout.decode(errors="replace").split("\n")
    return defects, doubt


@pytest.mark.parametrize("end", ["\n", "\r\n", " \n\n"])
@pytest.mark.parametrize("summary", CLEAN)
def test_a_clean_log(summary, end):
    assert read(prefixed(BANNER, summary, end=end)) == ([], "")


@pytest.mark.parametrize("lines, defects", [
    (["Invalid __global__ write of size 16 bytes",
      "    at float <unnamed>::load<(int)4>(const T1 *, int (&)[2]) const+0x1b0 in tile.cuh:7",
      "    by thread (3,0,0) in block (0,0,0)", "    Access at 0x7f00 is out of bounds",
      "        Device Frame: step(int)+0x40 in blur.cu:20",
      "        Device Frame: void ops::blur<float>(T1 *)+0x80 in blur.cu:31",
      "    Saved host backtrace up to driver entry point at kernel launch time",
      "        Host Frame: main [0x8a2] in app"],
     ["Invalid __global__ write of size 16 bytes in load at tile.cuh:7, called from step at "
      "blur.cu:20, called from ops::blur at blur.cu:31"]),
    (["Invalid __shared__ read of size 4 bytes", "    at 0x70 in /my src/a.cu:9:ops::load(int *)",
      "    Device Frame:/my src/a.cu:15:void blur<(int)2>(int *) [0xc50]"],
     ["Invalid __shared__ read of size 4 bytes in ops::load at a.cu:9, called from blur at "
      "a.cu:15"]),
    (["Invalid __global__ read of size 2 bytes",
      "    at __ldg(const unsigned short *)+0x5a0 in sm_32_intrinsics.hpp:123",
      "    Device Frame: void follow<int>(T1 *)+0x590 in a.cu:110",
      "    Device Frame: sum(int *)::[lambda(int) (instance 1)]::operator ()(int) const+0x90 in "
      "a.cu:74", "    Device Frame: sum(int *)+0x80 in a.cu:73"],
     ["Invalid __global__ read of size 2 bytes in __ldg at sm_32_intrinsics.hpp:123, called from "
      "follow at a.cu:110, called from sum at a.cu:74"]),
    (["Invalid __global__ write of size 4 bytes",
      "    at void ops::<unnamed>::blur<(int)3>(float *)+0xb0 in a.cu:23", "",
      "Target application returned an error"],
     ["Invalid __global__ write of size 4 bytes in ops::blur at a.cu:23"]),
    (["Out-of-range shared or local address", "    at 0x3b0 in void ops::blur<int>(T1 *)"],
     ["Out-of-range shared or local address in ops::blur"]),
    (["Warning: Race reported between Read access at scan(int *)+0x260",
      "    and Write access at scan(int *)+0x200 [294,291 hazards]",
      "    and Write access at scan(int *)+0x2b0 [1 hazard]"],
     ["a write in scan races with a read in scan"]),
    (["Error: Race reported between Write access at 0xf0 in /a/b.cu:4:scan(int *)",
      "    and Read access at 0x1a0 in /a/b.cu:6:scan(int *) [4 hazards]",
      "    and Write access at 0x1c0 in /a/b.cu:8:scan(int *) [4 hazards]"],
     ["a write in scan at b.cu:4 races with a read in scan at b.cu:6",
      "a write in scan at b.cu:4 races with a write in scan at b.cu:8"]),
    (["Error: Race reported between Write access at scan(int *)+0xf0 in b.cu:4", "    so to say"],
     ["a write in scan at b.cu:4 races with a second access in scan at b.cu:4"])])
def test_the_forms_of_old_and_new_releases(lines, defects):
    assert read(prefixed(BANNER, *lines, "", "ERROR SUMMARY: 1 error")) == (defects, "")


@pytest.mark.parametrize("lines", [
    ["Error: process didn't terminate successfully",
     "    The application may have hit an error when dereferencing Unified Memory from the host.",
     "Error: Target application terminated before first instrumented API call"],
    ["Internal Sanitizer Error: an error occurred", "    at blur(int *)+0x10", CLEAN[0]],
    ["Warning: Maximum number of hazards reached.", CLEAN[1]],
    [CLEAN[0], "ERROR SUMMARY: 9 errors were not printed. Use --print-limit option"]])
def test_trouble_is_quoted_and_blames_no_kernel(lines):
    defects, doubt = read(prefixed(BANNER, *lines))
    assert defects == [] and doubt.startswith('it said "')


names = st.from_regex(r"[a-z_][a-z0-9_]{0,8}(::[a-z_]{1,5})?", fullmatch=True).filter(
    lambda name: name != "const")
sites = st.tuples(names, st.sampled_from(["", "<(int)3, ns::T<float>>"]),
                  st.from_regex(r"[a-z][a-z_ ]{0,6}\.cuh?:[1-9][0-9]{0,3}", fullmatch=True))


@many
@given(st.lists(st.tuples(sites, st.booleans(), st.booleans()), min_size=1, max_size=4),
       st.sampled_from(CLEAN))
def test_every_record_gives_its_function_and_line_whatever_the_summary(records, summary):
    lines, wanted = [], []
    for (name, arguments, place), is_race, is_old in records:
        function = f"void {name}{arguments}(const float *, int)"
        site = f"0x1f0 in /src/{place}:{function}" if is_old else f"{function}+0x1f0 in {place}"
        lines += ([f"Error: Race reported between Read access at {site}",
                   f"    and Write access at {site} [2 hazards]", ""] if is_race else
                  ["Invalid __local__ read of size 1 bytes", f"    at {site}", ""])
        wanted.append(f"a write in {name} at {place} races with a read in {name} at {place}"
                      if is_race else
                      f"Invalid __local__ read of size 1 bytes in {name} at {place}")
    assert read(prefixed(BANNER, *lines, summary))[0] == list(dict.fromkeys(wanted))


pieces = st.one_of(st.binary(max_size=8), st.sampled_from([
    b"========= ", b"    ", b"\n", b"at ", b"and Read access at ", b"+0x10", b" in ", b"a.cu:1",
    b"Race reported between Write access at ", b"Device Frame:", b"(", b">", b"Invalid __"]))


@many
@given(st.lists(pieces, max_size=12).map(b"".join), st.sampled_from(CLEAN), st.integers(0, 2))
def test_anything_more_in_a_clean_log_spoils_it(noise, summary, position):
    lines = [prefixed(BANNER), prefixed(summary)]
    lines.insert(position, noise.replace(b"\0", b"?") + b"x\n")
    assert read(b"".join(lines)) != ([], "")


@many
@given(st.sampled_from(CLEAN), st.data())
def test_a_clean_log_that_is_cut_short_is_not_clean(summary, data):
    log = prefixed(BANNER, summary)
    assert read(log[:data.draw(st.integers(0, len(log) - 2))])[1]
