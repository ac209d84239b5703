"""trend on the noise of shared machines, and what it puts down to them."""
import shutil

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy.signal import lfilter

from support import ROOT, case, kernelgate
from test_history import record, run_file, steps, trend, trend_of

RUNS, SERIES = 200, 40
MACHINE_ALONE = "the machine, as its code did not change"


def independent(rng, spread=0.01):
    return rng.normal(0, spread, RUNS)


def wandering(rng, correlation):
    shocks = rng.normal(0, 0.02 * np.sqrt(1 - correlation ** 2), 2 * RUNS)
    return lfilter([1], [1, -correlation], shocks)[RUNS:]


def outliers(rng):
    return (rng.random(RUNS) < 0.1) * np.log(rng.uniform(1, 3, RUNS))


NOISES = {
    "outliers": lambda rng: independent(rng) + outliers(rng),
    "heavy tails": lambda rng: 0.02 * rng.standard_t(2, RUNS),
    "two modes": lambda rng: independent(rng) + 0.26 * (rng.random(RUNS) < 0.25),
    "noisier later": lambda rng: independent(rng) * np.where(np.arange(RUNS) < 120, 1, 4),
    "wandering quickly": lambda rng: wandering(rng, 0.5),
    "wandering slowly": lambda rng: wandering(rng, 0.8),
    "wandering, with outliers": lambda rng: wandering(rng, 0.8) + outliers(rng),
}


def trend_of_logs(series):
    """One round a run, so that only the series itself shows its noise. Many series take the
    same paths through the code as one, so only that runs under the sanitizers."""
    shutil.rmtree("history", ignore_errors=True)
    record(*(run_file(index, [case(name, [1e6 * np.exp(value)])
                              for name, value in zip(series, values)])
             for index, values in enumerate(zip(*series.values()))), sanitized=len(series) == 1)
    return trend(sanitized=len(series) == 1)


def step_at(place, size, runs=RUNS):
    return np.log1p(size) * (np.arange(runs) >= place)


def places_of(found):
    return [int(step["commit"][1:]) for step in found["steps"]]


@pytest.mark.parametrize("noise", NOISES)
def test_noise_makes_no_step_and_hides_none(noise):
    rng = np.random.default_rng(1)
    places = {f"step{index}": rng.integers(10, RUNS - 10) for index in range(SERIES)}
    flat = {f"flat{index}": NOISES[noise](rng) for index in range(SERIES)}
    found = trend_of_logs({**flat, **{name: NOISES[noise](rng) + step_at(place, 0.2)
                                      for name, place in places.items()}})
    alarms = [name for name in flat if found[name]["steps"] or found[name]["creep"]]
    misses = [name for name, place in places.items()
              if places_of(found[name]) != [pytest.approx(place, abs=2)]]
    assert len(alarms) <= 0.05 * SERIES and len(misses) <= 0.05 * SERIES
    sizes = [step["change"] for name in places for step in found[name]["steps"]]
    assert np.median(sizes) == pytest.approx(0.2, abs=0.01)


def test_frequent_steps_are_not_taken_for_wandering():
    places = list(range(20, RUNS, 20))
    levels = sum(step_at(place, 0.1) * (-1) ** index for index, place in enumerate(places))
    assert places_of(trend_of_logs({"a": independent(np.random.default_rng(1)) + levels})["a"]) \
        == places


def test_a_change_that_was_taken_back_is_found_among_outliers():
    rng = np.random.default_rng(1)
    series = independent(rng) + outliers(rng) + step_at(80, 0.3) - step_at(100, 0.3)
    assert places_of(trend_of_logs({"a": series})["a"]) == pytest.approx([80, 100], abs=1)


def test_creep_is_found_among_outliers():
    rng = np.random.default_rng(1)
    ramp = 0.002 * np.clip(np.arange(RUNS) - 50, 0, 100)
    found = trend_of_logs({"a": independent(rng, 0.003) + outliers(rng) + ramp})["a"]
    assert found["steps"] == []
    assert [creep["change"] for creep in found["creep"]] == [pytest.approx(0.22, abs=0.02)]


def test_a_step_in_the_middle_of_creep_is_a_step():
    series = independent(np.random.default_rng(1), 0.001) + 0.005 * np.arange(RUNS)
    assert places_of(trend_of_logs({"a": series + step_at(90, 0.08)})["a"]) == [90]


@settings(max_examples=15)
@given(strategies.integers(15, 45), strategies.floats(0.05, 2) | strategies.floats(-0.7, -0.05),
       strategies.dictionaries(strategies.integers(0, 19), strategies.floats(-2, 2), max_size=8))
def test_lone_outliers_of_any_size_leave_a_step_as_it_is(place, size, spikes):
    series = step_at(place, size, runs=60)
    for slot, spike in spikes.items():
        series[3 * slot] += spike
    [step] = trend_of_logs({"a": series})["a"]["steps"]
    assert abs(int(step["commit"][1:]) - place) <= 1
    assert step["change"] == pytest.approx(size, abs=0.001)


def test_a_step_where_the_code_did_not_change_is_the_machines():
    found = trend_of({"a": [100] * 5 + [110] * 5 + [130] * 5},
                     provenance=lambda index: {"fingerprint": str(max(index, 5))})
    assert [(step["commit"], step["cause"]) for step in found["a"]["steps"]] == [
        ("r5", MACHINE_ALONE), ("r10", None)]
    assert f"put down to {MACHINE_ALONE}" in kernelgate("trend", "--history=history").stdout


def test_equal_hashes_of_a_module_do_not_show_equal_code():
    found = trend_of({"a": [100] * 5 + [110] * 5}, build=lambda index: {"code": "one"})
    assert [step["cause"] for step in found["a"]["steps"]] == [None]
    shipped = kernelgate("trend", "--filter=raster/shaded", "--history",
                         ROOT / "baselines/nvidia-h100-80gb-hbm3/history").stdout
    assert "step   ab055b26..27de0553" in shipped and "machine" not in shipped


@pytest.mark.parametrize("reruns, after, dirty, causes", [
    ([130, 130, 100], 100, False, []), ([100, 130, 130], 100, False, []),
    ([100, 130, 130, 100], 100, False, []),
    ([100, 130, 130], 130, False, ["the machine, as one commit gave both results"]),
    ([130, 130, 130], 130, False, [None]), ([100, 130, 130], 130, True, [None])])
def test_reruns_of_one_commit_are_no_steps_of_the_code(reruns, after, dirty, causes):
    commits = [*range(10), *[10] * len(reruns), *range(11, 21)]
    found = trend_of({"a": [100] * 10 + reruns + [after] * 10},
                     lambda index: {"commit": f"c{commits[index]}"},
                     provenance=lambda index: {"dirty": dirty})
    assert [step["cause"] for step in found["a"]["steps"]] == causes


def test_a_step_hidden_by_an_outlier_goes_to_the_change_of_code():
    levels = [100] * 10 + [250] + [120] * 9
    for place in (10, 11):
        shutil.rmtree("history", ignore_errors=True)
        found = trend_of({"a": levels}, build=lambda index: {"code": str(index >= place)})["a"]
        assert steps(found) == [(f"r{place}", 0.2)] and found["steps"][0]["cause"] is None


def test_the_machine_is_not_blamed_for_a_faint_step_that_the_code_made():
    rng = np.random.default_rng(1)
    series = {str(index): independent(rng, 0.05) + step_at(100, 0.1) for index in range(SERIES)}
    record(*(run_file(run, [case(name, [1e6 * np.exp(values[run])],
                                 provenance={"fingerprint": str(run >= 100)})
                            for name, values in series.items()]) for run in range(RUNS)))
    causes = [step["cause"] for found in trend().values() for step in found["steps"]]
    assert len(causes) >= 0.8 * SERIES and set(causes) == {None}
