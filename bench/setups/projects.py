"""Small projects, each set up as people really do. In each, one constant is the library's time."""
from dataclasses import dataclass, field

WORK_US = "200"
PYTHON_LIBRARY = f"""import time
def work():
    end = time.perf_counter() + {WORK_US} / 1e6
    while time.perf_counter() < end:
        pass
"""
C_LIBRARY = f"""#include <time.h>
double now_ns(void) {{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}}
void work(void) {{
    for (double end = now_ns() + {WORK_US} * 1e3; now_ns() < end;) {{}}
}}
"""
PYTHON_BENCH = """import json, sys, time, mylib
def sample():
    start = time.perf_counter_ns()
    mylib.work()
    return time.perf_counter_ns() - start
json.dump({"format": 1, "cases": [{"name": "work", "bound": "host", "rounds": [
    {"samples_ns": [sample() for _ in range(31)]}]}]}, open(sys.argv[1], "w"))
"""
C_BENCH = r"""#include <stdio.h>
double now_ns(void);
void work(void);
int main(int count, char **words) {
    FILE *out = fopen(words[count - 1], "w");
    fputs("{\"format\": 1, \"cases\": [{\"name\": \"work\", \"bound\": \"host\", "
          "\"rounds\": [{\"samples_ns\": [", out);
    for (int i = 0; i < 31; i++) {
        double start = now_ns();
        work();
        fprintf(out, "%s%.0f", i ? "," : "", now_ns() - start);
    }
    return fputs("]}]}]}", out) < 0;
}
"""
EXTENSION = """import ctypes, os
work = ctypes.CDLL(next(path for folder in __path__
                        if os.path.exists(path := folder + "/libwork.so"))).work
"""
CMAKE = "cmake_minimum_required(VERSION 3.18)\nproject(mylib C)\nadd_library(work SHARED work.c)\n"
VENV = "python -m venv --without-pip --system-site-packages"
PIP = "-m pip install -q --no-index --no-build-isolation --no-deps"


@dataclass
class Setup:
    """The commands are the user's: once to prepare, and after each edit to build."""
    name: str
    files: dict[str, str]
    library: str
    command: str
    build: str | None = None
    prepare: str = "true"
    shares_its_build: bool = False
    variables: dict[str, str] = field(default_factory=dict)


def package(backend: str, library: str, **more: str) -> dict[str, str]:
    requirement = backend.split(".")[0].replace("_core", "-core")
    return {"pyproject.toml": f'[build-system]\nrequires = ["{requirement}"]\n'
                              f'build-backend = "{backend}"\n'
                              '[project]\nname = "mylib"\nversion = "1"\n',
            "bench/run.py": PYTHON_BENCH, library: PYTHON_LIBRARY, **more}


def with_pip(backend: str, files: dict[str, str], library: str) -> list[Setup]:
    return [Setup(f"pip{option}, {backend}", files, library, ".venv/bin/python bench/run.py {out}",
                  f".venv/bin/python {PIP}{option} .", f"{VENV} .venv") for option in ("", " -e")]


def all_setups() -> list[Setup]:
    source, flat = "src/mylib/__init__.py", "mylib/__init__.py"
    setuptools = package("setuptools.build_meta", source)
    hooked = package("setuptools.build_meta", flat)
    hooked["pyproject.toml"] += '[tool.setuptools]\npackages = ["mylib"]\n'
    extension = {**package("scikit_build_core.build", source), source: EXTENSION,
                 "work.c": C_LIBRARY,
                 "CMakeLists.txt": CMAKE + "install(TARGETS work DESTINATION mylib)\n"}
    compiled = {"work.c": C_LIBRARY, "run.c": C_BENCH}
    cmake = {**compiled, "CMakeLists.txt": CMAKE + "add_executable(run run.c)\n"
                                                   "target_link_libraries(run work)\n"}
    return [
        *with_pip("setuptools", setuptools, source),
        *with_pip("hatchling", package("hatchling.build", source), source),
        *with_pip("scikit-build-core", extension, "work.c"),
        Setup("pip -e by hand, an import hook", hooked, flat,
              "../venv/bin/python bench/run.py {out}",
              prepare=f"{VENV} ../venv && ../venv/bin/python {PIP} -e ."),
        Setup("uv run", package("uv_build", source), source, "uv run -q python bench/run.py {out}",
              prepare="uv sync -q", variables={"UV_OFFLINE": "1"}),
        Setup("conda run", setuptools, source, "conda run -p $CONDA_HERE python bench/run.py {out}",
              f"conda run -p $CONDA_HERE python {PIP} ."),
        Setup("CMake inside the tree", cmake, "work.c", "build/run {out}",
              "cmake -B build >/dev/null && cmake --build build >/dev/null"),
        Setup("CMake outside the tree", cmake, "work.c", "$OUTSIDE/run {out}",
              "cmake -B $OUTSIDE >/dev/null && cmake --build $OUTSIDE >/dev/null",
              shares_its_build=True),
        Setup("make", {**compiled, "Makefile": "build/run: run.c work.c\n"
                                               "\tmkdir -p build && $(CC) -o $@ $^\n"},
              "work.c", "build/run {out}", "make -s"),
    ]
