"""The electrostatics workload's PDBQT and map readers, and its parameters."""
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from support import check, dumped, kernelgate, public_data

CASE = "electrostatics/constant"
LINE_OF_THREE = {"nx": 2, "ny": 0, "nz": 0, "spacing": 1, "centre": "0,0,0"}


def atom(x, y, z, charge, record="ATOM"):
    return (f"{record:6}    1  O5' ALA A   1    {x:8.3f}{y:8.3f}{z:8.3f}"
            f"  1.00  0.00    {charge:6.3f} OA\n")


PAIR = "REMARK a pair\n" + atom(0, 0, 0, 1) + atom(1, 3, 4, -0.5, "HETATM") + "END\n"
PAIR_MAP = "SPACING 1.0\nNELEMENTS 2 0 0\nCENTER 0.000 0.000 0.000\n1.103\n2.313\n1.094\n"


def potentials(device, molecule):
    Path("molecule.pdbqt").write_bytes(molecule.encode())
    return dumped(device, CASE, "map", np.float32, file="molecule.pdbqt", **LINE_OF_THREE)


def coulomb(atoms):
    return [332 * 0.1465 / 40 * sum(charge / max(np.linalg.norm([x - at, y, z]), 0.5)
                                    for x, y, z, charge in atoms) for at in (-1, 0, 1)]


@pytest.mark.parametrize("molecule", [
    PAIR, PAIR.replace("\n", "\r\n"), PAIR.lower(),
    "\ufeff" + PAIR[PAIR.index("ATOM"):].replace("\n", "\n\n# note\n"),
], ids=["plain", "crlf", "lower case", "marked and commented"])
def test_molecule_is_read_however_it_was_saved(device, molecule):
    expected = coulomb([(0, 0, 0, 1), (1, 3, 4, -0.5)])
    assert potentials(device, molecule) == pytest.approx(expected, rel=1e-6)


def thousandths(low, high):
    return st.integers(low, high).map(lambda count: count / 1000)


COORDINATE = thousandths(-3000, 3000) | thousandths(-999999, 9999999)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(COORDINATE, COORDINATE, COORDINATE, thousandths(-2000, 2000)),
                min_size=1, max_size=8))
def test_any_atoms_give_coulombs_law(device, atoms):
    molecule = "".join(atom(*values) for values in atoms)
    assert potentials(device, molecule) == pytest.approx(coulomb(atoms), abs=1e-5)


@pytest.mark.parametrize("molecule, place, cause", [
    (PAIR[:-12], ": line 3:", "cut short"),
    (PAIR.replace("   3.000", "   3,000"), ": line 3:", "columns 39-46"),
    (PAIR.replace(" 1.000 OA", "       OA"), ": line 2:", "charge"),
    (PAIR.replace("HETATM", " HETATM"), ": line 3:", "indent"),
    (PAIR.replace("ATOM  ", "ATOM\t"), ": line 2:", "tab"),
    (f"MODEL 1\n{PAIR}MODEL 2\n{PAIR}", ": line 6:", "second MODEL"),
    ("REMARK empty\n", "", "no ATOM"),
], ids=range(7))
def test_bad_molecule_is_rejected_with_its_line(molecule, place, cause):
    Path("bad.pdbqt").write_text(molecule)
    message = check("cpu", CASE, status=2, file="bad.pdbqt").stderr
    assert "bad.pdbqt" + place in message and cause in message


@pytest.mark.parametrize("known_map, status, message", [
    (PAIR_MAP, 0, CASE),
    ("\ufeff" + PAIR_MAP.lower().replace("\n", "\r\n"), 0, CASE),
    (PAIR_MAP.replace("2.313", "2.314"), 3, "the map file has 2.314"),
    (PAIR_MAP[:-6], 2, "known.map: line 5:"),
    (PAIR_MAP + "7\n", 2, "known.map: line 7:"),
    (PAIR_MAP.replace("SPACING 1.0", "SPACING 0.5"), 2, "set spacing=0.5"),
    (PAIR_MAP.replace("SPACING 1.0", "SPACING 0"), 2, "known.map"),
    (PAIR, 2, "no SPACING line"),
], ids=range(8))
def test_result_is_compared_with_a_map(device, known_map, status, message):
    Path("pair.pdbqt").write_text(PAIR)
    Path("known.map").write_bytes(known_map.encode())
    done = check(device, CASE, status, file="pair.pdbqt", map="known.map", **LINE_OF_THREE)
    assert message in done.stdout + done.stderr


@pytest.mark.gpu  # 6e8 terms are too slow for a small CPU host, which checks every 64th point
def test_every_point_of_autogrids_map():
    parameters = {"file": public_data("workloads/1pgp_rec.pdbqt"),
                  "map": public_data("workloads/1pgp_rec.e.map"),
                  "centre": "23.5025,29.4514,39.7838", "nx": 40, "ny": 40, "nz": 40}
    done = kernelgate("check", "--device", "cuda", "--filter", "electrostatics/distance_table",
                      *(f"--set={name}={value}" for name, value in parameters.items()))
    assert "distance_table" in done.stdout


@pytest.mark.parametrize("name, value", [
    ("nx", 7), ("nz", 402), ("epsilon", 0.5), ("centre", "1,2"), ("centre", "1,2,3,4"),
    ("centre", "1,nan,3"), ("atoms", 0),
])
def test_parameter_out_of_range_is_rejected(name, value):
    assert name in check("cpu", CASE, status=2, **{name: value}).stderr
