"""What docs/architecture.md says of the folders."""
import re
from graphlib import TopologicalSorter

from support import ROOT

FOLDERS = {path.name: path for path in (ROOT / "suite").iterdir() if path.is_dir()}


def texts(folder):
    return [path.read_text() for path in FOLDERS[folder].glob("*.[ch]")]


def test_no_folders_include_each_other():
    includes = {folder: {name for text in texts(folder)
                         for name in re.findall(r'#include "(\w+)/', text)} - {folder}
                for folder in FOLDERS}
    order = list(TopologicalSorter(includes).static_order())
    assert order.index("source") < order.index("gate") < order.index("explain")
    assert not includes["judge"] & {"source", "gate", "explain"}


def test_only_sources_know_their_kinds():
    asking = re.compile(r"\b(module|exec|trace|scripted)_source\b|program->(exec|trace)\b")
    assert {folder for folder in FOLDERS
            if any(map(asking.search, texts(folder)))} == {"source", "config"}


def test_every_folder_is_described():
    described = set(re.findall(r"`suite/(\w+)/`", (ROOT / "docs/architecture.md").read_text()))
    assert described == {folder for folder in FOLDERS if texts(folder)} - {"include"} | {"cuda"}
