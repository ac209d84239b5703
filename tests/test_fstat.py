from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from support import check, dumped, kernelgate

CASE = "fstat/zero_padded"
USUAL = {"samples": 2693, "skies": 2, "spindowns": 3, "band": 0, "threshold": 8}
NOISE = np.random.default_rng(1).normal(size=1000)


def search(device, **parameters):
    """Returns the rows of F, the listed candidates, and how many were found."""
    kernelgate("check", "--device", device, "--small", "--filter", CASE, "--dump", "dump",
               *(f"--set={name}={value}" for name, value in (USUAL | parameters).items()))
    folder = Path("dump", CASE)
    found = np.fromfile(folder / "found.bin", np.uint32)[0]
    return (np.fromfile(folder / "statistic.bin", np.float32),
            np.fromfile(folder / "candidates.bin").reshape(-1, 5)[:found], found)


def search_samples(device, samples, **parameters):
    np.savetxt("strain.txt", samples)
    return search(device, file="strain.txt", **parameters)[0]


def search_two_days(device, **parameters):
    return search(device, samples=344656, skies=1, spindowns=1, threshold=20, **parameters)


def test_noise_matches_the_separate_program(device):
    """An interbinned odd bin is the difference of neighbours, which the padding correlates."""
    statistic, _, found = search_two_days(device, bin=0, padding="interbin")
    assert statistic.reshape(-1, 2).mean(0, dtype=float) == pytest.approx([2, 2.09], abs=0.01)
    assert found == 0


def test_even_bin_matches_the_separate_program(device):
    _, candidates, _ = search_two_days(device, amplitude=0.05, noise="no")
    frequency, spindown, declination, ascension, snr = candidates[candidates[:, 4].argmax()]
    assert frequency / np.pi * 2 ** 19 == pytest.approx(200000, abs=1e-6)
    assert (spindown, declination, ascension) == (-1e-9, 0.5, 1)
    assert snr ** 2 / 2 + 2 == pytest.approx(215.35, abs=0.01)


def test_running_mean_flattens_coloured_noise(device):
    coloured = np.convolve(NOISE, [1, 0.8], "same")
    white, running = (search_samples(device, coloured, normalisation=kind).reshape(-1, 16).mean(1)
                      for kind in ("white", "running"))
    assert white.max() > 10 * white.min()
    assert running == pytest.approx(2, rel=1e-5)


def test_gap_is_counted(device):
    """Samples that are almost zero carry the same power, but are no gap."""
    gap, faint = (search_samples(device, np.r_[NOISE[:750], [fill] * 250]) for fill in (0, 1e-12))
    assert gap == pytest.approx(0.75 * faint, rel=1e-4, abs=1e-5)


def test_full_list_keeps_the_first_candidates_and_the_count(device):
    _, candidates, found = search(device, threshold=2)
    assert found > len(candidates) == 1024


def test_the_small_size_overfills_the_list():
    assert dumped("cpu", CASE, "found", np.uint32)[0] > 1024


@pytest.mark.parametrize("parameters", [
    {"samples": 256, "skies": 64, "spindowns": 1},
    {"samples": 341, "skies": 1, "spindowns": 256, "band": 928},
    {"samples": 342, "padding": "interbin", "normalisation": "running", "amplitude": 1},
])
def test_extreme_parameters(device, parameters):
    check(device, CASE, **USUAL | parameters)


@settings(max_examples=5)
@given(strategies.integers(-30, 30), strategies.sampled_from([" ", "\t", "\r\n", " # note\n\n"]),
       strategies.sampled_from(["", "\ufeff"]))
def test_unit_and_layout_of_a_file_do_not_matter(exponent, separator, mark):
    text = mark + separator.join(map(str, NOISE * 10.0 ** exponent))
    Path("saved.txt").write_bytes(text.encode())
    assert np.allclose(search("cpu", file="saved.txt")[0], search_samples("cpu", NOISE), atol=1e-6)


@pytest.mark.parametrize("text, message", [
    ("1\n2\n3\n", "line 3: only 3 samples"),
    ("1\n2\n3,5\n", "line 3: a sample must be a finite number"),
    ("7 " * 300, "the samples barely vary"),
    ("1e300 -1e300 " * 300, "the samples barely vary, or overflow"),
])
def test_bad_file_is_rejected(text, message):
    Path("bad.txt").write_text(text)
    assert f"bad.txt: {message}" in check("cpu", CASE, 2, file="bad.txt").stderr


@pytest.mark.parametrize("parameters, message", [
    ({"samples": 255}, "samples"),
    ({"padding": "none"}, "interbin"),
    ({"noise": "no", "normalisation": "running"}, "set normalisation=white"),
    ({"samples": 50000, "skies": 64, "spindowns": 256}, "at most 1G F values"),
])
def test_bad_parameters_are_rejected(parameters, message):
    assert message in check("cpu", CASE, 2, **parameters).stderr
