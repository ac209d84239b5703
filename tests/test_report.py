"""The report folder and its text forms."""
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings, strategies

from reports import (OUT, PEAKS, Page, chart_texts, charts, csv_rows, demanding, read, record,
                     rendered, report, svg_texts, text_of_each_form)
from support import BUILD, ROOT, case, commit_all, git, kernelgate, steady, write_results

AWKWARD = ["f(&'static [u8])", "a/b", "a_b", "A_B", "nan", "=1+1", "größe", "<b>x</b>", "a|b",
           "`touch ran`\nsystem('touch ran')", "'\"; system \"touch ran", "&#x41;%s\\U+0041 @chart",
           "../../up", "a\ufffeb", "x\\|y\\"]
URL = "https://example.invalid/reports/1"
PUBLISHED = {"KERNELGATE_REPORT_URL": URL + "/"}
NO_GNUPLOT = {"PATH": "/nonexistent"}
FAST, SLOW = steady(1000), steady(1100)


def shown(name):
    return name.replace("\n", "\\n").replace("\ufffe", "\\ufffe")


def junit_suite():
    return ElementTree.parse(OUT / "junit.xml").getroot().find("testsuite")


def regress(*options, status, fixture="scripted"):
    return kernelgate("regress", "--device=cpu", "--threshold=100", "-o", OUT, "--load",
                      BUILD / "fixtures" / "cpu" / f"{fixture}.so", *options, status=status)


def test_awkward_names_stay_text_everywhere():
    cases = [demanding(name, 1000) for name in AWKWARD]
    record([cases, cases])
    report(cases, cases, **PEAKS)
    names = {shown(name) for name in AWKWARD}
    exact = {name if "\n" in name else shown(name) for name in AWKWARD}
    for overall in ("changes", "limits", "overview"):
        assert names <= set(chart_texts(overall))
    for kind in ("trend", "rounds"):
        assert len({path.name.lower() for path in charts(f"{kind}_*.png")}) == len(AWKWARD)
        titles = [names & set(svg_texts(path)) for path in charts(f"{kind}_*.svg")]
        assert sorted(title for [title] in titles) == sorted(names)
    assert names <= set(Page(read("index.html")).texts)
    assert {test.get("name") for test in junit_suite().iter("testcase")} == exact
    assert {row["name"] for row in csv_rows()} == exact - {"=1+1"} | {"'=1+1"}
    assert not list(Path().rglob("ran*")) and not list(Path().glob("up*"))
    assert names <= set(rendered(read("summary.md")).texts)


PIECES = [*"`|\\*_[]()<>&#@!~$-+=:;,'\" \n\t\x1b\uffffé1.", "``", "<b>", "www.a.org",
          "http://a.org", "&amp;", "`make x`", "word", "[a](b)", "</details>"]
TEXTS = strategies.lists(strategies.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(strategies.dictionaries(TEXTS, TEXTS, min_size=8, max_size=20))
def test_no_name_or_message_becomes_markup(messages):
    cases = [{"name": name, "status": "failed", "message": text} for name, text in messages.items()]
    report([], cases, status=3)
    assert len(junit_suite().findall("testcase")) == len(csv_rows()) == len(cases)
    assert not any(cell.lstrip(" \n")[:1] in tuple("=+-@") for row in csv_rows()
                   for cell in row.values())
    printable = {ord("\n"): "\\n", ord("\t"): "\\x09", 0x1b: "\\x1b", 0xffff: "\\uffff"}
    labels = [text.strip() for text in chart_texts("changes")]
    summary, page = rendered(read("summary.md")), Page(read("index.html"))
    assert {tag for tag, _ in summary.tags} <= {
        "p", "strong", "code", "ul", "li", "table", "thead", "tbody", "tr", "th", "td", "details",
        "summary"}
    assert [tag for tag, _ in summary.tags].count("td") == 7 * len(cases)
    for name, message in messages.items():
        name, message = name.translate(printable), message.translate(printable).strip()
        assert name in summary.texts and name in page.texts and message in page.text
        assert name.strip() in labels or len(name) > 48
        assert message in summary.text or "`make x`" in message


def test_every_form_shows_the_gate_edits_first_then_all_that_explains_a_case():
    Path("kernelgate.ini").write_text("[general]\nthreshold = 1\n")
    commit_all()
    git("checkout", "-b", "change")
    Path("kernelgate.ini").write_text("[general]\nthreshold = 2\n")
    Path("kernelgate-changes.ini").write_text("[slower w/excused]\nup_to = 20\nreason = a trade\n")
    report([case("w/slow", FAST, parameters={"tile": "8"}), case("w/excused", FAST)],
           [case("w/slow", SLOW, parameters={"tile": "16"}), case("w/excused", SLOW)], status=1)
    document = json.loads(read("comparison.json"))
    assert document["gate_edits"]
    for form, text in text_of_each_form().items():
        assert text.index("threshold = 1") < text.index("1 of 2 cases (2 slower; 1 allowed)"), form
        assert text.index("threshold = 2") < text.index("w/slow"), form
        for words in ("+10.0% is beyond its margin of 2%", "tile 8 -> 16", "a trade"):
            assert words in text, form


def test_a_wrong_output_shows_its_rerun_command_and_its_pictures():
    regress("--filter=picture/ramp", fixture="picture", status=3)
    [judged] = json.loads(read("comparison.json"))["cases"]
    for form, text in text_of_each_form().items():
        assert judged["rerun"] in text, form
    sources = Page(read("index.html")).values("src")
    assert sum(source.startswith("data:image/png") for source in sources) == 3

    regress("--filter=picture/ramp", "--set=wrong=0", fixture="picture", status=None)
    assert not (OUT / "pictures").exists()


def test_an_error_replaces_the_report_in_every_form():
    report([case("w/old", FAST)], [case("w/old", FAST)])
    regress("--filter=nothing", status=2)
    for form, text in text_of_each_form().items():
        assert "Could not judge" in text and "nothing" in text and "w/old" not in text, form
    assert junit_suite().get("errors") == "1" and not charts("*")

    kernelgate("report", "base.json", "absent.json", "-o", OUT, status=2)
    assert all("absent.json" in text for text in text_of_each_form().values())


def test_junit_and_csv_agree_with_the_json():
    noisy = [1000 + 100 * (index % 5) for index in range(20)]
    report([case(name, FAST) for name in ("slower", "same", "missing")] + [case("noisy", noisy)],
           [case("slower", SLOW), case("same", FAST), case("new", FAST), case("noisy", noisy)],
           "--strict", status=3, env=NO_GNUPLOT)
    suite = junit_suite()
    assert {test.get("name"): test[0].tag for test in suite.iter("testcase")} == {
        "slower": "failure", "missing": "failure", "noisy": "error", "new": "skipped",
        "same": "system-out"}
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("5211")
    for row, judged in zip(csv_rows(), json.loads(read("comparison.json"))["cases"], strict=True):
        assert (row["name"], row["verdict"]) == (judged["name"], judged["verdict"])
        for key in ("change", "p_value", "margin", "exit_status"):
            assert (float(row[key]) if row[key] else None) == pytest.approx(judged[key])
    for form, name in [("junit", "junit.xml"), ("csv", "comparison.csv")]:
        assert kernelgate("compare", "base.json", "new.json", "--strict", "--format", form,
                          status=3).stdout == read(name)


def test_a_passing_summary_is_one_line_and_a_failure_is_not_folded():
    write_results("base.json", [case("w/a", FAST), case("w/b", FAST)])
    write_results("new.json", [case("w/a", FAST), case("w/b", SLOW)])
    for candidate, status in ("base.json", 0), ("new.json", 1):
        text = kernelgate("compare", "base.json", candidate, "--format=markdown",
                          status=status).stdout
        visible, folded = text.split("<details>")
        assert (len(visible.strip().splitlines()) == 1) == (status == 0)
        assert ("w/b" in visible) == (status == 1) and "w/a" in folded
    assert re.search(r"w/b.* ▄{6} █{6} \|", visible) and re.search(r"w/a.* ▄{6} ▄{6} \|", folded)


def test_the_summary_links_only_published_charts_that_exist():
    record([[case("w/a", medians)] for medians in (FAST, FAST, SLOW, SLOW, FAST)])
    report([case("w/a", FAST)], [case("w/a", SLOW)], status=1)
    assert "▄▄▅▅▄█" in read("summary.md") and "](" not in read("summary.md")

    report([case("w/a", FAST)], [case("w/a", SLOW)], status=1, env=PUBLISHED)
    page, *links = re.findall(r"\]\((.*?)\)", read("summary.md"))
    assert page == URL + "/index.html#case=w/a"
    assert {link.removeprefix(URL + "/charts/") for link in links} == {
        path.name for path in charts("*.png")}
    assert re.search(r"!\[Trend\].*<details>", read("summary.md"), re.DOTALL)

    done = report([case("w/a", FAST)], [case("w/a", FAST)], env={"KERNELGATE_REPORT_URL": "a b"})
    assert "KERNELGATE_REPORT_URL" in done.stderr and "](" not in read("summary.md")


@pytest.mark.parametrize("page, links", [("", []), (URL + ".html", [URL + ".html#case=w/a%20%29"])])
def test_the_page_can_be_published_apart_from_the_charts(page, links):
    report([case("w/a )", FAST)], [case("w/a )", FAST)],
           env=NO_GNUPLOT | PUBLISHED | {"KERNELGATE_PAGE_URL": page})
    assert rendered(read("summary.md")).values("href") == links


@pytest.mark.parametrize("name", [
    "std::enable_if<!(false), void>::type gemvx::kernel<int, Params<float const>>",
    "void (anonymous namespace)::blur<8, 4>(float const*, unsigned int)", "plain name"])
def test_a_kernels_name_is_one_code_span(name):
    def built(medians, registers):
        return case("w/a", medians, build={"kernels": [{"name": name, "registers": registers}]})
    mentioned = name.rpartition("void ")[2].rpartition("type ")[2].removeprefix("plain ") + "<1, 2>"
    report([built(FAST, 32)], [built(SLOW, 40), {"name": "w/b", "status": "failed",
                                                 "message": f"it stopped in {mentioned} at once"}],
           status=3, env=NO_GNUPLOT)
    assert {name, mentioned} <= set(rendered(read("summary.md")).texts)


def test_a_columns_number_is_the_pictures_and_the_frame_stays_whole():
    image = pytest.importorskip("PIL.Image")
    regress("--filter=picture/ramp", "--set=side=2048", "--set=rgba=1", "--set=x=1001",
            "--set=y=700", "--set=wrong=900000", fixture="picture", status=3)
    text = Page(read("index.html")).text
    assert "(row 700, column 250, green)" in text and "first at column 250, row 700" in text
    drawn = image.open(OUT / "pictures/picture/ramp/ramp-map.png")
    framed = [y for y in range(drawn.height) if drawn.getpixel((21, y)) == (110, 200, 255)]
    assert framed == list(range(91, 127))


def test_a_recorded_cause_keeps_its_kernels_name_whole_and_links_its_diff():
    name = "void (anonymous namespace)::blur<8, 4> [clone .cold]"
    report([case("w/a", FAST)], [case("w/a", SLOW)], status=1, env=NO_GNUPLOT)
    document, results = (json.loads(read(file)) for file in ("comparison.json", "results.json"))
    diff = "assembly/blur-0123abcd.diff"
    document["cases"][0]["clues"] = [f"kernel {name}: 1 ms -> 2 ms", f"{name}: MOV; see {diff}"]
    results["cases"][0]["profile"] = {"kernels": [{"after": {"name": name}}]}
    (OUT / "comparison.json").write_text(json.dumps(document))
    (OUT / "results.json").write_text(json.dumps(results))
    kernelgate("report", "-o", OUT, env=NO_GNUPLOT | PUBLISHED)
    summary = rendered(read("summary.md"))
    assert summary.texts.count(name) == 2 and f"{URL}/{diff}" in summary.values("href")
    assert diff in Page(read("index.html")).values("href")


def test_a_passing_run_of_the_whole_suite_is_small():
    [path] = ROOT.glob("baselines/*h100*/baseline.json")
    gains = json.loads(path.read_text())
    for entry in gains["cases"][:10]:
        entry["rounds"] = [{"samples_ns": [0.5 * time for time in taken["samples_ns"]]}
                           for taken in entry["rounds"]]
    Path("new.json").write_text(json.dumps(gains))
    kernelgate("report", path, "new.json", "--history", path.parent / "history", "-o", OUT,
               sanitized=False)
    page = Page(read("index.html"))
    assert len(page.values("data-name")) >= 81 and (OUT / "index.html").stat().st_size <= 2e6
    beside = [source for source in page.values("src") if not source.startswith("data:")]
    assert beside and all((OUT / source).exists() for source in beside)


def test_parents_in_a_circle_lose_no_case():
    cases = [case("a", FAST, parent="b"), case("b", FAST, parent="a"), case("c", FAST, parent="x"),
             case("d", FAST, parent="c"), case("p/e", FAST, provenance={"program": "p"})]
    report(cases, cases, env=NO_GNUPLOT)
    page = Page(read("index.html"))
    assert page.values("data-name") == ["a", "b", "c", "d", "p/e"]
    assert "Program p: 1 case" in page.text


def test_every_large_wrong_picture_is_on_the_page():
    regress("--filter=picture/ramp", "--set=side=1024", fixture="picture", status=3)
    document = json.loads(read("comparison.json"))
    results, [judged] = json.loads(read("results.json")), document["cases"]
    names = [f"picture/{index}" for index in range(60)]
    for name in names:
        shutil.copytree(OUT / "pictures/picture/ramp", OUT / "pictures" / name)
    (OUT / "pictures/picture/0/ramp-crop.json").write_text("{")
    document["cases"] = [judged | {"name": name, "reason": f"in pictures/{name}"} for name in names]
    results["cases"] = [results["cases"][0] | {"name": name} for name in names]
    (OUT / "comparison.json").write_text(json.dumps(document))
    (OUT / "results.json").write_text(json.dumps(results))
    kernelgate("report", "-o", OUT, env=NO_GNUPLOT)
    page = read("index.html")
    assert page.count("data:image/png") == 4 * 59 and page.count("Not shown on this page") == 1


def test_regress_draws_png_files_only_for_what_the_summary_links(monkeypatch):
    monkeypatch.setenv("KERNELGATE_REPORT_URL", URL)
    regress("--filter=scripted/single", status=None)
    assert len(charts("rounds_*.svg")) == 1
    assert set(re.findall(r"/charts/(.*?)\)", read("summary.md"))) == {
        path.name for path in charts("*.png")}


def test_a_huge_report_stays_bounded():
    Path("kernelgate.ini").write_text("[general]\n")
    commit_all()
    git("checkout", "-b", "change")
    Path("kernelgate.ini").write_text("".join(f"[case w/{index}{'x' * 99}]\nthreshold = 5\n"
                                              for index in range(500)))
    failed = {"status": "failed", "message": "`größe` " * 200}
    report([], [{"name": f"w/{index}" + "é" * 200, **failed} for index in range(1000)], status=3,
           env=PUBLISHED)
    summary = read("summary.md")
    assert len(summary.encode()) <= 60000 and summary.endswith("</details>\n")
    assert "Failed: 1000 of 1000" in summary and re.search(r"\d+ more edits", summary)
    left_out = int(re.search(r"(\d+) more cases: see", summary)[1])
    assert summary.count("| **failed** |") + left_out == 1000
    assert "Change in time: the first 120 of 1000" in chart_texts("changes")
    assert max(map(len, read("charts/changes.data").encode().splitlines())) < 1024  # for gnuplot 6


def test_without_gnuplot_the_text_forms_come_with_a_note():
    done = report([case("w/a", FAST)], [case("w/a", SLOW)], status=1, env=NO_GNUPLOT | PUBLISHED)
    for text in done.stderr, read("summary.md"), read("index.html"):
        assert "No charts were drawn: install gnuplot" in text
    assert "<img" not in read("index.html") and ".png" not in read("summary.md")
    assert junit_suite().get("failures") == "1"


def test_a_damaged_history_does_not_change_the_verdict():
    record([[case("w/a", FAST)]])
    [path] = Path("history").iterdir()
    path.write_text("{")
    report([case("w/a", FAST)], [case("w/a", FAST)])
    assert path.name in read("index.html")
    assert path.name in kernelgate("report", "--history=history", "-o", OUT, status=2).stderr


def test_stale_charts_go_and_other_files_stay():
    report([case("w/old", FAST)], [case("w/old", FAST)])
    (OUT / "charts" / "mine.png").touch()
    report([case("w/a", FAST)], [case("w/a", FAST)])
    assert not charts("*old*") and charts("rounds_w_a*.png") and charts("mine.png")


def test_drawing_again_keeps_the_verdict_of_a_filtered_run():
    report([case("w/a", FAST), case("w/b", FAST), case("w/gone", FAST), case("v/a", FAST)],
           [case("w/a", SLOW), case("w/b", steady(2000)), case("w/new", FAST)],
           "--filter=w", "--threshold=20", status=3)
    forms = ("comparison.json", "comparison.csv", "junit.xml", "summary.md", "index.html")
    before = [read(name) for name in forms]
    shutil.rmtree(OUT / "charts")
    kernelgate("report", "-o", OUT)
    assert [read(name) for name in forms] == before and charts("changes.png")

    write_results(OUT / "results.json", [case("w/other", FAST)])
    assert "run `kernelgate regress` again" in kernelgate("report", "-o", OUT, status=2).stderr


def test_make_plots_works_from_a_history_alone():
    record([[case("w/a", FAST)]] * 2, "baselines/test-gpu/history")
    command = subprocess.check_output(
        ["make", "-ns", "-C", ROOT, "-o", "runner", "plots", f"BUILD={BUILD}"], text=True)
    subprocess.run(command.replace(str(BUILD / "report"), str(OUT)), shell=True, check=True)
    assert "w/a" in chart_texts("overview")
    assert "History of 1 case over 2 runs" in read("index.html")


@pytest.mark.parametrize("arguments, words", [
    (["base.json"], "both BASE and NEW"),
    (["--filter=w"], "need BASE and NEW"),
    (["base.json", "base.json", "-o", "base.json"], "cannot write"),
    (["base.json", "base.json", "-o", ""], "name a folder")])
def test_bad_usage(arguments, words):
    write_results("base.json", [case("w/a", FAST)])
    assert words in kernelgate("report", *arguments, status=2).stderr
