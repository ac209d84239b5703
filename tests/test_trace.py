"""Running a command under the tracer: what it sees, and what it refuses."""
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from support import commit_all
from traced import PROGRAM, gate, launches, measure, write_program

pytestmark = pytest.mark.usefixtures("fake_gpu")
WORK = 'launch("work", 10000, 5)'
GRAPH = 'launch("replayed", 10000, 50, graph=True)'


@pytest.mark.sanitized
def test_the_cases_are_the_total_ranges_kernels_rest_and_copies():
    write_program("""
launch("big", 100000, 3)
launch("small", 100)
with nvtx_range("step"):
    launch("big", 100000, 2, graph=True)
    cuda.fake_copy(8, 50000)
    cuda.fake_copy(1, 70000)
cuda.fake_copy(2, 100)""")
    cases = measure()
    assert launches(cases) == {"total": 7, "range/step": 3, "kernel/big": 5, "rest": 1,
                               "kernel/copy on device": 1, "copies/to_device": 1}
    assert cases["total"]["median_ns"] == pytest.approx(550100, rel=3e-4)
    assert [name for name, case in cases.items() if case["bound"] == "host"] == ["copies/to_device"]
    assert {case["provenance"]["timer"] for case in cases.values()} == {"trace"}
    assert list(measure("--filter", "kernel/small")) == ["kernel/small"]


def test_list_names_the_cases_of_a_program():
    write_program(f"{WORK}\ncuda.fake_copy(1, 70000)")
    listed = json.loads(gate("list", "--format=json").stdout)["cases"]
    assert {case["name"]: case["kind"] for case in listed} == {
        "total": "device-bound", "kernel/work": "device-bound", "copies/to_device": "host-bound"}
    write_program(f"{WORK}\nraise SystemExit('it broke')")
    assert "it broke" in gate("list", status=2).stderr


def test_a_projects_traced_command_is_not_mistaken_for_the_built_in_workloads():
    write_program(WORK)
    Path("kernelgate.ini").write_text(f"[general]\ntrace = {' '.join(PROGRAM)}\n")
    assert "kernel/work" in gate("list", program=None).stdout
    assert "run --rounds 1" in gate("check", program=None, status=2).stderr


def test_ranges_nest_overlap_and_reach_threads_that_have_none():
    write_program("""
import threading
def in_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
def in_own_range():
    with nvtx_range("own"):
        launch("k", 9000, 8)
with nvtx_range("outer"):
    launch("k", 9000, 1)
    started = nvtx(START, b"over\\tlap")
    with nvtx_range("outer"), nvtx_range("inner"):
        launch("k", 9000, 2)
    in_thread(lambda: launch("k", 9000, 4))
    in_thread(in_own_range)
launch("k", 9000, 16)
nvtx(END, started)
nvtx(POP)
launch("k", 9000, 32)""")
    assert launches(measure("--filter", "range")) == {
        "range/outer": 7, "range/inner": 2, "range/own": 8, "range/over lap": 30}


def test_child_processes_add_up_and_a_fork_adds_nothing_twice():
    write_program(f"{WORK}\nif os.fork():\n    os.wait()")
    twice = ("sh", "-c", '"$@" && "$@"', "sh", *PROGRAM)
    assert launches(measure(program=twice))["kernel/work"] == 10


def test_a_helper_that_only_starts_cuda_may_end_as_it_likes():
    write_program(f"if not os.fork():\n    cuda.fake_start()\n    os._exit(0)\nos.wait()\n{WORK}")
    assert launches(measure())["total"] == 5


@pytest.mark.parametrize("ending", [
    "os._exit(0)", "ctypes.CDLL(None).quick_exit(0)", "os.kill(os.getpid(), 15)",
    "os.execv('/bin/true', ['true'])",
    f"\n    with contextlib.suppress(OSError): os.execv('/', ['/'])\n    {GRAPH}; os._exit(0)"])
def test_a_fork_is_traced_however_it_ends(ending):
    write_program(f"""
if not os.fork():
    {WORK}; {ending}
assert os.wait()[1] == (15 if {"kill" in ending} else 0)
{WORK}""")
    assert launches(measure())["total"] == (60 if GRAPH in ending else 10)


def test_the_tracer_leaves_errno_and_the_programs_files_alone():
    write_program(f"""
{WORK}
os.closerange(3, 100)
own = open("own", "w")
calls = ctypes.CDLL(os.environ["FAKE_CUDA"], use_errno=True)
ctypes.set_errno(77)
calls.fake_launch(b"work", 1000, 50000, 1, False)
assert ctypes.get_errno() == 77""")
    assert launches(measure())["total"] == 50005 and not Path("own").read_text()


def test_an_empty_graph_is_no_loss():
    write_program(f'launch("none", 1, 0, graph=True); {GRAPH}')
    assert launches(measure())["total"] == 50


def test_memory_does_not_grow_with_the_launches():
    write_program("""
import resource
with nvtx_range("loop"):
    launch("k", 2000, 300000)
    early = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    launch("k", 2000, 700000)
assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - early < 2048""")
    assert set(launches(measure()).values()) == {10 ** 6}


def test_the_first_run_is_discarded_and_nothing_is_left(tmp_path):
    write_program("""
with open("runs", "a") as runs:
    launch("work", 10000, 1 if runs.tell() else 50)
    runs.write("x")""")
    Path("scratch").mkdir()
    cases = measure(rounds=2, TMPDIR=f"{tmp_path}/scratch")
    assert [taken["launches"] for taken in cases["total"]["rounds"]] == [1, 1]
    assert Path("runs").read_text() == "xxx" and not os.listdir("scratch")


def test_arguments_stay_text_and_assignments_apply():
    words = ["a b", "$(touch spoilt)", "--help", "--", "", "'"]
    write_program(f"import sys\nassert sys.argv[1:] == {words} and os.environ['X'] == '1'\n{WORK}")
    assert "total" in measure(program=("env", "X=1", *PROGRAM, *words))


def test_the_settings_name_the_command_and_it_runs_in_their_folder(monkeypatch):
    write_program(WORK)
    Path("kernelgate.ini").write_text(f"[general]\ntrace = {sys.executable} 'program.py'\n")
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    assert measure(program=None)["total"]["provenance"]["source"] == "project"


@pytest.mark.parametrize("ending, options, message", [
    ("raise SystemExit('it went wrong')", (), "exited with status 1: it went wrong"),
    ("os.abort()", (), "signal 6"),
    ("import time; time.sleep(60)", ("--timeout", 1), "raise --timeout")])
@pytest.mark.parametrize("preload", [(), ("--preload", "json")])
def test_a_program_that_fails_is_failed(ending, options, message, preload):
    write_program(f"{WORK}\n{ending}")
    case, = measure(*options, *preload, status=3).values()
    assert case["status"] == "failed" and message in case["message"]


@pytest.mark.parametrize("text, variables, complaint", [
    ("", {}, "launched no kernel"),
    ("cuda.fake_copy(8, 900)", {}, "launched no kernel"),
    (f"{WORK}; ctypes.CDLL(None)._exit(0)", {}, "before its records were flushed"),
    (f"{WORK}; count('dropped').value = 3", {}, "CUPTI dropped 3 records"),
    (f"{WORK}; flag('spoilt').value = True", {}, "illegal memory access"),
    (f"{WORK}; flag('records_go_elsewhere').value = True; {WORK}", {}, "5 of its 10 launches"),
    (f"{GRAPH}; flag('records_go_elsewhere').value = True; {WORK}", {}, "0 of its 5 launches"),
    (f"{WORK}; flag('records_go_elsewhere').value = True; {GRAPH}", {}, "graph was not recorded"),
    (f"{GRAPH}; cuda.cuptiFinalize(); {WORK}", {}, "detached CUPTI"),
    (f"{WORK}; cuda.fake_instantiate(4)", {}, "from the device"),
    (f"{WORK}; cuda.fake_load(b'__cuda_syscall_cnpv2LaunchDeviceV2', 34)", {}, "from the device"),
    (WORK, {"KERNELGATE_TRACE_NOTHING": "1"}, "unset it"),
    (WORK, {"KERNELGATE_CUPTI": "/no/libcupti.so"}, "CUPTI cannot be loaded"),
    (WORK, {"FAKE_FUTURE": "1"}, "upgrade kernelgate"),
    (WORK, {"FAKE_PROFILER": "1"}, "another profiler"),
    (WORK, {"CUDA_INJECTION64_PATH": "/nsight.so"}, "another profiler")])
def test_a_trace_that_cannot_be_trusted_is_refused(text, variables, complaint):
    write_program(text)
    assert complaint in gate("regress", status=2, **variables).stderr


@pytest.mark.parametrize("options, program, complaint", [
    ((), ("./absent",), "./absent: no such command"), ((), ("absent",), "no such command"),
    (("--",), None, "give one command"), (("--trace", "a"), PROGRAM, "give one command"),
    (("--trace", "a && b"), None, "sh -c"), (("--trace", "'a"), None, "quotes"),
    (("--exec", "a {out}"), PROGRAM, "do not go together"),
    (("--device", "cpu"), PROGRAM, "only on a GPU"), (("--small",), PROGRAM, "for modules"),
    (("--preload", "no_such_module"), PROGRAM, "cannot be imported")])
def test_bad_commands(options, program, complaint):
    assert complaint in gate("run", *options, program=program, status=2).stderr


def test_without_a_gpu_nothing_is_traced():
    Path(os.environ["FAKE_HOME"], "backend-cuda.so").unlink()
    assert "no GPU" in gate("run", status=2).stderr


def preloading(text, program=PROGRAM):
    """What kernelgate says, and how often the module was imported in four runs."""
    Path("site").mkdir()
    write_program(f"open('imports', 'a').write('x')\n{text}", "site/heavy.py")
    Path("site/sitecustomize.py").write_text("import builtins\nbuiltins.customised = True\n")
    write_program(f"import heavy\nassert customised and __name__ == '__main__'\n{WORK}")
    said = gate("run", "--rounds", 3, "--preload", "json, heavy", program=program,
                PYTHONPATH=f"{os.environ['PYTHONPATH']}:{Path.cwd()}/site").stderr
    return said, len(Path("imports").read_text())


def test_with_preload_the_imports_are_made_once():
    said, imports = preloading("")
    assert imports == 1 and "fresh process" not in said


def test_imports_that_start_cuda_get_fresh_processes():
    said, imports = preloading("cuda.fake_start()")
    assert imports == 4 and "those imports start CUDA" in said


def test_a_python_that_is_not_the_whole_command_gets_fresh_processes():
    said, imports = preloading("", (shutil.which("sh"), "-c", '"$@"; true', "sh", *PROGRAM))
    assert imports == 4 and "not Python itself" in said


def test_an_interrupted_run_leaves_no_scratch_folder(tmp_path_factory):
    temporary = tmp_path_factory.mktemp("temporary")
    write_program("""import time; launch("k", 7000)
os.kill(int(open(f"/proc/{os.getppid()}/stat").read().rpartition(")")[2].split()[1]), 15)
time.sleep(9)""")
    gate("regress", status=-15, TMPDIR=str(temporary))
    assert not list(temporary.iterdir())


def test_its_own_report_makes_no_checkout_dirty():
    write_program('launch("k", 7000)')
    commit_all()
    gate("regress", "--base=HEAD")
    assert not measure()["total"]["provenance"].get("dirty")
