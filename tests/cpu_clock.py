"""Times that no load on the machine changes. See cpu_clock.c."""
import functools
import subprocess

from support import ROOT, lasting_folder


@functools.cache
def variables():
    library = lasting_folder("clock") / "cpu_clock.so"
    subprocess.run(["cc", "-shared", "-fPIC", ROOT / "tests/cpu_clock.c", "-o", library],
                   check=True)
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}


def use(monkeypatch):
    for name, value in variables().items():
        monkeypatch.setenv(name, value)
