import json
import math
import statistics
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies
from pytest import approx

from peer_files import (aggregate, batch, cold, google, hyperfine_1, hyperfine_2, nvbench,
                        pytest_file, repetition, sidecar, state, summary, write, write_samples)
from support import by_name, kernelgate, public_data, write_results


def import_paths(*paths, output="out.json"):
    done = kernelgate("import", *paths, "-o", output)
    return {**json.loads(Path(output).read_text()), "said": done.stderr}


def imported(*documents, options=(), output="out.json"):
    paths = [write(f"in{index}.json", document) for index, document in enumerate(documents)]
    return import_paths(*paths, *options, output=output)


def rounds(results):
    return {entry["name"]: [taken["samples_ns"] for taken in entry["rounds"]]
            for entry in results["cases"]}


def compared(base, new, status):
    """Eight rounds a side."""
    imported(*[base] * 8, output="base.json")
    imported(*[new] * 8, output="new.json")
    return json.loads(kernelgate("compare", "base.json", "new.json", "--format", "json",
                                 status=status).stdout)


def test_units_do_not_matter():
    units = {"ns": 1000, "us": 1, "ms": 1e-3, "s": 1e-6}
    cases = compared(google(*[repetition(unit, 1000) for unit in units]),
                     google(*[repetition(unit, time, unit) for unit, time in units.items()]),
                     status=0)["cases"]
    assert [(entry["verdict"], entry["change"]) for entry in cases] == [("same", 0)] * 4


def test_fractions_of_a_nanosecond_count():
    entry, = compared(google(repetition("a", 1.8)), google(repetition("a", 2.2)), status=1)["cases"]
    assert (entry["verdict"], entry["change"]) == ("slower", approx(2.2 / 1.8 - 1))


def test_a_benchmark_on_one_side_is_outside_the_overall_change():
    result = compared(google(repetition("both", 100), repetition("old", 1)),
                      google(repetition("both", 105), repetition("added", 1e9)), status=3)
    assert {name: entry["verdict"] for name, entry in by_name(result).items()} == {
        "both": "same", "old": "missing", "added": "new"}
    assert result["overall_change"] == approx(0.05)


def test_repeated_names_are_repetitions_and_each_file_is_a_round():
    results = imported(google(repetition("a", 1), repetition("b", 5), repetition("a", 2)),
                       google(*[repetition("a", time) for time in (3, 4, 6)]))
    assert rounds(results) == {"a": [[1, 2], [3, 4, 6]], "b": [[5]]}
    assert results["time"] == "2024-05-06T07:00:00Z" and "timer_floor_ns" not in results


@pytest.mark.parametrize("is_old", [False, True])
def test_computed_rows_are_never_samples(is_old):
    rows = [repetition("a/8", 10), repetition("a/8", 12), repetition("running_mean", 3),
            *[aggregate("a/8", statistic, 99) for statistic in ("mean", "median", "stddev", "cv")],
            aggregate("a", "BigO", 99), aggregate("a", "RMS", 99)]
    if is_old:
        rows = [{key: row[key] for key in ("name", "real_time", "time_unit")} for row in rows]
    assert rounds(imported(google(*rows))) == {"a/8": [[10, 12]], "running_mean": [[3]]}


@pytest.mark.parametrize("document, statistic", [
    (google(aggregate("a", "mean", 7), aggregate("a", "median", 2000)), "median"),
    (google({"name": "a_mean", "real_time": 2000}, {"name": "a_stddev", "real_time": 7}), "mean"),
    (nvbench(state(cold("mean", 7), cold("median", 2e-6))), "median"),
    (nvbench(state(batch(2e-6))), "mean"),
    (hyperfine_1([], median=2e-6), "median"),
    (hyperfine_2([], summary={"time_wall_clock": {"unit": "second", "mean": 2e-6}}), "mean"),
    (pytest_file(mean=7, median=2e-6), "median"),
    (pytest_file(median=2e-6, data=[7, "... the rest is left out"]), "median")])
def test_a_summary_stands_in_for_samples_with_a_note(document, statistic):
    results = imported(document)
    assert list(rounds(results).values()) == [[[2000]]]
    note = f"{statistic} is the round's value"
    assert note in results["said"] and note in results["cases"][0]["message"]


@pytest.mark.parametrize("document, status, message", [
    (google(repetition("a", 5), repetition("a", 0, error_occurred=True, error_message="no input"),
            aggregate("a", "mean", 5)), "failed", "no input"),
    (hyperfine_1([1, 1], [0, 7]), "failed", "status 7"),
    (hyperfine_2([1, 1], [7, 0]), "failed", "status 7"),
    (hyperfine_1([1], [None]), "failed", "signal"),
    (hyperfine_1([1, 0]), "failed", "--shell=none"),
    (nvbench(state(is_skipped=True, skip_reason="Unexpected error: bad")), "failed", "bad"),
    (nvbench(state()), "failed", "no time"),
    (nvbench(state(is_skipped=True, skip_reason="Too large.")), "skipped", "Too large."),
    (google(repetition("a", 0, skipped=True, skip_message="no AVX")), "skipped", "no AVX"),
    *[(google(repetition("a", 5), repetition("a", time)), "failed", "measured nothing")
      for time in (math.nan, math.inf, -math.inf, 0, -1, None)],
    (nvbench(state(cold("mean", "nan"))), "failed", "measured nothing"),
    (pytest_file(median=1, data=[1, math.nan]), "failed", "measured nothing")])
def test_errors_fail_and_skips_are_skipped(document, status, message):
    entry, = imported(document)["cases"]
    assert (entry["status"], entry["rounds"]) == (status, []) and message in entry["message"]


def test_one_failed_file_fails_the_comparison():
    good = google(repetition("a", 5))
    imported(*[good] * 8, output="base.json")
    imported(*[good] * 7, google(repetition("a", math.nan)), good, output="new.json")
    kernelgate("compare", "base.json", "new.json", status=3)


@pytest.mark.parametrize("counter", ['"x": NaN', '"x": -Infinity', '"x": -nan', '"x": inf',
                                     '"x": 3,732,371', '"skipped": 1', '"real_time": 99'])
def test_counters_are_harmless(counter):
    Path("in.json").write_text('{"context": {}, "benchmarks": [{"name": "nan: 1,5 inf", '
                               f'"real_time": 2.5, {counter}}}]}}')
    assert rounds(import_paths("in.json")) == {"nan: 1,5 inf": [[2.5]]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings_and_line_ends(encoding):
    text = json.dumps(google(repetition("größe", 1.5)), indent=1, ensure_ascii=False)
    Path("in.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert rounds(import_paths("in.json")) == {"größe": [[1.5]]}


def test_a_file_written_under_a_decimal_comma_locale(monkeypatch):
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    Path("in.json").write_text("""{"context": {"load_avg": [0,05,1,5,2]}, "benchmarks": [
        {"name": "a<1,5>", "iterations": 3.732.371, "real_time": 1,8550e+01,"cpu_time": 2,5},
        {"name": "a<1,5>", "real_time": 1,875}]}""")
    assert rounds(import_paths("in.json")) == {"a<1,5>": [[18.55, 1.875]]}


def namesakes(small):
    return google(repetition("fill", small, family_index=3),
                  repetition("fill", 5000, family_index=7))


def test_a_namesake_cannot_hide_a_slowdown():
    cases = by_name(compared(namesakes(100), namesakes(300), status=1))
    assert {name: (entry["verdict"], entry["change"]) for name, entry in cases.items()} == {
        "fill": ("slower", approx(2)), "fill #2": ("same", 0)}
    assert "also called fill" in imported(namesakes(100))["said"]


@pytest.mark.parametrize("rows, first, second", [
    ([repetition("a", time, family_index=family) for family, time in [(4, 7), (2, 1), (4, 8)]],
     [1], [7, 8]),
    ([repetition("a", time, repetition_index=index) for index, time in [(0, 1), (0, 7), (1, 8)]],
     [1], [7, 8]),
    ([{**aggregate("a", "median", time), "family_index": time} for time in (1, 7)], [1], [7]),
    ([aggregate("a", name, time) for time in (1, 7) for name in ("mean", "median")], [1], [7]),
], ids=["shuffled", "old", "aggregates", "old aggregates"])
def test_namesakes_are_numbered_in_the_order_of_their_registration(rows, first, second):
    assert rounds(imported(google(*rows))) == {"a": [first], "a #2": [second]}


@pytest.mark.parametrize("make, key, name", [
    (lambda time: nvbench(state(cold("mean", time))), "benchmarks", "copy/N=4"),
    (lambda time: hyperfine_1([time]), "results", "sleep 1"),
    (lambda time: pytest_file(data=[time]), "benchmarks", "a.py::test_x")])
def test_namesakes_of_the_other_tools_stay_apart(make, key, name):
    document = {**make(1), key: make(1)[key] + make(2)[key]}
    assert rounds(imported(document)) == {name: [[1e9]], f"{name} #2": [[2e9]]}


def on_processor(time, cpus=8, cache=32768, mhz=3000):
    document = google(repetition("a", time))
    document["context"].update(num_cpus=cpus, mhz_per_cpu=mhz,
                               caches=[{"type": "Data", "level": 1, "size": cache}])
    return document


@pytest.mark.parametrize("processor, verdict, status", [
    ({"cpus": 16}, "unresolved", 2), ({"cache": 49152}, "unresolved", 2),
    ({"mhz": 2200}, "slower", 1), ({"cache": "32,768"}, "slower", 1)])
def test_another_processor_behind_one_host_name_is_another_host(processor, verdict, status):
    entry, = compared(on_processor(100), on_processor(150, **processor), status)["cases"]
    assert entry["verdict"] == verdict
    assert ("another host" in (entry["reason"] or "")) == (verdict == "unresolved")


def test_rounds_from_several_processors_get_a_note():
    assert "several processors" in imported(on_processor(1), on_processor(1, cpus=4))["said"]
    assert not imported(on_processor(1), pytest_file(data=[1]))["said"]


def test_the_batch_time_is_a_case_of_its_own():
    base, new = (nvbench(state(batch(time), cold("mean", 1e-4))) for time in (4e-5, 8e-5))
    cases = by_name(compared(base, new, status=1))
    assert {name: (entry["verdict"], entry["change"]) for name, entry in cases.items()} == {
        "copy/N=4": ("same", 0), "copy/N=4/batch": ("slower", approx(1))}
    assert [entry["bound"] for entry in imported(base)["cases"]] == ["device"] * 2


def test_cards_of_one_model_stay_apart_under_any_indices():
    for first, second in ((0, 1), (1, 3)):
        states = state(cold("mean", 2e-6), device=second), state(cold("mean", 1e-6), device=first)
        results = imported(nvbench(*states, models=["A"] * 4))
        assert rounds(results) == {"copy/N=4": [[1000]], "copy/Device=A #2 N=4": [[2000]]}
        assert results["machine"]["device"] == "A"


def test_a_gpu_model_is_compared_under_any_index():
    base = nvbench(state(cold("mean", 1e-5)))
    moved = nvbench(state(cold("mean", 1.03e-5), device=1), models=("Other GPU", "Test GPU"))
    entry, = compared(base, moved, status=1)["cases"]
    assert (entry["name"], entry["change"]) == ("copy/N=4", approx(0.03))
    compared(base, nvbench(state(cold("mean", 1e-5)), models=("Other GPU",)), status=2)


def test_several_models_in_a_file_stay_apart():
    results = imported(nvbench(state(cold("mean", 1e-6)), state(cold("mean", 2e-6), device=1),
                               state(cold("mean", 3e-6), device=2), models=("B", "A", "B")))
    assert rounds(results) == {"copy/Device=B N=4": [[1000]], "copy/Device=A N=4": [[2000]],
                               "copy/Device=B #2 N=4": [[3000]]}
    assert results["machine"]["device"] == "A + B"


@pytest.mark.parametrize("recorded", ["old/place/r.json-bin/0.bin", "/gone/r.json-bin/0.bin",
                                      "C:\\runs\\r.json-bin\\0.bin"])
@pytest.mark.parametrize("name", ["r.json", "renamed.json"])
def test_a_sidecar_is_found_beside_the_json(recorded, name):
    write_samples("moved/r.json-bin/0.bin", [1e-6, 2e-6, 6e-6])
    write_samples("old/place/r.json-bin/0.bin", [3e-6] * 3)
    path = write(f"moved/{name}", nvbench(state(cold("mean", 3e-6), sidecar(recorded, 3))))
    results = import_paths(path)
    assert rounds(results)["copy/N=4"] == [approx([1000, 2000, 6000])] and not results["said"]


@pytest.mark.parametrize("samples, note", [(None, "is absent"), ([3e-6] * 2, "is short"),
                                           ([3e-6] * 4, "too long"), ([4e-6] * 3, "another run's")])
def test_a_flawed_sidecar_is_named_and_not_used(samples, note):
    if samples:
        write_samples("r.json-bin/0.bin", samples)
    results = imported(nvbench(state(cold("mean", 3e-6), sidecar("r.json-bin/0.bin", 3))))
    assert rounds(results) == {"copy/N=4": [[3000]]} and note in results["said"]


@pytest.mark.parametrize("layout", [hyperfine_1, hyperfine_2])
def test_each_hyperfine_run_is_a_round(layout):
    assert rounds(imported(layout([1e-3, 2e-3]), layout([3e-3]))) == {
        "sleep 1": [[1e6], [2e6], [3e6]]}


def test_hyperfine_commands_that_differ_only_in_a_parameter_stay_apart():
    results = [hyperfine_1([size], parameters={"n": str(size)})["results"][0] for size in (1, 2)]
    assert rounds(imported({"results": results})) == {'sleep 1 {"n": "1"}': [[1e9]],
                                                      'sleep 1 {"n": "2"}': [[2e9]]}


def test_long_runs_are_thinned_evenly():
    times = [1e-6 * index ** 2 for index in range(1, 12001)]
    results = imported(hyperfine_1(times), pytest_file(data=times))
    runs, (samples,) = rounds(results).values()
    assert runs == [[approx(1e9 * time)] for time in times[::6]] and "2000" in results["said"]
    assert len(samples) < len(times)
    assert statistics.median(samples) == approx(1e9 * statistics.median(times), rel=1e-9)


def test_bounds():
    documents = (nvbench(state(cold("mean", 1)),
                         state(summary("nv/cpu_only/time/cpu/mean", value=1), axes="N=5")),
                 google(repetition("a", 1)), hyperfine_1([1]), pytest_file(data=[1]))

    def bounds(*options):
        return [entry["bound"] for entry in imported(*documents, options=options)["cases"]]

    assert bounds() == ["device"] + ["host"] * 4
    assert bounds("--bound", "device") == ["device"] * 5
    assert bounds("--bound", "HOST") == ["host"] * 5


@pytest.mark.parametrize("text, complaint", [
    ("", "empty"), ('{"benchmarks": [{"na', "truncated"), ("name,time\n", "not valid JSON"),
    ("[1]", "known tool"), ("[" * 100000, "nested"),
    (json.dumps(google()), "no benchmark"),
    (json.dumps(google(repetition("a", 1, "min"))), "benchmarks[0].time_unit"),
    (json.dumps(google(repetition("", 1))), "benchmarks[0].name"),
    ('{"benchmarks": [{"name": "a", "real_time": 1,234}]}', "unambiguous"),
    ('{"benchmarks": [{"name": "a", "states": {}}]}', "pre-1.0"),
    (json.dumps({**hyperfine_2([1]), "schema_version": 3}), "schema_version")],
    ids=lambda value: value[:20])
def test_bad_files_are_refused_and_the_output_is_kept(text, complaint):
    Path("in.json").write_text(text)
    old = Path(write_results("out.json", [])).read_text()
    said = kernelgate("import", "in.json", "-o", "out.json", status=2).stderr
    assert said.startswith("kernelgate: in.json: ") and complaint in said
    assert Path("out.json").read_text() == old


def test_bad_usage():
    write("a.json", nvbench(state(cold("mean", 1))))
    write("b.json", nvbench(state(cold("mean", 1)), models=("Other GPU",)))
    with open("huge.json", "w") as huge:
        huge.truncate(257 << 20)
    for arguments, complaint in (("a.json", "-o"), ("a.json -o ./a.json", "an input too"),
                                 ("a.json b.json -o c", "b.json is from Other GPU"),
                                 ("huge.json -o c", "256 MiB"), ("none -o c", "cannot read"),
                                 ("a.json --bound gpu -o c", "neither host nor device")):
        assert complaint in kernelgate("import", *arguments.split(), status=2).stderr


@settings(max_examples=10)
@given(strategies.dictionaries(
    strategies.text(strategies.characters(blacklist_categories=["Cs"], min_codepoint=1),
                    min_size=1),
    strategies.lists(strategies.floats(1e-3, 1e12), min_size=1, max_size=4), min_size=1),
    strategies.sampled_from(".,"))
def test_any_names_and_times_survive_in_either_locale(times, point):
    rows = [f'{{"name": {json.dumps(name)}, "run_type": "iteration", '
            f'"real_time": {f"{time:.16e}".replace(".", point)}}}'
            for name, samples in times.items() for time in samples]
    Path("in.json").write_text(f'{{"context": {{}}, "benchmarks": [{",".join(rows)}]}}')
    assert rounds(import_paths("in.json")) == {name: [approx(samples, rel=1e-10)]
                                               for name, samples in times.items()}


@pytest.mark.parametrize("file, cases, name, shape, first_ns", [
    ("gbench_gpu_2018_reps5_gpu0", 26, "NUMA_Memcpy_GPUToHost/8/0/0/manual_time", (1, 5), 19133.46),
    ("gbench_gpu_2018_single", 313,
     "THRUST_SEGMENTED_REDUCTION/num_segments:32/segment_size:16/manual_time", (1, 1), 30238.61),
    ("gbench_modern_reps3_error", 4, "BM_string_build", (1, 3), 785.2238),
    ("hyperfine_v1_two", 2, "sleep 0.2", (13, 1), 212312310.72),
    ("hyperfine_v2", 2, "short sleep", (5, 1), 11199373),
    ("nvbench_v1_ref", 214, "simple/Device=Quadro GV100", (1, 1), 1003471.585),
    ("nvbench_v1_ref", 214, "simple/Device=Quadro GV100/batch", (1, 1), 1001475.909),
    ("pytest_2.5.0_stats_only", 1, "tests/test_normal.py::test_xfast_parametrized[0]", (1, 1),
     220.1664),
    ("pytest_3.2.2_with_data", 4, "bench.py::test_fib_1", (1, 1), 143.76)])
def test_real_files(file, cases, name, shape, first_ns):
    found = rounds(import_paths(public_data(f"peer-results/{file}.json")))
    assert (len(found), (len(found[name]), len(found[name][0]))) == (cases, shape)
    assert found[name][0][0] == approx(first_ns)


def test_real_sidecars():
    results = import_paths(public_data("peer-results/nvbench_h100.json"))
    samples, = rounds(results)["probe/K=empty"]
    assert (len(samples), min(samples), max(samples)) == (60, approx(2912), approx(3136))
    assert not results["said"]
