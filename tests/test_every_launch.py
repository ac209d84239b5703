"""Faults that one launch on fixed inputs does not show, and right code that looks like them."""
import json
from pathlib import Path

import pytest

import traced
from backends import gate, install_backend
from support import BUILD, kernelgate


def options(device, case, settings):
    return ["--load", BUILD / "fixtures" / device / "lapses.so", "--filter", f"lapses/{case}",
            *(f"--set={name}={value}" for name, value in settings.items())]


@pytest.fixture(params=["cpu", "fake", pytest.param("cuda", marks=pytest.mark.gpu)])
def run(request):
    """One round of the case, which is returned."""
    if request.param == "fake":
        request.getfixturevalue("fake_gpu")

    def take_round(status, **settings):
        common = ["--rounds=1", "-o", "run.json"]
        if request.param == "fake":
            traced.gate("run", "--device=cuda", *common, *options("cpu", "fake_gpu", settings),
                        status=status, program=None)
        else:
            kernelgate("run", "--device", request.param, *common,
                       *options(request.param, "double", settings), status=status)
        return json.loads(Path("run.json").read_text())["cases"][0]
    return take_round


@pytest.mark.parametrize(
    "settings", [{}, {"jitter": 0.005}, {"jitter": 0.005, "copy": "observed"}, {"pinned": "yes"}],
    ids=["steady", "varying", "observed", "pinned"])
class TestEveryLaunch:
    def test_right_output_passes(self, run, settings):
        assert len(run(0, **settings)["rounds"][0]["samples_ns"]) >= 5

    def test_one_wrong_launch_in_ten_fails(self, run, settings):
        case = run(3, lapse="sometimes_wrong", **settings)
        assert case["wrong_output"]
        assert "y[255]" in case["message"] and "timed launch 5," in case["message"]

    def test_an_earlier_launchs_output_does_not_stand_in(self, run, settings):
        assert "never written" in run(3, lapse="sometimes_idle", **settings)["message"]


def test_the_checks_keep_a_pinned_output_out_of_the_hosts_caches():
    install_backend("tests/pinning_backend.c")
    gate("run", "--device=cuda", "--rounds=1", "-o", "run.json",
         *options("cpu", "fake_gpu", {"pinned": "yes"}))
    case, = json.loads(Path("run.json").read_text())["cases"]
    assert set(case["rounds"][0]["samples_ns"]) == {1000}
    assert "digest" in case["outputs"]["y"], "both ways of reading it must give one digest"


@pytest.mark.parametrize("first", range(10))
def test_a_long_launch_fails_whichever_of_ten_is_wrong(first):
    settings = {"lapse": "sometimes_wrong", "first_lapse": first, "wait_us": 3000}
    kernelgate("run", "--device=cpu", "--rounds=1", "-o", "run.json",
               *options("cpu", "double", settings), status=3)
    assert "y[255]" in json.loads(Path("run.json").read_text())["cases"][0]["message"]


def test_a_kept_result_fails_beside_an_output_that_follows_its_input(run):
    message = run(3, lapse="keeps_result")["message"]
    assert "keeps an earlier result: on other inputs 'y'" in message and "in prepare" in message


def test_an_input_that_setup_copied_is_left_as_it_is(run):
    assert run(0, lapse="uses_copy")["status"] == "ok"


def test_check_finds_a_kept_result_too(device):
    done = kernelgate("check", "--device", device,
                      *options(device, "double", {"lapse": "keeps_result"}), status=3)
    assert "keeps an earlier result" in done.stdout


def test_a_dump_holds_the_usual_inputs(device):
    for folder, settings in (("changed", {}), ("held", {"lapse": "uses_copy"})):
        kernelgate("check", "--device", device, "--dump", folder,
                   *options(device, "double", settings))
    assert len({Path(folder, "lapses/double/x.bin").read_bytes()
                for folder in ("changed", "held")}) == 1


def on_default_stream(command, case, status):
    return kernelgate(command, "--device", "cuda", *options("cuda", case, {}),
                      *(["--rounds=1", "-o", "run.json"] if command == "run" else []),
                      status=status).stdout


@pytest.mark.gpu
@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize("case, status, remedy", [
    ("default_stream", 0, ""), ("default_stream_may_wait", 0, ""),
    ("default_stream_unflagged", 3, "KG_DEFAULT_STREAM"),
    ("default_stream_no_graph", 3, "KG_DEFAULT_STREAM"),
    ("default_stream_waits", 3, "KG_SYNCHRONISES")])
def test_check_and_run_agree_on_the_default_stream(command, case, status, remedy):
    assert remedy in on_default_stream(command, case, status)


@pytest.mark.gpu
def test_the_default_stream_is_timed_on_the_device():
    on_default_stream("run", "default_stream", 0)
    assert json.loads(Path("run.json").read_text())["cases"][0]["bound"] == "device"


@pytest.mark.gpu
def test_the_default_stream_is_checked_where_launches_block():
    done = kernelgate("check", "--device", "cuda", *options("cuda", "default_stream", {}),
                      env={"CUDA_LAUNCH_BLOCKING": "1"})
    assert "1 ok" in done.stdout
