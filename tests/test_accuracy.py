"""How far a passing output is from the reference's, beside the base's."""
import json
from pathlib import Path

import pytest

from backends import gate, install_backend
from support import BUILD, case, compare, kernelgate, steady

LAPSES = BUILD / "fixtures/cpu/lapses.so"
RETUNED = BUILD / "fixtures/cpu/retuned.so"


def outputs(**settings):
    kernelgate("run", "--device=cpu", "--rounds=2", "-o", "run.json", "--load", LAPSES,
               "--filter=lapses/double",
               *(f"--set={name}={value}" for name, value in settings.items()))
    return json.loads(Path("run.json").read_text())["cases"][0]["outputs"]


def review(before, after, names=("w/a",)):
    return compare([case(name, steady(1e5), outputs=before) for name in names],
                   [case(name, steady(1e5), outputs=after) for name in names], status=0)


def test_the_error_is_recorded():
    y = outputs(bias=2**-8)["y"]
    assert (y["absolute"], y["relative"]) == (0.01, 0)
    assert y["error"] == pytest.approx(2**-8, rel=1e-4)
    assert 2**-10 < y["relative_error"] <= 2**-9


def test_the_same_output_draws_no_remark():
    comparison = review(outputs(), outputs())
    assert comparison["notes"] == comparison["gate_edits"] == []


def test_a_passing_output_that_differs_is_noted_with_its_errors():
    note, = review(outputs(bias=2**-10), outputs(bias=2**-8))["notes"]
    assert note.startswith("w/a: 'y' passes, and differs from the base's: largest error "
                           "0.000977 -> 0.00391")


def test_an_output_that_varies_is_noted_only_if_its_error_grows_well_beyond_that():
    base = outputs(jitter=0.001)
    assert "digest" not in base["y"]
    assert review(base, outputs(jitter=0.0015))["notes"] == []
    assert len(review(base, outputs(jitter=0.008))["notes"]) == 1


def test_many_differences_are_counted():
    notes = review(outputs(), outputs(bias=2**-8), [f"w/{i}" for i in range(14)])["notes"]
    assert len(notes) == 11 and notes[-1].startswith("4 more differ")


@pytest.mark.parametrize("before, after, edits", [
    ({}, {"tolerance": 0.02}, ["tolerance of 'y' loosened from 0.01 + 0 to 0.02 + 0 x expected"]),
    ({}, {"tolerance": 0.001}, []),
    ({}, {"copy": "observed"}, ["'copy' is no longer compared"]),
    ({}, {"copy": "scratch"}, ["'copy' is no longer checked"]),
    ({"copy": "observed"}, {"copy": "scratch"}, ["'copy' is no longer checked"]),
    ({"copy": "scratch"}, {}, [])])
def test_a_weaker_check_is_an_edit_to_the_gate(before, after, edits):
    comparison = review(outputs(**before), outputs(**after), ["w/a", "w/b", "w/c"])
    assert comparison["gate_edits"] == [f"{edit}, in w/a and 2 other cases" for edit in edits]


@pytest.mark.parametrize("tolerance", [1 / 3, 2 / 3])
def test_a_tolerance_that_its_baseline_rounds_is_no_edit(tolerance):
    Path("kernelgate.ini").write_text("[general]\nthreshold = 1000\nhost_threshold = 1000\n")
    options = ("--device=cpu", "--load", LAPSES, "--filter=lapses/double",
               f"--set=tolerance={tolerance}")
    kernelgate("baseline", *options)
    assert json.loads(kernelgate("regress", *options, "--format=json").stdout)["gate_edits"] == []


@pytest.mark.parametrize("odd", [None, [1], {"y": 1}, {"y": {"absolute": "0", "digest": 1}}])
def test_a_base_without_usable_figures_is_still_judged(odd):
    assert review(odd, outputs())["cases"][0]["verdict"] == "same"


def test_an_output_that_the_baseline_vouches_for_keeps_its_error(monkeypatch):
    install_backend("tests/throttling_backend.c")
    monkeypatch.setenv("LAUNCH_NS", "1e5")
    monkeypatch.setenv("THROTTLES_FROM_NS", "inf")
    for command in ("baseline", "regress"):
        gate(command, "--device=cuda", "--load", LAPSES, "--filter=lapses/fake_gpu",
             "--set=bias=0.004", "-o", "report")
    stored, = Path("baselines").glob("*/baseline.json")
    before, after = (json.loads(path.read_text())["cases"][0]
                     for path in (stored, Path("report/results.json")))
    assert before["memo"]["outputs"] and before["outputs"]["y"]["error"] > 0.003
    assert after["outputs"] == before["outputs"] and "expected" in after["outputs"]["y"]


def test_a_retune_that_changes_the_rounding_is_judged_and_another_answer_is_new():
    def measure(name, *settings):
        kernelgate("run", "--device=cpu", "--rounds=8", "-o", name, "--load", RETUNED,
                   *(f"--set={setting}" for setting in settings))
        return json.loads(Path(name).read_text())["cases"][0]["outputs"]["sum"]

    def verdict(name, status):
        done = kernelgate("compare", "base.json", name, "--format=json", status=status)
        return json.loads(done.stdout)["cases"][0]["verdict"]

    base, retuned = measure("base.json"), measure("retuned.json", "block=3000")
    assert base["digest"] != retuned["digest"] and base["expected"] == retuned["expected"]
    assert verdict("retuned.json", 1) == "slower"
    assert measure("scaled.json", "block=3000", "scale=2")["expected"] != base["expected"]
    assert verdict("scaled.json", None) == "new"


def test_a_reference_on_the_gpu_gives_the_same_digest(monkeypatch):
    def expected(device):
        gate("run", f"--device={device}", "--rounds=2", "--load", RETUNED, "-o", "run.json")
        return json.loads(Path("run.json").read_text())["cases"][0]["outputs"]["sum"]["expected"]

    install_backend("tests/throttling_backend.c")
    monkeypatch.setenv("LAUNCH_NS", "1e5")
    monkeypatch.setenv("THROTTLES_FROM_NS", "inf")
    assert expected("cuda") == expected("cpu")
