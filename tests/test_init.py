"""`kernelgate init` in a repository that has tests already."""
import os
import re
import sys
from pathlib import Path

import pytest

import traced
from projects import commit, edit, shell
from support import git, kernelgate

PYTEST = "python3 -m pytest"
CTEST = "ctest --test-dir build --output-on-failure"
CMAKE = 'cmake -B build {} && cmake --build build -j"$(nproc)"'
RELEASE = {"trace": CTEST, "build": CMAKE.format("-DCMAKE_BUILD_TYPE=Release")}
MAKE = 'make -j"$(nproc)"'


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def settings(folder="."):
    return dict(re.findall(r"^(\w+) = (.*)", Path(folder, "kernelgate.ini").read_text(), re.M))


@pytest.mark.parametrize("files, expected", [
    ({"tests/test_a.py": "", "Makefile": "test:\n"}, {"trace": PYTEST}),
    ({"a_test.py": "", "é/b.py": "", "setup.py": "\ufeffsetup(ext_modules=x)\r\n",
      "CMakeLists.txt": "enable_testing()"},
     {"trace": PYTEST, "build": "python3 setup.py build_ext --inplace"}),
    ({"CMakeLists.txt": "", "t/CMakeLists.txt": "INCLUDE (CTest)\r\n", "ci/test_a.py": ""},
     RELEASE),
    ({"CMakeLists.txt": "enable_testing()", ".gitignore": "build", "build/CMakeCache.txt":
      "CMAKE_BUILD_TYPE:STRING=Debug\nCMAKE_C_FLAGS:STRING=\nCMAKE_CUDA_FLAGS:STRING=-G -g\n"},
     {"trace": CTEST,
      "build": CMAKE.format("-DCMAKE_BUILD_TYPE=Debug -DCMAKE_CUDA_FLAGS='-G -g'")}),
    ({"makefile": "test := 1\r\n.PHONY: test\r\nall check: a\r\n", "third_party/test_a.py": "",
      "CMakeLists.txt": "# enable_testing()", ".gitignore": "env", "env/test_b.py": ""},
     {"trace": "make check", "build": MAKE})],
    ids=["pytest", "extension", "ctest", "configured", "make"])
def test_it_writes_one_file_for_the_suite_that_is_there(files, expected):
    write(files)
    commit()
    said = kernelgate("init").stdout
    assert settings() == expected and git("status", "--porcelain") == "?? kernelgate.ini\n"
    assert said.endswith("\n  kernelgate regress --base HEAD\n")


def test_a_named_folder_needs_no_repository():
    write({"my app/test_a.py": "", "my app/.venv/a.py": "import torch"})
    assert "once there is one:\n  cd 'my app'\n" in kernelgate("init", "my app").stdout
    assert settings("my app") == {"trace": PYTEST}


@pytest.mark.parametrize("arguments, message", [
    ((), "kernelgate init -- ./my_tests"), (("--", "a\nb"), "one line"),
    (("--trace", "a | b"), "no shell reads")])
def test_without_a_command_nothing_is_written(arguments, message):
    write({"Makefile": "all:\n"})
    assert message in kernelgate("init", *arguments, status=2).stderr
    assert os.listdir() == ["Makefile"]


def test_settings_are_never_replaced():
    write({"test_a.py": "", "kernelgate.ini": "mine"})
    assert "exists already" in kernelgate("init", status=2).stderr
    assert Path("kernelgate.ini").read_text() == "mine"


@pytest.mark.parametrize("words", [["./my tests"], ["./my tests", "a ; b", "#", "'$x'", "c\\"]])
def test_a_given_command_keeps_its_words(words, fake_gpu):
    traced.write_program("import sys; open('words', 'w').write(repr(sys.argv)); launch('k', 70)")
    write({"my tests": f"#!{sys.executable}\n{Path('program.py').read_text()}"})
    Path("my tests").chmod(0o755)
    kernelgate("init", "--", *words)
    traced.measure(program=())
    assert Path("words").read_text() == repr(words)


@pytest.mark.parametrize("files", [
    {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(a NONE)\nenable_testing()\n"
     "add_test(NAME a COMMAND python3 ${CMAKE_SOURCE_DIR}/program.py)\n"},
    {"Makefile": "built.py: program.py\n\tcp $< $@\ntest: built.py\n\tpython3 $<\n"}],
    ids=["ctest", "make"])
def test_the_printed_command_finds_a_slower_kernel(files, fake_gpu):
    write({**files, ".gitignore": "/build\n/built.py\n"})
    traced.write_program('launch("k", 7000, 4)')
    commit()
    command = kernelgate("init").stdout.splitlines()[-1]
    edit("program.py", "7000", "9000")
    said = shell(f'PATH="$FAKE_HOME:$PATH"; {command} || echo "status $?"')
    assert said.endswith("status 1\n") and "kernel/k" in said
