"""What settings and a change of machine do to a run, on scripted sources."""
from test_gate import OTHER_CARD, outcome, play, side


def test_identical_code_beyond_the_wide_margin_is_paired():
    today = side("old", OTHER_CARD, scale=3, bound="host")
    run = play(baseline=side("old", bound="host"), base=today, candidate=today)
    assert outcome(run) == ("same", "paired", 0)


def test_rounds_come_from_the_settings():
    run = play("[x]\nrounds = 11\nmax_rounds = 11", base=side("old"), candidate=side("new"))
    assert run["rounds"] == 11
