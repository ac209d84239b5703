"""kernelgate as its users install it, and projects for it to gate."""
import functools
import os
import shutil
import sys
import time
from pathlib import Path

from projects import commit, shell
from support import BUILD, ROOT, lasting_folder

NOT_SOURCES = shutil.ignore_patterns("build", ".git", ".deps", ".carry", "shared", "baselines",
                                     "recordings", "__pycache__", ".*_cache", ".hypothesis",
                                     "*.whl")
FAKE_DRIVER = BUILD / "fake/driver"


@functools.cache
def origin():
    """A repository of the working tree, which itself may have edits or no history."""
    folder = shutil.copytree(ROOT, lasting_folder("git") / "origin", ignore=NOT_SOURCES)
    commit(folder)
    return folder


def lend_objects(build, ahead_s=0):
    """They are of the same code, and make still compiles any whose source or header is absent."""
    objects = shutil.copytree(BUILD / "obj", Path(build, "obj"))
    stamp = time.time() + ahead_s
    for path in objects.rglob("*"):
        os.utime(path, (stamp, stamp))


def make_installed(target, stage):
    shell(f'make {target} BUILD="$B" DESTDIR="$STAGE" PREFIX=/opt/kg DEVICE=cpu '
          "WORKLOADS=histogram -o all -o \"$B/kernelgate\"", ROOT, STAGE=str(stage),
          B=os.path.relpath(BUILD, ROOT))


def wheel_build():
    """Variables for a `make wheel` that compiles little, even in sources that are fetched later."""
    build = lasting_folder("wheel")
    lend_objects(build / "wheel", ahead_s=3600)
    flags = {"CFLAGS": os.environ["CFLAGS"]} if "CFLAGS" in os.environ else {}
    return {"BUILD": str(build), **flags}


def pip_install(requirement, folder, **variables):
    """Into a new virtual environment, which borrows this Python's pip and pytest."""
    shell('''"$PYTHON" -m venv --without-pip --system-site-packages "$FOLDER"
        "$FOLDER/bin/python" -m pip install -q --no-index --no-cache-dir "$WHAT"''',
          PYTHON=sys.executable, FOLDER=str(folder), WHAT=str(requirement), **variables)
    return Path(folder).absolute()


def use_fake_driver(monkeypatch):
    """With the `fake_gpu` fixture: its back end gives way to a driver."""
    Path(os.environ["FAKE_HOME"], "backend-cuda.so").unlink()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(FAKE_DRIVER), prepend=os.pathsep)
