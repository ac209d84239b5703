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


@pytest.mark.parametrize("name", ["h100-baseline.json", "h200-baseline.json", "h100-results.json",
                                  "h100-later-baseline.json"])
def test_results_are_read_and_written_without_loss(name):
    kernelgate("merge", RELEASED / name, "-o", "again.json")
    assert read("again.json") == {**read(RELEASED / name), "format": 2}


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("name", ["traced/baseline.json", "traced/report/results.json"])
def test_traced_results_keep_all_but_their_confirming_round_and_gain_parents(name):
    kernelgate("merge", RELEASED / name, "-o", "again.json")
    released, cases = read(RELEASED / name), by_name(read("again.json"))
    for case in released["cases"]:
        case.pop("confirm_from", None)
        case["provenance"]["timer"] = "summed trace"
    assert holds(read("again.json"), {**released, "format": 2})
    assert {name: case.get("parent") for name, case in cases.items()} == {
        **dict.fromkeys(cases, "total"), "total": None}


def test_a_traced_baseline_gives_the_verdict_that_it_gave():
    done = kernelgate("compare", RELEASED / "traced/baseline.json",
                      RELEASED / "traced/report/results.json", "--format=json", status=1)
    slower = {case["name"]: case["repeats"] for case in json.loads(done.stdout)["cases"]
              if case["verdict"] == "slower"}
    assert slower == {"total": "kernel/relax", "kernel/relax": None}


@pytest.mark.parametrize("folder, base, results", [
    ("report", "h100-baseline.json", "h100-results.json"),
    ("traced/report", "traced/baseline.json", "traced/report/results.json")])
def test_a_report_is_drawn_again_with_every_key_that_it_had(folder, base, results):
    shutil.copytree(RELEASED / folder, "out")
    shutil.copy(RELEASED / base, "out/base.json")
    shutil.copy(RELEASED / results, "out/results.json")
    kernelgate("report", "-o", "out")
    released = read(RELEASED / folder / "comparison.json")
    assert holds(read("out/comparison.json"), released)
    assert all(case["name"].split("<")[0] in Path("out/index.html").read_text()
               for case in released["cases"])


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
    shutil.copytree(RELEASED / "traced/history", "history", dirs_exist_ok=True)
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
