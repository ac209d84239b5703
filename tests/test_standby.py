"""Workers start together, and each still gives a round of its own, alone."""
import json
import os
from pathlib import Path

import pytest

import waits
from support import by_name
from waits import SECOND, change, gate

# One line a round: the worker's own process, and the others with their states.
CENSUS = """printf '%s' "$1"
for process in /proc/[0-9]*; do
    [ "$process/cwd" -ef . ] && [ "${process#/proc/}" != "$1" ] || continue
    [ "$(cut -d '' -f 2 "$process/cmdline")" = --worker ] &&
        printf ' %s' "$(cut -d ' ' -f 1,3 --output-delimiter=: "$process/stat")"
done 2>/dev/null
echo
"""


def census_of(rounds, monkeypatch):
    waits.create(monkeypatch)
    Path("census.sh").write_text(CENSUS)
    change("/* SETUP */", 'char line[99]; sprintf(line, "sh census.sh %d >>census", getpid()); '
           'if (system(line)) abort();')
    gate("run", f"--rounds={rounds}", "--filter", SECOND, "-o", "run.json")
    return [line.split() for line in Path("census").read_text().splitlines()]


@pytest.mark.sanitized
def test_the_later_rounds_workers_sleep_through_each_round_and_none_is_left(monkeypatch):
    census = census_of(11, monkeypatch)
    workers = [own for own, *_ in census]
    assert len(set(workers)) == 11
    for batch in census[:8], census[8:]:
        for turn, (_, *others) in enumerate(batch):
            assert set(others) == {f"{later}:S" for later, *_ in batch[turn + 1:]}
    assert not any(os.path.exists(f"/proc/{worker}") for worker in workers)


def test_a_single_round_starts_a_single_worker(monkeypatch):
    (_, *others), = census_of(1, monkeypatch)
    assert not others


def test_a_fingerprint_does_not_depend_on_how_its_workers_started(monkeypatch):
    def fingerprints(rounds):
        gate("run", f"--rounds={rounds}", "-o", "build/run.json")
        cases = by_name(json.loads(Path("build/run.json").read_text()))
        return {name: (case["provenance"]["fingerprint"], case["provenance"]["used"])
                for name, case in cases.items()}

    waits.create(monkeypatch)
    Path("table.txt").write_text("one")
    change("/* SETUP */", 'if (getenv("TILE")) getpid(); fclose(fopen("table.txt", "r"));')
    assert fingerprints(1) == fingerprints(4)
