"""The Makefile on machines unlike this one, which small scripts on the PATH stand in for."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from projects import NVCC, cuda_home, machine, program
from slurm_cluster import can_run, slurm_cluster
from support import ROOT


def make(*arguments, status=0, **environment):
    done = subprocess.run(["make", "-C", ROOT, f"BUILD={Path.cwd()}/build", *arguments],
                          env={"PATH": f"{Path.cwd()}/bin:{os.environ['PATH']}", **environment},
                          capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def built(name):
    return f"{Path.cwd()}/build/{name}"


@pytest.mark.parametrize("release", ["10.2", "11.8"])
def test_an_old_toolkit_is_named_before_it_compiles(release):
    machine("8.0", release=release)
    said = make(built("backend-cuda.so"), status=2)
    assert "needs CUDA 12.0 or newer" in said and f"is {release}" in said and "  NVCC " not in said
    assert "nvcc" not in make("-n", "all", "DEVICE=cpu") and "make regress" in make("help")


@pytest.mark.parametrize("release", ["12.0", "13.1"])
def test_a_card_too_old_or_too_new_is_left_out(release):
    machine("6.1", "7.0", "9.0", "8.0", "12.0", release=release)
    said = make(built("obj/c.flags"), built("obj/cuda.flags"))
    assert "leaving out sm_120 sm_61 sm_70:" in said and f"CUDA {release}" in said
    assert [word for word in Path("build/obj/cuda.flags").read_text().split() if "sm_" in word] == [
        "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"]


def test_with_no_usable_card_the_cpu_side_is_built():
    machine("6.1")
    assert "Only the CPU side is built" in make(built("obj/c.flags"))
    assert ".cu.o" not in make("-n", "all")
    assert "code=sm_90a" in make("-n", "all", "CUDA_ARCH=90a")


@pytest.fixture
def libraries():
    runtime = next(cuda_home().glob("lib*/libcudart.so"), None) if NVCC else None
    if not runtime:
        pytest.skip("no toolkit with a folder of its own")
    return runtime.parent.resolve()


def searched_by(name, *variables):
    """Builds the file, and returns the folders in which it will look for libraries."""
    make(built(name), "CUDA_ARCH=90", *variables)
    dynamic = subprocess.check_output(["readelf", "-d", built(name)], text=True)
    return re.search(r"PATH\).*\[(.*)\]", dynamic)[1].split(":")


def test_a_toolkit_without_lib64_links(libraries):
    Path("conda/bin").mkdir(parents=True)
    for part in [*cuda_home().iterdir(), *cuda_home().glob("bin/*")]:
        if part.name not in ("bin", "lib", "lib64", "nvcc"):
            Path("conda", part.relative_to(cuda_home())).symlink_to(part)
    Path("conda/lib").symlink_to(libraries)
    nvcc = Path(shutil.copy(cuda_home() / "bin/nvcc", "conda/bin")).absolute()
    assert searched_by("modules/cuda/launch.so", f"NVCC={nvcc}") == [f"{Path.cwd()}/conda/lib"]


@pytest.mark.parametrize("variables", [[], ["NVCC=env nvcc"]], ids=["alone", "after a launcher"])
def test_the_toolkit_is_found_behind_a_wrapper_script(libraries, variables):
    program("bin/nvcc", f'exec {cuda_home()}/bin/nvcc "$@"')
    for name in "modules/cuda/launch.so", "tracer.so":
        assert Path(searched_by(name, *variables)[0]).resolve() == libraries


def test_without_nvcc_the_users_toolkit_folder_reaches_the_runner():
    assert "=/opt/cuda=" in make("NVCC=", "--eval=show: ; @echo =$$CUDA_HOME=", "show",
                                 CUDA_HOME="/opt/cuda")


@pytest.mark.skipif(not Path("/usr/bin/gcc").exists(), reason="no system compiler")
def test_an_activated_conda_environment_compiles_only_with_its_own_libraries():
    compiler = program("bin/x86_64-conda-linux-gnu-cc", 'exec gcc -nostdinc "$@"')
    program("bin/pkg-config", "exit 1")
    activated = {"CONDA_PREFIX": str(Path.cwd()), "CC": str(compiler), "CFLAGS": "-nostdinc",
                 "LDFLAGS": "-nostdlib", "PKG_CONFIG_PATH": os.environ.get("PKG_CONFIG_PATH", "")}
    make(built("stats.so"), built("obj/suite/store/shards.c.o"), **activated)
    assert Path("build/obj/c.flags").read_text().startswith("/usr/bin/gcc -O2 -g ")
    for package in ("glib-2.0", "jansson", "gsl", "libpng", "libelf"):
        program(f"lib/pkgconfig/{package}.pc", "")
    program("lib/libiberty.a", "")
    make(built("obj/c.flags"), **activated)
    assert Path("build/obj/c.flags").read_text().startswith(f"{compiler} -nostdinc ")


@pytest.mark.parametrize("exported, folder", [
    ("x86_64-conda-linux-gnu", "build"), ("x86_64-conda_cos6-linux-gnu", "build"),
    ("build-conda", "build-conda")])
def test_condas_name_for_the_machine_is_not_the_build_folder(exported, folder):
    said = subprocess.check_output(["make", "-C", ROOT, "--dry-run", "clean"], text=True,
                                   env={"PATH": os.environ["PATH"], "BUILD": exported})
    assert f"rm -rf {folder}" in said.splitlines()


def cluster(answer):
    """Its one job prints `answer`, and it refuses the array, which ends the run."""
    program("bin/sbatch", f"""echo "$*" >>{Path.cwd()}/submitted
        for word; do case $word in --array*) exit 1;; --output=*) file=${{word#*=}};; esac; done
        echo '{answer}' >"$file" """)
    return Path("submitted")


def make_slurm(*arguments, **environment):
    """Builds nothing but the note of the CUDA flags."""
    Path("quick.mk").write_text(f"all: $(if $(WITH_CUDA),{built('obj/cuda.flags')})\n")
    quick = f"make -f Makefile -f {Path.cwd()}/quick.mk -o runner -o modules"
    return make("-o", "runner", "-o", "modules", "slurm", f"MAKE={quick}", *arguments, status=2,
                **environment)


@pytest.mark.parametrize("own_gpus", [[], ["7.5"]])
def test_a_login_node_builds_for_the_gpu_that_a_job_gets(own_gpus):
    machine(*own_gpus)
    submitted = cluster("9.0")
    make_slurm(SHARD_OPTIONS="--gpus=h100:1 -p gpu")
    flags = Path("build/obj/cuda.flags").read_text()
    assert "code=sm_90" in flags and "sm_75" not in flags
    question, array = submitted.read_text().splitlines()
    assert "--gpus=h100:1 -p gpu" in question and "--array=1-4" in array


@pytest.mark.parametrize("choice", ["CUDA_ARCH=90", "DEVICE=cpu"])
def test_slurm_is_not_asked_what_the_user_has_said(choice):
    machine()
    submitted = cluster("9.0")
    make_slurm(choice)
    assert ["--array" in line for line in submitted.read_text().splitlines()] == [True]


def test_no_array_is_submitted_where_a_job_gets_no_gpu():
    machine()
    submitted = cluster("No devices were found")
    said = make_slurm()
    assert "No devices were found" in said and "Check SHARD_OPTIONS" in said
    assert "--array" not in submitted.read_text()


@pytest.mark.skipif(not can_run(), reason="needs Slurm, and a host name that resolves to loopback")
def test_a_real_slurm_job_names_its_gpu():
    with slurm_cluster() as environment:
        def ask(*gpus):
            machine(*gpus)
            return subprocess.run(
                [ROOT / "ci/slurm/list-gpus.sh", "my build/gpus.txt"], timeout=90,
                env={**environment, "PATH": f"{Path.cwd()}/bin:{environment['PATH']}",
                     "SHARD_OPTIONS": ""}).returncode

        assert ask("9.0") == 0 and Path("my build/gpus.txt").read_text() == "9.0\n"
        assert ask() == 2


@pytest.mark.parametrize("goals, expected", [
    (["regress"], {"libgsl-dev"}),
    (["test"], {"libgsl-dev", "python3-scipy"}),
    (["lint"], {"libgsl-dev", "clang-tidy"}),
    (["lint", "test"], {"libgsl-dev", "python3-scipy", "clang-tidy"}),
    ([], {"libgsl-dev", "python3-scipy", "clang-tidy"})])
def test_setup_installs_what_the_goals_need(goals, expected):
    program("bin/dpkg-query", "exit 1")
    program("bin/sudo", 'exec "$@"')
    program("bin/apt-get", 'echo "apt-get $*"')
    said = make("setup", *goals, *(f"--assume-old={goal}" for goal in goals))
    [line] = [line for line in said.splitlines() if line.startswith("apt-get install")]
    assert set(line.split()) & {"libgsl-dev", "python3-scipy", "clang-tidy"} == expected
