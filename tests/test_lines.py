"""A finding's source lines, from the stored results to each report."""
import hashlib
import struct

from support import case, compare, steady

BASE = steady(10000, 10)
CONFLICTS = {"file": "src/tiles.cu", "line": 12, "code": "sum += tile[x][y];", "within": "tiles",
             "cause": "shared-memory bank conflicts", "measured": True, "before": 0,
             "after": 235e6, "unit": "count", "counted": None, "measure": "time", "share": 0.85}
WORDS = "src/tiles.cu:12: shared-memory bank conflicts, 0 -> 235 M; 85% of the added time"


def slower(*lines, name="w/a", stands_for=None):
    digest = stands_for or hashlib.md5(struct.pack("<10f", *BASE)).hexdigest()[:16]
    return case(name, steady(20000, 10), lines=[{**line, "stands_for": digest} for line in lines])


def judged(*lines, **keywords):
    return compare([case("w/a", BASE)], [slower(*lines, **keywords)], status=1)["cases"][0]


def test_a_measured_line_leads_and_only_against_its_own_base():
    guess = {**CONFLICTS, "line": 3, "measured": False}
    found = judged(guess, {**CONFLICTS, "line": 0}, CONFLICTS)
    assert found["lines"] == [CONFLICTS, guess] and found["clues"][0] == WORDS
    assert judged(guess)["clues"][0].startswith("src/tiles.cu:3: likely shared-memory")
    assert judged(CONFLICTS, stands_for="another")["lines"] == []
