"""The hooks of PEP 517, which hand the work to make."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from write_wheel import metadata


def make(*arguments: str) -> None:
    if subprocess.run(["make", f"-j{len(os.sched_getaffinity(0))}", *arguments]).returncode:
        sys.exit("kernelgate could not be built. `make setup wheel` in a clone of it installs the "
                 "packages that it needs.")


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    """It is for this machine, so it bundles nothing, and no older C library is fetched."""
    with tempfile.TemporaryDirectory() as folder:
        make("wheel", "SYSROOT=", "BUNDLED=", f"WHEEL_FOLDER={folder}")
        wheel, = Path(folder).iterdir()
        shutil.copy(wheel, wheel_directory)
        return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    version, = re.findall(r'define KERNELGATE_VERSION "(.*)"', Path("suite/main.c").read_text())
    name = f"kernelgate-{version}.tar.gz"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "PKG-INFO").write_text(metadata(version))
        make("dist", f"ARCHIVE={folder}/{name}", f"ARCHIVE_OPTIONS=--add-file={folder}/PKG-INFO")
        shutil.copy(Path(folder, name), sdist_directory)
    return name
