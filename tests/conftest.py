import fcntl
import os
import signal
import sys

import pytest
from hypothesis import settings

import cpu_clock
import support
import traced
from support import BUILD, has_gpu

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, tmp_path_factory, monkeypatch):
    """Each test starts in an empty folder, outside any CI job, and sees a GPU only if it asks."""
    if not request.node.get_closest_marker("gpu"):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(support, "test_is_sanitized",
                        bool(request.node.get_closest_marker("sanitized")))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KERNELGATE_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    for name in ("CI", "GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "MAKEFLAGS",
                 "MAKELEVEL", "KERNELGATE_COMMIT", "PYTEST_XDIST_WORKER"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def quiet_machine(request, monkeypatch):
    """For a test that times work on the CPU. On a GPU, it has the machine to itself anyway."""
    if not request.node.get_closest_marker("gpu"):
        cpu_clock.use(monkeypatch)


@pytest.fixture
def no_charts(monkeypatch):
    support.leave_out_charts(monkeypatch)


@pytest.fixture
def fake_gpu(request, tmp_path_factory, monkeypatch):
    if not request.node.get_closest_marker("charts"):
        support.leave_out_charts(monkeypatch)
    traced.install(tmp_path_factory.mktemp("home"), monkeypatch)


@pytest.fixture
def notes_file(tmp_path_factory, monkeypatch):
    """Outside the project, for its code to say what ran. See traced.notes."""
    monkeypatch.setenv("NOTES", str(tmp_path_factory.mktemp("notes") / "notes"))
    open(os.environ["NOTES"], "x").close()


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU")
    config.addinivalue_line("markers", "charts: draws them on the fake GPU too")
    config.addinivalue_line("markers", "sanitized: measures under ASan and UBSan")
    # A version manager's shim takes ten times as long to start as Python itself.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    # Under nohup or `&` these are ignored, and the programs that tests interrupt would inherit
    # that. A handler is not inherited.
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    """A test on the GPU has the machine to itself."""
    with open(BUILD / "tests.lock", "a+") as lock:
        is_alone = item.get_closest_marker("gpu") and has_gpu()
        fcntl.flock(lock, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
        yield


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("no GPU")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(key, [])) for key in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
