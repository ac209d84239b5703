"""The verdict and the exit status that two results files get."""
import pytest
from hypothesis import given, settings, strategies as st

from support import MACHINE, ROOT, by_name, case, compare, kernelgate, steady, write_results

LEVEL = 50000


def one(base, candidate, *options, status, **fields):
    """The judged case, when each side has only this one."""
    return compare([base], [candidate], *options, status=status, **fields)["cases"][0]


def scaled(factor, count=10, **fields):
    return case("a/x", steady(LEVEL * factor, count), **fields)


def with_control(entry, **controls):
    return {**entry, "rounds": [{**each, **controls} for each in entry["rounds"]]}


BASE = scaled(1, 20)


@pytest.mark.parametrize("longest, interval", [(1031e3, "[900.0, 1031]"), (25e6, "[900.0, 25000]")])
def test_an_interval_that_passes_into_the_next_unit_stays_a_plain_number(longest, interval):
    write_results("run.json", [case("a/x", [900e3] * 4 + [longest] * 2)])
    assert interval in kernelgate("compare", "run.json", "run.json", status=None).stdout


@pytest.mark.parametrize("factor, verdict, status", [
    (1, "same", 0), (1.006, "same", 0), (1.02, "slower", 1), (0.97, "faster", 0)])
def test_verdict_by_size(factor, verdict, status):
    judged = one(BASE, scaled(factor), status=status)
    assert judged["verdict"] == verdict
    assert judged["change"] == pytest.approx(factor - 1, abs=3e-4)
    assert judged["change_ci"][0] <= judged["change"] <= judged["change_ci"][1]
    assert ("stale" in judged["reason"]) == (verdict == "faster")


def test_the_threshold_is_for_device_bound_cases():
    assert one(BASE, scaled(1.02), "--threshold", "3%", status=0)["verdict"] == "same"
    host = {**BASE, "bound": "host"}
    assert one(host, scaled(1.05, bound="host"), "--threshold=1", status=0)["verdict"] == "same"
    assert one(host, scaled(1.15, bound="host"), status=1)["verdict"] == "slower"


def test_a_candidate_cannot_widen_its_margin_by_becoming_host_bound():
    assert one(BASE, scaled(1.05, bound="host"), status=1)["verdict"] == "slower"


def test_the_timer_floor_widens_the_margin_of_a_tiny_case():
    base, candidate = case("a/x", steady(3000)), case("a/x", steady(3064, 10))
    assert one(base, candidate, status=0, timer_floor_ns=100)["verdict"] == "same"
    assert one(base, candidate, status=1)["verdict"] == "slower"


def test_the_round_is_the_unit_of_evidence():
    many = {"name": "a/x", "rounds": [{"samples_ns": steady(LEVEL * 1.5, 500)}]}
    judged = one({**many, "rounds": [{"samples_ns": steady(LEVEL, 500)}]}, many, status=2)
    assert (judged["verdict"], judged["p_value"]) == ("unresolved", 1)


@pytest.mark.parametrize("cases, rounds, needed", [(1, 1, 5), (10, 5, 7)])
def test_too_few_rounds_says_how_many_are_needed(cases, rounds, needed):
    side = [case(f"a/{index}", steady(LEVEL, rounds)) for index in range(cases)]
    assert f"{needed} rounds a side are needed" in compare(side, side, status=2)["notes"][0]


def test_p_value_is_plain_and_two_sided():
    judged = one(case("a/x", [115, 114, 115, 115, 115]), case("a/x", [78.8] * 5), status=0)
    assert (judged["verdict"], round(judged["p_value"], 4)) == ("faster", 0.0079)


def beside_a_steady_case(base, candidate, *options, status, **fields):
    other = case("b/steady", steady(LEVEL))
    return by_name(compare([base, other], [candidate, other], *options, status=status,
                           **fields))["a/x"]


def test_noise_is_unresolved_and_fails_only_when_strict():
    noisy = case("a/x", [LEVEL * (1 + (index * 7 % 11 - 5) / 150) for index in range(20)])
    judged = beside_a_steady_case(noisy, noisy, status=0)
    assert judged["verdict"] == "unresolved" and "only a slowdown above" in judged["reason"]
    beside_a_steady_case(noisy, noisy, "--strict", status=2)
    assert one(noisy, noisy, status=2)["verdict"] == "unresolved"


def test_a_change_just_short_of_the_margin_is_not_same():
    judged = beside_a_steady_case(BASE, scaled(1.0098), status=0)
    assert judged["verdict"] == "unresolved"
    assert judged["verdict_ci"][0] < judged["margin"] < judged["verdict_ci"][1]


def test_doubt_does_not_pass_a_real_slowdown():
    judged = beside_a_steady_case(scaled(1, 4), scaled(1.5, 4), status=2)
    assert judged["verdict"] == "unresolved" and "cannot pass" in judged["reason"]


@pytest.mark.parametrize("base_slow, rounds, slow, verdict, status", [
    (0, 10, 1, "unresolved", 0), (0, 25, 1, "same", 0), (0, 10, 4, "unresolved", 2),
    (1, 10, 4, "unresolved", 2), (0, 40, 16, "slower", 1), (4, 40, 8, "same", 0)])
def test_slow_processes_count_against_those_of_the_base(base_slow, rounds, slow, verdict, status):
    base = case("a/x", steady(LEVEL, 20 - base_slow) + [5 * LEVEL] * base_slow)
    candidate = case("a/x", steady(LEVEL, rounds - slow) + [5 * LEVEL] * slow)
    assert beside_a_steady_case(base, candidate, status=status)["verdict"] == verdict


def test_each_look_spends_part_of_the_level():
    def looked(looks):
        return scaled(1.1, 5, looks=looks)
    # Five rounds against twenty reach 1 / 53,130, and look k has 0.01 / k(k + 1).
    assert one(BASE, looked(22), status=1)["verdict"] == "slower"
    assert one(BASE, looked(23), status=2)["verdict"] == "unresolved"


@pytest.mark.parametrize("control, speed, factor, verdict", [
    ("sm_clock_mhz", 900, 1.11, "unresolved"), ("sm_clock_mhz", 900, 1.3, "slower"),
    ("sm_clock_mhz", 1100, 1, "unresolved"), ("memory_gb_s", 950, 1.055, "unresolved"),
    ("memory_gb_s", 996, 1.02, "slower"), ("sm_clock_mhz", 996, 1, "same"),
    ("sm_clock_mhz", 992, 1.012, "unresolved")])
def test_the_machine_neither_causes_nor_hides_a_slowdown(control, speed, factor, verdict):
    judged = one(with_control(BASE, **{control: 1000}),
                 with_control(scaled(factor), **{control: speed}), status=None)
    assert judged["verdict"] == verdict
    assert (f"1000 -> {speed}" in judged["reason"]) == (verdict == "unresolved")


def test_doubt_about_one_case_hides_no_verdict_on_another():
    doubtful = (case("b/doubtful", steady(LEVEL * factor, 3)) for factor in (1, 1.5))
    base, candidate = ([entry, other] for entry, other in zip((BASE, scaled(2)), doubtful))
    comparison = compare(base, candidate, status=1)
    assert comparison["summary"].startswith("Slower: 1 of 2")
    assert by_name(comparison)["b/doubtful"]["exit_status"] == 2
    compare([*base, case("c/gone", [1])], candidate, status=3)


def retuned(factor, block, inputs="in", version="", **output):
    return scaled(factor, problem=f"block={block} n=64{version}", inputs=inputs,
                  outputs={"y": {"absolute": 0, "relative": 0, **output}})


@pytest.mark.parametrize("candidate, verdict", [
    (retuned(5, 32, digest="a"), "slower"), (retuned(5, 32, digest="b", expected="e"), "slower"),
    (retuned(5, 32, digest="b"), "new"), (retuned(5, 32), "new"),
    (retuned(5, 32, inputs="other", digest="a"), "new"),
    (retuned(5, 32, version=" version 2", digest="a"), "new")])
def test_a_retuned_parameter_with_the_same_inputs_and_outputs_is_the_same_problem(candidate,
                                                                                  verdict):
    base = retuned(1, 256, digest="a", expected="e")
    assert one(base, candidate, status=None)["verdict"] == verdict


def host_case(medians, speeds):
    return {"name": "a/x", "bound": "host", "rounds": [
        {"samples_ns": [median], "host_speed": speed} for median, speed in zip(medians, speeds)]}


@pytest.mark.parametrize("speeds, verdict", [([1000] * 20, "slower"), ([700] * 20, "unresolved"),
                                             ([700, 1100] * 10, "slower")])
def test_only_what_the_controls_surely_show_is_drift(speeds, verdict):
    judged = one(host_case(steady(LEVEL), [1000] * 20), host_case(steady(1.4 * LEVEL), speeds),
                 status=None)
    assert judged["verdict"] == verdict


@pytest.mark.parametrize("factor", [1, 1.5])
def test_a_disturbed_case_is_neither_slower_nor_same(factor):
    judged = one(BASE, scaled(factor, disturbed="contention for the GPU"), status=2)
    assert judged["verdict"] == "unresolved" and "contention for the GPU" in judged["reason"]


def test_another_model_needs_any_device():
    other = {**MACHINE, "device": "Other GPU"}
    assert one(BASE, scaled(1.5), status=2, candidate_machine=other)["verdict"] == "unresolved"
    assert one(BASE, scaled(1.5), "--any-device", status=1, candidate_machine=other)


@pytest.mark.parametrize("base, candidate, verdict, status", [
    (BASE, None, "missing", 3),
    (None, BASE, "new", 0),
    (BASE, case("a/x", [], status="failed", message="boom"), "failed", 3),
    (None, case("a/x", [], status="failed"), "failed", 3),
    (BASE, case("a/x", [], status="skipped"), "skipped", 3),
    (case("a/x", [], status="skipped"), case("a/x", [], status="skipped"), "skipped", 0),
    (case("a/x", [], status="failed"), BASE, "new", 0),
    (case("a/x", [], status="failed", message="its process was killed"), BASE, "unresolved", 2),
    (case("a/x", [], status="failed", wrong_output=False), BASE, "unresolved", 2),
    (case("a/x", [], status="skipped"), BASE, "unresolved", 2),
    ({**BASE, "problem": "n=1"}, scaled(1, problem="k=a b n=1 version 2"), "new", 0),
    ({**BASE, "problem": "k=a b"}, scaled(1, problem="k=a c n=1"), "new", 0),
    ({**BASE, "problem": "n=1"}, scaled(1, problem="m=1"), "new", 0),
    ({**BASE, "problem": "n=1"}, scaled(2, problem="n=2"), "new", 0)])
def test_standing(base, candidate, verdict, status):
    other = case("b/steady", steady(LEVEL))
    comparison = compare([entry for entry in (base, other) if entry],
                         [entry for entry in (candidate, other) if entry], status=status)
    assert comparison["cases"][0]["verdict"] == verdict
    assert comparison["overall_change"] == 0


def test_a_filter_applies_to_both_sides():
    comparison = compare([BASE, case("b/gone", [1])], [BASE, case("b/new", [1])], "--filter=a/*",
                         status=0)
    assert list(by_name(comparison)) == ["a/x"]
    notes = compare([BASE], [BASE], "--filter=a", "--filter=nothing", status=2)["notes"]
    assert "the filter 'nothing' matches no case" in notes[0]


def test_a_slowdown_says_what_else_changed():
    def build(entry, code, registers, phases):
        kernel = {"name": "blur", "registers": registers, "local_bytes": 0, "shared_bytes": 64}
        return with_control({**entry, "build": {"code": code, "flags": f"-O{code}",
                                                "kernels": [kernel]}}, phases_ns=phases)
    judged = one(build(BASE, "3", 32, {"upload": 10000, "compute": 40000}),
                 build(scaled(1.1), "2", 40, {"upload": 10100, "compute": 45000}), status=1,
                 machine={**MACHINE, "driver": "570"},
                 candidate_machine={**MACHINE, "driver": "580"})
    for part in "driver 570 -> 580", "--base REV", "kernelgate baseline":
        assert part in judged["reason"]
    assert judged["clues"] == [
        "its compiled code changed", "driver 570 -> 580", "flags -O3 -> -O2",
        "phase 'compute' moved most: 40.00 µs -> 45.00 µs",
        "kernel blur: 32 -> 40 registers"]


def test_the_table():
    figures = [{"kind": "rate", "amount": 1e8, "unit": "B"}]
    write_results("base.json", [case(name, steady(LEVEL)) for name in ("größe", "slow", "wrong")])
    write_results("new.json", [case("größe", steady(LEVEL, 10), figures=figures),
                               case("slow", steady(LEVEL * 1.03, 10)),
                               case("wrong", [], status="failed", message="y[3]\n\x1b[2J")])
    assert kernelgate("compare", "base.json", "new.json", status=3).stdout == (
        ROOT / "tests/golden/table.txt").read_text()


@given(st.lists(st.floats(1e-3, 1e15), min_size=1, max_size=25))
@settings(max_examples=25)
def test_a_file_is_never_slower_than_itself(medians):
    judged = one(case("a/x", medians), case("a/x", medians), status=None)
    assert judged["verdict"] in ("same", "unresolved")
    assert judged["p_value"] == 1 and judged["change"] == pytest.approx(0, abs=1e-9)
