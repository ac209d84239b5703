"""Reports that ask what the machine changed: --any-device, and that of `baseline`."""
import json
from pathlib import Path

import pytest

from reports import OUT, chart_array, read, rendered, report, two_machines, with_driver
from support import BUILD, MACHINE, ROOT, case, kernelgate, steady, write_results

CASES = [case("w/a", steady(1000))]


def stored_for(device, time, backend="cpu"):
    folder = Path("baselines", device)
    folder.mkdir(parents=True)
    write_results(folder / "baseline.json", [case("scripted/single", steady(1000))], time=time,
                  machine={"backend": backend, "device": device})


def refresh(*options):
    """Its status depends on how quiet the machine is."""
    return kernelgate("baseline", "--device=cpu", "--load", BUILD / "fixtures/cpu/scripted.so",
                      "--filter=scripted/single", "-o", OUT, *options, status=None, sanitized=False)


def reported():
    return json.loads(read("comparison.json"))["base_label"]


def test_every_form_opens_with_both_machines():
    two_machines()
    text = kernelgate("compare", "old.json", "new.json", "--any-device", status=1).stdout
    assert text.splitlines()[1:6] == [
        "Machine: device Old GPU -> New GPU", "Machine: driver 570 -> 580",
        "Machine: toolkit 12.4 -> 13.0", "Limit:   memory 2.00 TB/s -> 3.00 TB/s, 1.50×",
        "Limit:   FP32 50.0 TFLOP/s on both sides"]
    assert "kernelgate baseline" not in text
    assert text.splitlines()[-1] == "Old GPU → New GPU: 1 faster, 1 slower, 1 same."

    kernelgate("report", "old.json", "new.json", "--any-device", "-o", OUT, status=1)
    summary = read("summary.md")
    assert "Old GPU → New GPU: 1 faster, 1 slower, 1 same." in summary.splitlines()[0]
    assert {"570", "580", "3.00 TB/s", "1.50×"} <= set(rendered(summary).texts)
    kernelgate("report", "-o", OUT)
    assert read("summary.md") == summary


def test_speed_ups_stand_beside_the_ratio_of_the_limit_that_bounds_them():
    two_machines()
    kernelgate("report", "old.json", "new.json", "--any-device", "-o", OUT, status=1)
    assert chart_array("speedups", "Name") == ["memory", "FP32", "w/launch", "w/copy", "w/fma"]
    assert chart_array("speedups", "Speedup") == pytest.approx([1.5, 1, 0.8, 1.45, 1])
    assert chart_array("speedups", "LimitRatio")[2:] == pytest.approx(
        [float("nan"), 1.5, 1], nan_ok=True)


def test_the_shipped_baselines_show_the_gain_of_faster_memory():
    old, new = (next(ROOT.glob(f"baselines/*{model}*/baseline.json")) for model in ("h100", "h200"))
    text = kernelgate("compare", old, new, "--any-device", "--format=markdown", status=None).stdout
    assert "NVIDIA H100 80GB HBM3 → NVIDIA H200: " in text.splitlines()[0]
    assert "| `histogram/256_uniform_640M` | faster |" in text


def test_a_new_model_is_reported_against_the_newest_baseline_or_the_named_one():
    stored_for("a-newer", "2026-02-01T00:00:00Z")
    stored_for("b-older", "2026-01-01T00:00:00Z")
    stored_for("gpu-newest", "2026-03-01T00:00:00Z", backend="cuda")
    assert "Machine: device a-newer -> " in refresh().stdout
    assert reported() == "baselines/a-newer/baseline.json" and "a-newer" in read("index.html")
    for name in "b-older", "baselines/b-older/baseline.json":
        refresh("--against", name)
        assert reported() == "baselines/b-older/baseline.json"


def test_a_known_model_is_reported_against_its_own_baseline():
    stored_for("other", "2999-01-01T00:00:00Z")
    own = Path(refresh().stdout.splitlines()[-1].split(" in ")[1].partition(".json")[0] + ".json")
    own.write_text(read("results.json"))
    refresh()
    assert reported() == str(own)


def test_a_mistyped_name_stops_a_refresh_and_a_report_that_cannot_be_written_does_not():
    stored_for("other", "2026-02-01T00:00:00Z")
    done = refresh("--against=x")
    assert done.returncode == 2 and "(there: other)" in done.stderr and not done.stdout
    OUT.touch()
    done = refresh()
    assert "no report was written" in done.stderr and "\nStored " in done.stdout


def test_a_pull_request_says_in_plain_sight_that_the_software_changed():
    write_results("old.json", [{**CASES[0], "machine": {**MACHINE, "driver": "570"}}],
                  **with_driver("580"))
    write_results("new.json", CASES, **with_driver("580"))
    kernelgate("report", "old.json", "new.json", "-o", OUT)
    sentence = "Changed since the base was measured: driver 570 → 580."
    assert sentence in read("summary.md").partition("<details>")[0]
    assert sentence in read("index.html").partition("</header>")[0]
    report(CASES, CASES, **with_driver("580"))
    assert "Changed since" not in read("summary.md")
