"""A Python script's rounds share its leading imports, and otherwise go as fresh processes do."""
import os
import sys
from collections import Counter
from pathlib import Path

import pytest

from traced import gate

pytestmark = pytest.mark.usefixtures("fake_gpu")
RUNS = 4  # the first, and three rounds
WORK = 'import gpu\ngpu.launch("k", 7000, 5)\n'
SLOW = "import time\nend = time.process_time() + 0.15\nwhile time.process_time() < end: pass\n"


@pytest.fixture(autouse=True)
def library(fake_gpu, tmp_path_factory, monkeypatch):
    """Installs a module, which notes each import of it."""
    packages = tmp_path_factory.mktemp("packages")
    monkeypatch.setenv("PYTHONPATH", str(packages), prepend=os.pathsep)
    monkeypatch.setenv("NOTES", str(packages / "notes"))
    (packages / "notes.py").write_text(
        "import os\ndef note(word):\n"
        "    with open(os.environ['NOTES'], 'a') as file: print(word, file=file)\n")

    def install(name, text=SLOW):
        (packages / name).parent.mkdir(exist_ok=True)
        (packages / name).write_text(f"import notes\nnotes.note(__name__)\n{text}")

    install("heavy.py")
    return install


def run(text, *options, program=(sys.executable, "program.py"), status=0):
    """How often each word was noted."""
    Path("program.py").write_text(f"#!{sys.executable}\n{text}\n{WORK}")
    Path("program.py").chmod(0o755)
    gate("run", f"--rounds={RUNS - 1}", *options, program=program, status=status)
    return Counter(Path(os.environ["NOTES"]).read_text().split())


@pytest.mark.parametrize("program", [(sys.executable, "-u", "program.py"), ("./program.py",)])
def test_by_default_leading_imports_are_made_once_and_the_script_runs_every_time(program):
    Path("mine.py").write_text("import notes\nnotes.note('mine')\n")
    assert run('"""Trains."""\nfrom __future__ import annotations\nimport math, sys, os.path\n'
               "import heavy, notes\nimport mine\nnotes.note(__name__)", program=program) == {
        "heavy": 1, "mine": RUNS, "__main__": RUNS}


@pytest.mark.parametrize("before", ["import os\nos.environ['SIZE'] = '9'", "import mine"])
def test_no_import_overtakes_the_projects_code(library, before):
    Path("mine.py").write_text("import os\nos.environ['SIZE'] = '9'\n")
    library("sized.py", f"import os\nassert os.environ['SIZE'] == '9'\n{SLOW}")
    assert run(f"import heavy\n{before}\nimport sized") == {"heavy": 1, "sized": RUNS}


def test_the_projects_modules_hide_their_namesakes_as_they_always_do(library):
    library("shared.py")
    library("user.py", f"import shared\n{SLOW}")
    for name in "shared", "profile":
        Path(f"{name}.py").write_text("is_mine = True\n")
    assert run("import user\nimport profile, shared, sys\n"
               "assert profile.is_mine and shared.is_mine and sys.path.count(sys.path[0]) == 1"
               ) == {"user": 1}


def test_pytorchs_late_imports_are_shared_with_the_variables_that_they_saw(library):
    library("torch/__init__.py")
    library("torch/_dynamo.py", "import os\nSIZE = os.environ.get('SIZE')\n")
    assert run("import os, torch\nassert 'SIZE' not in os.environ\nos.environ['SIZE'] = '9'\n"
               "import torch._dynamo\nassert torch._dynamo.SIZE == '9'") == {
        "torch": 1, "torch._dynamo": 2}


@pytest.mark.parametrize("options", [(), ("--preload=heavy numpy.random",)])
def test_only_a_script_without_a_seed_draws_anew_in_each_round(options):
    notes = run("import random, numpy.random, notes\nimport heavy\nfor _ in 1, 2:\n"
                "    notes.note(random.random()); notes.note(numpy.random.random())\n"
                "    random.seed(1); numpy.random.seed(1)", *options)
    assert notes.pop("heavy") == 1 and Counter(notes.values()) == {1: 2 * RUNS, RUNS: 2}


@pytest.mark.parametrize("options", [(), ("--preload=seeding",)])
def test_a_seed_that_a_library_sets_as_it_is_imported_holds_in_every_round(library, options):
    library("seeding.py", f"import numpy, random\nnumpy.random.seed(1)\n{SLOW}")
    notes = run("import seeding, numpy, random, notes\n"
                "notes.note(numpy.random.random()); notes.note(random.random())", *options)
    assert notes.pop("seeding") == 1 and Counter(notes.values()) == {RUNS: 1, 1: RUNS}


@pytest.mark.parametrize("text", [
    "import gpu\ngpu.cuda.fake_start()",
    "import threading, time\nthreading.Thread(target=time.sleep, args=(9,), daemon=True).start()"])
def test_an_import_that_a_fork_would_not_survive_is_repeated(library, text):
    library("eager.py", f"{text}\n{SLOW}")
    assert run("import heavy\nimport eager") == {"heavy": 1, "eager": RUNS}


def test_a_script_that_fails_only_in_later_forks_starts_afresh(library):
    library("tidy.py", f"import tempfile\nfolder = tempfile.TemporaryDirectory()\n{SLOW}")
    assert run("import os, tidy\nassert os.path.isdir(tidy.folder.name)") == {"tidy": RUNS}


@pytest.mark.parametrize("failing", ["== 2", ">= 2"])
def test_a_failure_of_the_scripts_own_is_not_tried_away(failing):
    run("import heavy, notes, os\nnotes.note('run')\n"
        f"assert not open(os.environ['NOTES']).read().count('run') {failing}", status=3)


def test_a_child_that_outlives_a_script_does_not_hold_up_its_round():
    assert run("import notes, os, time\nnotes.note('run')\n"
               "if not os.fork(): time.sleep(20); os._exit(0)", "--timeout=5") == {"run": RUNS}
