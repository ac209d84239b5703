"""The rules by which bench/checks says that a median moved, or that rounds are alike."""
import random
import statistics
import sys

import pytest

from support import ROOT, case, compare, steady

sys.path.append(str(ROOT))
from bench.checks import batches, overhead  # noqa: E402


def noisy(level):
    return [level * (1 + (index - 8) / 200) for index in range(16)]


@pytest.mark.parametrize("after, standing, holds", [
    (steady(100100), "within", True), (steady(100600), "moved", False),
    (steady(99400), "moved", False), (noisy(100600), "too noisy to tell", False)])
def test_a_case_stands_by_its_interval(after, standing, holds):
    cases = compare([case("w/c", steady(100000))], [case("w/c", after)], status=None, paired=True,
                    pairing="overhead")["cases"]
    assert overhead.standing(cases[0]) == standing
    assert overhead.report(cases) == holds


@pytest.mark.parametrize("other, word", [([case("w/d", noisy(100600))], "too noisy to tell"),
                                         ([], "not compared")])
def test_a_steady_case_does_not_speak_for_one_that_is_unknown(other, word, capsys):
    cases = compare([case("w/c", steady(100000)), case("w/d", steady(100000))],
                    [case("w/c", steady(100100)), *other], status=None, paired=True,
                    pairing="overhead")["cases"]
    assert not overhead.report(cases)
    assert f"1 {word}; 1 within;" in capsys.readouterr().out


@pytest.mark.parametrize("shared, expected", [(0, 0), (1, 0.5)])
def test_rounds_are_as_alike_as_the_share_of_their_noise_that_a_batch_has_in_common(shared,
                                                                                    expected):
    noise = random.Random(1)

    def medians():
        levels = [1000 + shared * noise.gauss(0, 1) for _ in range(20)]
        return [level + noise.gauss(0, 1) for level in levels for _ in range(8)]

    found = statistics.fmean(batches.likeness(medians(), 8) for _ in range(50))
    assert found == pytest.approx(expected, abs=0.05)


def test_the_spread_is_of_device_bound_cases_with_all_their_rounds():
    results = {"cases": [case("w/a", [990, 1010] * 4), case("w/b", [1980, 2020] * 4),
                         case("w/short", [1, 9] * 3), case("w/host", [1, 9] * 4, bound="host")]}
    assert batches.describe(results, 2, 4).startswith(
        "2 device-bound cases: their median spread is 2.000%")
