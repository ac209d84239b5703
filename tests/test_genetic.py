from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from support import check, kernelgate

CASE = "genetic/islands_256"


def evolve(device, **parameters):
    kernelgate("check", "--device", device, "--small", "--filter", CASE, "--dump", "dump",
               *(f"--set={name}={value}" for name, value in parameters.items()))
    return {path.stem: np.fromfile(path, np.uint32 if path.stem == "mates" else np.float32)
            for path in Path("dump", CASE).glob("*.bin")}


@pytest.mark.parametrize("parameters", [
    {"islands": 1, "agents": 3, "genes": 1, "period": 1},
    {"agents": 300, "genes": 259, "period": 0, "generations": 2},
    {"crossover": 1, "mutation": 1, "upset": 1, "transfers": "yes"},
])
def test_extreme_parameters(device, parameters):
    check(device, "genetic/islands_256", **parameters)


def test_mutations_stop_at_both_bounds(device):
    genes = evolve(device, crossover=0, mutation=1, generations=1)["evolved"]
    assert (genes.min(), genes.max()) == (-100, 100)


@pytest.mark.parametrize("upset", [0, 1])
def test_upset_reverses_the_tournament(device, upset):
    """With three agents, each meets both others. The champion replaces the worst beforehand."""
    result = evolve(device, islands=50, agents=3, genes=4, generations=1, upset=upset)
    fitness = -(result["population"].reshape(50, 3, 4) ** 2).sum(2)
    best, middle = fitness.argmax(1), fitness.argsort(1)[:, 1]
    mates_of_best = result["mates"].reshape(50, 3)[np.arange(50), best] % 3
    assert (mates_of_best == (middle if upset else fitness.argmin(1))).all()


def test_seed_changes_the_run(device):
    assert (evolve(device, seed=1)["mates"] != evolve(device, seed=2)["mates"]).any()


@settings(max_examples=10)
@given(strategies.lists(strategies.floats(-100, 100, width=32), min_size=12, max_size=12))
def test_population_file_is_read_as_it_is(genes):
    np.float32(genes).tofile("start.bin")
    result = evolve("cpu", file="start.bin", islands=2, agents=3, genes=2)
    assert result["population"].tolist() == genes


@pytest.mark.parametrize("genes, message", [
    ([1] * 11, "start.bin: holds 44 bytes, not 48"),
    ([1] * 11 + [101], "start.bin: gene 11 is 101"),
    ([np.nan] * 12, "start.bin: gene 0 is nan"),
])
def test_bad_population_file_is_rejected(genes, message):
    np.float32(genes).tofile("start.bin")
    assert message in check("cpu", CASE, 2, file="start.bin", islands=2, agents=3, genes=2).stderr


@pytest.mark.parametrize("parameters, message", [
    ({"agents": 2}, "agents"),
    ({"mutation": 1.5}, "mutation"),
    ({"islands": "16K", "agents": "64K"}, "at most 16M agents"),
])
def test_bad_parameters_are_rejected(parameters, message):
    assert message in check("cpu", CASE, 2, **parameters).stderr
