"""The observer sees every way to a file, changes no behaviour, and keeps a base's writes apart."""
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from projects import shell
from support import PLAIN

KEPT, CHECKOUT, TREE, LENT, LAYER = "a", "d", "e", "f", "g"


def observe(script, *plan, folder="."):
    """The finished process, and its record."""
    with tempfile.TemporaryDirectory() as own:
        Path(own, "plan").write_text("".join(
            f"{item}\0" for item in (KEPT + "/dev", KEPT + "/proc", *plan)))
        done = subprocess.run([PLAIN, "--observer", "/bin/sh", "-c", script], cwd=folder, text=True,
                              env={**os.environ, "KERNELGATE_OBSERVER": own}, capture_output=True,
                              timeout=60)
        return done, set(Path(own, "record").read_text().split("\0"))


def as_base(*more):
    here = Path.cwd()
    shell("mkdir -p checkout tree layer")
    return (f"{CHECKOUT}{here}/checkout", f"{TREE}{here}/tree", f"{LAYER}{here}/layer", *more)


def test_it_sees_static_programs_the_loader_threads_and_a_cleared_environment():
    Path("static.c").write_text("""#include <fcntl.h>
        #include <pthread.h>
        void *work(void *path) { open(path, O_RDONLY); return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, work, "data"); pthread_join(t, 0); }""")
    shell("""cc -static -pthread static.c -o static; touch data unused
             echo 'int k;' | cc -xc -shared -o libk.so -
             echo 'int main(void) {}' | cc -xc -o linked - -Wl,--no-as-needed,-rpath,"$PWD" -L. -lk
             cp /bin/sh interpreter; echo "#!$PWD/interpreter" >script; chmod +x script""")
    _, record = observe("env -i ./static; (./linked &  wait); ./script; cat absent; : >made")
    here = Path.cwd()
    assert {entry.replace(f"{here}/", " ") for entry in record if f"{here}/" in entry
            and (entry[0] != "a" or "absent" in entry)} == {
        "r static", "r data", "r linked", "r libk.so", "r script", "r interpreter", "a absent",
        "w made"}


@pytest.mark.parametrize("script, status, output", [
    ("exit 7", 7, ""), ("kill -SEGV $$", -signal.SIGSEGV, ""),
    ("trap 'echo caught' USR1; kill -USR1 $$; echo on", 0, "caught\non\n"),
    ("sleep 9 & kill -STOP $!; until grep -qi 'State:.t' /proc/$!/status; do :; done;"
     "kill $!; kill -CONT $!; wait $!; echo $?", 0, "143\n"),
    ("echo ${KERNELGATE_OBSERVER-unset}; ls /proc/self/fd", 0, "unset\n0\n1\n2\n3\n")])
def test_a_command_ends_as_it_would_alone(script, status, output):
    done, _ = observe(script)
    assert (done.returncode, done.stdout) == (status, output)


def test_every_spelling_of_the_checkout_leads_to_the_tree():
    plan = as_base(LENT + "data")
    shell("""mkdir checkout/data tree/src; echo new | tee checkout/file checkout/added >/dev/null
             echo old >tree/file; echo shared >checkout/data/set; echo beside >beside
             ln -s "$PWD/checkout" link; ln -s checkout/file relative
             cp /bin/true tree/program; cp /bin/false checkout/program""")
    here = Path.cwd()
    done, _ = observe(f"""cat {here}/checkout/file ../link/src/../file ../relative data/set
        cat {here}/checkout/../beside; {here}/link/program && echo ran; ls {here}/checkout
        cd {here}/checkout && cat file; echo spoilt >data/set""", *plan, folder="tree")
    assert done.stdout.split() == ["old", "old", "old", "shared", "beside", "ran", "data", "file",
                                   "program", "src", "old"]
    assert Path("checkout/data/set").read_text() == "shared\n"


PATHS = st.sampled_from(["f", "g", "d", "d/f", "d/e", "d/e/f", "n", "n/f", "l", "l/f"])
STEPS = st.builds(str.format, st.sampled_from([
    "echo x >{}", "echo y >>{}", "mkdir {}", "rmdir {}", "rm {}", "rm -r {}", "mv -T {} {}",
    "ln -sT /nowhere {}", "cp -RT {} {}", "test -f {0} && chmod 700 {0}",
    "truncate -s1 {}", "sed -i s/./z/ {}"]),
    PATHS, PATHS)
SHOW = "find . -printf '%p %y %m %l\\n' | sort; grep -r '' . | sort"


@settings(max_examples=30)
@given(st.lists(STEPS, min_size=3, max_size=10))
def test_a_base_sees_its_writes_as_real_and_the_real_files_stay(steps):
    for folder in "real", "shared", "layer":
        shutil.rmtree(folder, ignore_errors=True)
    shell("mkdir -p real/d/e; cd real; for f in f g d/f d/e/f; do echo $f >$f; done; ln -s d l;"
          "cp -a . ../shared")
    before = shell(f"set +e; {SHOW}; true", "shared")
    script = "".join(f"{step} 2>/dev/null; echo $?; " for step in steps) + SHOW
    expected = subprocess.run(script, shell=True, cwd="real", capture_output=True, text=True)
    assert observe(script, *as_base(), folder="shared")[0].stdout == expected.stdout
    assert shell(f"set +e; {SHOW}; true", "shared") == before


def test_a_long_folder_is_listed_whole_while_it_is_emptied():
    plan = as_base()
    shell("mkdir shared; cd shared; seq -f 'a-rather-long-name-for-a-file-%g' 700 | xargs touch")
    done, _ = observe("touch more; ls | wc -l; find . -type f -delete; ls | wc -l", *plan,
                      folder="shared")
    assert done.stdout.split() == ["701", "0"] and len(os.listdir("shared")) == 700


def test_a_hard_link_does_not_carry_a_write_to_the_real_file():
    plan = as_base()
    Path("cached").write_text("real")
    done, _ = observe("ln cached installed; echo more >>installed; cat installed", *plan)
    assert (done.stdout, Path("cached").read_text()) == ("realmore\n", "real")
