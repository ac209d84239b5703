"""The gate's loop, on scripted sources and a scripted clock."""
import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import BUILD, MACHINE, ROOT, commit_all, steady

sys.path.insert(0, str(ROOT / "bench"))
import scripted  # noqa: E402

LEVEL = 50000
NOISY = [LEVEL * (1 + (index * 7 % 11 - 5) / 100) for index in range(11)]
OTHER_CARD = {**MACHINE, "device_uuid": "card-2"}


def side(fingerprint, machine=MACHINE, clock=1000, others=1, **fields):
    """The case x, beside others that are steady and never change."""
    return {"machine": machine, "sm_clock_mhz": clock, "cases": [
        {"name": "x", "fingerprint": fingerprint, "medians_ns": steady(LEVEL), **fields},
        *({"name": f"other/{index}", "fingerprint": "same", "medians_ns": steady(LEVEL)}
          for index in range(others))]}


def play(settings="", **script):
    """The run, with the keys of the case x. A pass takes a second."""
    Path("kernelgate.ini").write_text(settings)
    done = subprocess.run([BUILD / "scripted-gate"], check=True, capture_output=True, text=True,
                          input=json.dumps({"runs": 1, "seed": 1, "process_s": 1, **script}))
    run = json.loads(done.stdout)
    return {**run["cases"].get("x", {}), **run}


def outcome(run):
    return run["verdict"], run["basis"], run["exit_status"]


@pytest.mark.parametrize("scale, expected, builds", [(1, ("same", "stored", 0), 0),
                                                     (0.97, ("faster", "stored", 0), 0),
                                                     (1.02, ("slower", "paired", 1), 1),
                                                     (1.5, ("slower", "paired", 1), 1)])
def test_stored_samples_acquit_and_pairing_convicts(scale, expected, builds):
    run = play(baseline=side("old"), base=side("old"), candidate=side("new", scale=scale))
    assert (outcome(run), run["builds"]) == (expected, builds)


def test_a_run_that_is_surely_red_spends_no_more_on_a_traced_case_that_is_only_noisy():
    def noisy_rounds(scale, **measures):
        sides = {name: side(name, OTHER_CARD if name == "baseline" else MACHINE, medians_ns=NOISY,
                            measures=measures) for name in ("baseline", "base", "candidate")}
        sides["base"]["cases"][0]["fingerprint"] = "baseline"
        sides["candidate"]["cases"][1].update(fingerprint="new", scale=scale)
        run = play(**sides)
        assert (run["exit_status"] == 1) == (scale > 1)
        return run["rounds"]

    traced = {"launches": [1] * len(NOISY)}
    assert noisy_rounds(1.5, **traced) < noisy_rounds(1, **traced) / 2


@pytest.mark.parametrize("scale", [0.97, 1, 1.02])
def test_identical_code_is_the_same_within_the_wide_margin(scale):
    run = play(baseline=side("old"), base=side("old"), candidate=side("old", scale=scale))
    assert (outcome(run), run["builds"]) == (("same", "identical", 0), 0)


@pytest.mark.parametrize("fingerprint", ["old", "new"])
@pytest.mark.parametrize("today, expected", [
    ({}, ("slower", "stored", 1)), ({"bound": "host", "scale": 4}, ("same", "paired", 0)),
    ({"bound": "host", "scale": 4, "machine": {**MACHINE, "driver": "580"}},
     ("slower", "stored", 1)),
    ({"machine": {**OTHER_CARD, "driver": "580"}}, ("slower", "stored", 1)),
    ({"machine": OTHER_CARD}, ("same", "paired", 0)), ({"clock": 910}, ("same", "paired", 0))])
def test_a_pair_cannot_clear_what_is_far_from_its_stored_times(fingerprint, today, expected):
    today = {"scale": 1.1, **today}
    run = play(baseline=side("old", {**MACHINE, "driver": "570"}, bound=today.get("bound")),
               base=side("old", **today), candidate=side(fingerprint, **today))
    assert outcome(run) == expected


def test_on_a_cpu_a_pair_cannot_clear_a_host_bound_case_either():
    def on_cpu(**fields):
        return side("old", {**MACHINE, "backend": "cpu"}, bound="host", **fields)
    run = play(baseline=on_cpu(), base=on_cpu(scale=4), candidate=on_cpu(scale=4))
    assert outcome(run) == ("slower", "stored", 1)


@pytest.mark.parametrize("outside, status", [(1, 0), (2, 1)])
def test_a_declared_slowdown_excuses_nothing_outside_the_code(outside, status):
    commit_all()
    Path("kernelgate-changes.ini").write_text("[slower x]\nup_to = 30%\nreason = More exact.")
    run = play(baseline=side("old"), base=side("old", scale=outside),
               candidate=side("new", scale=1.2 * outside))
    assert (run["verdict"], run["exit_status"]) == ("slower", status)


def test_stored_samples_do_not_acquit_after_a_driver_made_the_base_faster():
    today = {**MACHINE, "driver": "580"}
    run = play(baseline=side("old", {**MACHINE, "driver": "570"}),
               base=side("old", today, scale=0.8), candidate=side("new", today, scale=0.9))
    assert outcome(run) == ("slower", "paired", 1)


def test_identical_code_on_another_card_takes_one_round_and_no_build():
    run = play(baseline=side("old"), candidate=side("old", OTHER_CARD, scale=1.037))
    assert outcome(run) == ("same", "identical", 0) and (run["rounds"], run["builds"]) == (1, 0)


@pytest.mark.parametrize("scale, rounds", [(0.97, 1), (1.005, 1), (1.03, 3)])
@pytest.mark.parametrize("base", ["base", "baseline"])
def test_identical_code_on_one_card_takes_one_round_unless_that_is_slow(base, scale, rounds):
    run = play(**{base: side("old")}, candidate=side("old", scale=scale))
    assert (run["verdict"], run["exit_status"], run["rounds"]) == ("same", 0, rounds)


def test_one_round_does_not_clear_identical_code_that_takes_more_memory():
    def with_memory(mib):
        return side("old", measures={"memory": [mib << 20]})
    run = play(baseline=with_memory(100), base=with_memory(120), candidate=with_memory(120))
    assert (run["verdict"], run["exit_status"]) == ("larger", 1)


@pytest.mark.parametrize("noisy_scale, verdict", [(1.01, "unresolved"), (1.05, "slower"),
                                                  (0.97, "same")])
def test_a_red_run_goes_on_only_for_a_verdict_within_reach(noisy_scale, verdict):
    def noisy_case(scale):
        candidate = side("new", medians_ns=NOISY, scale=noisy_scale)
        candidate["cases"][1].update(fingerprint="new", scale=scale)
        return play("[general]\nbudget = 100", base=side("old", medians_ns=NOISY),
                    candidate=candidate)

    red, green = noisy_case(1.5), noisy_case(1)
    assert (red["verdict"], green["verdict"], red["exit_status"]) == (verdict, verdict, 1)
    assert green["rounds"] > 20
    assert red["rounds"] == (12 if verdict == "unresolved" else green["rounds"])


@pytest.mark.parametrize("today", [{"machine": OTHER_CARD}, {"clock": 970}, {"bound": "host"}])
@pytest.mark.parametrize("card, code, verdict, status", [(1.03, 1, "same", 0),
                                                         (0.8, 1.25, "slower", 1)])
def test_changed_code_is_paired_where_the_samples_do_not_serve(today, card, code, verdict, status):
    run = play(baseline=side("old", bound=today.get("bound")),
               base=side("old", scale=card, **today),
               candidate=side("new", scale=card * code, **today))
    assert outcome(run) == (verdict, "paired", status)
    assert run["rounds"] == run["base_rounds"]
    assert run["cases"]["other/0"]["basis"] != "paired"


@pytest.mark.parametrize("scale, expected", [(1, ("same", "stored", 0)),
                                             (1.1, ("slower", "paired", 1))])
def test_a_changed_case_joins_a_pairing_that_another_needs(scale, expected):
    def beside_a_host_bound_case(fingerprint, **fields):
        script = side(fingerprint, **fields)
        script["cases"][1].update(bound="host", fingerprint=fingerprint)
        return script

    old = beside_a_host_bound_case("old")
    run = play(baseline=old, base=old, candidate=beside_a_host_bound_case("new", scale=scale))
    assert outcome(run) == expected and run["builds"] == 1


def test_a_clock_step_that_could_account_for_a_slowdown_is_settled_by_pairing():
    run = play(baseline=side("old"), base=side("old", clock=992, scale=1.008),
               candidate=side("new", clock=992, scale=1.014))
    assert outcome(run) == ("same", "paired", 0)


@pytest.mark.parametrize("most", [12, 30, 1000])
def test_an_open_case_gets_rounds_up_to_its_limit_or_the_budgets(most):
    run = play(f"[general]\nbudget = 100\n[x]\nmax_rounds = {most}",
               base=side("old", medians_ns=NOISY), candidate=side("new", medians_ns=NOISY))
    assert outcome(run) == ("unresolved", "paired", 0)
    assert run["rounds"] == most if most < 1000 else 100 <= run["seconds"] < 130
    assert run["cases"]["other/0"]["rounds"] < 8


def test_without_a_budget_a_case_gets_its_first_rounds_only():
    run = play("[general]\nbudget = 0", base=side("old", medians_ns=NOISY),
               candidate=side("new", medians_ns=NOISY))
    assert (run["rounds"], run["seconds"]) == (8, 16)


def test_more_cases_need_more_first_rounds():
    run = play(base=side("old", others=499), candidate=side("new", others=499))
    assert run["rounds"] == 10


def test_without_the_bases_code_the_stored_samples_convict():
    run = play("[general]\nbudget = 0", baseline=side("old"), candidate=side("new", scale=1.1))
    assert outcome(run) == ("slower", "stored", 1)


@pytest.mark.parametrize("size, rounds", [(1.03, 8), (1.5, 3)])
def test_a_burst_over_the_first_rounds_is_no_slowdown(size, rounds):
    burst = steady(size * LEVEL, rounds) + steady(LEVEL, 90)
    run = play(baseline=side("old"), base=side("old"), candidate=side("new", medians_ns=burst))
    assert (run["verdict"], run["exit_status"]) == ("same", 0)


@pytest.mark.parametrize("glitches", [0, 1])
def test_a_case_that_is_slow_in_some_processes_is_slower(glitches):
    base = side("old", medians_ns=[6 * LEVEL] * glitches + steady(LEVEL, 99))
    some = [LEVEL * factor for factor in (1, 5, 1.001, 0.999, 5)]
    run = play("[general]\nbudget = 60", baseline=base, base=base,
               candidate=side("new", medians_ns=some))
    assert outcome(run) == ("slower", "paired", 1)


def test_such_a_case_cannot_pass_when_the_time_runs_out():
    some = [LEVEL * factor for factor in (1, 5, 1.001, 0.999, 5)]
    run = play("[general]\nbudget = 0", baseline=side("old"), base=side("old", others=1),
               candidate=side("new", medians_ns=some), process_s=1)
    assert run["verdict"] != "same" and run["exit_status"] in (1, 2)


def test_one_glitch_costs_rounds_and_no_verdict():
    run = play(base=side("old"), candidate=side("new", medians_ns=[2 * LEVEL] + steady(LEVEL, 99)))
    assert outcome(run) == ("same", "paired", 0) and run["rounds"] > 20


def test_a_case_that_stays_disturbed_gives_up():
    run = play(base=side("old"), candidate=side("new", disturbed="contention"))
    assert outcome(run) == ("unresolved", "paired", 0) and run["seconds"] < 20


def test_changed_measures_only_what_changed():
    run = play(baseline=side("old"), candidate=side("new"), changed=True)
    assert list(run["cases"]) == ["x"]
    run = play(baseline=side("old"), candidate=side("old"), changed=True)
    assert (run["cases"], run["seconds"], run["exit_status"]) == ({}, 0, 0)


@pytest.mark.parametrize("scenario", ["unchanged", "same-code", "other-card", "clock-step",
                                      "coarse-ticks", "two-modes", "half-margin"])
def test_recorded_noise_raises_no_alarm(scenario):
    tally = scripted.play(scenario, 15, seed=1)
    assert tally.statuses == {0: 15}
    assert tally.steady_verdicts["same"] > 0.9 * tally.steady_verdicts.total()


def test_recorded_noise_hides_no_slowdown():
    tally = scripted.play("twice-margin", 15, seed=1)
    assert set(tally.steady_verdicts) == {"slower"} and not tally.verdicts["same"]
    assert set(scripted.play("some-processes", 15, seed=1).statuses_after_a_slow_process) <= {1, 2}
    assert scripted.play("some-launches", 5, seed=1).statuses == {1: 5}
