"""What stored samples may decide, by machine, code and software. Some are from real H100s."""
import json
from itertools import permutations

import pytest

from support import MACHINE, ROOT, by_name, case, compare, kernelgate, steady, write_results

pytestmark = pytest.mark.usefixtures("no_charts")
LEVEL = 50000
OTHER = {**MACHINE, "host": "host-2", "device_uuid": "card-2"}


def entry(factor, fingerprint, rounds=10, method=1, timer="events", **fields):
    return case("a/x", steady(LEVEL * factor, rounds), **fields,
                provenance={"fingerprint": fingerprint, "method": method, "timer": timer})


def judge(base, candidate, *options, machine=OTHER):
    """The verdict, the basis and the run's exit status, with the case."""
    beside = case("b/steady", steady(LEVEL))
    comparison = compare([base, beside], [candidate, beside], *options, status=None,
                         machine={**MACHINE, "driver": "570"},
                         candidate_machine={"driver": "570", **machine})
    judged = by_name(comparison)["a/x"]
    return (judged["verdict"], judged["basis"], comparison["exit_status"]), judged


@pytest.mark.parametrize("bound, factor, fingerprint, expected", [
    ("device", 1.04, "old", ("same", "identical", 0)),
    ("device", 0.96, "old", ("same", "identical", 0)),
    ("device", 1.08, "old", ("unresolved", "identical", 0)),
    ("device", 1.005, "new", ("same", "stored", 0)),
    ("device", 0.97, "new", ("same", "stored", 0)),
    ("device", 1.03, "new", ("unresolved", "stored", 2)),
    ("device", 1.03, None, ("unresolved", "stored", 2)),
    ("device", 1.06, "new", ("slower", "stored", 1)),
    ("device", 1.06, None, ("slower", "stored", 1)),
    ("device", 0.9, "new", ("faster", "stored", 0)),
    ("host", 1.9, "old", ("same", "identical", 0)),
    ("host", 3, "old", ("unresolved", "identical", 0)),
    ("host", 0.6, "new", ("same", "stored", 0)),
    ("host", 1.5, "new", ("unresolved", "stored", 2)),
    ("host", 1.5, None, ("unresolved", "stored", 2)),
    ("host", 2.1, "new", ("slower", "stored", 1))])
def test_across_machines(bound, factor, fingerprint, expected):
    outcome, judged = judge(entry(1, "old", 20, bound=bound),
                            entry(factor, fingerprint, bound=bound))
    assert outcome == expected
    assert judged["change"] == pytest.approx(factor - 1, abs=1e-3)
    if outcome[0] == "same":
        assert judged["margin"] == (1 if bound == "host" else 0.05)


@pytest.mark.parametrize("today, expected", [
    ({"commit": "a"}, ("same", "stored", 0)), ({"commit": "b"}, ("unresolved", "stored", 2)),
    ({"commit": "a", "dirty": True}, ("unresolved", "stored", 2))])
def test_code_without_a_fingerprint_counts_as_changed_unless_its_tree_is_the_bases(today, expected):
    base, candidate = entry(1, None, 20, bound="host"), entry(1.9, None, bound="host")
    base["provenance"]["commit"] = "a"
    candidate["provenance"].update(today)
    assert judge(base, candidate)[0] == expected


def test_the_wide_margin_is_a_setting(tmp_path):
    (tmp_path / "kernelgate.ini").write_text("[general]\nwide_margin = 2% / 30%\n")
    assert judge(entry(1, "old", 20), entry(1.03, "new"))[0][0] == "slower"
    outcome, _ = judge(entry(1, "old", 20, bound="host"), entry(1.5, "new", bound="host"))
    assert outcome[0] == "slower"


@pytest.mark.parametrize("factor, expected", [(1.04, ("same", "identical", 0)),
                                              (1.08, ("slower", "stored", 1))])
@pytest.mark.parametrize("driver, library, named", [
    ("580", {"libcublas.so.13.0": "a"}, "driver 570 -> 580"),
    ("570", {"libcublas.so.13.1": "b"}, "library libcublas.so.13.0 -> libcublas.so.13.1"),
    ("570", {"libcublas.so.13.0": "b"}, "another build of libcublas.so.13.0")])
def test_new_software_beyond_the_wide_margin_is_slower(driver, library, named, factor, expected):
    outcome, judged = judge(entry(1, "old", 20, build={"system": {"libcublas.so.13.0": "a"}}),
                            entry(factor, "old", build={"system": library}),
                            machine={**OTHER, "driver": driver})
    assert outcome == expected and (named in judged["reason"]) == (factor > 1.05)


def test_another_version_of_a_tool_is_named():
    _, judged = judge(entry(1, "old", 20, build={"system": {"Google Benchmark": "1.7.1"}}),
                      entry(2, "old", build={"system": {"Google Benchmark": "1.9.0"}}))
    assert "Google Benchmark 1.7.1 -> 1.9.0" in judged["clues"]


def test_any_device_puts_nothing_down_to_the_machine():
    outcome, _ = judge(entry(1, "old", 20), entry(1.02, "old"), "--any-device")
    assert outcome == ("slower", "stored", 1)


@pytest.mark.parametrize("fingerprint, basis, status", [("old", "identical", 0),
                                                        ("new", "stored", 2)])
def test_a_disturbance_fails_no_unchanged_code(fingerprint, basis, status):
    outcome, _ = judge(entry(1, "old", 20), entry(3, fingerprint, 1, disturbed="contention"),
                       machine=MACHINE)
    assert outcome == ("unresolved", basis, status)


def test_another_method_counts_as_another_machine():
    assert judge(entry(1, "old", 20, method=None), entry(1.02, "old"), machine=MACHINE)[0] == (
        "same", "identical", 0)


def test_times_of_different_timers_are_never_compared():
    outcome, judged = judge(entry(1, "old", 20), entry(1, "old", timer="other"), machine=MACHINE)
    assert outcome == ("unresolved", "stored", 2) and "cannot be compared" in judged["reason"]


@pytest.mark.parametrize("marks, mode", [(("one", "one"), "paired"), (("one", "two"), "stored"),
                                         ((None, None), "stored")])
def test_two_files_are_a_pair_by_their_mark_and_not_by_their_time(marks, mode):
    for name, mark in zip("ab", marks):
        write_results(name, [entry(1, "old")], time="2026-01-01T00:00:00Z", paired=True,
                      pairing=mark)
    assert json.loads(kernelgate("compare", "a", "b", "--format=json").stdout)["mode"] == mode


def card(name):
    return json.loads((ROOT / "tests/cards" / f"{name}.json").read_text())


def between_cards(base, candidate, status):
    return by_name(compare(base["cases"], candidate["cases"], status=status, timer_floor_ns=100,
                           machine=base["machine"], candidate_machine=candidate["machine"]))


@pytest.mark.parametrize("base, candidate", [*permutations(["quick-memory", "slow-memory"]),
                                             *permutations(["quick-clock", "quick-launches"])])
def test_unchanged_code_is_the_same_on_a_real_other_card(base, candidate):
    cases = between_cards(card(base), card(candidate), 0).values()
    assert {judged["verdict"] for judged in cases} == {"same"}


@pytest.mark.parametrize("change", [{"build": {"code": "edited"}}, {"parameters": {"tile": "8"}}])
@pytest.mark.parametrize("factor, verdict, status", [(1.025, "unresolved", 2), (1.06, "slower", 1)])
def test_changed_code_on_a_real_other_card(change, factor, verdict, status):
    candidate = card("slow-memory")
    edited = by_name(candidate)["sobel/direct"]
    edited.update(change)
    for each in edited["rounds"]:
        each["samples_ns"][0] *= factor
    cases = between_cards(card("quick-memory"), candidate, status)
    assert cases["sobel/direct"]["verdict"] == verdict
