"""The process that runs PyTorch peers: jobs on stdin, a timing for each on stdout, both as JSON."""
import contextlib
import importlib
import importlib.util
import json
import sys


def main() -> None:
    installed = importlib.util.find_spec("torch") is not None
    timing = importlib.import_module("peers.torch_timing") if installed else None
    request = json.load(sys.stdin)
    missing = {"status": "not installed", "message": f"{sys.executable} has no PyTorch"}
    with contextlib.redirect_stdout(sys.stderr):
        answers = [timing.run_job(request["device"], **job) if timing else missing
                   for job in request["jobs"]]
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
