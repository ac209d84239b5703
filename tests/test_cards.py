"""A baseline from another card of the same model, replayed from real H100s."""
import json
from itertools import permutations

import pytest

from support import ROOT, by_name, compare


def card(name):
    return json.loads((ROOT / "tests/cards" / f"{name}.json").read_text())


def judge(base, candidate, *options, status):
    return compare(base["cases"], candidate["cases"], *options, status=status, timer_floor_ns=100,
                   machine=base["machine"], candidate_machine=candidate["machine"])


def slowed(results, name, factor):
    for each in by_name(results)[name]["rounds"]:
        each["samples_ns"][0] *= factor
    return results


@pytest.mark.parametrize("base, candidate", [
    *permutations(["quick-memory", "slow-memory"]),
    *permutations(["quick-clock", "quick-launches"])])
def test_unchanged_code_passes_and_is_mostly_judged(base, candidate):
    verdicts = [entry["verdict"] for entry in judge(card(base), card(candidate), status=0)["cases"]]
    assert set(verdicts) == {"same", "unresolved"}
    assert verdicts.count("unresolved") < len(verdicts) / 4


def test_a_slowdown_beyond_the_cards_difference_is_slower():
    candidate = slowed(card("slow-memory"), "sobel/direct", 1.06)
    cases = judge(card("quick-memory"), candidate, status=1)["cases"]
    assert [entry["name"] for entry in cases if entry["verdict"] == "slower"] == ["sobel/direct"]


@pytest.mark.parametrize("change", [
    {"build": {"code": "edited"}}, {"build": {}}, {"parameters": {"tile": "8"}}])
def test_a_slowdown_within_it_cannot_pass_if_anything_else_changed(change):
    candidate = slowed(card("slow-memory"), "sobel/direct", 1.025)
    by_name(candidate)["sobel/direct"].update(change)
    judged = by_name(judge(card("quick-memory"), candidate, status=2))["sobel/direct"]
    assert judged["verdict"] == "unresolved"
    assert "this card differs" in judged["reason"] and "cannot pass" in judged["reason"]


@pytest.mark.parametrize("stored, status", [
    ({"data": "before"}, 2), ({"data": "after"}, 0), ({}, 0)])
def test_changed_data_counts_as_changed_code_where_the_baseline_has_its_hash(stored, status):
    base, candidate = card("quick-memory"), slowed(card("slow-memory"), "sobel/direct", 1.025)
    by_name(base)["sobel/direct"]["build"].update(stored)
    by_name(candidate)["sobel/direct"]["build"]["data"] = "after"
    judge(base, candidate, status=status)


def test_a_new_driver_is_not_put_down_to_the_card():
    candidate = card("slow-memory")
    candidate["machine"]["driver"] = "999.1"
    judge(card("quick-memory"), candidate, status=2)


def test_strict_accepts_no_doubt_about_the_card():
    judge(card("quick-memory"), card("slow-memory"), "--strict", status=2)


def test_a_quicker_memory_does_not_hide_a_slowdown_of_a_case_that_it_bounds():
    name = "histogram/256_uniform_640M"
    candidate = slowed(card("quick-memory"), name, 1.025)
    judged = by_name(judge(card("slow-memory"), candidate, status=0))[name]
    assert judged["verdict"] == "unresolved"


def test_the_same_card_gets_no_such_allowance():
    candidate = slowed(card("quick-memory"), "sobel/direct", 1.02)
    for each in by_name(candidate)["sobel/direct"]["rounds"]:
        each["memory_gb_s"] *= 0.99
    judged = by_name(judge(card("quick-memory"), candidate, status=1))["sobel/direct"]
    assert judged["verdict"] == "slower"


def test_a_control_that_understates_the_cards_difference_raises_no_alarm():
    candidate = card("slow-memory")
    for entry in candidate["cases"]:
        for each in entry["rounds"]:
            each["memory_gb_s"] *= 1.007
    judge(card("quick-memory"), candidate, status=0)


def test_a_card_that_reads_alike_still_shows_a_slowdown_of_three_percent():
    candidate = slowed(card("quick-launches"), "sobel/direct", 1.03)
    for entry in candidate["cases"]:
        for each in entry["rounds"]:
            each["sm_clock_mhz"] = 1995
    cases = by_name(judge(card("quick-clock"), candidate, status=1))
    assert [name for name in cases if cases[name]["verdict"] == "slower"] == ["sobel/direct"]
    assert "controls do not show" in cases["histogram/256_uniform_640M"]["reason"]
