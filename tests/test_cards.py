"""A baseline from another card of the same model, replayed from two real H100s."""
import json
import statistics

import pytest

from support import ROOT, by_name, compare


def card(name):
    return json.loads((ROOT / "tests/cards" / f"{name}-memory.json").read_text())


def judge(base, candidate, *options, status):
    return compare(base["cases"], candidate["cases"], *options, status=status, timer_floor_ns=100,
                   machine=base["machine"], candidate_machine=candidate["machine"])


def slowed(results, name, factor):
    for each in by_name(results)[name]["rounds"]:
        each["samples_ns"][0] *= factor
    return results


@pytest.mark.parametrize("base, candidate", [("quick", "slow"), ("slow", "quick")])
def test_unchanged_code_passes_and_is_mostly_judged(base, candidate):
    verdicts = [entry["verdict"] for entry in judge(card(base), card(candidate), status=0)["cases"]]
    assert set(verdicts) == {"same", "unresolved"}
    assert verdicts.count("unresolved") < len(verdicts) / 4


def test_a_slowdown_beyond_the_cards_difference_is_slower():
    cases = judge(card("quick"), slowed(card("slow"), "sobel/direct", 1.06), status=1)["cases"]
    assert [entry["name"] for entry in cases if entry["verdict"] == "slower"] == ["sobel/direct"]


@pytest.mark.parametrize("change", [
    {"build": {"code": "edited"}}, {"build": {}}, {"parameters": {"tile": "8"}}])
def test_a_slowdown_within_it_cannot_pass_if_anything_else_changed(change):
    candidate = slowed(card("slow"), "sobel/direct", 1.025)
    by_name(candidate)["sobel/direct"].update(change)
    judged = by_name(judge(card("quick"), candidate, status=2))["sobel/direct"]
    assert judged["verdict"] == "unresolved"
    assert "this card differs" in judged["reason"] and "cannot pass" in judged["reason"]


@pytest.mark.parametrize("stored, status", [
    ({"data": "before"}, 2), ({"data": "after"}, 0), ({}, 0)])
def test_changed_data_counts_as_changed_code_where_the_baseline_has_its_hash(stored, status):
    base, candidate = card("quick"), slowed(card("slow"), "sobel/direct", 1.025)
    by_name(base)["sobel/direct"]["build"].update(stored)
    by_name(candidate)["sobel/direct"]["build"]["data"] = "after"
    judge(base, candidate, status=status)


def test_a_new_driver_is_not_put_down_to_the_card():
    candidate = card("slow")
    candidate["machine"]["driver"] = "999.1"
    judge(card("quick"), candidate, status=2)


def test_strict_accepts_no_doubt_about_the_card():
    judge(card("quick"), card("slow"), "--strict", status=2)


def test_a_quicker_memory_does_not_hide_a_slowdown_of_a_case_that_it_bounds():
    name = "histogram/256_uniform_640M"
    judged = by_name(judge(card("slow"), slowed(card("quick"), name, 1.025), status=0))[name]
    assert judged["verdict"] == "unresolved"


def test_the_same_card_gets_no_such_allowance():
    candidate = slowed(card("quick"), "sobel/direct", 1.02)
    for each in by_name(candidate)["sobel/direct"]["rounds"]:
        each["memory_gb_s"] *= 0.99
    assert by_name(judge(card("quick"), candidate, status=1))["sobel/direct"]["verdict"] == "slower"


def with_bandwidth_of_quick(results, factor):
    quick = by_name(card("quick"))
    for entry in results["cases"]:
        reading = statistics.median(each["memory_gb_s"] for each in quick[entry["name"]]["rounds"])
        for each in entry["rounds"]:
            each["memory_gb_s"] = reading * factor
    return results


def test_a_control_that_understates_the_cards_difference_raises_no_alarm():
    cases = judge(card("quick"), with_bandwidth_of_quick(card("slow"), 0.993), status=0)["cases"]
    assert {entry["verdict"] for entry in cases} == {"same", "unresolved"}


def test_a_card_that_reads_alike_excuses_only_cases_that_use_its_bandwidth():
    candidate = slowed(with_bandwidth_of_quick(card("slow"), 1), "sobel/direct", 1.03)
    cases = by_name(judge(card("quick"), candidate, "--filter=histogram/*_uniform*",
                          "--filter=sobel/direct", status=1))
    assert cases["sobel/direct"]["verdict"] == "slower"
    assert cases["histogram/256_uniform_640M"]["verdict"] == "unresolved"
    assert "use their bandwidth" in cases["histogram/256_uniform_640M"]["reason"]
