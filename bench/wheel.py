"""A first use of the wheel, on a GPU: python3 -m bench.wheel build/kernelgate-*.whl

Run it with a Python that has PyTorch, Triton and pytest. It installs the wheel in a new virtual
environment that borrows those, and gates a slower Triton kernel in a new repository. The toolkit is
taken off the PATH and the loader's path, and covered in a mount namespace of the benchmark's own
where the system allows one. It exits 1 if a limit is missed or the kernel is not found."""
import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from pathlib import Path

from bench.toolkit import NVCC, cuda_home

MOST_INSTALL_S, MOST_BYTES = 10, 15e6
NVIDIAS_WHEELS = Path(sysconfig.get_path("purelib"), "nvidia")
KERNEL = """import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def scale_kernel(x, y, count, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + index, 2 * tl.load(x + index, mask=index < count), mask=index < count)


def scale(x):
    y = torch.empty_like(x)
    scale_kernel[(triton.cdiv(x.numel(), BLOCK),)](x, y, x.numel(), BLOCK=BLOCK)
    return y
"""
TEST = """import torch

from scaling import scale


def test_scale():
    x = torch.randn(1 << 24, device="cuda")
    for _ in range(20):
        y = scale(x)
    assert torch.equal(y, 2 * x)
"""
COMMIT = ("git init -q && git add . && "
          "git -c user.name=Bench -c user.email=bench@example.invalid commit -qm Start")
COVER = ["unshare", "--map-root-user", "--mount", "sh", "-c",
         'mount -t tmpfs none "$0" && exec "$@"']


def without_toolkit(variable: str) -> str:
    return os.pathsep.join(
        folder for folder in os.environ.get(variable, "").split(os.pathsep)
        if folder and not (NVCC and Path(folder).resolve().is_relative_to(cuda_home())))


def make_environment(folder: Path) -> dict[str, str]:
    venv.create(folder, symlinks=True)
    packages, = folder.glob("lib/python3*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    if NVIDIAS_WHEELS.exists():
        (packages / "nvidia").symlink_to(NVIDIAS_WHEELS)
    return {**{name: value for name, value in os.environ.items()
               if not name.startswith(("CUDA_HOME", "CUDA_PATH", "KERNELGATE_"))},
            "PATH": f"{folder}/bin{os.pathsep}{without_toolkit('PATH')}",
            "LD_LIBRARY_PATH": without_toolkit("LD_LIBRARY_PATH"),
            "KERNELGATE_CACHE": str(folder / "cache"), "TRITON_CACHE_DIR": str(folder / "triton")}


def find_cover() -> list[str]:
    cover = [*COVER, str(cuda_home())] if NVCC and shutil.which("unshare") else []
    # PyTorch's own libraries may be links into the toolkit.
    probe = ["ls", "-L", "/", *map(str, NVIDIAS_WHEELS.glob("*/lib/*.so*"))]
    works = bool(cover) and not subprocess.run(cover + probe, stdout=subprocess.DEVNULL).returncode
    print("The toolkit is", "covered." if works else "only off the paths.", flush=True)
    return cover if works else []


def try_wheel(wheel: Path, scratch: Path) -> bool:
    environment, cover = make_environment(scratch / "env"), find_cover()
    project = scratch / "project"

    def run(*command: str) -> tuple[int, float]:
        start = time.monotonic()
        status = subprocess.run([*cover, *command], cwd=project, env=environment).returncode
        seconds = time.monotonic() - start
        print(f"`{' '.join(command)}` exited with {status} after {seconds:.1f} s", flush=True)
        return status, seconds

    project.mkdir()
    (project / "scaling.py").write_text(KERNEL)
    (project / "test_scaling.py").write_text(TEST)
    subprocess.run(COMMIT, shell=True, cwd=project, check=True)
    failed, install_s = run("python3", "-m", "pip", "install", "-q", "--no-index", str(wheel))
    run("kernelgate", "doctor")
    run("kernelgate", "init")
    (project / "scaling.py").write_text(KERNEL.replace("BLOCK = 1024", "BLOCK = 128"))
    status, _ = run("kernelgate", "regress", "--base", "HEAD")
    print(f"The wheel has {wheel.stat().st_size / 1e6:.1f} MB.")
    if failed or status != 1 or install_s >= MOST_INSTALL_S or wheel.stat().st_size >= MOST_BYTES:
        return False
    cases = json.loads((project / "build/report/comparison.json").read_text())["cases"]
    return any(case["verdict"] == "slower" and "test_scale" in case["name"] for case in cases)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(0 if try_wheel(Path(sys.argv[1]).resolve(), Path(temporary)) else 1)
