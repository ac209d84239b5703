"""The process that runs one PyTorch peer: its job on stdin, its timing on stdout, both as JSON."""
import contextlib
import importlib
import importlib.util
import json
import sys


def main() -> None:
    installed = importlib.util.find_spec("torch") is not None
    timing = importlib.import_module("peers.torch_timing") if installed else None
    job = json.load(sys.stdin)
    missing = {"status": "not installed", "message": f"{sys.executable} has no PyTorch"}
    with contextlib.redirect_stdout(sys.stderr):
        answer = timing.run_job(**job) if timing else missing
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
