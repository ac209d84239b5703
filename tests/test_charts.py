"""What the charts show, read from their SVG text and their data."""
import json
import re
import shutil
from pathlib import Path

import pytest

import support
from reports import (MIB, OUT, PEAKS, chart_array, chart_texts, charts, demanding, luminance, read,
                     record, report, traced, with_driver)
from support import PLAIN, ROOT, case, kernelgate, steady, write_results


def draw_history():
    return kernelgate("report", "--history=history", "-o", OUT)


def test_all_five_kinds_come_as_svg_and_png():
    cases = [demanding("w/a", 1000)]
    record([cases, cases])
    report(cases, cases, **PEAKS)
    for suffix, start in ("svg", b"<?xml"), ("png", b"\x89PNG"):
        assert [re.match("[a-z]+", path.name)[0] for path in charts(f"*.{suffix}")
                if path.read_bytes().startswith(start)] == [
            "changes", "limits", "overview", "rounds", "trend"]
    assert read("index.html").count('src="data:image/svg+xml') == 5


def test_drawing_again_adds_the_png_files_that_a_quick_report_leaves_out():
    cases = [case(f"w/{index}", steady(1000, 12)) for index in range(21)]
    report(cases, cases)
    assert (len(charts("rounds_*.svg")), len(charts("rounds_*.png"))) == (20, 20)
    assert read("index.html").count("To draw its charts, run `kernelgate report`.") == 1
    kernelgate("report", "-o", OUT)
    assert len(charts("rounds_*.png")) == 21


@pytest.mark.parametrize("factor, shown", [(0.90001, "-10.0%"), (0.99999, "+0.00%")])
def test_a_change_is_rounded_before_its_form_is_chosen(factor, shown):
    report([case("w/a", [1e6] * 12)], [case("w/a", [1e6 * factor] * 12)])
    assert shown in chart_texts("changes") and f"{shown} [" in read("summary.md")


def test_a_trend_labels_its_steps_and_marks():
    record([([case("w/a", steady(2e6 * (1.05 if run >= 6 else 1) * (1.1 if run >= 12 else 1)))],
             {**with_driver("580" if run >= 12 else "570"),
              "baseline_time": "2025-02-01" if run >= 8 else "2025-01-01"}) for run in range(18)])
    draw_history()
    texts = chart_texts("trend_*")
    assert {"+5.00% at c6", "+10.0% at c12 (driver 570 -> 580)", "baseline refreshed",
            "new driver or toolkit", "2.1 ms", "c17"} <= set(texts)
    assert "new problem" not in texts and "this run" not in texts
    assert chart_array("trend_*", "MarkX") == [7.5, 11.5]
    assert "+10.0%" in chart_texts("overview")


def test_creep_is_labelled_and_the_worst_history_comes_first():
    record([[case("w/a", steady(1000, 6)), case("w/creeping", steady(1000 * 1.001 ** run, 6))]
            for run in range(50)])
    draw_history()
    assert any("creep from" in text for text in chart_texts("trend_w_creeping*"))
    assert re.findall("class=name>(.*?)<", read("index.html")) == ["w/creeping", "w/a"]


def test_a_gain_comes_after_a_slowdown_and_before_the_flat_histories():
    record([[case(name, steady(1000 * (factor if run >= 4 else 1), 6))
             for name, factor in (("w/flat", 1), ("w/gain", 0.5), ("w/loss", 2))]
            for run in range(8)])
    draw_history()
    assert re.findall("class=name>(.*?)<", read("index.html")) == ["w/loss", "w/gain", "w/flat"]


def test_this_run_ends_the_trend_until_it_is_recorded():
    cases = [case("w/a", steady(1000))]
    record([cases, cases])
    report(cases, cases, time="2026-02-01T00:00:00Z")
    assert "this run" in chart_texts("trend_*")
    kernelgate("record", "new.json", "--history=history")
    report(cases, cases, time="2026-02-01T00:00:00Z")
    assert "this run" not in chart_texts("trend_*")


def test_each_share_is_of_the_nearer_limit():
    cases = [demanding("w/copy", 1000, traffic=1.5e6, flops=1e6), case("w/silent", steady(1000)),
             demanding("w/fma", 1000, traffic=1e5, flops=45e6)]
    report(cases, cases, **PEAKS)
    assert chart_array("limits", "Name") == ["w/fma", "w/copy"]
    assert chart_array("limits", "Share") == pytest.approx([90, 75], rel=1e-3)
    assert {"FP32, 45.0 TFLOP/s", "memory, 1.50 TB/s"} <= set(chart_texts("limits"))


@pytest.mark.parametrize("kind, peak, shown", [
    ("fp64_flops", "peak_fp64_flops", "FP64, 9.00 TFLOP/s"),
    ("special", "peak_special_per_s", "special functions, 9.00 T results/s"),
    ("fetches", "peak_fetches_per_s", "texture, 9.00 T fetches/s")])
def test_other_units_bound_a_case_too(kind, peak, shown):
    cases = [demanding("w/a", 1000, flops=1e6, **{kind: 9e6})]
    report(cases, cases, **PEAKS, **{peak: 10e12})
    assert {shown, "90%"} <= set(chart_texts("limits"))


def test_workloads_declare_those_demands_and_a_gpu_run_measures_their_peaks(device):
    demands = {"fir/bulk_fp64": "fp64_flops", "electrostatics/constant": "special",
               "volume/render": "fetches"}
    kernelgate("run", "--device", device, "--small", "--rounds=1", "-o", "run.json",
               *(f"--filter={name}" for name in demands))
    run = json.loads(Path("run.json").read_text())
    for entry in run["cases"]:
        assert demands.pop(entry["name"]) in {figure["kind"] for figure in entry["figures"]}
    assert not demands
    for key in "peak_fp64_flops", "peak_special_per_s", "peak_fetches_per_s":
        assert 0 < run[key] < run["peak_flops"] if device == "cuda" else key not in run


def test_rounds_and_changes_show_the_measured_values():
    def spread(level):
        return {"name": "w/a", "rounds": [{"samples_ns": [level + step for step in range(11)]}] * 8}
    report([spread(95)], [spread(195)], "--threshold=5", status=1)
    for array, offset in ("P10", -4), ("P25", -2.5), ("Median", 0), ("P75", 2.5), ("P90", 4):
        assert chart_array("rounds_*", array) == [100 + offset] * 8 + [200 + offset] * 8
    assert (chart_array("changes", "Change"), chart_array("changes", "Margin")) == ([100], [5])
    assert {"+100.0%", "slower"} <= set(chart_texts("changes"))


@pytest.mark.parametrize("base, candidate", [
    ([1000] * 9, [1000] * 9), ([1000], [1000]), ([1e-6] * 9, [1e18] * 9), ([1e18] * 9, [1e-6] * 9),
    (steady(1000, 300), steady(1000, 300))])
def test_equal_single_and_extreme_times_draw(base, candidate):
    record([[case("w/a", base)]])
    done = report([case("w/a", base)], [demanding("w/a", 1) | case("w/a", candidate)], status=None,
                  **PEAKS)
    assert not done.stderr and len(charts("*.png")) == 5
    assert "Test GPU · 1 recorded run, too few for a trend" in chart_texts("trend_*")
    assert not any(re.search(r"\b(nan|inf)\b", path.read_text(), re.I) for path in charts("*.svg"))


def test_what_cannot_be_drawn_says_why():
    report([case("w/a", steady(1000))], [{"name": "w/a", "status": "failed"}], status=3)
    assert [path.name for path in charts("*.svg")] == ["changes.svg"]
    for words in "No rounds to draw", "No trend: ", "No trends: ", "no measured limits":
        assert words in read("index.html")
    assert "holds no recorded run" in draw_history().stderr
    assert "holds no recorded run" in read("trends/index.html")


def test_an_edited_script_is_used_and_a_broken_one_is_named(monkeypatch):
    home = Path("it's a `home`: @").resolve()
    shutil.copytree(ROOT / "plots", home / "plots")
    monkeypatch.setattr(support, "SANITIZED", Path(shutil.copy(PLAIN, home)))
    script = home / "plots" / "changes.gp"
    script.write_text(script.read_text().replace("Change in time", "Our own title"))
    write_results("base.json", [case("w/a", steady(1000))])
    kernelgate("report", "base.json", "base.json", "-o", OUT)
    assert "Our own title" in chart_texts("changes")

    script.write_text("\nnonsense\n")
    assert 'changes.gp" line 2' in kernelgate("report", "-o", OUT).stderr
    assert not charts("*.svg") and charts("changes.data")


def test_colours_stand_out_on_a_light_and_a_dark_page():
    colours = re.findall(r"= '#(\w{6})'", (ROOT / "plots" / "style.gp").read_text())
    assert len(colours) >= 5
    for colour in colours:
        assert 3 * (luminance("0d1117") + 0.05) <= luminance(colour) + 0.05 <= 1.05 / 3, colour


def test_a_count_changes_by_an_amount_on_an_axis_of_whole_numbers():
    def cases(waits, memory):
        return [traced("w/waits", None, 1e6, waits=waits),
                traced("w/new", None, 1e6, memory=memory)]
    record([cases(0, 0)] * 2)
    assert not report(cases(0, 0), cases(2, 3 * MIB), status=1).stderr
    assert {"Change in each case's worst measure", "+2", "larger (waits)",
            "+3.000 MiB"} <= set(chart_texts("changes"))
    assert "larger: waits 0 → 2, +2" in chart_texts("rounds_w_waits*")
    for kind in "rounds", "trend":
        texts = [text.strip() for text in chart_texts(f"{kind}_w_waits*")]
        assert "1" in texts and "1.0" not in texts and "threshold" not in texts
        assert any(text.endswith(" MiB") for text in chart_texts(f"{kind}_w_new*"))
    assert "+3.000 MiB is beyond" in read("summary.md") and "00.0%" not in read("summary.md")
