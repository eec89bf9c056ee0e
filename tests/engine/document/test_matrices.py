import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.document.edits.matrices import create_example_matrix, fill_matrix, resize_matrix, write_block
from engine.document.edits.matrix_clipboard import GRID_FORMATTERS, format_grid, parse_grid
from engine.document.matrices import InputMatrix
from engine.errors import NablabError

A = InputMatrix("A", (("1", "2"), ("3", "4")))
shapes = st.tuples(st.integers(1, 5), st.integers(1, 5))


def parse_values(grid):
    return InputMatrix("A", grid).parse_result[0].tolist()


@given(st.lists(shapes, max_size=6))
def test_values_survive_resizing(shape_sequence):
    matrix = A
    for shape in shape_sequence:
        matrix = resize_matrix(matrix, shape)
        assert matrix.parse_result[0].shape == shape
    assert resize_matrix(matrix, (2, 2)).grid == A.grid


@given(shapes, st.integers())
def test_fills_have_expected_properties(shape, seed):
    def get_filled_values(kind):
        return fill_matrix(create_example_matrix("M", shape), kind, random.Random(seed)).parse_result[0].astype(float)

    assert np.linalg.matrix_rank(get_filled_values("singular")) < min(shape)
    assert np.linalg.matrix_rank(get_filled_values("random")) == min(shape)
    assert shape == (1, 1) or not np.array_equal(get_filled_values("random"), get_filled_values("random").T)
    assert np.array_equal(get_filled_values("symmetric"), get_filled_values("symmetric").T)
    assert np.array_equal(get_filled_values("identity"), np.eye(*shape))
    assert np.array_equal(get_filled_values("transpose"), create_example_matrix("M", shape).parse_result[0].T)
    assert not get_filled_values("zeros").any()


def test_invalid_cell_keeps_text_and_affects_no_other_cell():
    matrix = write_block(A, (("two",),), top_left=(0, 1))
    numbers, invalid_cell = matrix.parse_result
    assert matrix.grid == (("1", "two"), ("3", "4"))
    assert numbers.tolist() == [[1, None], [3, 4]]
    assert invalid_cell == (0, 1)


@pytest.mark.parametrize(
    "text",
    [
        "1\t-0.5\r\n3\t4000\r\n",
        "1\t-0,5\n3\t4.000,0",
        "1\t−0.5\n3\t4,000.00",
        "1;-0,5\n3;4000",
        "1,-0.5\n3,4000",
        "1 -1/2; 3 4e3",
        "A = [1 -1/2; 3 4000];",
        "[1, -0.5\n 3, 4000]",
        "[1 3; -0.5 4000]'",
        "［1，-0.5；3，4000］",
        "A =\n\n   1.0e+03 *\n\n    0.0010   -0.0005\n    0.0030    4.0000\n",
        "array([[ 1.e+00, -5.e-01],\n       [ 3.e+00,  4.e+03]], dtype=float32)",
        "[[ 1.e+00\n -5.e-01]\n [ 3.e+00  4.e+03]]",
        r"$A = \begin{pmatrix} 1 & -\frac{1}{2} \\[2pt] 3 & 4 \times 10^{3} \\ \end{pmatrix}$",
        r"\left[\begin{array}{rr} 1 & -\tfrac12 \\ \phantom{-}3 & 4\,000 \end{array}\right]",
        r"1 & -.5 \\ 3 & 4000",
    ],
)
def test_paste_parses_every_syntax(text):
    assert parse_values(parse_grid(text)) == [[1, Fraction(-1, 2)], [3, 4000]]


def test_paste_keeps_non_numeric_cells():
    assert parse_grid("1\tn/a\t1,234\n3") == (("1", "n/a", "1,234"), ("3", "", ""))


@pytest.mark.parametrize("text", [" \n", "[]", "1 " * 1001])
def test_empty_or_oversized_paste_raises_error(text):
    with pytest.raises(NablabError):
        parse_grid(text)


@pytest.mark.parametrize("style", GRID_FORMATTERS)
@pytest.mark.parametrize("grid", [(("1", "−3/2"), ("0.25", "1e-30")), (("1",), ("2",)), (("1", "2"),)])
def test_copy_and_paste_round_trip(style, grid):
    assert parse_values(parse_grid(format_grid(grid, style))) == parse_values(grid)


def test_spreadsheet_copy_avoids_dates_and_formulas():
    assert format_grid((("1/2", "=1+1"),), "spreadsheet") == "0.5\t'=1+1"


@pytest.mark.parametrize("to_text", [str, repr])
def test_wrapped_numpy_vector_is_one_row(to_text):
    assert InputMatrix("x", parse_grid(to_text(np.arange(40.0)))).parse_result[0].tolist() == [list(range(40))]


@pytest.mark.parametrize("shape", [(100, 100), (600, 2), (2000,)])
@pytest.mark.parametrize("to_text", [str, repr])
def test_abridged_numpy_output_raises_error(shape, to_text):
    with pytest.raises(NablabError) as error_info:
        parse_grid(to_text(np.ones(shape)))
    assert error_info.value.message.key == "matrix.abridged"


@pytest.mark.parametrize(
    "text",
    [
        "A =\n\n  Columns 1 through 2\n\n 1 2\n 4 5\n\n  Column 3\n\n 3\n 6\n",
        "A =\n\n  列 1 至 2\n\n 1 2\n 4 5\n\n  列 3\n\n 3\n 6\n",
        "A = 2×3\n 1 2 3\n 4 5 6",
        "[1 2 ...\n 3; 4 5 6]",
    ],
)
def test_matlab_column_blocks_and_continuations_are_joined(text):
    assert parse_grid(text) == (("1", "2", "3"), ("4", "5", "6"))
