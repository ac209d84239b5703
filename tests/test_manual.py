"""The manual's links, commands and names, against the program."""
import os
import re
import subprocess
from pathlib import Path

import pytest

import traced
from installed import origin
from projects import code_blocks, commit, edit, program, shell
from support import ROOT, kernelgate

LONGEST_LINE = 120
PAGES = sorted(path.name for path in (ROOT / "docs").glob("*.md"))
MANUAL = "\n".join((ROOT / "docs" / page).read_text() for page in PAGES)
START, RESULTS, CI = "getting-started.md", "results.md", "baselines-and-ci.md"
# The sections whose commands other files run. The wheel's extras would need a package index.
RUN_ELSEWHERE = {(START, "Install"): "test_wheel.py", (START, "Gate a test suite"): "test_wheel.py",
                 ("writing-workloads.md", "Tutorial"): "test_install.py"}
# Each row runs in one project, in this order.
TOURS = {"program": [(START, "Gate any CUDA program")],
         "benchmarks": [(START, "Gate existing benchmarks")],
         "bisect": [(RESULTS, "Which commit")],
         "baseline": [(CI, "Keep a baseline"), (CI, "History"), (CI, "Continuous integration")]}


def commands(*sections):
    return "".join(text for page, section in sections
                   for language, text in code_blocks(page, section) if language == "sh")


def prose(path):
    return re.sub(r"^```.*?^```$", "", path.read_text(), flags=re.M | re.S)


def anchors(path):
    """As GitHub makes them."""
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.+)", prose(path), re.M)}


def leads_nowhere(folder, target):
    name, _, anchor = target.partition("#")
    path = folder / name
    return not path.exists() or bool(anchor) and anchor not in anchors(path)


def test_no_link_is_broken():
    pages = list(origin().rglob("*.md"))
    links = [(page, page.name + target if target.startswith("#") else target) for page in pages
             for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))]
    assert len(links) > 50
    assert [(page.name, target) for page, target in links
            if leads_nowhere(ROOT / page.parent.relative_to(origin()), target)] == []


def test_every_page_that_code_or_a_message_names_is_there():
    named = subprocess.check_output(
        ["git", "grep", "-IoE", r"\b(docs|kernels|peers)/[A-Za-z/-]+\.(md|png)(#[a-z-]+)?"],
        cwd=origin(), text=True).splitlines()
    assert len(named) > 30
    assert [line for line in named if leads_nowhere(ROOT, line.partition(":")[2])] == []


@pytest.mark.parametrize("page", PAGES)
def test_a_page_is_listed_and_has_lines_of_ordinary_length(page):
    assert f"(docs/{page})" in (ROOT / "README.md").read_text()
    assert [line for line in (ROOT / "docs" / page).read_text().splitlines()
            if len(line) > LONGEST_LINE and not line.startswith("|")] == []


def test_every_command_and_setting_is_in_the_reference():
    names = re.findall(r"^  ([a-z]+) ", kernelgate("--help").stdout, re.M)
    for section in ("general", "some/case"):
        Path("kernelgate.ini").write_text(f"[{section}]\nunknown = 1\n")
        keys = kernelgate("compare", "a", "b", status=2).stderr.partition(" takes ")[2]
        names += re.split(", | and ", keys.splitlines()[0])
    reference = (ROOT / "docs/reference.md").read_text()
    assert {"regress", "wide_margin", "preload", "max_rounds"} <= set(names)
    assert [name for name in names if f"`{name}`" not in reference] == []


def test_the_manual_gives_a_command_only_options_that_it_has():
    uses = re.findall(r"\bkernelgate ([a-z]+) (--?[a-z].*?)(?= -- |`|$)", MANUAL, re.M)
    helps = {command: kernelgate(command, "--help").stdout for command in dict(uses)}
    assert len(uses) > 10
    assert [(command, option) for command, words in uses
            for option in re.findall(r"(?<!\S)--[a-z-]+", re.sub("'.*?'", "", words))
            if not re.search(f"{option}[= ]", helps[command])] == []


def test_every_block_of_commands_is_run():
    run = [*RUN_ELSEWHERE, *(section for tour in TOURS.values() for section in tour)]
    assert sorted(commands(*run).splitlines()) == sorted(
        commands(*((page, None) for page in PAGES)).splitlines())


@pytest.fixture
def project(fake_gpu, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["FAKE_HOME"], prepend=os.pathsep)
    traced.write_program('def scale():\n    launch("scale", 900000)\n    launch("check", 150000)',
                         "library.py")
    Path("train.py").write_text("import library\nlibrary.scale()\n")
    Path(".gitignore").write_text("/build\n/shards\n")
    shell("git init -qb main")


def test_gating_a_program(project, tmp_path_factory, monkeypatch):
    installed = tmp_path_factory.mktemp("site")
    (installed / "torch.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(installed), prepend=os.pathsep)
    program("my_program", "exec python3 train.py")
    commit()
    said = shell(commands(*TOURS["program"]))
    assert "kernel/scale" in said and "Passed: 3 of 3 cases" in said


def test_gating_benchmarks(project):
    program("bench.sh", """echo '{"context": {}, "benchmarks": [{"name": "copy", "iterations": 1,
        "real_time": 100.'$$', "time_unit": "us"}]}' >"${1#*=}" """)
    Path("Makefile").write_text("bench: bench.sh\n\tcp $< $@\n")
    commit()
    shell("""mkdir before after
        for file in {before,after}/{1..6}.json; do ./bench.sh "--benchmark_out=$file"; done""")
    assert shell(commands(*TOURS["benchmarks"])).count("Passed: 1 of 1 case") == 2


def test_finding_the_commit(project):
    shell("kernelgate init -- python3 train.py")
    commit()
    edit("library.py", "900000", "1600000")
    shell("git tag v1.4; git commit -qam 'Slow it'; git commit -qm Later --allow-empty")
    assert re.search(r"First slow commit: \w+ Slow it", shell(commands(*TOURS["bisect"])))


def test_a_baseline_its_history_and_shards(project):
    Path("kernelgate.ini").write_text(
        "".join(f"[program {name}]\ntrace = python3 -S train.py\n" for name in "ab"))
    commit()
    said = shell(commands(*TOURS["baseline"]))
    assert "Recorded 6 of 6 cases" in said and said.count("Passed: 6 of 6 cases") == 2
