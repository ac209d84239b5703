"""The mutation benchmark: its sites, what it leaves of them, and what counts as caught."""
import json
import re
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import PLAIN, ROOT

sys.path.append(str(ROOT))
from bench import gating  # noqa: E402
from bench.mutants import device_code, outcomes, sites, trial  # noqa: E402

BUILT_IN = sites.find_all(ROOT / "kernels")


def mutants_of(body, before=""):
    head = f"{before}__global__ void k(float *x, float gain, int i, int j, int n) {{\n"
    return [site.mutated[len(head):-len("\n}\n")]
            for site in sites.find_in({"w/k.cu": f"{head}{body}\n}}\n"})]


@pytest.mark.parametrize("body, left", [
    ("__syncthreads();", "(void)0;"),
    ("if (n) __syncwarp(~0U);", "if (n) (void)0;"),
    ("cg::this_grid().sync();", "(void)0;"),
    ("__pipeline_wait_prior(0);", "(void)0;"),
    ('asm volatile("bar.sync 1, 64;");', "(void)0;"),
    ("j = __syncthreads_or(j);", "j = (bool)(j);"),
    ("if (i < n) x[i] = 0;", "if (true) x[i] = 0;"),
    ("if (i >= n) return;", "if (false) return;"),
    ("if (i >= n || j >= n) return;", "if (false || false) return;"),
    ("if (i < n && x[i] > gain) j++;", "if (true && x[i] > gain) j++;"),
    ("gain = i >= 0 ? x[i] : 0;", "gain = true ? x[i] : 0;"),
    ("gain = i ? x[i - 1] : 0;", "gain = true ? x[i - 1] : 0;"),
    ("bool exists = i < n;", "bool exists = true;"),
    ("gain = x[min(i, n - 1)];", "gain = x[(i)];"),
    ("gain = x[max(i - 1, 0)];", "gain = x[(i - 1)];")])
def test_what_is_left_of_a_site(body, left):
    assert mutants_of(body) == [left]


@pytest.mark.parametrize("body", [
    "for (; i < n; i++) x[i] = 0;", "if (gain > n) return;", "if (x[i] < n) j++;",
    "if (threadIdx.x == 0) x[0] = 0;", "j = min(j, i);", "j = __shfl_sync(~0U, j, 0);",
    "/* __syncthreads(); */", 'printf("if (i < n)");', 'asm("prmt.b32 %0, %1, %2, 0;");'])
def test_what_is_no_site(body):
    assert mutants_of(body) == []


def test_host_code_is_left_alone():
    assert mutants_of("", "void launch(int i, int n) {\n    if (i < n)\n        go();\n}\n") == []


def test_each_call_of_a_bounds_test_is_a_site():
    fits = "__device__ bool fits(int i, int n) {\n    return i >= 0 && i < n;\n}\n"
    assert mutants_of("j = fits(i, n) + fits(j, n);", fits) == [
        "j = true + fits(j, n);", "j = fits(i, n) + true;"]
    assert mutants_of("j = tile->sides[0].fits(i, n);", fits) == ["j = true;"]


@given(st.text(alphabet='ab/*"\\#\n ;'))
def test_blanking_comments_keeps_every_offset(text):
    code = device_code.only_code(text)
    assert len(code) == len(text)
    assert all(new == old or (new == " " and old != "\n") for old, new in zip(text, code))


def test_every_barrier_of_the_built_in_kernels_is_a_site():
    written = sorted((str(path.relative_to(ROOT / "kernels")), number)
                     for path in ROOT.glob("kernels/*/*") if not path.name.startswith("peer_")
                     for number, line in enumerate(path.read_text().splitlines(), 1)
                     if re.search(r"\b__sync|_wait_prior|\.sync\(", line))
    assert written == sorted((site.file, site.line) for site in BUILT_IN if ":barrier" in site.name)
    assert any(file.startswith("fstat/") for file, _ in written)


def test_built_in_mutants_differ_and_keep_their_lines():
    assert len({site.name for site in BUILT_IN}) == len(BUILT_IN)
    assert len({site.mutated for site in BUILT_IN}) == len(BUILT_IN)
    for site in BUILT_IN:
        original = (ROOT / "kernels" / site.file).read_text()
        assert site.mutated != original and site.mutated.count("\n") == original.count("\n")


def test_the_reviews_fit_todays_code():
    assert set(sites.read_reviews(BUILT_IN).values()) == {"harmless", "ordinary"}


@pytest.mark.parametrize("entry, remedy", [
    ("code = i < n", "`because`"), ("code = i < m\nbecause = It is so.", "review the entry again")])
def test_a_review_needs_a_reason_and_lapses_with_its_code(entry, remedy):
    Path("reviewed.ini").write_text(f"[harmless w/k.cu:k:guard1]\n{entry}\n")
    with pytest.raises(SystemExit, match=remedy):
        sites.read_reviews([sites.Site("w/k.cu:k:guard1", 1, "i < n", "")], Path("reviewed.ini"))


@pytest.mark.parametrize("status, verdict, reason, checks", [
    (1, "slower", "", []), (2, "unresolved", "", []), (3, "missing", "", []),
    (3, "failed", "wrong output: y[1]: expected 1, actual 2", ["timed size"]),
    (3, "failed", "at the small size (--small): its process timed out", ["small size"]),
    (3, "failed", "compute-sanitizer's racecheck: a read races with a write", ["racecheck"]),
    (3, "failed", "compute-sanitizer's memcheck: X. Whether the base has this too is not known",
     [])])
def test_which_check_caught_it(status, verdict, reason, checks):
    case = {"name": "w/c", "verdict": verdict, "reason": reason}
    assert list(trial.checks_that_failed({"exit_status": status, "cases": [case]})) == checks


def test_a_later_command_goes_on_where_the_last_was_cut_short():
    caught, lucky, unjudged, edited, untried = five = BUILT_IN[:5]
    first = outcomes.Outcomes.read(Path("log"), five, set())
    first.add(caught, "quick", {"outcome": "rejected", "checks": {"small size": ""}})
    first.add(lucky, "quick", {"outcome": "survived", "exit_status": 1})
    first.add(unjudged, "quick", {"outcome": "not judged", "output": ""})
    Path("log").write_text(Path("log").read_text() + json.dumps(
        {**first.latest[caught.name], "site": edited.name}) + '\n{"site": "cut')
    later = outcomes.Outcomes.read(Path("log"), five, set())
    due = [[site for site in five if later.is_due(site, stage)] for stage in trial.GATE_STAGES]
    assert due == [[unjudged, edited, untried], [lucky], []]
    assert later.describe(lucky) == "only slower" and Path("log").read_text().endswith("}\n")
    assert later.summarise([caught], {"rejected"}) and not later.summarise(five, {"rejected"})
    later.harmless.add(caught.name)
    assert not later.summarise([caught], {"rejected", "harmless"})


COPY_H = """#include <kernelgate.h>
KG_INLINE void copy_first(const uint8_t *x, uint8_t *y, int i, int n) {
    if (i < n)
        y[i] = x[i];
}
KG_INLINE int limited(int i, int n) {
    return i < n ? i : n;
}
KG_INLINE int unused(int i, int n) {
    return i < n ? i : n;
}
"""
COPY_C = """#include "kernels/copy/copy.h"
static void setup(kg_run *run) {
    kg_input(run, "x", KG_U8, 64);
    kg_fill_random(run, "x", 1, 9);
    kg_declare_plain(run, "y", KG_INOUT, KG_U8, 64, 0, 0);
}
static void reference(kg_run *run) { __builtin_memcpy(kg_data(run, "y"), kg_data(run, "x"), 50); }
static void on_host(kg_run *run) {
    for (int i = 0; i < 64; i++)
        copy_first(kg_data(run, "x"), kg_data(run, "y"), limited(i, kg_count(run, "x")), 50);
}
static const struct kg_case cases[] = {{"some", .cpu = on_host}};
static const struct kg_workload copy = {"copy", .setup = setup, .reference = reference,
                                        KG_CASES(cases)};
KG_MODULE(&copy);
"""


def test_mutants_are_built_and_judged_through_make(tmp_path):
    Path("workload/kernels/copy").mkdir(parents=True)
    Path("workload/kernels/copy/copy.h").write_text(COPY_H)
    Path("workload/copy.c").write_text(COPY_C)
    trials = trial.Trials(tmp_path / "original", [f"KERNELGATE={PLAIN}", "DEVICE=cpu", "BASE=HEAD"],
                          threading.Semaphore(), float("inf"))
    gating.copy_starter(Path("workload"), trials.original)
    gating.commit_all(trials.original)
    gating.build(trials.original, "modules", *trials.variables)
    assert trials.faults_without_mutation(["copy"]) == {}
    fingerprint = trials.fingerprint(trials.original, "copy")
    found = sites.find_all(trials.original / "kernels")
    wrong, harmless, unused = (trials.run(site, fingerprint, "quick") for site in found)
    assert (wrong["outcome"], wrong.get("exit_status")) == ("rejected", 3), wrong
    assert "y[50]" in wrong["checks"]["timed size"]
    assert (harmless["outcome"], unused["outcome"]) == ("survived", "same machine code")

    (trials.original / "kernels/copy/copy.h").write_text(found[0].mutated)
    assert "y[50]" in trials.faults_without_mutation(["copy"])["copy"]
