"""The statistics against SciPy and against full enumeration."""
import ctypes
import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

from support import BUILD

DOUBLES, SIZE, DOUBLE = ctypes.POINTER(ctypes.c_double), ctypes.c_size_t, ctypes.c_double


class Estimate(ctypes.Structure):
    _fields_ = [("value", DOUBLE), ("low", DOUBLE), ("high", DOUBLE), ("confident", ctypes.c_bool)]


class RankTest(ctypes.Structure):
    _fields_ = [("greater", DOUBLE), ("less", DOUBLE), ("two_sided", DOUBLE)]


def call(name, returns, *arguments):
    """A list stands for a pointer and a count."""
    function = getattr(ctypes.CDLL(str(BUILD / "stats.so")), name)
    function.restype = returns
    flat = []
    for argument in arguments:
        if isinstance(argument, list):
            flat += [(DOUBLE * len(argument))(*argument), SIZE(len(argument))]
        else:
            flat.append(argument)
    return function(*flat)


def rank_test(base, candidate):
    return call("mann_whitney", RankTest, base, candidate)


def change(base, candidate):
    return call("hodges_lehmann_change", Estimate, base, candidate)


def tied(longest):
    return st.lists(st.integers(1, 5), min_size=1, max_size=longest)


@st.composite
def distinct_pair(draw, longest=20):
    values = draw(st.lists(st.integers(1000, 9999), min_size=2, max_size=2 * longest, unique=True))
    split = draw(st.integers(1, len(values) - 1))
    return values[:split], values[split:]


def test_five_against_five_with_ties():
    assert rank_test([115, 114, 115, 115, 115], [78.8] * 5).two_sided == pytest.approx(2 / 252)


@pytest.mark.parametrize("counts", [(1, 1), (5, 5), (20, 7), (80, 70)])
def test_equal_samples_give_one(counts):
    assert rank_test([3.0] * counts[0], [3.0] * counts[1]).two_sided == 1


@given(tied(7), tied(6))
def test_ties_agree_with_enumeration(base, candidate):
    ranks = stats.rankdata(base + candidate)
    observed = ranks[len(base):].sum()
    sums = np.array([sum(chosen) for chosen in itertools.combinations(ranks, len(candidate))])
    test = rank_test(base, candidate)
    assert test.greater == pytest.approx(np.mean(sums >= observed))
    assert test.less == pytest.approx(np.mean(sums <= observed))


@given(distinct_pair(12))
def test_exact_p_agrees_with_scipy(pair):
    expected = stats.mannwhitneyu(pair[1], pair[0], method="exact").pvalue
    assert rank_test(*pair).two_sided == pytest.approx(expected, rel=1e-9)


@given(st.integers(0, 10**6))
@settings(max_examples=20)
def test_large_samples_agree_with_scipy(seed):
    generator = np.random.default_rng(seed)
    base, candidate = list(generator.integers(10, 30, 90)), list(generator.integers(10, 33, 60))
    expected = stats.mannwhitneyu(candidate, base, method="asymptotic").pvalue
    assert rank_test(base, candidate).two_sided == pytest.approx(expected, rel=1e-9)


@given(distinct_pair(10))
@settings(max_examples=50)
def test_the_change_interval_inverts_the_test(pair):
    base, candidate = (np.array(side) + 0.37 * np.sqrt(side) for side in pair)
    estimate = change(list(base), list(candidate))
    logs = np.log(candidate[:, None] / base)
    assert estimate.value == pytest.approx(math.expm1(np.median(logs)), abs=1e-12)
    assert estimate.confident == (2 / math.comb(len(base) + len(candidate), len(base)) <= 0.05)

    def rejects(ratio, side):
        return stats.mannwhitneyu(candidate / ratio, base, alternative=side,
                                  method="exact").pvalue <= 0.025 + 1e-12

    for end, side, outward in (estimate.low, "greater", -1e-12), (estimate.high, "less", 1e-12):
        assert rejects((1 + end) * (1 + outward), side) == estimate.confident
        assert not rejects((1 + end) * (1 - outward), side)


@given(st.lists(st.floats(1, 1e9), min_size=1, max_size=60))
def test_the_median_interval_is_the_narrowest_that_covers_95_percent(values):
    estimate = call("median_estimate", Estimate, values)
    ordered, count = sorted(values), len(values)
    covering = [k for k in range(count // 2) if 1 - 2 * stats.binom.cdf(k, count, 0.5) >= 0.95]
    inset = max(covering, default=0)
    assert estimate.value == pytest.approx(np.median(values))
    assert (estimate.low, estimate.high) == (ordered[inset], ordered[-1 - inset])
    assert estimate.confident == bool(covering)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.floats(0.001, 0.5))
def test_holm_rejects_what_the_step_down_procedure_does(p_values, level):
    adjusted = (DOUBLE * len(p_values))(*p_values)
    call("holm_adjust", None, adjusted, SIZE(len(p_values)))
    rejected = list(itertools.takewhile(lambda pair: pair[1] * (len(p_values) - pair[0]) <= level,
                                        enumerate(sorted(p_values))))
    assert sorted(p for p, fixed in zip(p_values, adjusted) if fixed <= level) == [
        p for _, p in rejected]


@pytest.mark.parametrize("base, family, looks, needed", [
    (20, 60, 1, 5), (0, 60, 1, 8), (0, 10, 0, 7), (0, 1, 0, 5), (1, 60, 0, 0)])
def test_rounds_needed(base, family, looks, needed):
    assert call("verdict_rounds_needed", SIZE, SIZE(base), SIZE(family), looks) == needed
