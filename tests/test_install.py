import os
import re
import shutil
from pathlib import Path

import pytest

from installed import lend_objects, make_installed, origin
from projects import WIDE_CPU_MARGIN, code_blocks, shell
from support import ROOT, kernelgate

FETCH = {"archive": 'make -C "$ORIGIN" dist; tar -xf "$ORIGIN"/build/kernelgate-*.tar.gz '
                    "--strip-components=1",
         "clone": 'git clone -q "file://$ORIGIN" .'}


def tutorial_script():
    """Runs each line in one shell, and prints a marker with its exit status after it."""
    script, expected = "set +e\n", []
    for _, text in code_blocks("writing-workloads.md", "Tutorial"):
        for line in text.splitlines():
            command, _, ending = line.partition(" # ")
            script += f"{command}; echo \"@status $?\"\n"
            script += f"{WIDE_CPU_MARGIN}\n" if "kernelgate init" in command else ""
            expected.append(ending)
    return script, expected


@pytest.mark.parametrize("source", FETCH)
def test_the_tutorial(source, device, tmp_path, quiet_machine):
    if device == "cuda" and source == "clone":
        pytest.skip("one installation is enough for the GPU")
    Path("sources").mkdir()
    shell(FETCH[source], "sources", ORIGIN=str(origin()))
    lend_objects("sources/build")
    script, expected = tutorial_script()
    output = shell(script, "sources", HOME=str(tmp_path), DEVICE=device, WORKLOADS="histogram")
    steps = re.findall(r"(.*?)@status (\d+)\n", output, re.S)
    assert len(steps) == len(expected) >= 7
    for (said, status), ending in zip(steps, expected):
        assert ending in said, said
        assert (status != "0") == ending.startswith(("Slower", "Failed")), said
    assert len(list(tmp_path.glob("mine/baselines/*/baseline.json"))) == 1
    assert list(tmp_path.glob("mine/build/report/**/*.svg")) or not shutil.which("gnuplot")
    assert not list(tmp_path.glob(".local/**/baseline.json"))


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    make_installed("install", folder / "stage")
    return (folder / "stage/opt/kg").rename(folder / "it's moved")


def test_a_moved_tree_works(moved):
    Path("in.json").write_text('{"results": [{"command": "a", "times": [1]}]}')
    output = shell('''"$P/bin/kernelgate" check --device cpu --small
        "$P/bin/kernelgate" import in.json -o out.json
        "$P/bin/kernelgate" init mine; make -C mine check DEVICE=cpu''', P=str(moved))
    assert "histogram/" in output and "Imported 1 case" in output and "2 ok" in output


def test_pkg_config_follows_a_moved_tree(moved, tmp_path):
    shutil.copytree(moved, "again", symlinks=True)
    folder = shell("pkg-config --cflags kernelgate",
                   PKG_CONFIG_PATH=f"{tmp_path}/again/lib/pkgconfig")
    assert Path(folder.strip().removeprefix("-I"), "kernelgate.h").samefile(
        "again/include/kernelgate.h")


def test_uninstall_removes_only_its_own_files(tmp_path):
    make_installed("install", tmp_path / "a stage")
    neighbour = tmp_path / "a stage/opt/kg/bin/other"
    added = tmp_path / "a stage/opt/kg/lib/kernelgate/plots/mine.gp"
    neighbour.touch()
    added.touch()
    make_installed("install", tmp_path / "a stage")
    make_installed("uninstall", tmp_path / "a stage")
    assert {path for path in tmp_path.rglob("*") if not path.is_dir()} == {neighbour, added}


def complete(prefix, *words):
    return shell('''source "$P/share/bash-completion/completions/kernelgate"
        IFS=, read -ra COMP_WORDS <<<"$P/bin/kernelgate,$WORDS,"
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _kernelgate "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
        echo "${COMPREPLY[@]}"''', P=str(prefix), WORDS=",".join(words)).split()


def test_the_manual_and_completion_cover_every_command_and_option(moved):
    manual = (moved / "share/man/man1/kernelgate.1").read_text().replace("\\-", "-")
    sections = dict(re.findall(r'^\.SS "kernelgate (\w+)(.*?)(?=^\.S[SH])', manual, re.M | re.S))
    commands = re.findall(r"&(\w+)_command", (ROOT / "suite/main.c").read_text())
    assert list(sections) == commands == complete(moved, "")[:len(commands)]
    offered = set()
    for command in commands:
        options = set(complete(moved, command, "--")) - {"--help"}
        assert options == set(re.findall(r'^\.B "(?:-\w, )?(--[a-z-]+)', sections[command], re.M))
        offered |= options
    table = (ROOT / "suite/commands/options.c").read_text()
    assert offered == {f"--{name}" for name in re.findall(r'^    \{"([a-z-]+)",', table, re.M)}


def test_completion_of_values(moved):
    assert complete(moved, "import", "--bound", "") == ["host", "device"]
    assert complete(moved, "run", "--device", "=", "cu") == ["cuda"]
    assert complete(moved, "compare", "ba") == []
    assert "python3" in complete(moved, "regress", "--", "pyth")
    assert complete(moved, "regress", "--", "pytest", "--") == []


def test_init_overwrites_nothing():
    Path("mine").mkdir()
    Path("mine/series.h").write_text("mine")
    assert "mine/series.h: exists already" in kernelgate("init", "mine", status=2).stderr
    assert os.listdir("mine") == ["series.h"] and Path("mine/series.h").read_text() == "mine"
