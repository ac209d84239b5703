"""What the Makefile of `kernelgate init` builds, from which files and for which GPU."""
import json
import os
import shutil
from pathlib import Path

import pytest

from projects import NVCC, WIDE_CPU_MARGIN, commit, edit, machine, program, shell
from support import BUILD, ROOT, by_name, kernelgate

pytestmark = pytest.mark.usefixtures("no_charts")
needs_nvcc = pytest.mark.skipif(not NVCC, reason="no nvcc")
GATE = """#include <kernelgate.h>
%(top)s
static void setup(kg_run *run) { kg_output(run, "y", KG_I32, 1, 0, 0); }
static void reference(kg_run *run) { *KG_DATA(int, run, "y") = 42; }
static void ask(kg_run *run) { *KG_DATA(int, run, "y") = %(name)s(); }
static const struct kg_case cases[] = {{.name = "ask", .cpu = ask}};
static const struct kg_workload workload = {
    .name = "%(name)s", .setup = setup, .reference = reference, KG_CASES(cases)};
KG_MODULE(&workload);
"""
MAIN = "int main(void) { return 1; }\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, quiet_machine):
    """On a machine without a GPU, whatever this one has."""
    program("project's folder/bin/nvidia-smi", "exit 9")
    Path("bin").symlink_to("project's folder/bin")
    monkeypatch.chdir("project's folder")
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{BUILD}:{os.environ['PATH']}")
    for name in ("CUDA_ARCH", "NVCC", "NVCCFLAGS"):
        monkeypatch.delenv(name, raising=False)
    kernelgate("init", ".")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def write_function(path, name, more=""):
    write(path, f"int {name}(void) {{ return 42; }}\n{more}")


def write_gate(path, name, including=None):
    """Its one case passes if the function of that name returns 42."""
    write(path, GATE % {"name": name,
                        "top": f'#include "{including}"' if including else f"int {name}(void);"})


def modules(backend="cpu"):
    return sorted(os.listdir(f"build/modules/{backend}"))


def compiled():
    return sorted(path.name for path in Path("build").rglob("*.o"))


def check(variables="", **keywords):
    return shell(f"make check DEVICE=cpu {variables}", **keywords)


def fingerprints(backend):
    kernelgate("run", "--device=cpu", f"--load=build/modules/{backend}", "--rounds=1", "-o", "run",
               "--build=true")
    return {name.partition("/")[0]: case["provenance"]["fingerprint"]
            for name, case in by_name(json.loads(Path("run").read_text())).items()}


def test_each_gate_file_is_a_module_that_holds_only_what_it_uses():
    write_gate("second.c", "answer")
    write_function("answer.c", "answer", "// KG_MODULE(&workload) is in second.c\n")
    assert "3 ok" in check() and modules() == ["gate.so", "second.so"]
    before = fingerprints("cpu")
    edit("answer.c", "return 42", "volatile int value = 42; return value")
    check()
    after = fingerprints("cpu")
    assert after["series"] == before["series"] and after["answer"] != before["answer"]


def test_a_second_make_builds_nothing():
    write_gate("second.c", "answer")
    write_function("answer.c", "answer")
    check()
    assert "build/" not in shell("make DEVICE=cpu")


def test_deleted_files_leave_nothing_stale():
    write_gate("second.c", "answer")
    write_function("answer.c", "answer")
    check()
    Path("answer.c").unlink()
    assert "undefined symbol: answer" in check(succeeds=False)
    Path("second.c").unlink()
    assert "2 of 2" in check() and modules() == ["gate.so"]
    Path("gate.c").unlink()
    assert "says KG_MODULE" in check(succeeds=False) and modules() == []


def test_sources_in_other_folders_may_share_their_names():
    for folder, name in ("../lib", "outside"), ("src/deep", "inside"):
        write_gate(f"{folder}/gate.c", name, including=f"{name}.h")
        write_function(f"{folder}/code.c", name)
        write(f"include/{name}.h", f"int {name}(void);\n")
    write("src/unnamed.c", "#error This folder is not in SOURCES\n")
    edit("Makefile", "SOURCES ?= .", "SOURCES ?= . ../lib/ ./src/deep/gate.c src/*/code.c include")
    assert "4 ok" in check()
    assert sorted(os.listdir("../lib")) == ["code.c", "gate.c"] and len(compiled()) == 5
    edit("../lib/code.c", "42", "43")
    assert "3 ok, 1 failed" in check(succeeds=False)


def test_the_base_is_built_from_its_own_copy_of_other_folders():
    write_function("../lib/answer.c", "answer")
    write_gate("gate.c", "answer")
    commit("..")
    edit("../lib/answer.c", "42", "43")
    shell("make regress DEVICE=cpu BASE=HEAD SOURCES='. ../lib'", succeeds=False)
    statuses = [json.loads(Path(f"build/report/{side}.json").read_text())["cases"][0]["status"]
                for side in ("base", "results")]
    assert statuses == ["ok", "failed"]


def test_a_mistyped_folder_is_named():
    assert "SOURCES names scr, which does not exist" in check("SOURCES='. scr'", succeeds=False)


def test_included_files_and_programs_are_not_compiled_by_themselves():
    write_function("src/program.c", "answer", '#include "piece.c"\n' + MAIN)
    write("src/piece.c", "int (*const only_after_answer)(void) = answer;\n")
    write_gate("gates/second.c", "answer", including="../src/program.c")
    write("unrelated.c", "#include <absent.h>\n" + MAIN)
    assert "3 ok" in check("SOURCES='. src gates'")
    assert compiled() == ["gate.c.o", "second.c.o"]
    edit("src/program.c", "42", "43")
    assert "1 failed" in check("SOURCES='. src gates'", succeeds=False)


def test_a_file_that_only_an_ungated_program_includes_is_still_linked():
    write_function("answer.c", "answer")
    write("demo.c", '#include "answer.c"\n' + MAIN)
    write_gate("gate.c", "answer")
    edit("gate.c", "KG_MODULE", '// #include "answer.c"\nKG_MODULE')
    assert "1 ok" in check()


def test_a_byte_order_mark_and_crlf_hide_no_include_and_no_main():
    write("piece.c", "int piece = DEFINED_BY_ITS_INCLUDER;\n")
    write("piece.h", '\ufeff#include "piece.c"\r\n')
    write("program.c", "\ufeffint main(void) { return undeclared; }\r\n")
    assert "2 ok" in check() and compiled() == ["gate.c.o"]


def test_the_example_has_a_small_size_that_fills_no_whole_block():
    assert "2 ok" in check("ARGS='--small --dump dumped'")
    assert {path.stat().st_size // 4 % 32 > 0 for path in Path("dumped").rglob("y.bin")} == {True}


def test_a_project_of_the_first_release_works_and_can_take_the_new_makefile():
    new = Path("Makefile").read_text()
    shutil.copy(ROOT / "tests/released/project.mk", "Makefile")
    shell(WIDE_CPU_MARGIN)
    commit()
    assert "Passed: 2 of 2" in shell("make baseline regress DEVICE=cpu")
    edit("series.h", "k < TERMS", "k <= TERMS")
    assert "Failed: 2 of 2" in shell("make regress DEVICE=cpu", succeeds=False)
    shell("git checkout series.h")
    write("Makefile", new)
    for base in "", "BASE=HEAD":
        assert "Passed: 2 of 2" in shell(f"make regress DEVICE=cpu {base}")


def test_a_function_that_two_files_define_is_refused():
    write_gate("gate.c", "answer")
    write_function("answer.c", "answer")
    write_function("an_old_copy.c", "answer")
    assert "multiple definition of `answer'" in check(succeeds=False)


def test_regress_is_told_what_to_sanitize():
    assert "--sanitize 'all'" in shell("make -n regress SANITIZE=all")
    assert "--sanitize" not in shell("make -n regress")


def test_the_base_is_not_built_again_for_another_choice_of_what_to_sanitize():
    shell(WIDE_CPU_MARGIN)
    commit()
    check()
    assert ["Building HEAD" in shell("kernelgate regress --device cpu --base HEAD",
                                     SANITIZE=choice, MAKEFLAGS=f" -- SANITIZE={choice}")
            for choice in ("all", "none")] == [True, False]


@pytest.mark.parametrize("gpus, choice, expected", [
    (["9.0", "8.0", "9.0"], "", ["80", "90"]), (["7.5"], "CUDA_ARCH=sm_90a", ["90a"]),
    ([], "CUDA_ARCH='80 90'", ["80", "90"])])
def test_the_gpus_to_build_for(gpus, choice, expected):
    machine(*gpus)
    line, = [line for line in shell(f"make -n {choice}").splitlines() if "-c series.cu" in line]
    assert "-lineinfo" in line.split()
    assert [word for word in line.split() if "arch" in word] == [
        f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in expected]


def test_an_old_toolkit_is_named_before_it_compiles():
    machine("8.0", release="11.8")
    said = shell("make", succeeds=False)
    assert "needs CUDA 12.0 or newer" in said and "is 11.8" in said and "-c series.cu" not in said
    assert "2 ok" in check()


@pytest.mark.parametrize("choice, reason", [("", "there is no GPU"),
                                            ("NVCC= CUDA_ARCH=90", "there is no nvcc"),
                                            ("DEVICE=cpu", "DEVICE=cpu was given")])
def test_make_says_why_cuda_files_cannot_run(choice, reason):
    machine()
    write_gate("second.cu", "answer")
    write("build/modules/cuda/gate.so", "from an earlier build")
    assert f"Left out the .cu files: {reason}" in shell(f"make {choice}")
    assert modules("cuda") == []
    Path("gate.c").unlink()
    assert (f"Nothing can run: every gate file is a .cu file, and {reason}"
            in shell(f"make regress {choice}", succeeds=False))


@needs_nvcc
def test_a_login_node_builds_a_project_of_cuda_files_alone():
    shell("rm gate.c series.*")
    write_gate("gate.cu", "answer")
    write_function("../kernels/answer.cu", "answer")
    said = shell("make check CUDA_ARCH=90 SOURCES='. ../kernels'", succeeds=False,
                 CUDA_VISIBLE_DEVICES="")
    assert "no GPU to run on" in said and "runs on the CPU" not in said
    assert "1 ok" in kernelgate("check", "--device=cpu", "--load=build/modules/cuda",
                                "--build=true").stdout


@needs_nvcc
def test_options_that_only_gcc_knows_do_not_stop_nvcc():
    shell("rm gate.c series.*")
    write_gate("second.cu", "answer")
    write("answer.cu", "int answer(void) { return ANSWER; }\n")
    said = shell("make -s CUDA_ARCH=90", LDLIBS="-pthread -Wl,-rpath,/opt/mine -lm",
                 CPPFLAGS="-Wdate-time -Wp,-D_FORTIFY_SOURCE=2 -O2 -pthread -D ANSWER=42")
    assert "nvcc" not in said and "/opt/mine" in shell("readelf -d build/modules/cuda/second.cu.so")
    assert "1 ok" in kernelgate("check", "--device=cpu", "--load=build/modules/cuda",
                                "--filter=answer", "--build=true").stdout


@needs_nvcc
def test_a_cuda_library_goes_only_into_the_gpus_modules():
    write("series.cu", Path("series.cu").read_text() + "#include <cublas_v2.h>\n"
          "int open_blas(cublasHandle_t *handle) { return cublasCreate(handle); }\n")
    shell("make CUDA_ARCH=90 CUDA_LDLIBS=-lcublas")
    assert ["libcublas" in shell(f"readelf -d build/modules/{backend}/gate.so")
            for backend in ("cpu", "cuda")] == [False, True]


@needs_nvcc
def test_a_hook_brings_its_kernel_into_the_module_wherever_it_is_built(monkeypatch):
    edit("gate.c", '"columns=1"}', '"columns=1"}, {"peer", "", "", absent, .flags = KG_PEER}')
    edit("series.h", "KG_GPU_HOOK", "KG_GPU_HOOK(absent);\nKG_GPU_HOOK")
    shutil.copytree(".", "../elsewhere")
    shell("make CUDA_ARCH=90")
    assert " t series_launch\n" in shell("nm build/modules/cuda/gate.so")
    before = fingerprints("cuda")
    monkeypatch.chdir("../elsewhere")
    edit("series.cu", "static __global__", "// Line numbers do not count.\nstatic __global__")
    shell("make CUDA_ARCH=90")
    assert fingerprints("cuda") == before
    edit("series.cu", "i < count", "i <= count")
    shell("make CUDA_ARCH=90")
    assert fingerprints("cuda") != before
