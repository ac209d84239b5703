"""Files that the first release stored open whole, and its modules ask to be rebuilt."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support import BUILD, ROOT, by_name, kernelgate

RELEASED = ROOT / "tests/released"


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("name", ["h100-baseline.json", "h200-baseline.json", "h100-results.json"])
def test_results_are_read_and_written_without_loss(name):
    kernelgate("merge", RELEASED / name, "-o", "again.json")
    assert read("again.json") == {**read(RELEASED / name), "format": 2}


def test_results_pass_against_the_baseline_of_another_host():
    done = kernelgate("compare", RELEASED / "h100-baseline.json", RELEASED / "h100-results.json",
                      "--format=json")
    assert {name: (case["verdict"], case["basis"])
            for name, case in by_name(json.loads(done.stdout)).items()} == {
        "sobel/tiled": ("same", "identical"), "fstat/zero_padded": ("same", "stored"),
        "transfer/pageable": ("same", "identical")}


def test_a_refresh_keeps_released_entries_as_they_are():
    options = ("baseline", "--device=cpu", f"--load={BUILD}/fixtures/cpu/scripted.so",
               "--filter=scripted/single")
    kernelgate(*options)
    path, = Path("baselines").glob("*/baseline.json")
    released = read(shutil.copy(RELEASED / "h100-baseline.json", path))
    kernelgate(*options)
    assert read(path)["cases"][:-1] == [{**case, "machine": released["machine"]}
                                        for case in released["cases"]]


def test_the_history_has_every_point_and_takes_new_ones():
    shutil.copytree(RELEASED / "history", "history")
    kernelgate("record", RELEASED / "h100-results.json", "--history=history")
    recorded = [name for path in Path("history").iterdir() for name in read(path)["cases"]]
    trend = json.loads(kernelgate("trend", "--history=history", "--format=json").stdout)
    assert {name: case["runs"] for name, case in by_name(trend).items()} == {
        name: recorded.count(name) for name in recorded}


@pytest.mark.parametrize("command", ["list", "run", "check", "regress"])
def test_a_module_of_the_first_interface_gets_one_line(command):
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{RELEASED}", "-DKG_DEFAULT_STREAM=0",
                    ROOT / "tests/workloads/lapses/lapses.c", "-o", "lapses.so"], check=True)
    said = kernelgate(command, "--device=cpu", "--load=lapses.so", status=2).stderr
    line, = (line for line in said.splitlines() if line.startswith("kernelgate:"))
    assert "lapses.so: built for another interface; rebuild it" in line
