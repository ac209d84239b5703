import struct
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support import check, dump

SMALL = {"width": 15, "height": 15, "columns": 12, "rows": 10, "slices": 8, "yaw": 0, "pitch": 0}
VOXELS = 12 * 10 * 8
DENSE, HAZE = b"\xb0", b"\x00"


def dumped(device, variant, **parameters):
    folder = dump(device, f"volume/{variant}", **parameters)
    return {path.stem: path.read_bytes() for path in folder.glob("*.bin")}


def render(device, voxels, **parameters):
    Path("voxels.raw").write_bytes(voxels)
    return dumped(device, "render", **{**SMALL, "file": "voxels.raw", **parameters})


def alpha(image, x, y):
    return image[4 * (SMALL["width"] * y + x) + 3]


def test_a_file_is_read_with_x_fastest_and_shown_with_y_upwards(device):
    upper_right = b"".join(DENSE if x >= 6 and y >= 5 else HAZE
                           for _ in range(8) for y in range(10) for x in range(12))
    image = render(device, upper_right)["image"]
    assert alpha(image, 10, 4) > 150
    assert all(0 < alpha(image, x, y) < 20 for x, y in ((4, 4), (4, 10), (10, 10)))
    assert alpha(image, 0, 0) == 0


@pytest.mark.parametrize("lanes", [1, 2, 4, 8, 16, 32])
@pytest.mark.parametrize("opacity, samples", [(0, 19), (0.5, 5), (1, 1)])
def test_a_ray_stops_at_the_exit_or_when_opaque(device, lanes, opacity, samples):
    buffers = render(device, DENSE * VOXELS, width=1, height=1, opacity=opacity, lanes=lanes)
    assert struct.unpack("Q", buffers["samples"]) == (samples,)


def test_an_edit_changes_colours_and_keeps_opacities(device):
    before, after = (list(struct.iter_unpack("4f", dumped(device, name, lookups=500)["colours"]))
                     for name in ("lookup", "edit"))
    assert [entry[3] for entry in before] == [entry[3] for entry in after]
    assert all(old[:3] != new[:3] for old, new in zip(before, after))


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.tuples(*[st.integers(1, 6)] * 3), st.sampled_from([-1, 0, 0, 1]), st.data())
def test_a_file_is_accepted_only_at_its_exact_size(sides, excess, data):
    size = max(sides[0] * sides[1] * sides[2], 2) + excess
    Path("voxels.raw").write_bytes(data.draw(st.binary(min_size=size, max_size=size)))
    fits = size == sides[0] * sides[1] * sides[2]
    done = check("cpu", "volume/render", status=0 if fits else 2, file="voxels.raw",
                 **dict(zip(("columns", "rows", "slices"), sides)))
    assert fits or f"voxels.raw: holds {size} bytes" in done.stderr


@pytest.mark.parametrize("parameters", [
    {"columns": 1, "rows": 1, "slices": 1}, {"columns": 1024, "rows": 1}, {"yaw": 90, "pitch": 90},
    {"width": 1, "height": 4096}, {"opacity": 1}])
def test_extreme_views_are_rendered(device, parameters):
    check(device, "volume/render", **parameters)


@pytest.mark.parametrize("name, value", [("slices", 1025), ("opacity", 1.5), ("lanes", 3)])
def test_bad_parameters_are_rejected(name, value):
    assert name in check("cpu", "volume/render", status=2, **{name: value}).stderr
