"""Installing with pip. `make test-wheel` also runs the tests that need the portable wheel."""
import base64
import csv
import hashlib
import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest

import traced
from installed import origin, pip_install, use_fake_driver, wheel_build
from projects import NVCC, code_blocks, commit, edit, machine, shell
from support import BUILD, ROOT

pytest.importorskip("pip")
pytestmark = pytest.mark.skipif(not shutil.which("dpkg-query"), reason="a wheel is built on Debian")
PORTABLE = os.environ.get("KERNELGATE_WHEEL")
portable = pytest.mark.skipif(not PORTABLE, reason="it takes minutes; run `make test-wheel`")


@pytest.fixture(scope="module")
def wheel():
    if PORTABLE:
        return Path(PORTABLE)
    variables = wheel_build()
    shell("make wheel SYSROOT=", ROOT, **variables)
    built, = Path(variables["BUILD"]).glob("*.whl")
    return built


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    return pip_install(wheel, tmp_path_factory.mktemp("pip") / "my env")


@pytest.fixture
def driver(fake_gpu, monkeypatch):
    use_fake_driver(monkeypatch)


def activate(environment, monkeypatch):
    monkeypatch.setenv("PATH", str(environment / "bin"), prepend=os.pathsep)


def status_of(command):
    said = shell(f'{command} || echo "@status $?"')
    return int((re.findall(r"@status (\d+)", said) or [0])[0]), said


def test_the_readmes_two_commands_gate_a_pytest_suite(environment, driver, monkeypatch, tmp_path):
    activate(environment, monkeypatch)
    first_screen = "".join((ROOT / "README.md").read_text().splitlines(True)[:30])
    install, init, regress = code_blocks("../README.md")[0][1].splitlines()
    assert install.startswith("pip install git+") and regress in first_screen
    assert "make setup regress" in first_screen and "make setup test" in first_screen
    (_, commands), (_, shown), *_ = code_blocks("getting-started.md", "Gate a test suite")
    assert commands.splitlines() == [line.partition("#")[0].strip() for line in (init, regress)]
    monkeypatch.setenv("KERNELGATE_SANITIZER", str(ROOT / "tests/fake_sanitizer.py"))
    monkeypatch.setenv("SANITIZER_CALLS", str(tmp_path / "calls"))
    Path("library.py").write_text('from checked import run\nNS = 900000\ndef scale():\n'
                                  '    run("scale", str(NS), ns=NS); run("check", ns=150000)\n')
    Path("test_ops.py").write_text("import library\ndef test_scale():\n    library.scale()\n")
    commit()
    edit("library.py", "900000", "1600000")
    status, said = status_of(commands.strip())
    assert status == 1 and "".join(shown.splitlines(True)[-2:]) in said
    assert "memcheck scale:1" in (tmp_path / "calls").read_text()


@pytest.mark.parametrize("source", ["git", "archive"])
def test_pip_builds_it_from_the_sources(source, driver, monkeypatch):
    variables = wheel_build()
    shell("make dist", origin(), BUILD=variables["BUILD"])
    archive, = Path(variables["BUILD"]).glob("*.tar.gz")
    requirement = f"git+{origin().as_uri()}" if source == "git" else archive
    activate(pip_install(requirement, "env", **variables), monkeypatch)
    monkeypatch.chdir(shell("mkdir project; echo project").strip())
    traced.write_program('launch("k", 7000, 4)')
    commit()
    shell("kernelgate init -- python3 program.py")
    edit("program.py", "7000", "9000")
    assert status_of("kernelgate regress --base HEAD")[0] == 1
    shell("python3 -m pip uninstall -qy kernelgate")
    assert [path for path in Path("../env").rglob("*") if "kernelgate" in str(path)
            and not path.is_dir()] == []


def test_a_source_archive_for_pip_has_its_metadata():
    shell("""PYTHONPATH=packaging python3 -Bc 'import pip_backend, sys
pip_backend.build_sdist(sys.argv[1])' "$TO" """, origin(), TO=os.getcwd())
    assert "Name: kernelgate\n" in shell("tar -xOf *.tar.gz --wildcards '*/PKG-INFO'")


def test_it_needs_only_the_c_library_and_carries_the_licences_of_the_rest(wheel, environment):
    home = environment / "share/kernelgate"
    needed = re.findall(r"NEEDED +(\w+)", shell('objdump -p kernelgate ./*.so', home))
    assert "libc" in needed and set(needed) <= {"libc", "libm", "libdl", "libpthread", "ld"}
    assert "RUNPATH" not in shell('objdump -p kernelgate ./*.so', home)
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    licences = " ".join(name for name in files if "/licenses/" in name)
    for name in ("glib", "jansson", "gsl", "png", "elf", "iberty", "pcre", "zlib", "/GPL-3"):
        assert name in licences
    *rows, own = csv.reader(files[list(files)[-1]].decode().splitlines())
    assert [row[0] for row in (*rows, own)] == list(files)
    for name, digest, _ in rows:
        assert base64.urlsafe_b64decode(digest[7:] + "=") == hashlib.sha256(files[name]).digest()
    assert wheel.stat().st_size < 15e6


def test_without_settings_it_says_how_to_begin(wheel, environment):
    shell('"$E/bin/python" -m pip install -q --no-index --no-compile --target here "$W"',
          E=str(environment), W=str(wheel))
    Path("link").symlink_to("here/bin/kernelgate")  # as pipx and uv make
    status, said = status_of("./link regress")
    assert status == 2 and "run `kernelgate init`" in said


def test_cupti_is_that_of_the_wheel_which_suits_the_driver(environment, driver, monkeypatch):
    for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "fake/driver"))
    monkeypatch.setenv("FAKE_CUDA_12", "1")
    monkeypatch.setenv("FAKE_HOME", str(environment / "bin"))
    wheels = next(environment.glob("lib/python3*/site-packages")) / "nvidia"
    for path, target in (("cu13/lib/libcupti.so.13", "/dev/null"),
                         ("cuda_cupti/lib/libcupti.so.12", traced.FAKE_CUDA)):
        (wheels / path).parent.mkdir(parents=True)
        (wheels / path).symlink_to(target)
    if "libcupti" not in shell("PATH=$PATH:/sbin; ldconfig -p"):  # which would come first
        monkeypatch.delenv("KERNELGATE_CUPTI")
    traced.write_program('import os; launch("k", 7000, 4)\n'
                         'open("offered", "w").write(os.environ["KERNELGATE_SPARE_CUPTI"])')
    assert traced.launches(traced.measure())["kernel/k"] == 4
    assert Path("offered").read_text().endswith("libcupti.so.12")


def test_a_module_without_a_toolkit_gets_the_reason(environment, driver, monkeypatch):
    activate(environment, monkeypatch)
    status, said = status_of("NVCC= kernelgate check --device cuda --load .")
    assert status == 2 and "modules need nvcc" in said
    status, said = status_of("CUDA_ARCH=90 NVCC=false kernelgate check --load .")
    assert status == 2 and "no working nvcc" in said and "runs on the CPU" not in said


@portable
@pytest.mark.skipif(not NVCC, reason="no nvcc")
def test_the_back_end_for_modules_is_built_once(environment, driver, monkeypatch):
    activate(environment, monkeypatch)
    machine("9.0")
    stamps = []
    for _ in range(2):
        said = status_of(f'PATH="$PWD/bin:$PATH" NVCC={NVCC} kernelgate list --load .')[1]
        assert "cannot be built" not in said
        built, = Path(os.environ["KERNELGATE_CACHE"]).glob("backends/*/[0-9a-f]*/backend-cuda.so")
        stamps.append(built.stat().st_mtime_ns)
    assert stamps[0] == stamps[1] and " T cuda_backend" in shell(f"nm -D {built}")


@portable
def test_auditwheel_accepts_it(wheel):
    said = " ".join(shell(f"auditwheel show {wheel}").split())
    assert "manylinux_2_28_" in wheel.name
    assert 'is consistent with the following platform tag: "manylinux_2_28_' in said


@portable
def test_glibc_2_28_runs_it(environment, driver, monkeypatch):
    """Each program of a copy is pointed at the old loader and libraries, as on an old system."""
    libraries, = BUILD.glob("glibc-2.28/*/sysroot/lib64")
    home = shutil.copytree(environment / "share/kernelgate", Path("home").absolute())
    shell(f"patchelf --set-interpreter {libraries}/ld-2.28.so --force-rpath --set-rpath "
          f"{libraries} home/kernelgate; {libraries}/ld-2.28.so --library-path {libraries} --list "
          "home/tracer.so")
    monkeypatch.setenv("FAKE_HOME", str(home))
    monkeypatch.chdir(shell("mkdir project; echo project").strip())
    traced.write_program('launch("k", 7000, 4)')
    commit()
    edit("program.py", "7000", "9000")
    assert traced.verdicts("--base=HEAD", status=1)["kernel/k"] == "slower"
