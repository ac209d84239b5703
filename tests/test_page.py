"""index.html in a real browser: on a desk and on a phone, light and dark, and by keyboard alone."""
import base64
import json
import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest

from browser import CONTROL, ENTER, Reader, chromium
from reports import (CONFLICTS, GEMM, OUT, PEAKS, TEST, demanding, luminance, program, read, record,
                     rendered, report, two_machines, with_lines)
from support import BUILD, ROOT, case, kernelgate, steady

KERNEL = "void at::native::reduce<512, 1, Op<float, unsigned int>>(Op<float, unsigned int>)"
HOSTILE = "<img src=x onerror=document.title=1>&#"
BLAMED = ["sobel/wrong", KERNEL, "sobel/tiled"]
URL = "https://example.invalid/report"
MARK = (255, 110, 20)


def pull_request():
    """Two slower cases and one failed among many that are well, one of which has crept."""
    def built(name, level, registers):
        return case(name, [level] * 20, build={
            "code": str(registers), "kernels": [{"name": "blur", "registers": registers}]})
    well = [case(name, [1000] * 20) for name in (HOSTILE, *(f"life/{n}" for n in range(9)))]
    record([[case("life/0", steady(960 * 1.001 ** run, 6))] for run in range(42)],
           "baselines/test-gpu/history")
    report([*well, *(built(name, 1000, 32) for name in BLAMED)],
           [*well, built(KERNEL, 1300, 48), built("sobel/tiled", 1030, 40),
            {"name": "sobel/wrong", "status": "failed", "message": "y[3] is 5"}], status=3)
    # As `regress` leaves it, but with times that no clock decides.
    document = json.loads(read("comparison.json"))
    for judged in document["cases"][:3]:
        judged["rerun"] = f"build/kernelgate regress --filter {shlex.quote(judged['name'])}"
    (OUT / "comparison.json").write_text(json.dumps(document))
    kernelgate("report", "-o", OUT, env={"KERNELGATE_REPORT_URL": URL})


def hardware_change():
    two_machines()
    kernelgate("report", "old.json", "new.json", "--any-device", "-o", OUT, status=1)


def wrong_pictures():
    kernelgate("regress", "--device=cpu", "--load", BUILD / "fixtures/cpu/picture.so", "-o", OUT,
               "--filter=picture/ramp", "--filter=picture/column", "--set=side=2048",
               "--set=x=1500", "--set=y=700", "--set=wrong=64", status=3)


def history():
    record([[case(name, steady(1000 * factor, 6)) for name, factor in (
        ("w/loss", 1 + (run >= 4)), ("w/gain", 2 - (run >= 4)), ("w/last", 1.5 if run == 7 else 1),
        ("w/flat", 1), *[("w/once", 1)] * (run == 7))] for run in range(8)])
    kernelgate("report", "--history=history", "-o", OUT)


def limits():
    cases = [demanding("w/double", 1000, fp64_flops=20e6)]
    report(cases, cases, **PEAKS, peak_fp64_flops=25e12)


def traced_tests():
    base, changed = program(), program(changed=True)
    changed[3] = with_lines(changed[3], base[3], CONFLICTS, {
        **CONFLICTS, "line": 9, "after": 32.5e6, "share": 0.1, "within": GEMM,
        "code": "bs[x][y] = b[(at + y) * n + column]; /* " + "long_" * 20})
    report(base, changed, status=1, env={"PATH": "/nonexistent"})


def many_faults():
    """Long failures, slower cases behind them, and a case that moved within a wide margin."""
    names = [f"workload/variant_{index}" for index in range(7)]
    message = "wrong output: image[1234567] (row 643, column 7): expected 17, actual 3; " * 5
    report([*(case(name, steady(1000)) for name in names),
            case("host", steady(1000), bound="host")],
           [*({"name": name, "status": "failed", "message": message + name} for name in names[:5]),
            *(case(name, steady(1200)) for name in names[5:]),
            case("host", steady(1068), bound="host")], status=3, env={"PATH": "/nonexistent"})


def real_hardware_change():
    old, new = (path / "baseline.json" for path in sorted(ROOT.glob("baselines/nvidia-h*")))
    kernelgate("report", old, new, "--any-device", "-o", OUT, status=None, sanitized=False,
               env={"PATH": "/nonexistent"})


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Makes each report once, and gives its page, which stands alone, and its summary."""
    reports = {}

    def make(scenario):
        if scenario not in reports:
            scenario()
            alone = tmp_path_factory.mktemp("page") / "index.html"
            summary = read("summary.md") if (OUT / "summary.md").exists() else None
            reports[scenario] = Path(shutil.copy(OUT / "index.html", alone)), summary
            shutil.rmtree(OUT)
        return reports[scenario]
    return make


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture(params=[(1280, "light"), (390, "dark")],
                ids=lambda view: "{}-{}".format(*view))
def reader(request, driver):
    return Reader(driver, *request.param)


def open_case(reader, name):
    reader.tab_to(".case > summary", name)
    reader.press(ENTER)


def drawn(reader, selector):
    """The words of each chart that is shown, after checking that it fits and can be read."""
    words = []
    for source, natural, shown in reader.each(
            selector, "[e.currentSrc, e.naturalWidth, e.getBoundingClientRect().width]"):
        assert 0.95 * natural <= shown <= reader.width
        words.append(re.sub("<.*?>", "", base64.b64decode(source.partition(",")[2]).decode()))
    return words


def test_the_first_screen_shows_every_case_to_blame_and_copies_one_command(reader, made):
    reader.visit(made(pull_request)[0])
    assert reader.on_screen("h1")[0].startswith("Failed: 1 of 13 cases (1 failed, 2 slower,")
    assert reader.texts(".name") == BLAMED and not reader.texts(".case[open]") and reader.fits()
    wrong, large, small = reader.on_screen(".case > summary")
    assert "y[3] is 5" in wrong
    assert all(words in large for words in ("+30.0%", "stored", "32 -> 48 registers"))
    assert all(words in small for words in ("+3.00%", "stored", "32 -> 40 registers"))
    assert "its compiled code changed" in reader.on_screen(".shared")[0]
    assert "life/0" in reader.on_screen(".creep")[0]

    [command] = reader.on_screen("#rerun code")
    assert command.endswith(f"--filter sobel/wrong --filter '{KERNEL}' --filter sobel/tiled")
    reader.tab_to("#rerun button")
    reader.press(ENTER)
    reader.wait_for(lambda: reader.texts("#rerun button") == ["Copied"])
    reader.tab_to("#filter")
    reader.press(CONTROL, "v")
    assert reader.each("#filter", "e.value") == [command]


def test_text_stands_out_in_the_readers_scheme(reader, made):
    def lightness(colour):
        return luminance("{:02x}{:02x}{:02x}".format(*map(int, re.findall(r"\d+", colour))))
    reader.visit(made(pull_request)[0])
    [page] = map(lightness, reader.each("body", "getComputedStyle(e).backgroundColor"))
    assert (page < 0.5) == (reader.scheme == "dark")
    colours = set(reader.each("h1, p, span, summary", "getComputedStyle(e).color"))
    for text in map(lightness, colours):
        assert (max(page, text) + 0.05) / (min(page, text) + 0.05) >= 4.5


def test_the_address_holds_the_open_case_and_the_filter(reader, made):
    def view():
        return (reader.each("#filter, #verdict", "e.value"), reader.texts(".name"),
                reader.texts(".case[open] .name"))
    reader.visit(made(pull_request)[0])
    reader.tab_to("#filter")
    reader.press("SOBEL/*")
    open_case(reader, "sobel/tiled")
    reader.wait_for(lambda: "case=sobel%2Ftiled" in reader.driver.current_url)
    filtered = ["SOBEL/*", ""], ["sobel/wrong", "sobel/tiled"]
    reader.driver.refresh()
    assert view() == (*filtered, ["sobel/tiled"])
    reader.driver.back()
    reader.wait_for(lambda: view() == (*filtered, []))
    reader.driver.back()
    reader.wait_for(lambda: view() == (["", ""], BLAMED, []))

    reader.visit(made(pull_request)[0])
    reader.tab_to("#verdict")
    reader.press("same")
    reader.driver.refresh()
    assert view()[0] == ["", "same"] and len(view()[1]) == 10 and HOSTILE in view()[1]
    assert reader.driver.title.startswith("Failed: 1 of 13 cases (1 failed, 2 slower, 10 same). ·")


def test_the_summarys_links_open_their_cases(reader, made):
    page, summary = made(pull_request)
    links = [link.removeprefix(f"{URL}/index.html") for link in rendered(summary).values("href")
             if "#" in link]
    assert len(links) == 13
    for link, name in (links[1], KERNEL), (links[3], HOSTILE), (links[-1], "life/8"):
        reader.visit(page, link)
        assert reader.on_screen(".case[open] .name") == [name]


def test_a_slower_cases_chart_fits_with_both_sides_and_its_sparkline_agrees(reader, made):
    reader.visit(made(pull_request)[0])
    assert [line[-1:] for line in reader.texts(".case .sparkline")][-2:] == ["█", "█"]
    open_case(reader, "sobel/tiled")
    [rounds] = drawn(reader, ".case[open] img")
    assert all(words in rounds for words in ("base", "new", "+3.00%"))
    chart = reader.seen(".case[open] img")
    new_side = chart.crop((chart.width * 2 // 3, 50, chart.width, 230))
    assert (0x2f, 0x86, 0xcf) in set(new_side.getdata())

    reader.tab_to(".fold > summary", "10 same")
    reader.press(ENTER)
    assert set("".join(reader.texts(".fold .sparkline"))) <= set("▃▄▅ ") and reader.fits()


def test_a_hardware_change_opens_with_both_machines_and_their_speed_ups(reader, made):
    reader.visit(made(hardware_change)[0])
    assert reader.on_screen("h1") == ["Old GPU → New GPU: 1 faster, 1 slower, 1 same."]
    assert [row.split("\t") for row in reader.on_screen("#machines tr")][1:] == [
        ["device", "Old GPU", "New GPU", ""], ["driver", "570", "580", ""],
        ["toolkit", "12.4", "13.0", ""], ["memory", "2.00 TB/s", "3.00 TB/s", "1.50×"],
        ["FP32", "50.0 TFLOP/s", "50.0 TFLOP/s", "1.00×"]]
    [chart] = drawn(reader, ".overall img")
    assert all(words in chart for words in ("memory", "1.50×", "1.45×", "0.80×"))
    assert reader.texts(".case .verdict") == ["slower", "faster", "same"] and reader.fits()
    assert "Could not judge" not in reader.texts("body")[0]


def test_a_few_wrong_pixels_can_be_seen(reader, made):
    for name in "picture/column", "picture/ramp":
        reader.visit(made(wrong_pictures)[0])
        open_case(reader, name)
        assert "64 wrong pixels of 2048 × 2048" in reader.texts(".case[open] > div")[0]
        assert reader.each(".case[open] figure img", "[e.naturalWidth, e.width]") == [
            [320, 320], *[[160, 160]] * 3]
        assert reader.seen(".case[open] figure:first-child img").getpixel((234, 109)) == MARK
        crop = reader.seen(".case[open] figure:last-child img")
        assert list(crop.getdata()).count(MARK) == 64 and reader.fits()


def test_a_history_tells_losses_from_gains_and_doubt(reader, made):
    reader.visit(made(history)[0])
    assert list(zip(reader.on_screen(".name"), reader.on_screen(".verdict"))) == [
        ("w/loss", "slower"), ("w/last", "unconfirmed"), ("w/gain", "faster"), ("w/flat", "steady"),
        ("w/once", "too few runs")]
    assert len(set(reader.each(".verdict", "getComputedStyle(e).color"))) == 4
    open_case(reader, "w/last")
    assert "+50.0% at c7 (one run only)" in drawn(reader, ".case[open] img")[0] and reader.fits()


def test_the_limits_chart_fits(reader, made):
    reader.visit(made(limits)[0])
    reader.tab_to(".overall > summary", "Share of")
    reader.press(ENTER)
    assert json.dumps(drawn(reader, ".overall:last-of-type img")).count("FP64") == 2


def follow(reader, address):
    """As the reader who is sent this link."""
    reader.visit(Path(address.partition("#")[0].removeprefix("file://")),
                 "#" + address.partition("#")[2])
    return reader.run("return document.activeElement.parentNode.dataset.name")


def test_a_link_opens_the_last_row_whatever_was_opened_before(reader, made):
    reader.visit(made(pull_request)[0])
    open_case(reader, "sobel/wrong")
    open_case(reader, "sobel/tiled")
    both = reader.driver.current_url
    own = reader.each(".case[open] .link a", "e.href")
    reader.run("document.querySelector('#filter').focus()")
    reader.press("tiled")
    assert "wrong" not in reader.driver.current_url
    for address in reader.driver.current_url, both, own[1], own[1] + "&filter=life":
        assert follow(reader, address) == "sobel/tiled"
        assert "sobel/tiled" in reader.on_screen(".case[open] .name")
    assert follow(reader, own[0]) == "sobel/wrong" and not reader.texts("#missing")


def test_a_link_to_no_case_says_so(reader, made):
    reader.visit(made(pull_request)[0], "#case=" + quote("<b>gone"))
    assert reader.on_screen("#missing") == ["This report has no case named <b>gone."]


def test_long_failures_leave_room_for_the_slower_cases(reader, made):
    reader.visit(made(many_faults)[0])
    assert reader.on_screen(".verdict").count("slower") == 2 and reader.fits()
    assert reader.texts(".failed .fold > summary") == ["1 more failed"]


def test_a_surprising_same_states_its_margin(reader, made):
    page, summary = made(many_faults)
    reader.visit(page)
    [row] = reader.texts(".same .case > summary")
    assert "+6.80%" in row and "its margin is 10%" in row and "same: its margin is 10%" in summary


def test_what_new_hardware_made_worse_is_on_the_first_screen(reader, made):
    reader.visit(made(real_hardware_change)[0])
    [name, *_] = reader.on_screen("#losses a")
    reader.tab_to("#losses a")
    reader.press(ENTER)
    reader.wait_for(lambda: reader.on_screen(".case[open] .name") == [name])
    assert reader.texts(".case[open] .verdict") == ["slower"]


def test_the_pictures_are_linked_from_the_reports_folder(reader, made):
    page, summary = made(wrong_pictures)
    reader.visit(page, "#case=picture/ramp")
    assert reader.each(".files a", "e.getAttribute('href')") == [
        f"pictures/picture/ramp/ramp-{view}.png" for view in ("expected", "actual", "difference")]
    assert "1024 × 1024 from column 988, row 188" in reader.texts(".files")[0]
    assert "are in pictures/picture/ramp" in reader.texts(".case[open] .cause")[0]
    assert "are in pictures/picture/ramp" in summary


def test_a_tree_leads_from_a_test_to_its_kernels_shape(reader, made):
    reader.visit(made(traced_tests)[0])
    assert len(reader.run("return document.querySelectorAll('.case')")) == 28
    assert reader.texts("section:not(.tree) .verdict") == [
        "slower", "slower (elapsed)", "larger (waits)", "larger (memory)"]
    assert not any("softmax" in name for name in reader.texts(".name"))
    test = "unit/tests/test_more.py::test_well[2]"
    shape = f"{test}/kernel/{GEMM}:grid=64,block=256"
    for name in test, shape.rpartition(":")[0], shape:
        reader.driver.find_element("css selector", f'[data-name="{name}"] > summary').click()
    assert follow(reader, reader.driver.current_url) == shape
    reader.visit(made(traced_tests)[0], "#case=" + quote(shape))
    assert reader.texts(".case[open] > summary > .name") == [test, "kernel/" + GEMM,
                                                             "grid=64,block=256"]
    assert len(reader.on_screen(".measures")) == 1 and reader.fits()

    reader.visit(made(traced_tests)[0], "#filter=well[2]+softmax")
    assert reader.texts(".name") == [test, "kernel/softmax"]
    reader.visit(made(traced_tests)[0], "#case=" + quote(shape.replace(test, TEST)))
    assert reader.texts(".path a") == [TEST, "kernel/" + GEMM]
    assert reader.texts(".echoes a") == [f"{TEST}/kernel/{GEMM}", TEST]


def test_a_row_shows_every_measure(reader, made):
    reader.visit(made(traced_tests)[0], "#case=unit/tests/test_more.py::test_waits")
    rows = {name: cells for name, *cells in
            reader.each(".measures tr", "[...e.cells].map(cell => cell.textContent.trim())")}
    assert list(rows)[1:] == ["time", "elapsed", "memory requested", "waits", "launches",
                              "allocations", "copied"]
    assert rows["waits"] == ["0", "3", "+3", "", "0", "larger"]
    assert rows["copied"] == ["0 B", "4.000 KiB", "+4.000 KiB", "", "", ""] and reader.fits()


def test_a_slower_test_leads_to_its_source_line(reader, made):
    reader.visit(made(traced_tests)[0])
    assert "src/tiles.cu:12: shared-memory bank conflicts" in reader.on_screen(".cause")[0]
    reader.visit(made(traced_tests)[0], "#case=" + quote(TEST))
    reader.tab_to(".cause a", TEST)
    reader.press(ENTER)
    reader.wait_for(lambda: reader.on_screen(".lines .place"))
    where, code, cause, *costs = re.split(r"\s*[\n\t]\s*", reader.on_screen(".lines tr")[1].strip())
    assert (where, code) == ("src/tiles.cu:12 in product", CONFLICTS["code"])
    assert cause.startswith(CONFLICTS["cause"]) and costs == ["0", "235 M", "85%"]
    assert reader.texts(".lines .place")[1] == "src/tiles.cu:9" and reader.fits()
