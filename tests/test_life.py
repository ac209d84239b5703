from pathlib import Path

import numpy
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.signal import convolve2d

from support import check, dump


def dumped(device, case, buffer, **parameters):
    return numpy.fromfile(dump(device, f"life/{case}", **parameters) / f"{buffer}.bin", "i4")


def generations_of(board, count):
    for _ in range(count):
        square = convolve2d(board, numpy.ones((3, 3), int), "same")
        board = ((square == 3) | (square == 4) & (board == 1)).astype(int)
        yield board.tolist()


def write_board(seed, height, width):
    levels = numpy.random.default_rng(seed).integers(0, 256, (height, width), "u1")
    Path("board.pgm").write_bytes(b"P5 %d %d 255\n" % (width, height) + levels.tobytes())
    return (levels >= 128).astype(int)


@pytest.mark.parametrize("case", ["textured", "plain", "bit_packed"])
@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(height=st.integers(1, 500), width=st.integers(1, 600), count=st.integers(1, 35),
       per_pass=st.integers(1, 16))
def test_a_board_evolves_as_by_convolution(device, case, height, width, count, per_pass):
    *_, expected = generations_of(write_board(count, height, width), count)
    end = dumped(device, case, "end", file="board.pgm", generations=count, per_pass=per_pass)
    assert end.reshape(height, -1)[:, :width].tolist() == expected


@pytest.mark.gpu
@pytest.mark.parametrize("width, height, generations, per_pass", [
    (8192, 128, 9, 128), (16001, 70, 131, 128), (70, 20011, 131, 128), (8448, 9600, 5, 3)])
def test_a_board_may_fill_the_registers_or_exceed_them(width, height, generations, per_pass):
    check("cuda", "life/bit_packed", width=width, height=height, generations=generations,
          per_pass=per_pass)


def test_read_back_keeps_every_generation(device):
    expected = list(generations_of(write_board(1, 21, 37), 9))
    history = dumped(device, "textured_read_back", "history", file="board.pgm")
    assert history.reshape(9, 21, -1)[:, :, :37].tolist() == expected


def test_two_cells_in_five_start_alive():
    assert dumped("cpu", "textured", "start").mean() == pytest.approx(0.4, abs=0.01)


def test_a_truncated_board_is_rejected_by_name():
    Path("cut.pgm").write_text("P2 2 2 1\n1 0\n1\n")
    assert "cut.pgm" in check("cpu", "life/plain", status=2, file="cut.pgm").stderr


@pytest.mark.parametrize("name, value", [("width", 0), ("height", 32769), ("generations", 0),
                                         ("density", 1.5), ("per_pass", 129), ("kernel", "packed")])
def test_a_bad_parameter_is_rejected_by_name(name, value):
    assert name in check("cpu", "life/textured_read_back", status=2, **{name: value}).stderr


def test_read_back_limits_the_memory_that_it_pins():
    done = check("cpu", "life/textured_read_back", status=2, width=1024, generations=10000)
    assert "1 GiB" in done.stdout
