"""kernelgate removes or replaces only what it can show that it wrote."""
import shutil
import subprocess
from pathlib import Path

import pytest

from reports import OUT, report
from support import BUILD, ROOT, case, kernelgate, steady, write_results

REFUSAL = "would be replaced"
FORMS = ["index.html", "summary.md", "junit.xml", "comparison.json", "comparison.csv"]
SIDES = ["base.json", "results.json"]
SOBEL = ["--device=cpu", "--small", "--filter=sobel/8bit"]
PNG = b"\x89PNG\r\n\x1a\n mine"


def put(path, contents=b"mine"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(contents)
    return Path(path)


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in Path(folder).rglob("*") if path.is_file()}


def cases():
    return [case("w/a", steady(1000))]


def mistyped(folder=OUT):
    return kernelgate("regress", "--device=cpu", "--filter=typo", "-o", folder, status=2).stderr


@pytest.mark.parametrize("name", FORMS + SIDES + [
    "charts/overview.png", "charts/changes.data", "charts/narrow/limits.svg",
    "pictures/trip/day1/me-actual.png", "assembly/blur-0123abcd.diff"])
def test_a_file_in_the_way_refuses_the_folder_before_anything_else(name):
    put(OUT / name, PNG)
    said = mistyped()
    assert REFUSAL in said and name in said and "typo" not in said
    assert files(OUT) == {name: PNG}


def test_other_files_stay_beside_a_report():
    names = ["notes.txt", "comparison.ods", "assembly/mine.diff", "charts/mine.png",
             "pictures/trip/day1/me.png"]
    for name in names:
        put(OUT / name)
    (OUT / "pictures/trip/day2").mkdir()
    report(cases(), cases())
    assert "typo" in mistyped()
    assert files(OUT).keys() == {*names, *FORMS} and (OUT / "pictures/trip/day2").exists()


def test_saved_results_and_saved_output_are_not_a_report():
    write_results("new.json", cases())
    kernelgate("merge", "new.json", "-o", OUT / "results.json")
    put(OUT / "comparison.json",
        kernelgate("compare", "new.json", "new.json", "--format=json").stdout.encode())
    before = files(OUT)
    assert REFUSAL in mistyped()
    for command in (["report", "new.json", "new.json", "-o"], ["merge", "new.json", "--report"],
                    ["report", "absent.json", "new.json", "-o"]):
        kernelgate(*command, OUT, status=2)
    assert files(OUT) == before


@pytest.mark.parametrize("name", ["index.html", "results.json"])
def test_no_verdict_outlives_a_refusal(name):
    report(cases(), cases())
    put(OUT / name)
    assert REFUSAL in mistyped() and files(OUT) == {name: b"mine"}


def test_a_link_is_not_replaced():
    report(cases(), cases())
    shutil.move(OUT / "index.html", "kept.html")
    (OUT / "index.html").symlink_to("../kept.html")
    assert REFUSAL in mistyped() and (OUT / "index.html").is_symlink()


def test_a_report_that_fails_keeps_its_inputs():
    report(cases(), cases())
    kept = files(OUT)["results.json"]
    kernelgate("report", "absent.json", OUT / "results.json", "-o", OUT, status=2)
    assert files(OUT)["results.json"] == kept and "absent.json" in (OUT / "summary.md").read_text()


def test_a_history_is_not_drawn_over_a_page():
    put(OUT / "index.html")
    assert REFUSAL in kernelgate("report", "--history=none", "-o", OUT, status=2).stderr
    assert files(OUT) == {"index.html": b"mine"}


def test_what_an_older_makefile_leaves_of_a_report_is_reused():
    report(cases(), cases())
    for name in FORMS + SIDES:
        (OUT / name).unlink()
    put(OUT / "assembly/blur-0123abcd.diff", b"--- base\n+++ candidate\n")
    for view in ("expected", "actual", "difference"):
        put(OUT / f"pictures/w/a/image-{view}.png", PNG)
    assert "typo" in mistyped() and files(OUT).keys() == set(FORMS)


def test_a_refresh_is_refused_before_it_measures():
    write_results("other.json", cases())
    put(OUT / "summary.md")
    done = kernelgate("baseline", *SOBEL, "--against=other.json", "--baselines=stored", "-o", OUT,
                      status=2)
    assert REFUSAL in done.stderr and not files("stored") and files(OUT) == {"summary.md": b"mine"}


@pytest.mark.parametrize("command", [["run", *SOBEL, "--rounds=1"], ["merge", "new.json"],
                                     ["import", "bench.json"]])
def test_results_replace_only_results(command):
    write_results("new.json", cases())
    put("bench.json", b'{"results": [{"command": "a", "times": [1, 2], "exit_codes": [0, 0]}]}')
    mine = put("mine.json", b'{"format": 1}')
    assert REFUSAL in kernelgate(*command, "-o", mine, status=2).stderr
    assert mine.read_bytes() == b'{"format": 1}'
    mine.write_bytes(b"")  # as mktemp leaves it
    for _ in range(2):
        kernelgate(*command, "-o", mine)


def test_pictures_and_dumps_replace_only_their_like():
    put("run.json.pictures/sobel/8bit/edges-actual.png", PNG)
    assert REFUSAL in kernelgate("run", *SOBEL, "-o", "run.json", status=2).stderr
    mine = put("dump/sobel/8bit/image.bin")
    assert REFUSAL in kernelgate("check", *SOBEL, "--dump=dump", status=2).stderr
    assert files("dump") == {"sobel/8bit/image.bin": b"mine"}
    mine.unlink()
    for _ in range(2):
        kernelgate("check", *SOBEL, "--dump=dump")


@pytest.mark.parametrize("makefile", ["Makefile", "templates/project/Makefile"])
@pytest.mark.parametrize("mine", [["comparison.ods"], ["index.html", "base.json"], FORMS + SIDES])
def test_make_forgets_only_a_verdict(makefile, mine):
    report(cases(), cases())
    shutil.rmtree(OUT / "charts")
    folder = Path(shutil.copytree(OUT, "build/report"))
    for name in mine:
        put(folder / name)
    subprocess.run(["make", "-f", ROOT / makefile, "forget-verdict", "BUILD=build",
                    f"KERNELGATE={BUILD}/kernelgate"], check=True, capture_output=True)
    assert files(folder) == dict.fromkeys(mine, b"mine")


@pytest.mark.parametrize("name", ["bin/kernelgate", "include/kernelgate.h",
                                  "lib/kernelgate/plots/draw.gp"])
def test_an_installation_replaces_and_removes_only_its_like(name):
    def remove(*options):
        return subprocess.run([ROOT / "packaging/remove-installed.sh", *options,
                               Path("prefix").resolve(), "include/kernelgate.h"],
                              cwd=ROOT, capture_output=True, text=True)

    put(f"prefix/{name}")
    assert REFUSAL in remove("--to-replace").stderr
    assert remove().returncode == 0 and files("prefix") == {name: b"mine"}
