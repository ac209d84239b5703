"""A fingerprint changes with all that the repository controls, and with nothing else."""
import json
import shutil
from pathlib import Path

import pytest

import waits
from projects import NVCC, edit, shell
from support import ROOT, by_name, commit_all
from waits import SECOND, change, gate

# As with CUB's headers, some symbols' names hold a hash of the file's path.
KERNEL = """namespace library { [[maybe_unused]] static __device__ int swap; }
namespace { __constant__ float scale[2] = {2, 3};
__global__ void __launch_bounds__(64) times(float *x) { x[threadIdx.x] *= scale[blockIdx.x]; } }
void start(float *x) { times<<<1, 64>>>(x); }
"""


@pytest.fixture(autouse=True)
def project(isolated, monkeypatch):
    waits.create(monkeypatch)


def fingerprint(*options):
    results = Path("build/run.json").resolve()
    gate("run", "--rounds=1", "--filter", SECOND, "-o", results, "--build=true", *options,
         status=None)
    return by_name(json.loads(results.read_text()))[SECOND]["provenance"]["fingerprint"]


def test_comments_and_the_folder_do_not_count(monkeypatch):
    before = fingerprint()
    shutil.copytree(".", "../a longer name")
    monkeypatch.chdir("../a longer name")
    change("#include <stdio.h>", "/* a remark */\n#include <stdio.h>")
    assert fingerprint() == before
    monkeypatch.chdir("build")
    assert fingerprint() == before


@pytest.mark.parametrize("old, new", [("SECOND_US 100", "SECOND_US 101"), ("count=60", "count=61"),
                                      ("getpid", "getppid"), (".cpu = second", ".cpu = first")])
def test_code_data_and_imports_count(old, new):
    change("/* RUN */", "getpid();")
    before = fingerprint()
    change(old, new)
    assert fingerprint() != before


def test_parameters_count():
    assert fingerprint("--set=count=7") != fingerprint()


@pytest.mark.sanitized
def test_a_library_counts_from_any_folder(monkeypatch):
    def link(answer):
        shell(f"echo 'int answer(void) {{ return {answer}; }}' | cc -xc -shared -o libanswer.so -;"
              "make -s modules LDLIBS=\"-Wl,--no-as-needed $PWD/libanswer.so\"", folder="..")

    monkeypatch.chdir("build")
    link(1)
    before = fingerprint()
    link(2)
    assert fingerprint() != before


@pytest.mark.parametrize("old, new", [
    ("count=60", "count=60 file=data/1.bin"), ("/* SETUP */", 'access("data/1.bin", R_OK);'),
    ("/* SETUP */", 'char path[99]; sprintf(path, "data/%d.%s", !!run, "bin"); fopen(path, "r");')])
def test_files_that_a_parameter_names_or_the_code_uses_count(old, new):
    shell("mkdir data; echo one >data/1.bin")
    change(old, new)
    before = fingerprint()
    Path("data/notes.txt").write_text("unnamed")
    assert fingerprint() == before
    Path("data/1.bin").write_text("two")
    assert fingerprint() != before


def test_a_variable_counts_if_the_module_reads_it(monkeypatch):
    change("/* SETUP */", 'if (getenv("TILE")) getpid();')
    before = fingerprint()
    monkeypatch.setenv("OTHER", "8")
    assert fingerprint() == before
    monkeypatch.setenv("TILE", "8")
    assert fingerprint() != before


@pytest.mark.parametrize("options", [(), ("--base=HEAD",)])
def test_changed_keeps_a_case_whose_plugin_changed_or_whose_file_appeared(options):
    shell("echo 'int wrong;' >k.c; printf 'modules: build/libk.so\\nbuild/libk.so: k.c\\n"
          "\\tcc -shared -o $@ $<\\nLDLIBS = -Wl,-rpath,$(CURDIR)/build\\n' >>Makefile")
    change("#include <stdio.h>", "#include <stdio.h>\n#include <dlfcn.h>")
    change("/* RUN */", 'KG_DATA(uint32_t, run, "to")[0] += !access("flag", R_OK) + '
           '*(int *)dlsym(dlopen("libk.so", RTLD_NOW), "wrong");')
    commit_all()
    gate("baseline")
    assert "2 unchanged" in gate("regress", "--changed", *options).stdout
    Path("flag").touch()
    gate("regress", "--changed", *options, status=3)
    shell("rm flag; echo 'int wrong = 1;' >k.c")
    gate("regress", "--changed", *options, status=3)


def test_a_module_is_linked_again_when_its_static_library_changes():
    def archive(answer):
        shell(f"mkdir -p lib; echo 'int answer(void) {{ return {answer}; }}' | cc -xc -fPIC -c "
              "-o lib/k.o -; ar rc lib/libk.a lib/k.o; make -s modules LDLIBS='-Llib -lk'")
        return fingerprint()

    edit("gate.c", "/* SETUP */", "int answer(void); answer();")
    assert archive(1) != archive(2)


@pytest.mark.skipif(not NVCC, reason="no nvcc")
def test_device_code_counts_and_its_build_folder_does_not():
    def built(folder, source):
        Path(folder).mkdir()
        Path(folder, "kernel.cu").write_text(source)
        shell(f"{NVCC} -gencode=arch=compute_90,code=sm_90 -Xcompiler=-fPIC -shared "
              f"-I{ROOT}/suite/include \"$PWD/kernel.cu\" ../gate.c -o gate.so", folder)
        return fingerprint("--load", f"{folder}/gate.so")

    before = built("one", KERNEL)
    assert b"_INTERNAL_" in Path("one/gate.so").read_bytes()
    assert built("another", KERNEL) == before
    assert built("constant", KERNEL.replace("{2, 3}", "{2, 4}")) != before
    assert built("bounds", KERNEL.replace("bounds__(64)", "bounds__(128)")) != before


@pytest.mark.skipif(not NVCC, reason="no nvcc")
def test_line_tables_do_not_count():
    def built(folder, source):
        """As the built-in workloads are. The second file's code lies after the first's tables."""
        Path(folder, "kernels/waits/first.cu").write_text(source)
        shell("make -s CUDA_ARCH=90 build/modules/cuda/waits.so", folder, DEVICE="cuda")
        module = Path(folder, "build/modules/cuda/waits.so")
        assert b".debug_line" in module.read_bytes() and b"first.cu" in module.read_bytes()
        return fingerprint("--load", module)

    Path("one/kernels/waits").mkdir(parents=True)
    shutil.copy("gate.c", "one/kernels/waits")
    Path("one/kernels/waits/second.cu").write_text("__global__ void other(int *x) { *x = 1; }")
    for name in "Makefile", "make", "suite":
        Path("one", name).symlink_to(ROOT / name)
    before = built("one", KERNEL)
    far = shutil.copytree("one", "far" * 80, symlinks=True)
    remarked = KERNEL.replace("{ x[", "{ /* a remark */" + 300 * "\n" + "x[")
    assert built(far, remarked) == before
    assert built("one", KERNEL.replace("*=", "+=")) != before
