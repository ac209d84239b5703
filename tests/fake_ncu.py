"""Stands in for ncu. Its report is the pages in counters.json, where the program runs."""
import csv
import io
import json
import lzma
import os
import re
import subprocess
import sys
from pathlib import Path

DENIED = ("==ERROR== ERR_NVGPUCTRPERM - The user does not have permission to access NVIDIA GPU "
          "Performance Counters on the target device 0.\n")
RECORDINGS = Path(__file__).parent / "recordings/counters"
VALUED = ("--kernel-id", "--log-file", "--export", "--import")


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    return text.getvalue()


def raw_page(symbol, ns, **metrics):
    """Made up, in the form of the real one."""
    row = {"ID": 0, "Kernel Name": symbol, "Block Size": "(256, 1, 1)", "Grid Size": "(512, 1, 1)",
           "launch__registers_per_thread": 32, "gpu__time_duration.sum": ns,
           "sm__cycles_active.avg": ns * 1.98, "device__attribute_multiprocessor_count": 132,
           **metrics}
    return as_csv([row, [""] * len(row), row.values()])


def recorded_page(symbol, name):
    return f'"Kernel Name","{symbol}",\n' + lzma.decompress(
        (RECORDINGS / f"{name}.csv.xz").read_bytes()).decode()


def install():
    tool = Path(os.environ["KERNELGATE_NCU"])
    tool.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{__file__}" "$@"\n')
    tool.chmod(0o755)


def main(words):
    options = {}
    while words and words[0].startswith("--"):
        name, _, value = words.pop(0).partition("=")
        options[name] = words.pop(0) if name in VALUED else value
    log = Path(options["--log-file"])
    if "--import" in options:
        log.write_text(json.loads(Path(options["--import"]).read_text())[options["--page"]])
        return
    assert options["--clock-control"] == "none" and int(options["--launch-count"]) > 0
    subprocess.run(words, check=True)
    pages = json.loads(Path("counters.json").read_text())
    pattern = re.fullmatch(r"::regex:([^:]*):1", options["--kernel-id"])[1]
    if os.environ.get("WITHHELD"):
        log.write_text(DENIED)
    elif re.search(pattern, pages["symbol"]):
        Path(options["--export"]).write_text(json.dumps(pages))


if __name__ == "__main__":
    main(sys.argv[1:])
