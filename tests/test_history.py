"""record and trend, on histories whose truth is known."""
import datetime
import json
import random
import shutil
import statistics
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies

from support import MACHINE, ROOT, by_name, case, git, kernelgate, steady, write_results

STEADY = ("copy_256M", "histogram_64M", "fma", "stencil_4k", "gather", "atomics")
AWKWARD = ["f(&'static [u8])", "a/b", "a_b", "nan", "=1+1", "größe", "<b>x</b>", "a|b",
           "`touch x`\nnext"]


def moment(hour):
    return f"{datetime.datetime(2026, 1, 1) + datetime.timedelta(hours=hour):%FT%TZ}"


def run_file(index, cases, path=None, **fields):
    """`cases` is a list of them, or a level for each name."""
    if isinstance(cases, dict):
        cases = [case(name, steady(level, 6)) for name, level in cases.items()]
    return write_results(path or f"run{index}.json", cases,
                         **{"commit": f"r{index}", "time": moment(index), **fields})


def record(*paths, **keywords):
    return kernelgate("record", *paths, "--history", "history", **keywords)


def trend(*options, **keywords):
    return by_name(json.loads(
        kernelgate("trend", "--history=history", "--format=json", *options, **keywords).stdout))


def trend_of(series, fields=lambda index: {}, **case_fields):
    """Records a list of levels for each name. Case fields are functions of the run's index."""
    record(*(run_file(index, [case(name, steady(levels[index], 6),
                                   **{key: value(index) for key, value in case_fields.items()})
                              for name, levels in series.items()], **fields(index))
             for index in range(len(next(iter(series.values()))))))
    return trend()


def steps(found):
    return [(step["commit"], round(step["change"], 3)) for step in found["steps"]]


def snapshot():
    return {path.name: path.read_bytes() for path in Path("history").iterdir()}


def test_a_run_is_summarised_under_its_device():
    cases = [case("a", range(101, 111)), case("broken", [], status="failed"),
             case("shaken", [5], disturbed="another process")]
    assert "Recorded 1 of 3 cases" in kernelgate("record", run_file(0, cases)).stdout
    [path] = Path("baselines/test-gpu/history").iterdir()
    stored = json.loads(path.read_text())
    assert (stored["commit"], stored["time"], stored["machines"]) == ("r0", moment(0), [MACHINE])
    assert {name: items[:3] for name, items in stored["cases"].items()} == {"a": [105.5, 102, 109]}
    assert "1 case has fewer than 4 runs" in kernelgate("trend").stdout


@pytest.mark.parametrize("time", [moment(0), None])
def test_recording_twice_changes_nothing(time):
    record(run_file(0, {"a": 100}, time=time))
    before = snapshot()
    Path("copy.json").write_text(json.dumps(json.loads(Path("run0.json").read_text()), indent=3))
    assert record("run0.json", "copy.json").stdout.count("Already recorded") == 2
    assert snapshot() == before


def test_two_branches_record_without_a_conflict():
    git("init", "-b", "main")
    git("commit", "--allow-empty", "-m", "Start")
    shared = run_file(0, {"a": 100})
    for branch, level in (("one", 100), ("other", 101)):
        git("checkout", "-b", branch, "main")
        record(shared, run_file(1, {"a": level}))
        git("add", "history")
        git("commit", "-m", branch)
    git("merge", "one")
    assert trend()["a"]["runs"] == 3


def test_runs_follow_their_commits_whenever_they_were_measured(monkeypatch):
    git("init")
    commits = []
    for index in range(6):
        monkeypatch.setenv("GIT_COMMITTER_DATE", moment(index))
        git("commit", "--allow-empty", "-m", "Next")
        commits.append(git("rev-parse", "HEAD").strip())
    record(*(run_file(100 - index, {"a": 100 if index < 3 else 110}, commit=commit)
             for index, commit in enumerate(commits)))
    assert steps(trend()["a"]) == [(commits[3], 0.1)]


def test_time_zones_do_not_reorder_runs():
    times = ["2026-01-01", "2026-01-01T12:00:00+09:00", "2026-01-01T04:00:00",
             "2026-01-01T00:00:00.5-05:00"]
    found = trend_of({"a": [100, 100, 120, 120]}, lambda index: {"time": times[index]})
    assert steps(found["a"]) == [("r2", 0.2)]


@pytest.mark.parametrize("recording", ["h100-a", "h200-d"])
def test_steps_and_creep_in_recorded_noise(recording):
    rng = random.Random(1)
    kernels = json.loads((ROOT / f"tests/recordings/{recording}.json").read_text())["cases"]
    pools = {each["name"].split("/")[1]: [statistics.median(one["samples_ns"])
                                          for one in each["rounds"]] for each in kernels}
    places = {name: rng.randrange(2, 150) for name in STEADY}
    shapes = {"flat": lambda since: 1, "step": lambda since: 1.02 if since >= 0 else 1,
              "creep": lambda since: 1.001 ** min(max(since, 0), 50)}
    record(*(run_file(index, [
        case(f"{kind}/{name}", [median * shape(index - places.get(name, 0))
                                for median in rng.sample(pools[name], 5)])
        for kind, shape in shapes.items() for name in (pools if kind == "flat" else STEADY)],
        timer_floor_ns=100) for index in range(200)))
    found = trend()
    for name in pools:
        assert found[f"flat/{name}"]["steps"] == found[f"flat/{name}"]["creep"] == []
    for name, place in places.items():
        [(commit, change)] = steps(found[f"step/{name}"])
        assert abs(int(commit[1:]) - place) <= 1 and change == pytest.approx(0.02, abs=0.003)
        [creep] = found[f"creep/{name}"]["creep"]
        assert creep["change"] == pytest.approx(0.051, abs=0.008)
        assert abs(int(creep["from_commit"][1:]) - place) <= 12
        assert abs(int(creep["to_commit"][1:]) - place - 50) <= 12
        assert found[f"step/{name}"]["creep"] == found[f"creep/{name}"]["steps"] == []


def test_short_series():
    found = trend_of({
        "tuned": [900, 900, 600, 300, 300, 300, 290, 290, 100, 100],
        "outliers": [130, 100, 100, 100, 150, 100, 100, 100, 70, 100],
        "last": [100] * 9 + [120],
        "reverted": [100] * 4 + [105] * 2 + [100] * 4,
        "small": [100] * 5 + [100.8] * 5,
        "passed each time": [100 * 1.007 ** index for index in range(10)]})
    assert steps(found["tuned"]) == [("r2", -0.333), ("r3", -0.5), ("r6", -0.033), ("r8", -0.655)]
    assert steps(found["reverted"]) == [("r4", 0.05), ("r6", -0.048)]
    assert [name for name in found if found[name]["steps"]] == ["reverted", "tuned"]
    assert [name for name in found if found[name]["creep"]] == ["passed each time"]
    assert [name for name in found if found[name]["unconfirmed_change"]] == ["last"]
    assert found["last"]["unconfirmed_change"] == pytest.approx(0.2)


def test_a_first_or_last_run_is_a_step_if_the_code_changed_there():
    found = trend_of({"a": [200, 100, 100, 100, 50]}, build=lambda index: {"code": "abbbc"[index]})
    assert steps(found["a"]) == [("r1", -0.5), ("r4", -0.5)]


def test_outliers_that_are_common_make_no_step_when_they_meet():
    levels = [110 if index in (7, 30, 52, 71, 72, 90) else 100 for index in range(100)]
    assert trend_of({"a": levels})["a"]["steps"] == []


def test_the_margin_is_the_gates():
    levels = [1000] * 4 + [1050] * 4
    Path("kernelgate.ini").write_text("[loose]\nthreshold = 6\n")
    record(*(run_file(index, [case("device", [100 * level]), case("loose", [100 * level]),
                              case("host", [100 * level], bound="host"), case("tiny", [level])],
                      timer_floor_ns=100) for index, level in enumerate(levels)))
    assert [name for name, found in trend().items() if found["steps"]] == ["device"]
    assert trend("--threshold=6")["device"]["steps"] == []


@pytest.mark.parametrize("field", ["driver", "toolkit", "host"])
def test_a_step_at_a_change_of_machine_is_put_down_to_it(field):
    found = trend_of({"a": [100] * 3 + [104] * 3 + [110] * 3},
                     lambda index: {"machine": {**MACHINE, field: "new" if index > 2 else "old"}})
    assert [step["cause"] for step in found["a"]["steps"]] == [f"{field} old -> new", None]
    assert f"put down to {field} old -> new" in kernelgate("trend", "--history=history").stdout


def test_a_pool_of_hosts_excuses_no_step():
    found = trend_of({"a": [100] * 5 + [104] * 5},
                     lambda index: {"machine": {**MACHINE, "host": f"runner-{index}"}})
    assert [(step["commit"], step["cause"]) for step in found["a"]["steps"]] == [("r5", None)]


def test_a_changed_problem_is_no_step_and_hides_none():
    found = trend_of({"a": [100, 100, 100, 400, 400, 400, 110, 110]},
                     problem=lambda index: "large" if 3 <= index < 6 else "small")["a"]
    assert (steps(found), found["problem_changes"]) == ([("r6", 0.1)], ["r3", "r6"])


def test_shards_and_filtered_runs_leave_each_case_its_own_series():
    paths = []
    for index in range(8):
        for shard, name in enumerate("ab"):
            if (index, name) != (2, "b"):
                paths.append(run_file(2 * index + shard, {name: 100 if index < 4 else 105},
                                      commit=f"c{index}", machine={**MACHINE, "host": name}))
    record(*paths)
    assert {name: (found["runs"], [(step["commit"], step["cause"]) for step in found["steps"]])
            for name, found in trend().items()} == {"a": (8, [("c4", None)]),
                                                    "b": (7, [("c4", None)])}


def test_a_renamed_case_keeps_its_history_after_the_declaration_is_gone():
    changes = Path("kernelgate-changes.ini")
    record(*(run_file(index, {"old": 100, "twin": 100}) for index in range(3)))
    changes.write_text("[renamed old]\nto = middle\n[renamed middle]\nto = new\n"
                       "[renamed twin]\nto = beside\n")
    record(run_file(3, {"new": 110, "twin": 100, "beside": 50}))
    changes.unlink()
    record(run_file(4, {"new": 110, "old": 7}))
    found = trend()
    assert {name: each["runs"] for name, each in found.items()} == {
        "new": 5, "old": 1, "twin": 4, "beside": 1}
    assert steps(found["new"]) == [("r3", 0.1)]


def test_a_rename_can_be_declared_after_the_runs():
    record(run_file(0, {"old": 100}), run_file(1, {"new": 100}))
    Path("kernelgate-changes.ini").write_text("[renamed old]\nto = new\n")
    assert {name: each["runs"] for name, each in trend().items()} == {"new": 2}


def test_refreshes_are_marked_and_carried_over_times_are_not_counted_again():
    record(run_file(0, {"a": 100, "b": 50}, "baseline.json"),
           run_file(1, {"a": 100, "b": 50}, baseline_time=moment(0)))
    record(run_file(2, {"a": 101, "b": 50}, "baseline.json"),
           run_file(3, {"a": 101, "b": 50}, baseline_time=moment(2)),
           run_file(5, {"a": 101, "b": 50}, baseline_time=moment(4)))
    assert {name: (each["runs"], each["baseline_refreshes"]) for name, each in trend().items()} == {
        "a": (5, ["r2", "r5"]), "b": (4, ["r3", "r5"])}


def test_names_stay_text():
    found = trend_of({name: [100, 100, 200, 200] for name in AWKWARD},
                     lambda index: {"commit": f"../$(x)\n{index}"})
    table = kernelgate("trend", "--history=history").stdout
    assert sorted(found) == sorted(AWKWARD) and len(table.splitlines()) == len(AWKWARD) + 2
    assert all(name.replace("\n", "\\n") in table for name in AWKWARD)


def test_an_empty_history_says_so():
    Path("history").mkdir()
    assert trend() == {}
    assert "history is empty" in kernelgate("trend", "--history=history").stdout


@pytest.mark.parametrize("cases, fields, message", [
    ({"a": 1}, {"time": "yesterday"}, "run1.json: time: 'yesterday' is not an ISO 8601"),
    ({"a": 1}, {"machine": {**MACHINE, "device": "Other"}}, "its own history"),
    ([case("a", [], status="failed")], {}, "nothing to record")])
def test_record_refuses(cases, fields, message):
    record(run_file(0, {"a": 1}))
    before = snapshot()
    assert message in record(run_file(1, cases, **fields), status=2).stderr
    assert snapshot() == before


@pytest.mark.parametrize("options, message", [
    (["--history=absent"], "absent"), ([], "holds no history"),
    (["--history=history", "--filter=b"], "no case in the history matches 'b'"),
    (["--history=history", "--format=csv"], "none of table, json"),
    (["--history=."], "run0.json: not a recorded run")])
def test_trend_refuses(options, message):
    record(run_file(0, {"a": 1}))
    assert message in kernelgate("trend", *options, status=2).stderr


@pytest.mark.parametrize("old, new, message", [
    ("\n}}", "", "not valid JSON"), ('"history":1', '"history":2', "newer kernelgate"),
    ('"a":[', '"a":[-', "cases.a: its time must start with a positive median"),
    ("null,0]", "null,1]", "machine that the file lacks"), ("2026-", "x", "time: must be")])
def test_a_damaged_file_is_named(old, new, message):
    record(run_file(0, {"a": 100}))
    [path] = Path("history").iterdir()
    path.write_text(path.read_text().replace(old, new))
    error = kernelgate("trend", "--history=history", status=2).stderr
    assert path.name in error and message in error


def test_files_saved_on_windows_read_the_same():
    before = trend_of({"a": [100, 100, 120, 120]})
    for path in Path("history").iterdir():
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert trend() == before


@settings(max_examples=15)
@given(strategies.lists(strategies.floats(1e-6, 1e17) | strategies.sampled_from([100, 101, 103]),
                        min_size=1, max_size=30))
def test_any_series_gives_ordered_steps_beyond_the_margin(levels):
    shutil.rmtree("history", ignore_errors=True)
    record(*(run_file(index, [case("a", [level])]) for index, level in enumerate(levels)))
    found = trend()["a"]
    places = [int(step["commit"][1:]) for step in found["steps"]]
    assert places == sorted(set(places)) and all(1 < place < len(levels) - 1 for place in places)
    assert all(abs(each["change"]) >= 0.01 for each in found["steps"] + found["creep"])


def test_the_manuals_examples():
    found = trend_of({"outlier": [1e5, 1e5, 1.3e5, 1e5, 1e5],
                      "step": [1e5, 1e5, 1e5, 1.3e5, 1.3e5]})
    assert steps(found["step"]) == [("r3", 0.3)]
    assert not any(found["outlier"][key] for key in ("steps", "creep", "unconfirmed_change"))
