"""A user's shell, git repository and copy of our documentation's examples."""
import os
import re
import subprocess
import sys
from pathlib import Path

from support import ROOT

sys.path.append(str(ROOT))
from bench.toolkit import NVCC, cuda_home  # noqa: E402, F401

GIT_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, **{
    f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))}}
# `make test` exports its own variables, which a user's shell would not have.
OUR_VARIABLES = ("MAKEFLAGS", "MAKELEVEL", "BUILD", "DEVICE", "FILTER", "CFLAGS", "ARGS", "BASE",
                 "SANITIZE")


def shell(script, folder=".", succeeds=True, **variables):
    """Returns stdout and stderr together."""
    inherited = {name: value for name, value in os.environ.items() if name not in OUR_VARIABLES}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, text=True, timeout=900,
                          env={**inherited, **GIT_ENVIRONMENT, **variables},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert (done.returncode == 0) == succeeds, script + "\n" + done.stdout
    return done.stdout


# The example's real speed on a busy processor must not decide a test. Its slowdown is ninefold.
WIDE_CPU_MARGIN = "sed -i 's/^host_threshold.*/host_threshold = 150/' kernelgate.ini"


def commit(folder="."):
    shell("git init -q && git add -A && git commit -qm state", folder)


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def code_blocks(page, section=None):
    """The language and text of each fenced block, of the page or of one of its main sections."""
    text = (ROOT / "docs" / page).read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].partition("\n## ")[0]
    return re.findall(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S)


def write_example(page, name):
    """Writes the block whose opening comment names this file."""
    text, = [text for _, text in code_blocks(page) if re.match(rf"(//|#) {name}\b", text)]
    Path(name).write_text(text)


def program(path, script):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def machine(*gpus, release="13.0"):
    """Writes stand-ins for nvidia-smi and nvcc into bin/."""
    program("bin/nvidia-smi", f"printf '%s\\n' {' '.join(gpus)}" if gpus else "exit 9")
    program("bin/nvcc", f"""case $1 in
        --version) echo 'Cuda compilation tools, release {release}, V{release}.1';;
        --list-gpu-arch) printf 'compute_%s\\n' 61 75 80 90;;
        esac""")
